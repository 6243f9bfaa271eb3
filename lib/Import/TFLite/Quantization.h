//===- Quantization.h - TFLite's quantised arithmetic -----------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_QUANTIZATION_H
#define RVP_LIB_IMPORT_TFLITE_QUANTIZATION_H

#include "Common/Scalar.h"
#include "Model.h"

namespace rvp::tflite {

/// The integers from `low` to `high`, both included.
struct Range {
  int64_t low;
  int64_t high;
};

/// Returns the values of an integer type or of bool.
Range getRange(TensorType type);
bool isUnsigned(TensorType type);
bool isInteger(TensorType type);
/// Whether `type` is int8, uint8 or int16.
bool isNarrow(TensorType type);
/// Extends an integer of `type` to at least 32 bits. A float stays as it is.
Scalar widen(Scalar x, TensorType type);

/// The real number `significand * 2^(exponent - 31)`.
struct Multiplier {
  int32_t significand = 0;
  int exponent = 0;

  /// Rounds a finite number that is not negative, as TFLite does.
  static Multiplier get(double real);
  /// The significand in 16 bits, as it applies to 64-bit accumulators.
  int32_t getShortSignificand() const;
  /// Whether the left shift of every value up to `bound` stays in 32 bits.
  bool shiftFits(int64_t bound) const;
};

enum class Rounding : uint8_t {
  /// Once, with ties upwards.
  Single,
  /// After the multiply with ties upwards, then after the shift with ties away
  /// from zero.
  Double,
};

/// Returns `x * significand / 2^shift`, as tosa.apply_scale.
Scalar applyScale(Scalar x, const Term &significand, const Term &shift,
                  Rounding rounding);
/// Returns `x << amount`, or a number too large for any narrow type where that
/// would wrap. There is room left to add a zero point.
Scalar shiftLeftBounded(Scalar x, const Term &amount);

/// TFLite's product of a 32-bit value, at most `bound` in size, and a
/// multiplier.
Scalar multiply(Scalar x, Multiplier multiplier, int64_t bound);
int32_t multiply(int32_t x, Multiplier multiplier);

/// How the integers of a tensor stand for real numbers.
struct Quantization {
  TensorType type;
  float scale = 1;
  int32_t zeroPoint = 0;

  /// Returns the stored `x` less the zero point, in 32 bits.
  Scalar center(Scalar x) const;
  /// The largest size of a centred value.
  int64_t getBound() const;
  /// The stored values that a fused activation lets through.
  Range getActivationRange(Activation activation) const;
  /// The stored values of the reals from `low` to `high`.
  Range getRange(float low, float high) const;
  /// Returns the stored value nearest to the float `x`, with ties away from
  /// zero.
  Scalar quantize(Scalar x) const;
  /// Adds the zero point to `x`, clamps it and gives it the stored type.
  Scalar store(Scalar x, Range range) const;
  Scalar store(Scalar x) const;
};

/// Applies a fused activation to a float or to an integer with no scale. As in
/// the reference, an infinity becomes the largest float.
Scalar activate(Scalar x, Activation activation);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_QUANTIZATION_H
