//===- Patterns.h - Rewrites of scalar bodies -------------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_GRAPH_PATTERNS_H
#define RVP_TRANSFORMS_GRAPH_PATTERNS_H

#include "mlir/IR/PatternMatch.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// Lowers each scalar tosa.apply_scale to its cheapest exact form; see the pass
/// rvp-lower-apply-scale. Ranges are tightest if users are rewritten first, as
/// the greedy driver does by default.
void populateApplyScaleLoweringPatterns(mlir::RewritePatternSet &patterns,
                                        const CodegenOptions &options);

/// Simplifies integer arithmetic by proved ranges; see the pass
/// rvp-narrow-arithmetic.
void populateNarrowArithmeticPatterns(mlir::RewritePatternSet &patterns);

} // namespace rvp

#endif // RVP_TRANSFORMS_GRAPH_PATTERNS_H
