//===- ScaledSum.cpp - A function of two bytes as one sum -----------------===//
//
// Over the reals, `floor(a * x + b * y + c)` gives every result for some `c`
// exactly when the slopes (x, y) lie in a convex polygon: each two pairs of
// bytes bound it by a half-plane. The search cuts a polygon down by the worst
// such bound until its centre is feasible. It then tries the integer slopes
// near that centre, for one shift after another.
//
//===----------------------------------------------------------------------===//

#include "rvp/Transforms/Simplify/ScaledSum.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <vector>

using namespace llvm;
using namespace rvp;

/// Each pass over all pairs takes about 0.1 ms.
constexpr unsigned kMaxPasses = 200;

static int read(uint8_t byte, bool isUnsigned) {
  return isUnsigned ? byte : static_cast<int8_t>(byte);
}

int64_t ScaledSum::getSum(uint8_t a, uint8_t b) const {
  return read(a, lhsUnsigned) * lhsFactor + read(b, rhsUnsigned) * rhsFactor +
         offset;
}

namespace {
struct Point {
  double x, y;
};

struct Sample {
  int16_t a, b, result;
};

/// The search, for one way of reading the operands and the result.
class Search {
public:
  Search(ArrayRef<uint8_t> results, bool lhsUnsigned, bool rhsUnsigned,
         bool resultUnsigned);
  std::optional<ScaledSum> run();

private:
  Point getCentre() const;
  bool contains(Point slopes) const;
  void cut(const Sample &upper, const Sample &lower);
  bool checkSlopes(Point slopes);
  bool tryShift(unsigned shift);
  bool findOffset();

  ScaledSum form;
  /// The samples that bound the sum from below, and those that do from above. A
  /// clamped one is only in one of them.
  std::vector<Sample> lowerBounds, upperBounds;
  /// The slopes not yet ruled out, counterclockwise.
  SmallVector<Point> polygon = {
      {-256, -256}, {256, -256}, {256, 256}, {-256, 256}};
  unsigned passes = 0;
};
} // namespace

Search::Search(ArrayRef<uint8_t> results, bool lhsUnsigned, bool rhsUnsigned,
               bool resultUnsigned) {
  form.lhsUnsigned = lhsUnsigned;
  form.rhsUnsigned = rhsUnsigned;
  form.min = 255;
  form.max = -128;
  for (uint8_t result : results) {
    form.min = std::min(form.min, read(result, resultUnsigned));
    form.max = std::max(form.max, read(result, resultUnsigned));
  }
  for (auto [index, result] : enumerate(results)) {
    Sample sample{static_cast<int16_t>(read(index >> 8, lhsUnsigned)),
                  static_cast<int16_t>(read(index, rhsUnsigned)),
                  static_cast<int16_t>(read(result, resultUnsigned))};
    if (sample.result > form.min)
      lowerBounds.push_back(sample);
    if (sample.result < form.max)
      upperBounds.push_back(sample);
  }
}

Point Search::getCentre() const {
  Point sum{0, 0};
  for (Point corner : polygon)
    sum = {sum.x + corner.x, sum.y + corner.y};
  return {sum.x / polygon.size(), sum.y / polygon.size()};
}

bool Search::contains(Point slopes) const {
  for (auto [index, from] : enumerate(polygon)) {
    Point to = polygon[(index + 1) % polygon.size()];
    if ((to.x - from.x) * (slopes.y - from.y) <
        (to.y - from.y) * (slopes.x - from.x))
      return false;
  }
  return polygon.size() > 2;
}

/// Keeps the slopes at which one offset can serve both samples.
void Search::cut(const Sample &upper, const Sample &lower) {
  // The bound is strict; no 32-bit sum can resolve a margin this small.
  constexpr double kMargin = 1e-10;
  auto excess = [&](Point slopes) {
    return (upper.a - lower.a) * slopes.x + (upper.b - lower.b) * slopes.y -
           (upper.result - lower.result + 1) + kMargin;
  };
  SmallVector<Point> kept;
  for (auto [index, from] : enumerate(polygon)) {
    Point to = polygon[(index + 1) % polygon.size()];
    double here = excess(from), there = excess(to);
    if (here <= 0)
      kept.push_back(from);
    if ((here < 0 && there > 0) || (here > 0 && there < 0)) {
      double part = here / (here - there);
      kept.push_back(
          {from.x + part * (to.x - from.x), from.y + part * (to.y - from.y)});
    }
  }
  polygon = kept;
}

