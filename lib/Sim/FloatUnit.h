//===- FloatUnit.h - Floating point as RISC-V defines it --------*- C++ -*-===//

#ifndef RVP_LIB_SIM_FLOATUNIT_H
#define RVP_LIB_SIM_FLOATUNIT_H

#include "Hart.h"
#include "llvm/ADT/bit.h"

#include <cfloat>
#include <cmath>
#include <limits>

namespace rvp::sim {

/// Arithmetic on the bits of a float (`U32`) or a double (`U64`). Results and
/// exception flags are exact in every rounding mode.
template <typename Bits>
class FloatUnit {
public:
  using Host = std::conditional_t<sizeof(Bits) == 4, float, double>;
  using OtherBits = std::conditional_t<sizeof(Bits) == 4, U64, U32>;
  static constexpr Bits sign = Bits(1) << (sizeof(Bits) * 8 - 1);
  static constexpr int fractionBits = std::numeric_limits<Host>::digits - 1;
  static constexpr Bits leastNormal = Bits(1) << fractionBits;
  static constexpr Bits infinity = sign - leastNormal;
  static constexpr Bits canonicalNaN = infinity | leastNormal >> 1;

  enum Flag : uint8_t {
    Inexact = 1,
    Underflow = 2,
    Overflow = 4,
    DivideByZero = 8,
    Invalid = 16
  };

  FloatUnit(uint8_t mode, uint8_t &flags) : mode(mode), flags(flags) {}

  /// A float fills the upper half of its register with ones, or it is NaN.
  static Bits unbox(U64 value) {
    return sizeof(Bits) == 8 || value >> 32 == UINT32_MAX ? Bits(value)
                                                          : canonicalNaN;
  }

  Bits add(Bits a, Bits b) {
    Bits result = toBits(toHost(a) + toHost(b));
    return trustsHost(result, true) ? result : compute(Operation::Add, a, b);
  }
  Bits mul(Bits a, Bits b) {
    Bits result = toBits(toHost(a) * toHost(b));
    return trustsHost(result, isZero(a) || isZero(b))
               ? result
               : compute(Operation::Multiply, a, b);
  }
  Bits div(Bits a, Bits b) {
    Bits result = isZero(b) ? infinity : toBits(toHost(a) / toHost(b));
    return trustsHost(result, isZero(a)) ? result
                                         : compute(Operation::Divide, a, b);
  }
  Bits fma(Bits a, Bits b, Bits c) {
    Bits result = toBits(std::fma(toHost(a), toHost(b), toHost(c)));
    return trustsHost(result, isZero(a) || isZero(b))
               ? result
               : compute(Operation::MultiplyAdd, a, b, c);
  }
  Bits sqrt(Bits a);
  Bits min(Bits a, Bits b) { return select(a, b, getOrder(a) < getOrder(b)); }
  Bits max(Bits a, Bits b) { return select(a, b, getOrder(a) > getOrder(b)); }

  bool equal(Bits a, Bits b) {
    raiseIf(isSignaling(a) || isSignaling(b), Invalid);
    return toHost(a) == toHost(b);
  }
  bool less(Bits a, Bits b) {
    raiseIf(isNaN(a) || isNaN(b), Invalid);
    return toHost(a) < toHost(b);
  }
  bool lessOrEqual(Bits a, Bits b) { return less(a, b) || equal(a, b); }
  static int classify(Bits a);

  /// To the other width.
  OtherBits convert(Bits a);
  template <typename T>
  S64 toInteger(Bits a) {
    return std::make_signed_t<T>(
        toInteger(a, sizeof(T) * 8, std::is_signed_v<T>));
  }
  Bits fromInteger(S128 value);

private:
  enum class Operation : uint8_t { Add, Multiply, Divide, MultiplyAdd };

  static Host toHost(Bits a) { return llvm::bit_cast<Host>(a); }
  static Bits toBits(Host a) { return llvm::bit_cast<Bits>(a); }
  static bool isZero(Bits a) { return (a & ~sign) == 0; }
  static bool isNaN(Bits a) { return (a & ~sign) > infinity; }
  static bool isSignaling(Bits a) {
    return isNaN(a) && !(a & leastNormal >> 1);
  }
  /// Grows with the value, and puts -0 below +0.
  static Bits getOrder(Bits a) { return a & sign ? ~a : a | sign; }

  void raiseIf(bool condition, Flag flag) { flags |= condition ? flag : 0; }

  /// An IEEE 754 host rounds to nearest as RISC-V does. Away from both ends of
  /// the range it can only raise Inexact, which is sticky and soon set.
  bool trustsHost(Bits result, bool zeroIsExact) const {
    Bits magnitude = result & ~sign;
    return FLT_EVAL_METHOD == 0 && mode == 0 && (flags & Inexact) &&
           magnitude < infinity &&
           (magnitude > leastNormal || (magnitude == 0 && zeroIsExact));
  }
  Bits select(Bits a, Bits b, bool prefersA) {
    raiseIf(isSignaling(a) || isSignaling(b), Invalid);
    if (isNaN(a))
      return isNaN(b) ? canonicalNaN : b;
    return prefersA || isNaN(b) ? a : b;
  }
  Bits compute(Operation operation, Bits a, Bits b, Bits c = 0);
  U64 toInteger(Bits a, unsigned width, bool isSigned);

  uint8_t mode;
  uint8_t &flags;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_FLOATUNIT_H
