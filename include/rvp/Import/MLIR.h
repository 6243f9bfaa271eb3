//===- MLIR.h - Read MLIR text and bytecode ---------------------*- C++ -*-===//

#ifndef RVP_IMPORT_MLIR_H
#define RVP_IMPORT_MLIR_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// Returns what MLIR's reader is to get of `file`: bytecode as it is, and text
/// without its byte-order mark. Refuses text that is not UTF-8, or that nests
/// so deeply that the parser could run out of stack.
llvm::Expected<llvm::MemoryBufferRef> getMLIRSource(llvm::MemoryBufferRef file);

/// On failure it returns null, after a diagnostic that names the file.
mlir::OwningOpRef<mlir::ModuleOp> readMLIR(llvm::MemoryBufferRef file,
                                           mlir::MLIRContext *context);

} // namespace rvp

#endif // RVP_IMPORT_MLIR_H
