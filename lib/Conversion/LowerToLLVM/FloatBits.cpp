//===- FloatBits.cpp - Exact float functions in integer code --------------===//

#include "FloatBits.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace rvp;

using Predicate = arith::CmpIPredicate;

class FloatBits::Word {
public:
  Word(FloatBits &owner, Value value) : owner(&owner), value(value) {}
  operator Value() const { return value; }

  template <typename T>
  Word operator+(T x) const {
    return apply<arith::AddIOp>(x);
  }
  template <typename T>
  Word operator-(T x) const {
    return apply<arith::SubIOp>(x);
  }
  template <typename T>
  Word operator&(T x) const {
    return apply<arith::AndIOp>(x);
  }
  template <typename T>
  Word operator|(T x) const {
    return apply<arith::OrIOp>(x);
  }
  template <typename T>
  Word operator^(T x) const {
    return apply<arith::XOrIOp>(x);
  }
  template <typename T>
  Word operator<<(T x) const {
    return apply<arith::ShLIOp>(x);
  }
  template <typename T>
  Word operator>>(T x) const {
    return apply<arith::ShRUIOp>(x);
  }
  template <typename T>
  Word operator<(T x) const {
    return apply<arith::CmpIOp>(x, Predicate::slt);
  }
  template <typename T>
  Word operator>(T x) const {
    return apply<arith::CmpIOp>(x, Predicate::sgt);
  }
  template <typename T>
  Word operator==(T x) const {
    return apply<arith::CmpIOp>(x, Predicate::eq);
  }
  /// C's `?:`. The side not taken may hold a shift that went too far.
  template <typename T, typename U>
  Word select(T yes, U no) const {
    Value first = toValue(yes);
    return apply<arith::SelectOp>(no, value, first);
  }

private:
  Value toValue(Word x) const { return x; }
  Value toValue(int64_t x) const { return owner->word(x); }

  template <typename OpTy, typename T, typename... Leading>
  Word apply(T x, Leading... leading) const {
    OpBuilder &builder = owner->builder;
    Value last = toValue(x);
    if constexpr (std::is_same_v<OpTy, arith::SelectOp>)
      return {*owner, builder.createOrFold<OpTy>(owner->loc, leading..., last)};
    else
      return {*owner,
              builder.createOrFold<OpTy>(owner->loc, leading..., value, last)};
  }

  FloatBits *owner;
  Value value;
};

struct FloatBits::Unpacked {
  Word significand, exponent;
};

FloatBits::FloatBits(OpBuilder &builder, Location loc, FloatType type)
    : builder(builder), loc(loc), type(type), width(type.getWidth()),
      fractionBits(type.getFPMantissaWidth() - 1),
      bias(APFloat::semanticsMaxExponent(type.getFloatSemantics())),
      magnitudeMask(llvm::maxIntN(width)),
      hiddenBit(int64_t{1} << fractionBits),
      infinity(magnitudeMask & -hiddenBit), nan(infinity | (hiddenBit / 2)) {}

FloatBits::Word FloatBits::word(int64_t value) {
  return {*this, arith::ConstantIntOp::create(builder, loc, value, width)};
}

FloatBits::Word FloatBits::bitsOf(Value x) {
  return {*this, builder.createOrFold<arith::BitcastOp>(
                     loc, builder.getIntegerType(width), x)};
}

Value FloatBits::floatOf(Word bits) {
  return builder.createOrFold<arith::BitcastOp>(loc, type, bits);
}

FloatBits::Unpacked FloatBits::unpack(Word magnitude) {
  Word zeros(*this, math::CountLeadingZerosOp::create(builder, loc, magnitude));
  Word shift = zeros - (width - 1 - fractionBits);
  Word isSubnormal = magnitude < hiddenBit;
  Word fraction = magnitude & (hiddenBit - 1);
  Word shifted = magnitude << shift;
  Word exponent = word(1) - shift;
  return {isSubnormal.select(shifted, fraction | hiddenBit),
          isSubnormal.select(exponent, magnitude >> fractionBits)};
}

