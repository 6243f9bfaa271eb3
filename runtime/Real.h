//===- Real.h - The parts of a float or a double ----------------*- C++ -*-===//
//
// The elementary functions built on this use no fused multiply-add, so they
// give the same bits on every target, with an FPU or without.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_RUNTIME_REAL_H
#define RVP_RUNTIME_REAL_H

#include "Integer.h"

namespace rvp::runtime {

RVP_INLINE constexpr uint32_t getBits(float a) {
  return __builtin_bit_cast(uint32_t, a);
}
RVP_INLINE constexpr uint64_t getBits(double a) {
  return __builtin_bit_cast(uint64_t, a);
}
RVP_INLINE constexpr float toFloat(uint32_t a) {
  return __builtin_bit_cast(float, a);
}
RVP_INLINE constexpr double toFloat(uint64_t a) {
  return __builtin_bit_cast(double, a);
}
RVP_INLINE float abs(float x) { return __builtin_fabsf(x); }
RVP_INLINE double abs(double x) { return __builtin_fabs(x); }
RVP_INLINE float sqrt(float x) { return __builtin_sqrtf(x); }
RVP_INLINE double sqrt(double x) { return __builtin_sqrt(x); }
RVP_INLINE float copySign(float x, float y) {
  return __builtin_copysignf(x, y);
}
RVP_INLINE double copySign(double x, double y) {
  return __builtin_copysign(x, y);
}

template <typename T, typename Result = T>
constexpr Result byPrecision(double ofFloat, double ofDouble) {
  return Result(sizeof(T) == 4 ? ofFloat : ofDouble);
}

template <typename T>
using Bits = decltype(getBits(T()));
template <typename T>
constexpr int kFractionBits = byPrecision<T, int>(23, 52);
template <typename T>
constexpr int kBias = byPrecision<T, int>(127, 1023);
template <typename T>
constexpr T kInfinity = T(__builtin_inf());
template <typename T>
constexpr T kNaN = T(__builtin_nan(""));

// These tests are on the bits, since comparisons are calls without an FPU.

template <typename T>
RVP_INLINE bool isNegative(T x) {
  return isTopBitSet(getBits(x));
}

/// Whether `x` is a number that is smaller in size than `limit`.
template <typename T>
RVP_INLINE bool isSmaller(T x, T limit) {
  return getBits(x) << 1 < getBits(limit) << 1;
}

template <typename T>
RVP_INLINE bool isNaN(T x) {
  return isSmaller(kInfinity<T>, x);
}

/// `exponent` is that of a normal number.
template <typename T>
RVP_INLINE T powerOfTwo(int exponent) {
  return toFloat(Bits<T>(exponent + kBias<T>) << kFractionBits<T>);
}

/// Returns the leading half of the digits. The product of two is exact.
template <typename T>
RVP_INLINE T getHighHalf(T x) {
  constexpr int kDropped = kFractionBits<T> / 2 + 1;
  return toFloat(getBits(x) >> kDropped << kDropped);
}

constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

/// Returns the sum of `coefficient(i) * x^i` over the `i` below `Terms`.
template <int Terms, int First = 0, typename T, typename Coefficient>
RVP_INLINE T sumSeries(T x, Coefficient coefficient) {
  constexpr T kOwn = T(coefficient(First));
  if constexpr (First + 1 == Terms)
    return kOwn;
  else
    return kOwn + x * sumSeries<Terms, First + 1>(x, coefficient);
}

} // namespace rvp::runtime

#endif // RVP_RUNTIME_REAL_H
