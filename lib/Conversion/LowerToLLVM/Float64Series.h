//===- Float64Series.h - Transcendental functions of f64 --------*- C++ -*-===//

#ifndef RVP_LIB_CONVERSION_LOWERTOLLVM_FLOAT64SERIES_H
#define RVP_LIB_CONVERSION_LOWERTOLLVM_FLOAT64SERIES_H

#include "mlir/IR/PatternMatch.h"

namespace rvp {

/// Adds for `f64` what upstream's polynomials are for `f32`.
void populateFloat64SeriesPatterns(mlir::RewritePatternSet &patterns);

} // namespace rvp

#endif // RVP_LIB_CONVERSION_LOWERTOLLVM_FLOAT64SERIES_H
