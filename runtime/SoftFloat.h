//===- SoftFloat.h - IEEE 754 arithmetic on integers ------------*- C++ -*-===//
//
// Results are those of the F and D extensions: rounded to nearest even, with
// subnormals, the canonical NaN and saturating conversions. There are no flags.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_RUNTIME_SOFTFLOAT_H
#define RVP_RUNTIME_SOFTFLOAT_H

#include "Integer.h"

namespace rvp::runtime {

/// A finite number. Unless it is zero, the leading one of `digits` is the
/// word's second bit from the top and has the value 2^exponent. The lowest bit
/// is set if anything was shifted out below it.
template <typename Word>
struct Number {
  static constexpr int kPoint = kWidth<Word> - 2;

  bool negative;
  int exponent;
  Word digits;

  RVP_INLINE void shiftRight(int count) {
    exponent += count;
    if (count >= kWidth<Word>)
      digits = digits != 0;
    else
      digits = (digits >> count) | ((digits >> count << count) != digits);
  }

  /// Puts the leading one of `digits`, which is not zero, in its place.
  RVP_INLINE Number &normalize() {
    if (isTopBitSet(digits))
      shiftRight(1);
    if (digits >> kPoint)
      return *this;
    RVP_MOST_TRIPS(kPoint / 8)
    for (; !(digits >> (kPoint - 7)); digits <<= 8)
      exponent -= 8;
    RVP_MOST_TRIPS(7)
    for (; !(digits >> kPoint); digits <<= 1)
      --exponent;
    return *this;
  }

  template <typename Other>
  RVP_INLINE Number<Other> resize() const {
    constexpr int kLost = kWidth<Word> - kWidth<Other>;
    if constexpr (kLost <= 0)
      return {negative, exponent, Other(Other(digits) << -kLost)};
    else
      return {negative, exponent,
              Other((digits >> kLost) | (Word(digits << kWidth<Other>) != 0))};
  }

  /// Adds `other`, whose exponent is not greater.
  RVP_INLINE Number &addSmaller(Number other) {
    other.shiftRight(exponent - other.exponent);
    if (negative == other.negative) {
      digits += other.digits;
    } else if (digits >= other.digits) {
      digits -= other.digits;
    } else {
      digits = other.digits - digits;
      negative = !negative;
    }
    return *this;
  }
};

enum class Rounding : uint8_t { Down, Up, ToZero, TiesAway, TiesEven };

/// A format. Its values are their bits in a `Bits`; `Wide` is twice as wide.
template <typename BitsType, typename Wide, int kExponentBits,
          int kFractionBits>
struct Format {
  using Bits = BitsType;
  using Finite = Number<Bits>;

  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  static constexpr Bits kLead = Bits(1) << kFractionBits;
  static constexpr Bits kSign = kLead << kExponentBits;
  static constexpr Bits kInfinity = kSign - kLead;
  static constexpr Bits kNaN = kInfinity | kLead >> 1;
  static constexpr Bits kOne = kLead * kBias;
  /// The bits of a `Finite` below the last of the fraction.
  static constexpr int kSpare = Finite::kPoint - kFractionBits;

  RVP_INLINE static Bits abs(Bits a) { return a & (kSign - 1); }
  RVP_INLINE static bool isNaN(Bits a) { return abs(a) > kInfinity; }
  /// Whether `a` is zero, infinite or NaN.
  RVP_INLINE static bool isSpecial(Bits a) {
    return Bits(abs(a) - 1) >= kInfinity - 1;
  }

  /// `a` is not special.
  RVP_INLINE static Finite unpack(Bits a) {
    int field = int(abs(a) >> kFractionBits);
    Bits fraction = a & (kLead - 1);
    if (__builtin_expect(field == 0, 0))
      return Finite{a >= kSign, 1 - kBias, fraction << kSpare}.normalize();
    return {a >= kSign, field - kBias, (fraction | kLead) << kSpare};
  }

  /// Rounds a normalized number that is not zero.
  RVP_INLINE static Bits pack(Finite x) {
    Bits sign = x.negative ? kSign : 0;
    if (__builtin_expect(x.exponent > kBias, 0))
      return sign | kInfinity;
    if (__builtin_expect(x.exponent < 1 - kBias, 0))
      x.shiftRight(1 - kBias - x.exponent);
    Bits half = (Bits(1) << (kSpare - 1)) - 1 + ((x.digits >> kSpare) & 1);
    // The leading one and any carry add themselves to the exponent's field.
    return sign | ((Bits(x.exponent + kBias - 1) << kFractionBits) +
                   ((x.digits + half) >> kSpare));
  }

