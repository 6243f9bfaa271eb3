//===- Exponential.h - Exponentials, logarithms and powers ------*- C++ -*-===//

#ifndef RVP_RUNTIME_EXPONENTIAL_H
#define RVP_RUNTIME_EXPONENTIAL_H

#include "Real.h"

namespace rvp::runtime {

/// ln 2 in two parts; any exponent times the first is exact.
template <typename T>
constexpr T kLn2High = byPrecision<T>(0x1.62e4p-1, 0x1.62e42feep-1);
template <typename T>
constexpr T kLn2Low =
    byPrecision<T>(0x1.7f7d1cf79abcap-20, 0x1.a39ef35793c76p-33);
constexpr double kLn2 = 0.6931471805599453;
constexpr double kLog2E = 1.4426950408889634;

/// `2^exponent * (1 + rest)`.
template <typename T>
struct Power {
  int exponent;
  T rest;
};

/// Returns `e^(x + tail)`, for a small tail and an exponent of a few digits.
template <typename T>
RVP_INLINE Power<T> splitExp(T x, T sum, T tail) {
  // Adding this leaves the nearest integer in the last bits.
  constexpr T kRounder = T(3) * T(Bits<T>(1) << (kFractionBits<T> - 1));
  T rounded = sum * T(kLog2E) + kRounder;
  T n = rounded - kRounder;
  T r = (x - n * kLn2High<T>)+(tail - n * kLn2Low<T>);
  T higher = sumSeries<byPrecision<T, int>(5, 12)>(r, [](int i) {
    // Fitted to the range of r, with a relative error of 1.4e-8.
    constexpr double kOfFloat[] = {0x1.fffffep-2, 0x1.5554bp-3, 0x1.555674p-5,
                                   0x1.12279cp-7, 0x1.6becp-10};
    return sizeof(T) == 4 ? kOfFloat[i] : 1 / factorial(i + 2);
  });
  return {int(getBits(rounded) - getBits(kRounder)), r + r * r * higher};
}

/// Returns `e^(x + tail)`, where `sum` is the rounded argument.
template <typename T>
RVP_INLINE T exp(T x, T sum, T tail) {
  constexpr T kNormal = byPrecision<T>(86, 707);
  bool isExtreme = !isSmaller(sum, kNormal);
  if (isExtreme && !isSmaller(sum, kNormal + 40))
    return isNaN(sum) ? sum : isNegative(sum) ? 0 : kInfinity<T>;
  auto [exponent, rest] = splitExp(x, sum, tail);
  // Two factors reach the subnormals and infinity.
  if (isExtreme)
    return (1 + rest) * powerOfTwo<T>(exponent / 2) *
           powerOfTwo<T>(exponent - exponent / 2);
  return toFloat(getBits(1 + rest) + (Bits<T>(exponent) << kFractionBits<T>));
}

template <typename T>
RVP_INLINE T exp(T x) {
  // Unlike 0, this tail adds no instruction.
  return exp(x, x, T(-0.0));
}

template <typename T>
RVP_INLINE T exp2(T x) {
  if (!isSmaller(x, T(2000)))
    return exp(x);
  T whole = T(int(x));
  return exp(whole * kLn2High<T>, x * T(kLn2),
             whole * kLn2Low<T> + (x - whole) * T(kLn2));
}

/// Returns `e^x - 1` for an `x` of at most `kSaturated` in size.
template <typename T>
RVP_INLINE T expm1Moderate(T x) {
  auto [exponent, rest] = splitExp(x, x, T(-0.0));
  T power = powerOfTwo<T>(exponent);
  return power * rest + (power - 1);
}

/// From here on, 1 is lost beside `e^x`.
template <typename T>
constexpr T kSaturated = byPrecision<T>(20, 40);

template <typename T>
RVP_INLINE T expm1(T x) {
  return isSmaller(x, kSaturated<T>) ? copySign(expm1Moderate(x), x)
                                     : exp(x) - 1;
}

/// Splits a positive finite `x`, with `1 + rest` within a factor sqrt(2) of 1.
template <typename T>
RVP_INLINE Power<T> splitLog(T x) {
  int exponent = 0;
  if (getBits(x) >> kFractionBits<T> == 0) {
    x *= T(0x1p64);
    exponent = -64;
  }
  constexpr Bits<T> kLowest = getBits(T(0.7071067811865476));
  Bits<T> biased = getBits(x) + (getBits(T(1)) - kLowest);
  Bits<T> fraction = biased & ((Bits<T>(1) << kFractionBits<T>)-1);
  return {exponent + int(biased >> kFractionBits<T>) - kBias<T>,
          toFloat(fraction + kLowest) - 1};
}

/// Returns `log((1 + s) / (1 - s)) - 2s`.
template <typename T>
RVP_INLINE T logTail(T s) {
  T square = s * s;
  return s * square * sumSeries<byPrecision<T, int>(5, 11)>(square, [](int i) {
           return 2.0 / (2 * i + 3);
         });
}

/// Returns `log(x) * perE`, where `log(2) * perE` is `perTwo`.
template <typename T>
RVP_INLINE T logInBase(T x, T perE, T perTwo) {
  if (getBits(x) - 1 >= getBits(kInfinity<T>) - 1)
    return x == 0 ? -kInfinity<T> : isNegative(x) ? kNaN<T> : x;
  auto [exponent, rest] = splitLog(x);
  T s = rest / (rest + 2);
  return T(exponent) * perTwo + (s + s + logTail(s)) * perE;
}

template <typename T>
RVP_INLINE T log(T x) {
  return logInBase(x, T(1), T(kLn2));
}

template <typename T>
RVP_INLINE T log2(T x) {
  return logInBase(x, T(kLog2E), T(1));
}

template <typename T>
RVP_INLINE T log10(T x) {
  return logInBase(x, T(0.4342944819032518), T(0.3010299956639812));
}

template <typename T>
RVP_INLINE T log1p(T x) {
  // The quotient makes up for what rounding `1 + x` lost.
  T sum = 1 + x;
  return sum == 1 || sum == kInfinity<T> ? x : log(sum) * (x / (sum - 1));
}

/// Returns `x^y` for a positive finite `x`. The exponential magnifies the error
/// of its argument, so that is kept in two parts.
template <typename T>
RVP_INLINE T powOfPositive(T x, T y) {
  auto [exponent, rest] = splitLog(x);
  T divisor = rest + 2, s = rest / divisor;
  T sHigh = getHighHalf(s), divisorHigh = getHighHalf(divisor);
  T divisorLow = rest - (divisorHigh - 2);
  T sLow = (rest - sHigh * divisorHigh - sHigh * divisorLow) / divisor;

  T whole = T(exponent) * kLn2High<T>;
  T small = 2 * sLow + logTail(s) + T(exponent) * kLn2Low<T>;
  T log = whole + (2 * sHigh + small), logHigh = getHighHalf(log);
  T logLow = whole - logHigh + 2 * sHigh + small;
  T yHigh = getHighHalf(y);
  return exp(yHigh * logHigh, y * log, (y - yHigh) * logHigh + y * logLow);
}

/// With the rules of C for zeros, infinities and a negative base.
template <typename T>
RVP_INLINE T pow(T x, T y) {
  if (y == 2 || y == 3)
    return y == 2 ? x * x : x * x * x;
  if (y == 0 || x == 1)
    return 1;
  if (isNaN(x) || isNaN(y))
    return kNaN<T>;
  bool isWhole = true, isOdd = false;
  if (isSmaller(y, powerOfTwo<T>(kFractionBits<T> + 1))) {
    auto whole = Bits<T>(abs(y));
    isWhole = T(whole) == abs(y);
    isOdd = isWhole && whole % 2;
  }
  T base = abs(x), size = 1;
  if (base == 0 || base == kInfinity<T>)
    size = (base == 0) == isNegative(y) ? kInfinity<T> : 0;
  else if (isNegative(x) && !isWhole)
    return kNaN<T>;
  else if (base != 1)
    size = powOfPositive(base, y);
  return isOdd ? copySign(size, x) : size;
}

template <typename T>
RVP_INLINE T cbrt(T x) {
  T size = abs(x);
  if (size == 0 || !isSmaller(x, kInfinity<T>))
    return x;
  T root = exp(log(size) / 3);
  return copySign(root - (root - size / (root * root)) / 3, x);
}

template <typename T>
RVP_INLINE T sinh(T x) {
  T size = abs(x);
  if (!isSmaller(x, kSaturated<T>))
    return copySign(exp(size, size - T(kLn2), T(-kLn2)), x);
  T rise = expm1Moderate(size);
  return copySign((rise + rise / (rise + 1)) / 2, x);
}

template <typename T>
RVP_INLINE T cosh(T x) {
  T half = exp(abs(x), abs(x) - T(kLn2), T(-kLn2));
  return half + T(0.25) / half;
}

template <typename T>
RVP_INLINE T tanh(T x) {
  if (!isSmaller(x, kSaturated<T> / 2))
    return isNaN(x) ? x : copySign(T(1), x);
  T rise = expm1Moderate(2 * abs(x));
  return copySign(rise / (rise + 2), x);
}

template <typename T>
RVP_INLINE T asinh(T x) {
  T size = abs(x), square = x * x;
  return copySign(isSmaller(x, T(0x1p30))
                      ? log1p(size + square / (1 + sqrt(1 + square)))
                      : log(size) + T(kLn2),
                  x);
}

template <typename T>
RVP_INLINE T acosh(T x) {
  if (x < 1)
    return kNaN<T>;
  return isSmaller(x, T(0x1p30)) ? log1p(x - 1 + sqrt((x - 1) * (x + 1)))
                                 : log(x) + T(kLn2);
}

template <typename T>
RVP_INLINE T atanh(T x) {
  return copySign(log1p(2 * abs(x) / (1 - abs(x))) / 2, x);
}

/// Returns `erf(x)` for an `x` of at most 1 in size.
template <typename T>
RVP_INLINE T erfNearZero(T x) {
  return x * sumSeries<byPrecision<T, int>(10, 19)>(x * x, [](int i) {
           return (i % 2 ? -1 : 1) * 1.1283791670955126 /
                  (factorial(i) * (2 * i + 1));
         });
}

/// Chebyshev fits of `erfc(x) * e^(x^2) / t` in powers of `t - 7/16`, where `t`
/// is `2 / (2 + x)`, from an `x` of 1/2 to where the result underflows.
constexpr double kErfcSingle[] = {0.469989073,  0.619160534,  0.527855168,
                                  0.184282457,  -0.134521037, -0.134776228,
                                  0.0678668399, 0.0834826942, -0.0661660972};
constexpr double kErfcDouble[] = {
    0.46998907617851965,  0.6191604927113867,     0.5278537790010598,
    0.1842909239460747,   -0.13444100266524228,   -0.13523362867972435,
    0.06660227611157607,  0.09248347271875267,    -0.06592963794179958,
    -0.05943844021196446, 0.0820058420612302,     0.017787919840300707,
    -0.09304427080363079, 0.04141486950390488,    0.0737160583417913,
    -0.10643238358702915, -0.0021089715012165117, 0.13467316902561396,
    -0.0961430084063107,  -0.08279393484809855,   0.10977760094066992};

/// Returns `erfc(x)` for an `x` of at least 1/2.
template <typename T>
RVP_INLINE T erfcAwayFromZero(T x) {
  T t = 2 / (2 + x), high = getHighHalf(x);
  T fit = sumSeries<byPrecision<T, int>(9, 21)>(t - T(0.4375), [](int i) {
    return sizeof(T) == 4 ? kErfcSingle[i] : kErfcDouble[i];
  });
  return t * fit * exp(-high * high, -x * x, (high - x) * (high + x));
}

template <typename T>
RVP_INLINE T erf(T x) {
  return isSmaller(x, T(1)) ? erfNearZero(x)
                            : copySign(1 - erfcAwayFromZero(abs(x)), x);
}

template <typename T>
RVP_INLINE T erfc(T x) {
  if (isSmaller(x, T(0.5)))
    return 1 - erfNearZero(x);
  T tail = erfcAwayFromZero(abs(x));
  return isNegative(x) ? 2 - tail : tail;
}

} // namespace rvp::runtime

#endif // RVP_RUNTIME_EXPONENTIAL_H
