//===- Rounding.h - Integer forms that round right --------------*- C++ -*-===//
//
// A quantised result is a real number rounded once, with ties to even. It has
// at most 256 values, so a cheap form in integers is exact if it steps from
// each to the next at the same input.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_ONNX_ROUNDING_H
#define RVP_LIB_IMPORT_ONNX_ROUNDING_H

#include "rvp/Analysis/Interval.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace rvp::onnx {

/// `(scale * (x - zeroPoint) + offset) / divisor`. The parts are kept apart,
/// because each is exact where their quotient would not be.
struct Line {
  double scale = 1;
  int64_t zeroPoint = 0;
  double offset = 0;
  int64_t divisor = 1;

  double operator()(int64_t x) const {
    return (scale * double(x - zeroPoint) + offset) / double(divisor);
  }
  bool operator==(const Line &other) const {
    return scale == other.scale && zeroPoint == other.zeroPoint &&
           offset == other.offset && divisor == other.divisor;
  }
};

/// `line(x) / step` for each `x` of `inputs`, rounded and clamped to `results`.
/// The line does not fall.
struct Staircase {
  Line line;
  double step;
  Interval inputs, results;
};

enum class Ties : uint8_t { Even, Up, Down };

/// Returns, for each result but the lowest, the least input that gives at least
/// it, or one past the inputs.
llvm::SmallVector<int64_t> findThresholds(const Staircase &stairs, Ties ties);

/// `(((x + before) * multiplier + 2^(shift - 1)) >> shift) + after`, with a
/// 64-bit product and all else in 32 bits.
struct ScaleForm {
  int64_t before, multiplier, shift, after;
};

/// Returns a form that gives every result once it is clamped.
std::optional<ScaleForm> fitScale(const Staircase &stairs, Ties ties);
/// Gives all channels one shift, if each then still has an exact multiplier.
/// That is less to store, and with a shift of 32 one instruction less.
void shareShift(llvm::ArrayRef<Staircase> channels, Ties ties,
                llvm::MutableArrayRef<ScaleForm> forms);
/// Returns a form that is off by less than 1/1024 before it rounds, for results
/// that are too many to prove.
std::optional<ScaleForm> approximateScale(const Staircase &stairs);

/// With `t = x * factor + addend` in 32 bits, `(t + (t >> shift & 1)) >>
/// shift`.
struct ShiftForm {
  int64_t factor, addend, shift;
};

/// Succeeds where the line is exactly a short binary fraction.
std::optional<ShiftForm> fitShift(const Staircase &stairs);

/// `(t + (t >> shift & 1) * nudge) >> shift`, where `t` is
/// `(a * lhs + b * rhs + addend) >> kSplit`. For bytes, the parts of each
/// constant above and below bit `kSplit` give two sums that fit 32 bits.
struct SumForm {
  static constexpr int64_t kSplit = 20;
  int64_t lhs, rhs, addend, shift, nudge;
};

/// Returns a form of `(lhs(a) + rhs(b)) / step`, clamped to `results`. For
/// bytes it is checked on all pairs; for wider integers it is off by less than
/// 1/1024 before it rounds.
std::optional<SumForm> fitSum(const Line &lhs, Interval lhsInputs,
                              const Line &rhs, Interval rhsInputs, double step,
                              Interval results);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_ROUNDING_H