  RVP_INLINE static Bits add(Bits a, Bits b) {
    Bits large = abs(a) < abs(b) ? b : a, small = abs(a) < abs(b) ? a : b;
    if (abs(large) >= kInfinity)
      return isNaN(large) || (a ^ b) == kSign ? kNaN : large;
    if (abs(small) == 0)
      return abs(large) == 0 ? a & b : large;
    Finite sum = unpack(large).addSmaller(unpack(small));
    return sum.digits == 0 ? 0 : pack(sum.normalize());
  }

  /// Returns the exact product of two values that are not special.
  RVP_INLINE static Number<Wide> multiplyExactly(Bits a, Bits b) {
    Finite x = unpack(a), y = unpack(b);
    Number<Wide> product{(a ^ b) >= kSign, x.exponent + y.exponent + 1,
                         Wide(x.digits) * Bits(y.digits << 1)};
    if (!(product.digits >> Number<Wide>::kPoint)) {
      product.digits <<= 1;
      --product.exponent;
    }
    return product;
  }

  RVP_INLINE static Bits multiplySpecial(Bits a, Bits b) {
    Bits sign = (a ^ b) & kSign;
    bool hasZero = abs(a) == 0 || abs(b) == 0;
    if (abs(a) < kInfinity && abs(b) < kInfinity)
      return sign;
    return isNaN(a) || isNaN(b) || hasZero ? kNaN : sign | kInfinity;
  }

  RVP_INLINE static Bits multiply(Bits a, Bits b) {
    if (isSpecial(a) || isSpecial(b))
      return multiplySpecial(a, b);
    return pack(multiplyExactly(a, b).template resize<Bits>());
  }

  RVP_INLINE static Bits multiplyAdd(Bits a, Bits b, Bits c) {
    if (isSpecial(a) || isSpecial(b)) {
      Bits product = multiplySpecial(a, b);
      if (isNaN(product) || isNaN(c))
        return kNaN;
      if (abs(product) == 0)
        return abs(c) == 0 ? product & c : c;
      return (product ^ c) == kSign ? kNaN : product;
    }
    if (abs(c) >= kInfinity)
      return isNaN(c) ? kNaN : c;
    Number<Wide> sum = multiplyExactly(a, b);
    if (abs(c) != 0) {
      Number<Wide> addend = unpack(c).template resize<Wide>();
      bool swap = sum.exponent < addend.exponent;
      sum = Number<Wide>(swap ? addend : sum).addSmaller(swap ? sum : addend);
    }
    return sum.digits == 0 ? 0 : pack(sum.normalize().template resize<Bits>());
  }

  RVP_INLINE static Bits divide(Bits a, Bits b) {
    if (isSpecial(a) || isSpecial(b)) {
      // The reciprocal of zero is infinite, and the other way round.
      bool invert = abs(b) == 0 || abs(b) == kInfinity;
      return multiplySpecial(a, invert ? b ^ kInfinity : b);
    }
    Finite x = unpack(a), y = unpack(b);
    Bits rest = x.digits >> kSpare, divisor = y.digits >> kSpare;
    // Long division, by as many bits at a time as the word has room for.
    constexpr int kStep = kSpare + 1;
    Bits quotient = 0;
#pragma GCC unroll 6
    for (int left = Finite::kPoint; left > 0; left -= kStep) {
      int step = left < kStep ? left : kStep;
      rest <<= step;
      quotient = (quotient << step) + rest / divisor;
      rest %= divisor;
    }
    return pack(Finite{(a ^ b) >= kSign, x.exponent - y.exponent,
                       quotient | (rest != 0)}
                    .normalize());
  }

  RVP_INLINE static Bits squareRoot(Bits a) {
    if (abs(a) == 0 || a == kInfinity)
      return a;
    if (a > kInfinity)
      return kNaN;
    Finite x = unpack(a);
    // The root's bits, one at a time, with two more than the result has.
    Bits rest = (x.digits >> (kSpare - 2)) << (x.exponent & 1), root = 0;
    for (Bits bit = kLead << 2; bit != 0; bit >>= 1, rest <<= 1) {
      Bits trial = 2 * root + bit;
      if (rest >= trial) {
        rest -= trial;
        root += bit;
      }
    }
    return pack({false, x.exponent >> 1, root << (kSpare - 2) | (rest != 0)});
  }

