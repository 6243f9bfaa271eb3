//===- FloatRanges.h - Bounds of floating-point values ----------*- C++ -*-===//

#ifndef RVP_ANALYSIS_FLOATRANGES_H
#define RVP_ANALYSIS_FLOATRANGES_H

#include "mlir/IR/Value.h"

namespace rvp {

/// Returns `x` if `value` is `x` with its infinities made the largest numbers,
/// as TFLite's kernels leave their results. Otherwise returns null.
mlir::Value matchFiniteClamp(mlir::Value value);

/// Whether an `f32` is proved never to be infinite. It may be NaN.
bool isNeverInfinite(mlir::Value value);

} // namespace rvp

#endif // RVP_ANALYSIS_FLOATRANGES_H
