//===- Patterns.h - Rewrites of scalar bodies -------------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_SIMPLIFY_PATTERNS_H
#define RVP_TRANSFORMS_SIMPLIFY_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace rvp {

/// Simplifies integer arithmetic by proved ranges; see the pass
/// rvp-narrow-arithmetic.
void populateNarrowArithmeticPatterns(mlir::RewritePatternSet &patterns);

} // namespace rvp

#endif // RVP_TRANSFORMS_SIMPLIFY_PATTERNS_H
