#include "mlir/Parser/Parser.h"
#include "rvp/Import/LoadModel.h"
#include "rvp/Import/TFLite.h"
mlir::OwningOpRef<mlir::ModuleOp> rvp::loadModel(llvm::MemoryBufferRef f,
                                                 mlir::MLIRContext *c) {
  return mlir::parseSourceString<mlir::ModuleOp>(f.getBuffer(), c);
}
mlir::OwningOpRef<mlir::ModuleOp> rvp::importTFLite(llvm::MemoryBufferRef f,
                                                    mlir::MLIRContext *c) {
  return {};
}
void rvp::printTFLiteOperators(llvm::raw_ostream &os) {}
