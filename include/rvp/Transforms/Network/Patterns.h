//===- Patterns.h - Patterns that others can compose ------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_NETWORK_PATTERNS_H
#define RVP_TRANSFORMS_NETWORK_PATTERNS_H

#include "mlir/IR/PatternMatch.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// Lowers each rvp.requantize to its cheapest exact form; see the pass
/// rvp-lower-requantize. Ranges are tightest if users are rewritten first, as
/// the greedy driver does by default.
void populateRequantizeLoweringPatterns(mlir::RewritePatternSet &patterns,
                                        const CodegenOptions &options);

} // namespace rvp

#endif // RVP_TRANSFORMS_NETWORK_PATTERNS_H
