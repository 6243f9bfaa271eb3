//===- FloatUnit.cpp - Floating point as RISC-V defines it ----------------===//
//
// Each operation runs in quadruple precision, where it can neither overflow nor
// underflow, and rounds to odd. Rounding that once more gives the right result,
// and its exponent gives the flags by RISC-V's rules, which are not APFloat's.
//
//===----------------------------------------------------------------------===//

#include "FloatUnit.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"

using namespace llvm;
using namespace rvp::sim;

static constexpr RoundingMode kRoundingModes[] = {
    RoundingMode::NearestTiesToEven, RoundingMode::TowardZero,
    RoundingMode::TowardNegative, RoundingMode::TowardPositive,
    RoundingMode::NearestTiesToAway};

template <typename Bits>
static const fltSemantics &getSemantics() {
  return sizeof(Bits) == 4 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

template <typename Bits>
static APFloat widen(Bits bits) {
  APFloat value(getSemantics<Bits>(), APInt(sizeof(Bits) * 8, bits));
  bool losesInfo = false;
  value.convert(APFloat::IEEEquad(), RoundingMode::TowardZero, &losesInfo);
  return value;
}

static APFloat setLowestBit(const APFloat &value) {
  return {APFloat::IEEEquad(), value.bitcastToAPInt() | 1};
}

/// Rounds a quadruple-precision value, and raises the flags.
template <typename Bits>
static Bits narrow(APFloat value, uint8_t mode, uint8_t &flags) {
  using Unit = FloatUnit<Bits>;
  if (value.isNaN())
    return Unit::canonicalNaN;
  const fltSemantics &semantics = getSemantics<Bits>();
  bool losesInfo = false;

  // The exponent after rounding, had the format no bounds on it.
  int exponent = 0;
  if (value.isFiniteNonZero()) {
    APFloat fraction = frexp(value, exponent, RoundingMode::TowardZero);
    fraction.convert(semantics, kRoundingModes[mode], &losesInfo);
    exponent += ilogb(fraction);
  }
  if (value.convert(semantics, kRoundingModes[mode], &losesInfo) &
      APFloat::opInexact) {
    flags |= Unit::Inexact;
    if (exponent > APFloat::semanticsMaxExponent(semantics))
      flags |= Unit::Overflow;
    if (exponent < APFloat::semanticsMinExponent(semantics))
      flags |= Unit::Underflow;
  }
  return value.bitcastToAPInt().getZExtValue();
}

template <typename Bits>
Bits FloatUnit<Bits>::compute(Operation operation, Bits a, Bits b, Bits c) {
  raiseIf(isSignaling(a) || isSignaling(b) || isSignaling(c), Invalid);
  auto evaluate = [&](RoundingMode rounding) {
    APFloat value = widen(a);
    unsigned status =
        operation == Operation::Add      ? value.add(widen(b), rounding)
        : operation == Operation::Divide ? value.divide(widen(b), rounding)
                                         : value.multiply(widen(b), rounding);
    // The product was exact, so this is the only rounding.
    if (operation == Operation::MultiplyAdd)
      status |= value.add(widen(c), rounding);
    raiseIf(status & APFloat::opInvalidOp, Invalid);
    raiseIf(status & APFloat::opDivByZero, DivideByZero);
    return status & APFloat::opInexact ? setLowestBit(value) : value;
  };
  APFloat value = evaluate(RoundingMode::TowardZero);
  // The sign of x - x depends on the mode.
  if (value.isZero())
    value = evaluate(kRoundingModes[mode]);
  return narrow<Bits>(value, mode, flags);
}

template <typename Bits>
Bits FloatUnit<Bits>::sqrt(Bits a) {
  if (isZero(a) || a == infinity)
    return a;
  if (isNaN(a) || (a & sign)) {
    raiseIf(!isNaN(a) || isSignaling(a), Invalid);
    return canonicalNaN;
  }
  if (Bits result = toBits(std::sqrt(toHost(a))); trustsHost(result, false))
    return result;

  // Scale by an even power of two to an integer whose root has 62 bits or more.
  int scale = (125 - std::ilogb(toHost(a))) & ~1;
  auto square = U128(std::ldexp(double(toHost(a)), scale));
  U64 root = 0;
  for (U64 bit = U64(1) << 63; bit != 0; bit >>= 1)
    if (U128(root | bit) * (root | bit) <= square)
      root |= bit;
  APFloat value(APFloat::IEEEquad(), root | U64(U128(root) * root != square));
  return narrow<Bits>(scalbn(value, -scale / 2, RoundingMode::TowardZero), mode,
                      flags);
}

template <typename Bits>
int FloatUnit<Bits>::classify(Bits a) {
  if (isNaN(a))
    return isSignaling(a) ? 1 << 8 : 1 << 9;
  Bits magnitude = a & ~sign;
  int size = magnitude == infinity      ? 3
             : magnitude >= leastNormal ? 2
                                        : int(magnitude != 0);
  return 1 << (a & sign ? 3 - size : 4 + size);
}

template <typename Bits>
typename FloatUnit<Bits>::OtherBits FloatUnit<Bits>::convert(Bits a) {
  raiseIf(isSignaling(a), Invalid);
  return narrow<OtherBits>(widen(a), mode, flags);
}

template <typename Bits>
U64 FloatUnit<Bits>::toInteger(Bits a, unsigned width, bool isSigned) {
  APSInt result(width, !isSigned);
  bool isExact = false;
  APFloat value(getSemantics<Bits>(), APInt(sizeof(Bits) * 8, a));
  APFloat::opStatus status =
      value.convertToInteger(result, kRoundingModes[mode], &isExact);
  raiseIf(status & APFloat::opInexact, Inexact);
  raiseIf(status & APFloat::opInvalidOp, Invalid);
  if (isNaN(a))
    result = APSInt::getMaxValue(width, !isSigned);
  return result.getZExtValue();
}

template <typename Bits>
Bits FloatUnit<Bits>::fromInteger(S128 value) {
  constexpr S64 exactLimit = S64(1) << fractionBits;
  if (value > -exactLimit && value < exactLimit)
    return toBits(Host(S64(value)));
  APFloat result(getSemantics<Bits>());
  raiseIf(result.convertFromAPInt(APInt(64, U64(value)), value < 0,
                                  kRoundingModes[mode]) &
              APFloat::opInexact,
          Inexact);
  return result.bitcastToAPInt().getZExtValue();
}

template class rvp::sim::FloatUnit<U32>;
template class rvp::sim::FloatUnit<U64>;