Value FloatBits::roundToInteger(Value x, Rounding rounding) {
  Word bits = bitsOf(x);
  Word magnitude = bits & magnitudeMask;
  Word sign = bits ^ magnitude;
  Word exponent = (magnitude >> fractionBits) - bias;
  Word fractionMask = word(hiddenBit - 1) >> exponent;

  // What is added before the fraction is cut, and the result below 1.
  int64_t one = bias << fractionBits;
  Word addend = word(0), small = word(0);
  if (rounding == Rounding::HalfAway) {
    addend = word(hiddenBit / 2) >> exponent;
    small = (exponent == -1).select(one, 0);
  } else if (rounding != Rounding::TowardZero) {
    Word grows = rounding == Rounding::Down ? bits < 0 : bits > 0;
    addend = grows.select(fractionMask, 0);
    small = (grows & (magnitude > 0)).select(one, 0);
  }
  Word sum = bits + addend;
  Word cut = sum & (fractionMask ^ -1);
  Word large = (exponent < fractionBits).select(cut, bits);
  small = small | sign;
  return floatOf((exponent < 0).select(small, large));
}

Value FloatBits::squareRoot(Value x) {
  Word bits = bitsOf(x);
  Word magnitude = bits & magnitudeMask;
  auto [significand, exponent] = unpack(magnitude);
  // The bias is odd, so this sum is odd where the true exponent is.
  Word twice = exponent + bias;
  Word start = significand << ((twice & 1) + 1);

  // Long division finds one bit of the root a trip, and one more to round by.
  // A root never lies on a tie.
  Value zero = word(0), trips = word(fractionBits + 2), step = word(1);
  auto loop = scf::ForOp::create(
      builder, loc, zero, trips, step, ValueRange{start, zero},
      [&](OpBuilder &, Location, Value trip, ValueRange carried) {
        Word rest(*this, carried[0]), root(*this, carried[1]);
        Word bit = word(2 * hiddenBit) >> Word(*this, trip);
        Word reduced = rest - ((root << 1) + bit);
        Word isShort = reduced < 0;
        rest = isShort.select(rest, reduced) << 1;
        root = isShort.select(root, root + bit);
        scf::YieldOp::create(builder, loc, ValueRange{rest, root});
      });
  Word root = (Word(*this, loop.getResult(1)) + 1) >> 1;
  Word result = root + (((twice >> 1) - 1) << fractionBits);
  result = (magnitude < infinity).select(result, bits);
  result = (bits < 0).select(nan, result);
  return floatOf((magnitude == 0).select(bits, result));
}

Value FloatBits::remainder(Value x, Value y) {
  Word bits = bitsOf(x);
  Word dividend = bits & magnitudeMask;
  Word divisor = bitsOf(y) & magnitudeMask;
  Unpacked top = unpack(dividend), bottom = unpack(divisor);
  auto reduce = [&](Word rest) {
    Word reduced = rest - bottom.significand;
    return (reduced < 0).select(rest, reduced);
  };
  Value step = word(1);
  auto loop =
      scf::ForOp::create(builder, loc, bottom.exponent, top.exponent, step,
                         ValueRange{reduce(top.significand)},
                         [&](OpBuilder &, Location, Value, ValueRange carried) {
                           Value rest = reduce(Word(*this, carried[0]) << 1);
                           scf::YieldOp::create(builder, loc, rest);
                         });

  // The rest counts in the divisor's units, and always has an exact float.
  Word rest(*this, loop.getResult(0));
  auto [significand, shortfall] = unpack(rest);
  Word exponent = bottom.exponent + shortfall - 1;
  Word normal = significand + ((exponent - 1) << fractionBits);
  Word subnormal = significand >> (word(1) - exponent);
  Word result = (exponent > 0).select(normal, subnormal);
  result = (rest == 0).select(0, result);
  result = result | (bits ^ dividend);
  result = (dividend < divisor).select(bits, result);
  Word isInvalid = dividend > (infinity - 1);
  isInvalid = isInvalid | (divisor > infinity);
  isInvalid = isInvalid | (divisor == 0);
  return floatOf(isInvalid.select(nan, result));
}

