//===- ONNX.h - ONNX to TOSA and linalg -------------------------*- C++ -*-===//

#ifndef RVP_IMPORT_ONNX_H
#define RVP_IMPORT_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// Whether `bytes` start as an ONNX model does.
bool isONNX(llvm::StringRef bytes);

/// Translates an ONNX model into `@main` of a module of upstream dialects,
/// which it loads. External weights are read from the folder of the path that
/// identifies `file`. On failure it returns null, after one diagnostic that
/// names the file and lists every offending node.
mlir::OwningOpRef<mlir::ModuleOp> importONNX(llvm::MemoryBufferRef file,
                                             mlir::MLIRContext *context);

/// Prints the operators that `importONNX` takes, as a Markdown page.
void printONNXOperators(llvm::raw_ostream &os);

} // namespace rvp

#endif // RVP_IMPORT_ONNX_H
