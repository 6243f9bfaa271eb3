//===- LoadModel.h - Read a model in any format -----------------*- C++ -*-===//

#ifndef RVP_IMPORT_LOADMODEL_H
#define RVP_IMPORT_LOADMODEL_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// Whether `loadModel` gives `file` to MLIR's own readers.
bool isMLIR(llvm::MemoryBufferRef file);

/// Reads a TFLite flatbuffer, an ONNX model, MLIR text or MLIR bytecode; the
/// content tells which. The dialects that MLIR input may use must be registered
/// in `context`. Of a TFLite model it reads only the signature `entry`, or the
/// default one. On failure it returns null, after a diagnostic that names the
/// file.
mlir::OwningOpRef<mlir::ModuleOp> loadModel(llvm::MemoryBufferRef file,
                                            mlir::MLIRContext *context,
                                            llvm::StringRef entry = "");

} // namespace rvp

#endif // RVP_IMPORT_LOADMODEL_H