/// Returns the sample with the greatest `score`, and that score.
template <typename Fn>
static auto findWorst(ArrayRef<Sample> samples, Fn score) {
  std::pair worst{samples.front(), score(samples.front())};
  for (const Sample &sample : samples)
    if (auto value = score(sample); value > worst.second)
      worst = {sample, value};
  return worst;
}

/// Whether some real offset suits `slopes`. Narrows the polygon either way.
bool Search::checkSlopes(Point slopes) {
  ++passes;
  auto residual = [&](const Sample &sample) {
    return sample.a * slopes.x + sample.b * slopes.y - sample.result;
  };
  auto [upper, highest] = findWorst(upperBounds, residual);
  auto [lower, negatedLowest] = findWorst(
      lowerBounds, [&](const Sample &sample) { return -residual(sample); });
  cut(upper, lower);
  return highest + negatedLowest < 1;
}

/// Completes `form` with an offset that is exact on every sample, if one is.
bool Search::findOffset() {
  ++passes;
  auto shortfall = [&](const Sample &sample, int result) {
    return result * (int64_t{1} << form.shift) - sample.a * form.lhsFactor -
           sample.b * form.rhsFactor;
  };
  auto [lower, least] = findWorst(lowerBounds, [&](const Sample &sample) {
    return shortfall(sample, sample.result);
  });
  auto [upper, negatedMost] = findWorst(upperBounds, [&](const Sample &sample) {
    return 1 - shortfall(sample, sample.result + 1);
  });
  if (least > -negatedMost) {
    cut(upper, lower);
    return false;
  }
  form.offset = std::clamp<int64_t>(0, least, -negatedMost);
  for (uint8_t a : {0, 127, 128, 255})
    for (uint8_t b : {0, 127, 128, 255})
      if (!isInt<32>(form.getSum(a, b)))
        return false;
  return true;
}

bool Search::tryShift(unsigned shift) {
  form.shift = shift;
  double unit = std::ldexp(1, shift);
  Point centre = getCentre();
  for (int lhsStep : {0, -1, 1}) {
    for (int rhsStep : {0, -1, 1}) {
      form.lhsFactor = std::llround(centre.x * unit) + lhsStep;
      form.rhsFactor = std::llround(centre.y * unit) + rhsStep;
      if (passes < kMaxPasses &&
          contains({form.lhsFactor / unit, form.rhsFactor / unit}) &&
          findOffset())
        return true;
      if (polygon.empty())
        return false;
    }
  }
  return false;
}

std::optional<ScaledSum> Search::run() {
  if (form.min == form.max)
    return std::nullopt;
  do {
    if (polygon.size() < 3 || passes >= kMaxPasses)
      return std::nullopt;
  } while (!checkSlopes(getCentre()) && !polygon.empty());
  if (polygon.size() < 3)
    return std::nullopt;

  for (unsigned shift = 0; shift < 32 && !polygon.empty(); ++shift)
    if (tryShift(shift))
      return form;
  return std::nullopt;
}

/// Whether, in the order that the readings give, the results only rise or only
/// fall with one operand. That rules out wrong readings at little cost.
static bool isMonotonic(ArrayRef<uint8_t> results, unsigned stride,
                        bool operandUnsigned, bool resultUnsigned) {
  bool rises = false, falls = false;
  // An xor, since Clang 22 vectorizes this loop wrongly if a byte wraps round.
  unsigned flip = operandUnsigned ? 0 : 128;
  for (unsigned other = 0; other < 256 && !(rises && falls); ++other) {
    auto at = [&](unsigned rank) {
      return read(results[(rank ^ flip) * stride + other * (256 / stride)],
                  resultUnsigned);
    };
    for (unsigned step : seq(255U)) {
      int change = at(step + 1) - at(step);
      rises |= change > 0;
      falls |= change < 0;
    }
  }
  return !(rises && falls);
}

std::optional<ScaledSum> rvp::findScaledSum(ArrayRef<uint8_t> results) {
  for (bool resultUnsigned : {false, true})
    for (bool lhsUnsigned : {false, true})
      for (bool rhsUnsigned : {false, true})
        if (isMonotonic(results, 256, lhsUnsigned, resultUnsigned) &&
            isMonotonic(results, 1, rhsUnsigned, resultUnsigned))
          if (auto form =
                  Search(results, lhsUnsigned, rhsUnsigned, resultUnsigned)
                      .run())
            return form;
  return std::nullopt;
}
