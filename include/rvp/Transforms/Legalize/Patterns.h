//===- Patterns.h - Patterns that raise input -------------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_LEGALIZE_PATTERNS_H
#define RVP_TRANSFORMS_LEGALIZE_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace rvp {

/// Replaces an `scf.for` over the tiles or the elements of tensors by ops on
/// the whole tensors.
void populateUntilePatterns(mlir::RewritePatternSet &patterns);

/// Fuses elementwise generics into their readers where no work is repeated, as
/// those of one vectorized op need.
void populateTileFusionPatterns(mlir::RewritePatternSet &patterns);

/// The pattern of `rvp-raise-rescales`.
void populateRaiseRescalePatterns(mlir::RewritePatternSet &patterns);

} // namespace rvp

#endif // RVP_TRANSFORMS_LEGALIZE_PATTERNS_H
