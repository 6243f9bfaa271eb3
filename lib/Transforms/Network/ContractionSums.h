//===- ContractionSums.h - One sum from partial ones ------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONSUMS_H
#define RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONSUMS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace rvp {

/// Undoes a split reduction: if `total` adds up partial sums, and the two ops
/// together are a contraction, replaces them by that.
void mergePartialSums(mlir::RewriterBase &rewriter,
                      mlir::linalg::GenericOp total);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONSUMS_H
