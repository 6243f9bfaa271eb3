//===- ONNX.cpp - ONNX to TOSA and linalg ---------------------------------===//

#include "rvp/Import/ONNX.h"

#include "Common/FileChecks.h"
#include "Importer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Verifier.h"
#include "rvp/Support/Text.h"

using namespace mlir;

/// Goes by the first field, a small version number, and the tag of the next.
bool rvp::isONNX(StringRef bytes) {
  return bytes.size() >= 3 && bytes[0] == 0x08 && bytes[1] >= 2 &&
         bytes[1] <= 31 && !hasTFLiteIdentifier(bytes) &&
         StringRef("\x12\x1a\x22\x28\x32\x3a\x42").contains(bytes[2]);
}

OwningOpRef<ModuleOp> rvp::importONNX(llvm::MemoryBufferRef file,
                                      MLIRContext *context) {
  if (failed(checkModelFile(file, context)))
    return nullptr;
  StringRef bytes = file.getBuffer();
  if (!isONNX(bytes)) {
    emitFileError(file, context) << "this is not an ONNX model";
    return nullptr;
  }
  onnx::schema::Model model;
  if (!model.ParseFromArray(bytes.data(), int(bytes.size())) ||
      !model.has_graph()) {
    emitFileError(file, context)
        << "this ONNX model is damaged or cut short; copy or export it again";
    return nullptr;
  }

  context
      ->loadDialect<arith::ArithDialect, func::FuncDialect,
                    linalg::LinalgDialect, math::MathDialect, scf::SCFDialect,
                    tensor::TensorDialect, tosa::TosaDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  onnx::Importer importer(model, file.getBufferIdentifier(), *module);
  if (failed(importer.run())) {
    InFlightDiagnostic error = emitFileError(file, context)
                               << "cannot compile this model:";
    for (const std::string &refusal : importer.getRefusals())
      error << "\n  " << makePrintable(refusal);
    return nullptr;
  }
  if (failed(verify(*module))) {
    emitFileError(file, context)
        << "the importer built invalid IR for this model";
    return nullptr;
  }
  return module;
}
