//===- FactorRewrites.h - Narrow factors for a sum --------------*- C++ -*-===//
//
// Each rewrite brings the body of an integer reduction nearer to a product of
// bytes or halfwords. It returns the reductions that replace the op, or none if
// it does not apply.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_FACTORREWRITES_H
#define RVP_LIB_TRANSFORMS_NETWORK_FACTORREWRITES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace rvp {

using Reductions = llvm::SmallVector<mlir::linalg::GenericOp, 2>;

/// Takes in a product or a broadcast that is computed before the sum.
Reductions fuseProduct(mlir::RewriterBase &rewriter,
                       mlir::linalg::GenericOp op);

/// Reads operands from before they were widened, and stores wide constants at
/// the width of their values.
Reductions narrowOperands(mlir::RewriterBase &rewriter,
                          mlir::linalg::GenericOp op);

/// Moves out a narrow factor that fusion has put into the body, where it is
/// computed many times or could be part of the contraction before.
Reductions outlineFactor(mlir::RewriterBase &rewriter,
                         mlir::linalg::GenericOp op);

/// Adds up in words, and cuts the result to its halfwords: P's sums of bytes go
/// into nothing narrower.
Reductions widenSum(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op);

/// sum((a - z) * b)  =>  sum(a * b) - z * sum(b), for a run-time `z`. The
/// factor `b` may be missing.
Reductions splitZeroPoint(mlir::RewriterBase &rewriter,
                          mlir::linalg::GenericOp op);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_FACTORREWRITES_H
