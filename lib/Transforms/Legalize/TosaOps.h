//===- TosaOps.h - TOSA ops that upstream gets wrong or lacks ---*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LEGALIZE_TOSAOPS_H
#define RVP_LIB_TRANSFORMS_LEGALIZE_TOSAOPS_H

#include "mlir/IR/PatternMatch.h"

namespace rvp {

/// Replaces `op` and returns true, if it is one whose upstream lowering is
/// missing, or gives other values than the specification's pseudocode.
bool lowerBySpecification(mlir::Operation *op, mlir::RewriterBase &rewriter);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LEGALIZE_TOSAOPS_H