  /// The remainder of the division that rounds towards zero.
  RVP_INLINE static Bits remainder(Bits a, Bits b) {
    if (abs(a) >= kInfinity || isNaN(b) || abs(b) == 0)
      return kNaN;
    if (abs(a) < abs(b))
      return a;
    Finite x = unpack(a), y = unpack(b);
    for (;; --x.exponent, x.digits <<= 1) {
      if (x.digits >= y.digits)
        x.digits -= y.digits;
      if (x.exponent == y.exponent)
        return x.digits == 0 ? a & kSign : pack(x.normalize());
    }
  }

  /// Returns -1, 0 or 1, or `unordered` if either is NaN.
  RVP_INLINE static int compare(Bits a, Bits b, int unordered) {
    if (isNaN(a) || isNaN(b))
      return unordered;
    if (a == b || abs(a | b) == 0)
      return 0;
    return (a < b) != ((a | b) >= kSign) ? -1 : 1;
  }

  /// Returns the smaller or the larger, passing over a NaN; -0 is below +0.
  RVP_INLINE static Bits pick(Bits a, Bits b, bool smaller) {
    if (isNaN(a))
      return isNaN(b) ? kNaN : b;
    if (isNaN(b))
      return a;
    return ((a < b) != ((a | b) >= kSign)) == smaller ? a : b;
  }

  RVP_INLINE static Bits roundToIntegral(Bits a, Rounding mode) {
    int exponent = int(abs(a) >> kFractionBits) - kBias;
    if (exponent >= kFractionBits)
      return isNaN(a) ? kNaN : a;
    // Bits of equal sign are ordered as their values, so below 1 the same
    // comparisons serve, with the bits of 1 and of 0.5.
    Bits unit = exponent < 0 ? kOne : kLead >> exponent;
    Bits half = exponent < 0 ? kOne - kLead : unit >> 1;
    Bits fraction = exponent < 0 ? abs(a) : a & (unit - 1);
    bool odd = exponent >= 0 && (a & unit);
    bool away = false;
    if (mode == Rounding::Down || mode == Rounding::Up)
      away = fraction != 0 && (a >= kSign) == (mode == Rounding::Down);
    else if (mode != Rounding::ToZero)
      away = fraction > half ||
             (fraction == half && (odd || mode == Rounding::TiesAway));
    return a - fraction + (away ? unit : 0);
  }

  /// Converts to the format `To`.
  template <typename To>
  RVP_INLINE static typename To::Bits convert(Bits a) {
    if (!isSpecial(a))
      return To::pack(unpack(a).template resize<typename To::Bits>());
    if (isNaN(a))
      return To::kNaN;
    return (a >= kSign ? To::kSign : 0) | (abs(a) == 0 ? 0 : To::kInfinity);
  }

  /// `Word` is unsigned; if `isSigned`, it holds two's complement.
  template <typename Word>
  RVP_INLINE static Bits fromInteger(Word value, bool isSigned) {
    if (value == 0)
      return 0;
    bool negative = isSigned && isTopBitSet(value);
    // Widening first loses no bit of a value whose top bit is set.
    using Work = decltype(Word() + Bits());
    Number<Work> x{negative, Number<Work>::kPoint,
                   Word(negative ? -value : value)};
    return pack(x.normalize().template resize<Bits>());
  }

  /// Rounds towards zero.
  template <typename Word>
  RVP_INLINE static Word toInteger(Bits a, bool isSigned) {
    int exponent = int(abs(a) >> kFractionBits) - kBias;
    bool negative = a >= kSign && !isNaN(a);
    if (exponent < 0 || (negative && !isSigned))
      return 0;
    if (exponent >= kWidth<Word> - isSigned)
      return (Word(~Word(0)) >> isSigned) + negative;
    Bits digits = (a & (kLead - 1)) | kLead;
    Word value = exponent > kFractionBits
                     ? Word(digits) << (exponent - kFractionBits)
                     : Word(digits >> (kFractionBits - exponent));
    return negative ? -value : value;
  }
};

using Float16 = Format<uint32_t, uint64_t, 5, 10>;
using BFloat16 = Format<uint32_t, uint64_t, 8, 7>;
using Float32 = Format<uint32_t, uint64_t, 8, 23>;
using Float64 = Format<uint64_t, UInt128, 11, 52>;

} // namespace rvp::runtime

#endif // RVP_RUNTIME_SOFTFLOAT_H
