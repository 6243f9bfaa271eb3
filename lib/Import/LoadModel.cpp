//===- LoadModel.cpp - Read a model in any format -------------------------===//

#include "rvp/Import/LoadModel.h"

#include "Common/FileChecks.h"
#include "rvp/Import/MLIR.h"
#include "rvp/Import/ONNX.h"
#include "rvp/Import/TFLite.h"

using namespace mlir;

bool rvp::isMLIR(llvm::MemoryBufferRef file) {
  return !hasTFLiteIdentifier(file.getBuffer()) && !isONNX(file.getBuffer());
}

OwningOpRef<ModuleOp> rvp::loadModel(llvm::MemoryBufferRef file,
                                     MLIRContext *context, StringRef entry) {
  if (isONNX(file.getBuffer()))
    return importONNX(file, context);
  return isMLIR(file) ? readMLIR(file, context)
                      : importTFLite(file, context, entry);
}
