//===- ParserGuard.h - Input that MLIR's readers die on ---------*- C++ -*-===//

#ifndef RVP_IMPORT_PARSERGUARD_H
#define RVP_IMPORT_PARSERGUARD_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// Refuses text or bytecode on which MLIR's readers would crash, ask for all
/// memory or never end. Damage that they report themselves passes.
llvm::Error checkParserReturns(llvm::MemoryBufferRef file,
                               mlir::MLIRContext *context);

} // namespace rvp

#endif // RVP_IMPORT_PARSERGUARD_H
