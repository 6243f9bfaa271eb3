//===- ScaledSumTest.cpp - Tests of the search for linear forms -----------===//

#include "rvp/Transforms/Simplify/ScaledSum.h"

#include "rvp/Analysis/Evaluator.h"
#include "gtest/gtest.h"

#include <cmath>
#include <random>

using namespace rvp;

template <typename Fn>
static std::vector<uint8_t> tabulate(Fn fn) {
  std::vector<uint8_t> results;
  for (int pair = 0; pair < 65536; ++pair)
    results.push_back(
        fn(static_cast<int8_t>(pair >> 8), static_cast<int8_t>(pair)));
  return results;
}

static bool reproduces(const ScaledSum &form, llvm::ArrayRef<uint8_t> results) {
  for (int pair = 0; pair < 65536; ++pair) {
    auto sum = static_cast<int32_t>(form.getSum(pair >> 8, pair));
    int64_t result = std::clamp<int64_t>(sum >> form.shift, form.min, form.max);
    if (static_cast<uint8_t>(result) != results[pair])
      return false;
  }
  return true;
}

static int64_t rescale(int64_t value, double scale) {
  int exponent = 0;
  double fraction = std::frexp(scale, &exponent);
  return applyScale(value, std::llround(fraction * (1U << 31)), 31 - exponent,
                    /*doubleRound=*/true);
}

namespace {
/// TFLite's ADD, or with a `sign` of -1 its SUB.
struct QuantizedAdd {
  int64_t operator()(int64_t a, int64_t b) const {
    double twice = 2 * std::max(lhsScale, rhsScale);
    int64_t sum = rescale((a - lhsZero) * (1 << 20), lhsScale / twice) +
                  sign * rescale((b - rhsZero) * (1 << 20), rhsScale / twice);
    return std::clamp<int64_t>(rescale(sum, twice / (1 << 20)) + zero, -128,
                               127);
  }

  double lhsScale, rhsScale;
  int lhsZero, rhsZero, zero, sign;
};
} // namespace

TEST(ScaledSum, FitsQuantizedAddsExactly) {
  std::mt19937 random(1);
  auto scale = [&] { return 0.2 + (random() % 1000003) / 1e6; };
  auto zero = [&] { return static_cast<int>(random() % 64) - 32; };

  for (int trial = 0; trial < 100; ++trial) {
    auto results = tabulate(QuantizedAdd{scale(), scale(), zero(), zero(),
                                         zero(), trial % 2 ? 1 : -1});
    std::optional<ScaledSum> form = findScaledSum(results);
    ASSERT_TRUE(form) << trial;
    EXPECT_TRUE(reproduces(*form, results)) << trial;
  }
}

TEST(ScaledSum, SendsExactTiesAwayFromZero) {
  auto results = tabulate(QuantizedAdd{0.5, 0.5, 3, -7, 5, 1});
  std::optional<ScaledSum> form = findScaledSum(results);
  ASSERT_TRUE(form);
  EXPECT_TRUE(reproduces(*form, results));
}

TEST(ScaledSum, ReadsFlippedBytesAsUnsigned) {
  auto results = tabulate(
      [](int a, int b) { return std::clamp((a ^ -128) + b, -128, 127) ^ 128; });
  std::optional<ScaledSum> form = findScaledSum(results);
  ASSERT_TRUE(form);
  EXPECT_TRUE(form->lhsUnsigned);
  EXPECT_FALSE(form->rhsUnsigned);
  EXPECT_EQ(form->lhsFactor, 1);
  EXPECT_EQ(form->max, 255);
  EXPECT_TRUE(reproduces(*form, results));
}

TEST(ScaledSum, RefusesWhatIsNotLinear) {
  EXPECT_FALSE(
      findScaledSum(tabulate([](int a, int b) { return a * b >> 7; })));
  EXPECT_FALSE(
      findScaledSum(tabulate([](int a, int b) { return std::max(a, b); })));
  // One pair is enough.
  EXPECT_FALSE(findScaledSum(tabulate(
      [](int a, int b) { return ((a + b) >> 1) + (a == 40 && b == 41); })));
}
