//===- ContractionRewrites.h - More sums in the one form --------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONREWRITES_H
#define RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONREWRITES_H

#include "ContractionMatcher.h"

namespace rvp {

/// Returns `(high << shift) + low`, elementwise.
mlir::Value addShifted(mlir::RewriterBase &rewriter, mlir::Value high,
                       unsigned shift, mlir::Value low);

/// Merges two parallel loops of an integer product that index all operands side
/// by side, as the batches and heads of attention do. Returns the new op, if
/// any.
mlir::linalg::GenericOp mergeBatches(mlir::RewriterBase &rewriter,
                                     mlir::linalg::GenericOp op);

/// Whether `op` is a product of two operands that each loop indexes plainly,
/// and that both are read often enough to be worth a copy.
bool canRegroup(mlir::linalg::GenericOp op);
/// Replaces such an op, whatever its number of loops, by a batch of matrix
/// products between copies, and returns that.
mlir::linalg::GenericOp regroup(mlir::RewriterBase &rewriter,
                                mlir::linalg::GenericOp op);

/// Copies the taps of the outermost of three or more windows next to the input
/// channels, so that its outputs are batches. Returns `op`, or null.
mlir::linalg::GenericOp unfoldWindow(mlir::RewriterBase &rewriter,
                                     mlir::linalg::GenericOp op);

/// Two products of halfwords can pass 32 bits. Replaces `op` by one sum for the
/// high bytes of its filter and one for the low, and returns them; or nothing,
/// if the filter is not plain halfwords or the sum is too short to gain.
llvm::SmallVector<mlir::linalg::GenericOp>
splitFilterBytes(mlir::RewriterBase &rewriter, mlir::linalg::GenericOp op,
                 const ContractionMatch &match);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONREWRITES_H
