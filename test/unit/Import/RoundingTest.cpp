//===- RoundingTest.cpp - Tests of the exact forms ------------------------===//

#include "ONNX/Rounding.h"

#include "llvm/ADT/Sequence.h"
#include "gtest/gtest.h"

#include <cmath>
#include <random>

using namespace rvp;
using namespace rvp::onnx;

static int64_t clampResult(const Staircase &stairs, int64_t y) {
  return std::clamp(y, stairs.results.min, stairs.results.max);
}

/// The tests' numbers are short enough for a double to show every tie.
static int64_t getExact(const Staircase &stairs, int64_t x) {
  return clampResult(stairs,
                     int64_t(std::nearbyint(stairs.line(x) / stairs.step)));
}

static int64_t apply(const ScaleForm &form, int64_t x) {
  int64_t half = int64_t(1) << (form.shift - 1);
  return (((x + form.before) * form.multiplier + half) >> form.shift) +
         form.after;
}

TEST(Rounding, AScaleMeetsEveryInputWhateverTheOffset) {
  std::mt19937 random(1);
  auto draw = [&](double least, double most) {
    return double(float(std::uniform_real_distribution(least, most)(random)));
  };
  int numMoved = 0;
  for (int i = 0; i < 60; ++i) {
    Staircase stairs{
        {draw(0.01, 0.1) * draw(0.001, 0.1), 3, i % 2 * draw(-2, 2)},
        draw(0.02, 0.05),
        {-40000, 40000},
        {-100, 155}};
    std::optional<ScaleForm> found = fitScale(stairs, Ties::Even);
    ASSERT_TRUE(found);
    ScaleForm form = found.value_or(ScaleForm{});
    shareShift(stairs, Ties::Even, form);
    numMoved += form.after != 0;
    for (int64_t x : llvm::seq_inclusive(stairs.inputs.min, stairs.inputs.max))
      ASSERT_EQ(clampResult(stairs, apply(form, x)), getExact(stairs, x)) << x;
  }
  EXPECT_GT(numMoved, 10);
}

TEST(Rounding, NoSingleScaleRoundsManyTiesToEven) {
  Staircase sixths{{0.25, 0, 0, 6}, 0.25, {-600, 600}, {-128, 127}};
  EXPECT_FALSE(fitScale(sixths, Ties::Even));
  EXPECT_FALSE(fitShift(sixths));
  ScaleForm up = fitScale(sixths, Ties::Up).value_or(ScaleForm{0, 0, 2, 0});
  ScaleForm down = fitScale(sixths, Ties::Down).value_or(ScaleForm{0, 0, 2, 0});
  EXPECT_EQ(apply(up, 3), 1);
  EXPECT_EQ(apply(down, 3), 0);
  EXPECT_EQ(apply(up, -9), -1);
  EXPECT_EQ(apply(down, -9), -2);
}

TEST(Rounding, ThresholdsSeeWhatADoubleCannot) {
  Staircase stairs{{1, 0, 0}, 2, {-10, 10}, {0, 2}};
  using List = llvm::SmallVector<int64_t>;
  EXPECT_EQ(findThresholds(stairs, Ties::Even), (List{2, 3}));
  stairs.line.offset = 0x1p-80;
  EXPECT_EQ(findThresholds(stairs, Ties::Even), (List{1, 3}));
  stairs.line.offset = -0x1p-80;
  EXPECT_EQ(findThresholds(stairs, Ties::Even), (List{2, 4}));
}

TEST(Rounding, AShiftRoundsTiesToEven) {
  Staircase stairs{{0.375, 5, 0.25, 4}, 0.5, {-2000, 2000}, {-128, 127}};
  ShiftForm form = fitShift(stairs).value_or(ShiftForm{});
  for (int64_t x : llvm::seq_inclusive(stairs.inputs.min, stairs.inputs.max)) {
    int64_t t = x * form.factor + form.addend;
    ASSERT_EQ(clampResult(stairs, (t + (t >> form.shift & 1)) >> form.shift),
              getExact(stairs, x));
  }
}

TEST(Rounding, OnlyASumWithTiesIsNudged) {
  auto getNudge = [](double lhs, double rhs, double step) {
    Interval bytes = Interval::ofWidth(8);
    std::optional<SumForm> form =
        fitSum({lhs, 3}, bytes, {rhs, -7}, bytes, step, bytes);
    return form ? form->nudge : -1;
  };
  EXPECT_EQ(getNudge(0.0213F, 0.0471F, 0.0529F), 0);
  EXPECT_EQ(getNudge(0.0213F, 0.0213F, 0.0426F), 1);
  EXPECT_EQ(getNudge(0.25, 0.5, 1.5), 1);
}
