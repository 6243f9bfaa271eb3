//===- Aliasing.h - Which buffers are the same memory -----------*- C++ -*-===//

#ifndef RVP_ANALYSIS_ALIASING_H
#define RVP_ANALYSIS_ALIASING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Analysis/LinearForm.h"

namespace rvp {

/// Returns the buffer that `value` is a view of or a pointer into: an
/// allocation, an argument, a constant, or a buffer's place in the arena.
mlir::Value getRootBuffer(mlir::Value value);

/// Returns the uses of `buffer` and of its views and pointers, other than those
/// that only make a further view.
llvm::SmallVector<mlir::OpOperand *> getAccesses(mlir::Value buffer);

/// Whether an access may change the buffer.
bool mayWrite(mlir::OpOperand &access);

/// Returns the element of its root buffer that `operand` stands for at each
/// point of the loops of `op`, if that is known at compile time and linear.
std::optional<LinearForm> getAccessForm(mlir::linalg::LinalgOp op,
                                        mlir::OpOperand &operand);

/// Whether `op` reads each element of `buffer` only at the point where it
/// writes the element of its result that has the same offset.
bool canOverwrite(mlir::linalg::LinalgOp op, mlir::Value buffer);

/// Whether two views of one buffer are proved to share no element.
bool areDisjoint(mlir::Value a, mlir::Value b);

} // namespace rvp

#endif // RVP_ANALYSIS_ALIASING_H
