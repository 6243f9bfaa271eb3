//===- Quantization.cpp - TFLite's quantised arithmetic -------------------===//

#include "Quantization.h"

#include "gemmlowp/fixedpoint/fixedpoint.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

bool isUnsigned(TensorType type) {
  return type == TensorType::UINT8 || type == TensorType::UINT32 ||
         type == TensorType::UINT64 || type == TensorType::BOOL;
}

bool isInteger(TensorType type) {
  return getBitWidth(type) != 0 && type != TensorType::BOOL &&
         type != TensorType::FLOAT16 && type != TensorType::FLOAT32 &&
         type != TensorType::COMPLEX64;
}

bool isNarrow(TensorType type) {
  return type == TensorType::INT8 || type == TensorType::UINT8 ||
         type == TensorType::INT16;
}

Range getRange(TensorType type) {
  unsigned bits = type == TensorType::BOOL ? 1 : getBitWidth(type);
  if (isUnsigned(type))
    return {0, int64_t(llvm::maxUIntN(std::min(bits, 63U)))};
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

Scalar widen(Scalar x, TensorType type) {
  return x.isFloat() || getBitWidth(type) >= 32 ? x
                                                : x.toInt(32, isUnsigned(type));
}

Multiplier Multiplier::get(double real) {
  int exponent = 0;
  int64_t significand =
      std::llround(std::ldexp(std::frexp(real, &exponent), 31));
  if (significand > INT32_MAX) {
    significand /= 2;
    ++exponent;
  }
  if (exponent < -31)
    return {};
  return {int32_t(significand), exponent};
}

int32_t Multiplier::getShortSignificand() const {
  return int32_t(
      std::min<int64_t>((int64_t(significand) + 0x8000) >> 16, INT16_MAX));
}

bool Multiplier::shiftFits(int64_t bound) const {
  // tosa.apply_scale shifts right by at least 2.
  return exponent <= 0 ||
         (exponent < 30 && bound < (int64_t(1) << (30 - exponent)));
}

Scalar applyScale(Scalar x, const Term &significand, const Term &shift,
                  Rounding rounding) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  return {b,
          tosa::ApplyScaleOp::create(
              b, x.getType(), x.getValue(), x.like(significand).getValue(),
              Scalar::get(b, b.getI8Type(), shift).getValue(),
              rounding == Rounding::Double ? tosa::RoundingMode::DOUBLE_ROUND
                                           : tosa::RoundingMode::SINGLE_ROUND)};
}

Scalar shiftLeftBounded(Scalar x, const Term &amount) {
  constexpr int32_t kLargest = INT32_MAX - (1 << 17);
  Scalar limit = x.like(kLargest) >> amount;
  return clamp(x, -limit, limit) << amount;
}

Scalar multiply(Scalar x, Multiplier multiplier, int64_t bound) {
  if (multiplier.significand == 1 << 30 && multiplier.exponent == 1 &&
      bound < 1 << 30)
    return x;
  if (multiplier.shiftFits(bound))
    return applyScale(x, multiplier.significand, 31 - multiplier.exponent,
                      Rounding::Double);
  return applyScale(shiftLeftBounded(x, multiplier.exponent),
                    multiplier.significand, 31, Rounding::Double);
}

int32_t multiply(int32_t x, Multiplier multiplier) {
  auto shifted = int32_t(uint32_t(x) << std::max(multiplier.exponent, 0));
  return gemmlowp::RoundingDivideByPOT(
      gemmlowp::SaturatingRoundingDoublingHighMul(shifted,
                                                  multiplier.significand),
      std::max(-multiplier.exponent, 0));
}

Scalar Quantization::center(Scalar x) const {
  return widen(x, type) - zeroPoint;
}

int64_t Quantization::getBound() const {
  Range range = tflite::getRange(type);
  return std::max(zeroPoint - range.low, range.high - zeroPoint);
}

Range Quantization::getRange(float low, float high) const {
  Range all = tflite::getRange(type);
  auto quantize = [&](float real) {
    return int64_t(
        std::clamp<double>(double(std::round(real / scale)) + zeroPoint,
                           double(all.low), double(all.high)));
  };
  return {quantize(low), quantize(high)};
}

static std::pair<float, float> getBounds(Activation activation) {
  switch (activation) {
  case Activation::RELU:
    return {0, INFINITY};
  case Activation::RELU6:
    return {0, 6};
  case Activation::RELU_N1_TO_1:
    return {-1, 1};
  default:
    return {-INFINITY, INFINITY};
  }
}

Range Quantization::getActivationRange(Activation activation) const {
  auto [low, high] = getBounds(activation);
  return getRange(low, high);
}

Scalar Quantization::quantize(Scalar x) const {
  Range range = tflite::getRange(type);
  Scalar steps = x / scale;
  // With the bound on the left, NaN gives the lowest value.
  steps =
      min(max(x.like(range.low - zeroPoint), steps), range.high - zeroPoint);
  // The sum of a half and the float below it would round up to 1.
  Scalar nudge = x.like(std::nextafter(0.5F, 0.0F))
                     .apply<math::CopySignOp>(steps.getValue());
  return ((steps + nudge).floatToInt() + zeroPoint).toInt(getBitWidth(type));
}

Scalar Quantization::store(Scalar x, Range range) const {
  if (type == TensorType::INT32)
    return x + zeroPoint;
  return clamp(x + zeroPoint, range.low, range.high).toInt(getBitWidth(type));
}

Scalar Quantization::store(Scalar x) const {
  return store(x, tflite::getRange(type));
}

/// Works on the bits, since comparisons are calls on a core with no FPU.
static Scalar makeFinite(Scalar x) {
  double largest = std::numeric_limits<float>::max();
  return x.apply<mlir::arith::MaximumFOp>(x.like(-largest).getValue())
      .apply<mlir::arith::MinimumFOp>(x.like(largest).getValue());
}

Scalar activate(Scalar x, Activation activation) {
  auto [low, high] = getBounds(activation);
  if (std::isfinite(low))
    x = max(x, int(low));
  if (std::isfinite(high))
    return min(x, int(high));
  return x.isFloat() ? makeFinite(x) : x;
}

} // namespace rvp::tflite
