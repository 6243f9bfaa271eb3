//===- TFLite.cpp - TFLite flatbuffer to TOSA and linalg ------------------===//

#include "rvp/Import/TFLite.h"

#include "Common/FileChecks.h"
#include "Importer.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/Support/Alignment.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;

OwningOpRef<ModuleOp> rvp::importTFLite(llvm::MemoryBufferRef file,
                                        MLIRContext *context,
                                        StringRef signature) {
  if (failed(checkModelFile(file, context)))
    return nullptr;
  std::unique_ptr<llvm::MemoryBuffer> aligned;
  StringRef bytes = file.getBuffer();
  if (!llvm::isAddrAligned(llvm::Align(8), bytes.data())) {
    aligned = llvm::MemoryBuffer::getMemBufferCopy(bytes);
    bytes = aligned->getBuffer();
  }
  auto model = tflite::readModel(bytes, signature);
  if (!model) {
    emitFileError(file, context) << toString(model.takeError());
    return nullptr;
  }

  context->loadDialect<arith::ArithDialect, func::FuncDialect,
                       linalg::LinalgDialect, math::MathDialect,
                       ml_program::MLProgramDialect, scf::SCFDialect,
                       tensor::TensorDialect, tosa::TosaDialect>();
  // The file's name stays out of the module, so that it cannot change the
  // output.
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  tflite::Importer importer(model->graphs, *module);
  if (failed(importer.importEntry(model->entry,
                                  signature.empty() ? "main" : signature))) {
    InFlightDiagnostic error = emitFileError(file, context)
                               << "cannot compile this model:";
    for (const std::string &refusal : importer.getRefusals())
      error << "\n  " << refusal;
    return nullptr;
  }
  if (failed(verify(*module))) {
    emitFileError(file, context)
        << "the importer built invalid IR for this model";
    return nullptr;
  }
  return module;
}
