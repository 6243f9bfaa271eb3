//===- FileChecks.h - Files that cannot be a model --------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_COMMON_FILECHECKS_H
#define RVP_LIB_IMPORT_COMMON_FILECHECKS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// Starts an error about a file as a whole.
mlir::InFlightDiagnostic emitFileError(llvm::MemoryBufferRef file,
                                       mlir::MLIRContext *context);

bool hasTFLiteIdentifier(llvm::StringRef bytes);

/// Refuses a file that is empty, too large or in a format that is often taken
/// for a model, and says how to get a usable one.
mlir::LogicalResult checkModelFile(llvm::MemoryBufferRef file,
                                   mlir::MLIRContext *context);

} // namespace rvp

#endif // RVP_LIB_IMPORT_COMMON_FILECHECKS_H
