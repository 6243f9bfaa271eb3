//===- Trigonometric.h - Circular functions and inverses --------*- C++ -*-===//

#ifndef RVP_RUNTIME_TRIGONOMETRIC_H
#define RVP_RUNTIME_TRIGONOMETRIC_H

#include "Real.h"

namespace rvp::runtime {

constexpr double kPi = 3.141592653589793;

/// The binary digits of 2/pi, after 64 zeros.
constexpr uint32_t kTwoOverPi[] = {
    0x00000000, 0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0,
    0xdb629599, 0x3c439041, 0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0,
    0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484,
    0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b,
    0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7,
    0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7, 0x8a5292ea,
    0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab};

/// `quarters * pi/2 + rest`, less whole turns. `rest` is at most pi/4 in size.
template <typename T>
struct Angle {
  unsigned quarters;
  T rest;
};

/// Reduces the size of `x`. Only a window of the digits of 2/pi matters: those
/// before it give whole turns, and those after it are lost in rounding.
template <typename T>
RVP_INLINE Angle<T> reduceAngle(T x) {
  if (isSmaller(x, T(kPi / 4)))
    return {0, abs(x)};
  if (!isSmaller(x, kInfinity<T>))
    return {0, kNaN<T>};

  constexpr int kWords = byPrecision<T, int>(3, 6);
  constexpr Bits<T> kLead = Bits<T>(1) << kFractionBits<T>;
  Bits<T> bits = getBits(abs(x)), digits = (bits & (kLead - 1)) | kLead;
  unsigned first =
      unsigned(bits >> kFractionBits<T>) + 62 - kBias<T> - kFractionBits<T>;
  // The product in turns, with the lowest word first.
  uint32_t turns[kWords] = {};
  for (int part = 0; part < kWidth<Bits<T>> / 32; ++part) {
    uint64_t sum = 0;
    for (int i = part; i < kWords; ++i) {
      const uint32_t *at = &kTwoOverPi[first / 32 + kWords - 1 - (i - part)];
      uint32_t window = at[0] << first % 32 | at[1] >> 1 >> (31 - first % 32);
      sum = (sum >> 32) + turns[i] +
            uint64_t(window) * uint32_t(digits >> 32 * part);
      turns[i] = uint32_t(sum);
    }
  }

  uint32_t &top = turns[kWords - 1];
  unsigned quarters = (top + (1U << 29)) >> 30;
  top -= quarters << 30;
  uint32_t flip = isTopBitSet(top) ? ~0U : 0;
  T rest = 0;
  for (uint32_t word : turns)
    rest = rest * T(0x1p-32) + T(word ^ flip);
  rest *= T(2 * kPi * 0x1p-32);
  return {quarters, flip ? -rest : rest};
}

template <typename T>
RVP_INLINE T sinOfAngle(unsigned quarters, T rest) {
  constexpr int kTerms = byPrecision<T, int>(5, 9);
  T square = -rest * rest;
  T size = quarters % 2
               ? sumSeries<kTerms>(square,
                                   [](int i) { return 1 / factorial(2 * i); })
               : rest * sumSeries<kTerms>(square, [](int i) {
                   return 1 / factorial(2 * i + 1);
                 });
  return quarters & 2 ? -size : size;
}

template <typename T>
RVP_INLINE T sin(T x) {
  auto [quarters, rest] = reduceAngle(x);
  return sinOfAngle(quarters + 2 * isNegative(x), rest);
}

template <typename T>
RVP_INLINE T cos(T x) {
  auto [quarters, rest] = reduceAngle(x);
  return sinOfAngle(quarters + 1, rest);
}

template <typename T>
RVP_INLINE T tan(T x) {
  auto [quarters, rest] = reduceAngle(x);
  return sinOfAngle(quarters + 2 * isNegative(x), rest) /
         sinOfAngle(quarters + 1, rest);
}

template <typename T>
RVP_INLINE T atan2(T y, T x) {
  if (isNaN(x) || isNaN(y))
    return kNaN<T>;
  bool isSteep = isSmaller(x, y);
  T small = abs(isSteep ? x : y), large = abs(isSteep ? y : x);
  T slope = small == 0 ? 0 : small == large ? 1 : small / large;
  // The series is quick up to tan(pi/8).
  T angle = 0;
  if (!isSmaller(slope, T(0.41421356))) {
    angle = T(kPi / 4);
    slope = (slope - 1) / (slope + 1);
  }
  angle += slope * sumSeries<byPrecision<T, int>(9, 21)>(
                       -slope * slope, [](int i) { return 1.0 / (2 * i + 1); });
  if (isSteep)
    angle = T(kPi / 2) - angle;
  return copySign(isNegative(x) ? T(kPi) - angle : angle, y);
}

template <typename T>
RVP_INLINE T atan(T x) {
  return atan2(x, T(1));
}

template <typename T>
RVP_INLINE T asin(T x) {
  return atan2(x, sqrt((1 - x) * (1 + x)));
}

template <typename T>
RVP_INLINE T acos(T x) {
  return atan2(sqrt((1 - x) * (1 + x)), x);
}

} // namespace rvp::runtime

#endif // RVP_RUNTIME_TRIGONOMETRIC_H
