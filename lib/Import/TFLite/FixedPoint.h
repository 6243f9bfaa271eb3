//===- FixedPoint.h - Fixed-point functions of the reference ----*- C++ -*-===//
//
// Each builds the arithmetic by which TFLite's kernels approximate a function
// at run time, on 32-bit integers. Qm.n has m integer and n fraction bits.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_TFLITE_FIXEDPOINT_H
#define RVP_LIB_IMPORT_TFLITE_FIXEDPOINT_H

#include "Common/TensorBuilder.h"
#include "Model.h"

namespace rvp::tflite {

/// Returns the product of two Q0.31 numbers; `positive` may not be negative.
Scalar multiplyQ31(Scalar x, const Term &positive);
/// Returns `x / 2^amount` with ties away from zero, for amounts up to 31.
Scalar divideByPowerOfTwo(Scalar x, const Term &amount);

/// For a positive `x` that is `f * 2^k` with f in [1, 2), returns 1/f in Q0.31.
Scalar reciprocal(Scalar x);
/// Returns the natural logarithm, in Q5.26, of a Q12.19 number of at least 1.
Scalar logarithm(Scalar x);

/// 1/sqrt(x) is `inverseRootSignificand(x) * 2^-(31 + inverseRootShift(x))`.
Scalar inverseRootSignificand(Scalar x);
Scalar inverseRootShift(Scalar x);

/// The int16 logistic function and tanh, with results in Q0.15. Their argument
/// is `(x * multiplier) >> shift`, rounded, in units of 1/12288.
class Sigmoid {
public:
  explicit Sigmoid(TensorBuilder &builder);
  Scalar logistic(Scalar x, int32_t multiplier, int shift) const;
  Scalar tanh(Scalar x, int32_t multiplier, int shift) const;

private:
  /// Returns the logistic function of `x << doublings`, in Q0.25.
  Scalar interpolate(Scalar x, int doublings) const;
  Value table;
};

/// A function of int16 as 513 samples, with straight lines between them.
class InterpolatedTable {
public:
  InterpolatedTable(TensorBuilder &builder, float inputScale,
                    int32_t inputZeroPoint, float outputScale,
                    llvm::function_ref<float(float)> function);
  /// Takes and returns a value in the range of int16.
  Scalar operator()(Scalar x) const;

private:
  Value table;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_FIXEDPOINT_H
