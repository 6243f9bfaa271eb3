//===- Interval.h - A range of integers -------------------------*- C++ -*-===//

#ifndef RVP_ANALYSIS_INTERVAL_H
#define RVP_ANALYSIS_INTERVAL_H

#include "mlir/IR/Types.h"
#include "llvm/Support/MathExtras.h"

#include <algorithm>

namespace rvp {

/// The signed integers from `min` to `max`, both included.
struct Interval {
  static Interval ofWidth(unsigned bits) {
    return {llvm::minIntN(bits), llvm::maxIntN(bits)};
  }
  /// The values of an integer type, which if unsigned has under 64 bits.
  static Interval of(mlir::Type type, bool isUnsigned) {
    unsigned bits = type.getIntOrFloatBitWidth();
    return isUnsigned ? Interval{0, int64_t(llvm::maxUIntN(bits))}
                      : ofWidth(bits);
  }

  bool contains(Interval other) const {
    return min <= other.min && other.max <= max;
  }
  bool fits(unsigned bits) const { return ofWidth(bits).contains(*this); }
  bool fitsUnsigned(unsigned bits) const {
    return min >= 0 && llvm::isUIntN(bits, max);
  }
  int64_t getMagnitude() const { return std::max(-min, max); }
  Interval operator-(int64_t amount) const {
    return {min - amount, max - amount};
  }

  int64_t min = 0;
  int64_t max = 0;
};

} // namespace rvp

#endif // RVP_ANALYSIS_INTERVAL_H
