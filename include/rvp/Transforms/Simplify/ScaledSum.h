//===- ScaledSum.h - A function of two bytes as one sum ---------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_SIMPLIFY_SCALEDSUM_H
#define RVP_TRANSFORMS_SIMPLIFY_SCALEDSUM_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <optional>

namespace rvp {

/// `clamp((a * lhsFactor + b * rhsFactor + offset) >> shift, min, max)`, where
/// the sum fits 32 bits.
struct ScaledSum {
  /// The sum for the bytes `a` and `b`, each read as this form says.
  int64_t getSum(uint8_t a, uint8_t b) const;
  /// The result before it is clamped.
  int64_t getScaled(uint8_t a, uint8_t b) const {
    return getSum(a, b) >> shift;
  }

  bool lhsUnsigned = false;
  bool rhsUnsigned = false;
  int64_t lhsFactor = 0;
  int64_t rhsFactor = 0;
  int64_t offset = 0;
  unsigned shift = 0;
  int min = 0;
  int max = 0;
};

/// Searches for a form whose low byte is `results[a * 256 + b]` for all 65,536
/// pairs of bytes. Prefers the shortest shift.
std::optional<ScaledSum> findScaledSum(llvm::ArrayRef<uint8_t> results);

} // namespace rvp

#endif // RVP_TRANSFORMS_SIMPLIFY_SCALEDSUM_H