Value FloatBits::extremum(Value x, Value y, bool isMax, bool keepsNaN) {
  // With the magnitude of negative floats inverted, they order as integers.
  auto getKey = [&](Word bits) {
    Word signs = word(0) - (bits >> (width - 1));
    return bits ^ (signs >> 1);
  };
  Word a = bitsOf(x), b = bitsOf(y);
  Word keyA = getKey(a), keyB = getKey(b);
  Word result = (isMax ? keyA > keyB : keyA < keyB).select(a, b);
  result = ((a & magnitudeMask) > infinity).select(keepsNaN ? a : b, result);
  result = ((b & magnitudeMask) > infinity).select(keepsNaN ? b : a, result);
  return floatOf(result);
}

/// The layout of `f16`, and how far its fields lie from those of `f32`.
static constexpr int64_t kHalfSign = 0x8000;
static constexpr int64_t kHalfInfinity = 0x7c00;
static constexpr int64_t kHalfNaN = 0x7e00;
static constexpr int64_t kHalfHiddenBit = 0x400;
static constexpr int64_t kDroppedBits = 13;
static constexpr int64_t kBiasGap = 127 - 15;

Value FloatBits::fromHalf(Value half) {
  Value narrow =
      arith::BitcastOp::create(builder, loc, builder.getI16Type(), half);
  Word bits(*this,
            arith::ExtUIOp::create(builder, loc, builder.getI32Type(), narrow));
  Word magnitude = bits & (kHalfSign - 1);
  Word wide = magnitude << kDroppedBits;
  auto branch = scf::IfOp::create(
      builder, loc, magnitude < kHalfHiddenBit,
      [&](OpBuilder &, Location) {
        auto [significand, exponent] = unpack(wide);
        Word normal =
            significand + ((exponent + (kBiasGap - 1)) << fractionBits);
        scf::YieldOp::create(builder, loc,
                             Value((magnitude == 0).select(0, normal)));
      },
      [&](OpBuilder &, Location) {
        Word gap =
            (magnitude < kHalfInfinity)
                .select(kBiasGap << fractionBits, 2 * kBiasGap << fractionBits);
        scf::YieldOp::create(builder, loc, Value(wide + gap));
      });
  return floatOf(((bits & kHalfSign) << 16) | Word(*this, branch.getResult(0)));
}

Value FloatBits::toHalf(Value x) {
  Word bits = bitsOf(x);
  Word magnitude = bits & magnitudeMask;
  // A subnormal result drops more bits, of a significand with its leading one.
  Word extra = word(kBiasGap + 1) - (magnitude >> fractionBits);
  Word isSubnormal = extra > 0;
  Word significand = (magnitude & (hiddenBit - 1)) | hiddenBit;
  Word wide =
      isSubnormal.select(significand, magnitude - (kBiasGap << fractionBits));
  Word shift = isSubnormal.select(extra, 0) + kDroppedBits;
  Word isOdd = (wide >> shift) & 1;
  Word half = word(1) << (shift - 1);
  Word result = (wide + half + isOdd - 1) >> shift;
  result = (result > kHalfInfinity).select(kHalfInfinity, result);
  result = (shift > (fractionBits + 1)).select(0, result);
  result = (magnitude > infinity).select(kHalfNaN, result);
  result = result | ((bits >> 16) & kHalfSign);
  Value narrow =
      arith::TruncIOp::create(builder, loc, builder.getI16Type(), result);
  return arith::BitcastOp::create(builder, loc, builder.getF16Type(), narrow);
}
