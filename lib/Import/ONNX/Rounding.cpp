//===- Rounding.cpp - Integer forms that round right ----------------------===//

#include "Rounding.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace llvm;

namespace rvp::onnx {

using Wide = __int128;

/// Keeps every intermediate, and a zero point added to it, within 32 bits.
constexpr double kLargest = 1 << 30;

static APFloat toQuad(double value) {
  APFloat quad(value);
  bool isLossy = false;
  quad.convert(APFloat::IEEEquad(), APFloat::rmNearestTiesToEven, &isLossy);
  return quad;
}

/// Whether `x` rounds to `result` or more. 113 bits hold both products exactly.
static bool reaches(const Staircase &stairs, int64_t x, int64_t result,
                    Ties ties) {
  const Line &line = stairs.line;
  APFloat excess = toQuad(line.scale) * toQuad(double(x - line.zeroPoint)) -
                   toQuad(stairs.step) *
                       toQuad((double(result) - 0.5) * double(line.divisor)) +
                   toQuad(line.offset);
  if (!excess.isZero())
    return !excess.isNegative();
  return ties == Ties::Even ? result % 2 == 0 : ties == Ties::Up;
}

static int64_t findThreshold(const Staircase &stairs, int64_t result,
                             Ties ties) {
  const Line &line = stairs.line;
  int64_t low = stairs.inputs.min, high = stairs.inputs.max + 1;
  // Doubles nearly always leave one candidate.
  double edge = (double(result) - 0.5) * stairs.step * double(line.divisor);
  double crossing = (edge - line.offset) / line.scale + double(line.zeroPoint);
  double doubt =
      1e-14 * ((std::abs(edge) + std::abs(line.offset)) / line.scale +
               std::abs(double(line.zeroPoint)));
  if (std::isfinite(crossing) && std::isfinite(doubt)) {
    auto limit = [least = double(low), most = double(high)](double x) {
      return int64_t(std::clamp(x, least, most));
    };
    low = limit(std::ceil(crossing - doubt));
    high = limit(std::floor(crossing + doubt) + 1);
  }
  while (low < high) {
    int64_t middle = low + (high - low) / 2;
    if (reaches(stairs, middle, result, ties))
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

SmallVector<int64_t> findThresholds(const Staircase &stairs, Ties ties) {
  return map_to_vector(
      seq(stairs.results.min + 1, stairs.results.max + 1),
      [&](int64_t result) { return findThreshold(stairs, result, ties); });
}

static double getSlope(const Staircase &stairs) {
  return stairs.line.scale / (stairs.step * double(stairs.line.divisor));
}

/// Returns the form nearest to the line among those that add `after` last.
static std::optional<ScaleForm> getNearest(const Staircase &stairs,
                                           int64_t after) {
  const Line &line = stairs.line;
  double slope = getSlope(stairs);
  double before = std::round(line.offset / line.scale - double(after) / slope) -
                  double(line.zeroPoint);
  double reach = std::max(std::abs(double(stairs.inputs.min) + before),
                          std::abs(double(stairs.inputs.max) + before));
  if (!(slope > 0 && slope < kLargest / 4 && std::abs(before) < 2 * kLargest &&
        reach < 2 * kLargest && reach * slope < kLargest / 2))
    return std::nullopt;
  int shift = std::min(30 - std::ilogb(slope), 62);
  return ScaleForm{
      int64_t(before),
      std::min<int64_t>(std::llround(std::ldexp(slope, shift)), INT32_MAX),
      shift, after};
}

static Wide divideDown(Wide a, Wide b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

/// Moves the multiplier of `form` to where it meets every threshold, if it can.
static bool meetThresholds(const Staircase &stairs,
                           ArrayRef<int64_t> thresholds, ScaleForm &form) {
  Wide least = form.multiplier / 2,
       most = std::min<Wide>(Wide(form.multiplier) * 2 + 1, INT32_MAX);
  // Keeps the multipliers for which `factor * multiplier >= bound`.
  auto require = [&](Wide factor, Wide bound) {
    if (factor > 0 && factor * least < bound)
      least = -divideDown(-bound, factor);
    else if (factor < 0 && factor * most < bound)
      most = divideDown(bound, factor);
    return least <= most && (factor != 0 || bound <= 0);
  };
  auto [first, last] = stairs.inputs;
  int64_t result = stairs.results.min;
  for (int64_t threshold : thresholds) {
    Wide edge =
        (2 * (++result - form.after) - 1) * (Wide(1) << (form.shift - 1));
    if ((threshold <= last && !require(threshold + form.before, edge)) ||
        (threshold > first && !require(1 - threshold - form.before, 1 - edge)))
      return false;
  }
  form.multiplier = int64_t(std::clamp<Wide>(form.multiplier, least, most));
  return true;
}

std::optional<ScaleForm> fitScale(const Staircase &stairs, Ties ties) {
  SmallVector<int64_t> thresholds = findThresholds(stairs, ties);
  int64_t numPassed = count(thresholds, stairs.inputs.min);
  bool isFlat = numPassed + count(thresholds, stairs.inputs.max + 1) ==
                int64_t(thresholds.size());
  // The line need not cross zero at an integer. Whole results added afterwards
  // move the crossing, until it is near enough to one.
  constexpr int64_t kAttempts = 1 << 14;
  for (int64_t attempt : seq(isFlat ? 1 : kAttempts)) {
    int64_t after = attempt % 2 ? -(attempt + 1) / 2 : attempt / 2;
    std::optional<ScaleForm> form = getNearest(stairs, after);
    if (form && meetThresholds(stairs, thresholds, *form))
      return form;
  }
  constexpr int64_t kUsualShift = 40;
  if (isFlat)
    return ScaleForm{0, 0, kUsualShift, stairs.results.min + numPassed};
  return std::nullopt;
}

void shareShift(ArrayRef<Staircase> channels, Ties ties,
                MutableArrayRef<ScaleForm> forms) {
  int64_t least = INT64_MAX;
  for (const ScaleForm &form : forms)
    least = std::min(least, form.shift);
  for (int64_t shift : {std::min<int64_t>(least, 32), least}) {
    SmallVector<ScaleForm> shared;
    for (auto [stairs, own] : zip_equal(channels, forms)) {
      ScaleForm form{own.before, own.multiplier >> (own.shift - shift), shift,
                     own.after};
      // TOSA wants the value to fit the shift.
      if (!(stairs.inputs - -form.before).fits(shift) ||
          !meetThresholds(stairs, findThresholds(stairs, ties), form))
        break;
      shared.push_back(form);
    }
    if (shared.size() == forms.size()) {
      copy(shared, forms.begin());
      return;
    }
  }
}

std::optional<ScaleForm> approximateScale(const Staircase &stairs) {
  constexpr int64_t kAttempts = 1 << 12;
  for (int64_t after : seq(kAttempts)) {
    std::optional<ScaleForm> form = getNearest(stairs, after);
    if (form && std::abs(stairs.line(-form->before) / stairs.step -
                         double(after)) < 1.0 / 2048)
      return form;
  }
  return std::nullopt;
}

std::optional<ShiftForm> fitShift(const Staircase &stairs) {
  const Line &line = stairs.line;
  double unit = stairs.step * double(line.divisor);
  double slope = line.scale / unit, start = line.offset / unit;
  if (std::fma(stairs.step, double(line.divisor), -unit) != 0 ||
      std::fma(slope, unit, -line.scale) != 0 ||
      std::fma(start, unit, -line.offset) != 0)
    return std::nullopt;
  for (int shift : seq(1, 30)) {
    double factor = std::ldexp(slope, shift), rest = std::ldexp(start, shift);
    if (factor != std::floor(factor) || rest != std::floor(rest))
      continue;
    double addend =
        rest - factor * double(line.zeroPoint) + std::ldexp(0.5, shift) - 1;
    if (!(std::abs(rest) < kLargest &&
          factor * double(stairs.inputs.getMagnitude() + 1) + std::abs(addend) <
              2 * kLargest))
      break;
    return ShiftForm{int64_t(factor), int64_t(addend), shift};
  }
  return std::nullopt;
}

std::optional<SumForm> fitSum(const Line &lhs, Interval lhsInputs,
                              const Line &rhs, Interval rhsInputs, double step,
                              Interval results) {
  double lhsSlope = lhs.scale / (step * double(lhs.divisor));
  double rhsSlope = rhs.scale / (step * double(rhs.divisor));
  double start = (lhs(0) + rhs(0)) / step;
  double reach = std::abs(lhsSlope) * double(lhsInputs.getMagnitude()) +
                 std::abs(rhsSlope) * double(rhsInputs.getMagnitude()) +
                 std::abs(start) + 1;
  if (!(reach < kLargest / 64))
    return std::nullopt;
  int shift = 29 - std::ilogb(reach);
  auto fix = [&](double real) -> int64_t {
    return std::llround(std::ldexp(real, shift + SumForm::kSplit));
  };
  SumForm plain{fix(lhsSlope), fix(rhsSlope), fix(start + 0.5), shift, 0};
  // Ties fall just short of the next result, and the nudge lifts the odd ones.
  SumForm even = plain;
  even.addend -= int64_t(1) << (SumForm::kSplit - 1);
  even.nudge = 1;
  if (lhsInputs.getMagnitude() > 255 || rhsInputs.getMagnitude() > 255)
    return shift > 10 ? std::optional(even) : std::nullopt;

  auto isExact = [&](const SumForm &form) {
    for (int64_t a = lhsInputs.min; a <= lhsInputs.max; ++a) {
      for (int64_t b = rhsInputs.min; b <= rhsInputs.max; ++b) {
        int64_t t =
            (a * form.lhs + b * form.rhs + form.addend) >> SumForm::kSplit;
        int64_t got = (t + (t >> shift & 1) * form.nudge) >> shift;
        auto wanted = int64_t(std::nearbyint((lhs(a) + rhs(b)) / step));
        if (std::clamp(got, results.min, results.max) !=
            std::clamp(wanted, results.min, results.max))
          return false;
      }
    }
    return true;
  };
  for (const SumForm &form : {plain, even})
    if (isExact(form))
      return form;
  return std::nullopt;
}

} // namespace rvp::onnx
