//===- PointerLoop.h - Loops that count on a pointer ------------*- C++ -*-===//

#ifndef RVP_DIALECT_RVP_POINTERLOOP_H
#define RVP_DIALECT_RVP_POINTERLOOP_H

#include "mlir/IR/Builders.h"

namespace rvp {

/// A pointer, and the bytes by which each trip of a loop moves it.
struct Cursor {
  mlir::Value pointer;
  int64_t step = 0;
};

/// Takes this trip's pointers and carried values, and returns the next trip's
/// carried values.
using LoopBodyFn = llvm::function_ref<llvm::SmallVector<mlir::Value>(
    mlir::ValueRange pointers, mlir::ValueRange carried)>;

/// Builds an `rvp.loop` of `trips` trips, at least one, or for one just the
/// body. Moves `cursors` past the last trip and returns the last carried
/// values.
llvm::SmallVector<mlir::Value>
buildPointerLoop(mlir::OpBuilder &builder, mlir::Location loc, int64_t trips,
                 llvm::MutableArrayRef<Cursor> cursors,
                 mlir::ValueRange carried, LoopBodyFn body);

} // namespace rvp

#endif // RVP_DIALECT_RVP_POINTERLOOP_H
