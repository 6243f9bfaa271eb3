//===- ElementaryTest.cpp - The runtime's functions against libm ----------===//

#include "runtime/Exponential.h"
#include "runtime/Trigonometric.h"

#include "gtest/gtest.h"

#include <cmath>
#include <limits>
#include <random>

namespace runtime = rvp::runtime;

namespace {
template <typename T>
class Elementary : public testing::Test {
protected:
  using Limits = std::numeric_limits<T>;

  /// Returns any bits, a special value, one near 1 or pi/2, or an everyday one.
  T draw() {
    auto between = [&](double low, double high) {
      return std::uniform_real_distribution(low, high)(random);
    };
    const T specials[] = {0,
                          1,
                          2,
                          3,
                          T(0.5),
                          Limits::infinity(),
                          Limits::max(),
                          Limits::denorm_min(),
                          Limits::quiet_NaN()};
    const T choices[] = {
        runtime::toFloat(runtime::Bits<T>(random())),
        specials[random() % std::size(specials)],
        T(1 + between(-1, 1) * std::exp2(between(-Limits::digits, 0))),
        T(M_PI_2 * double(random() % 100000)),
        T(std::exp2(between(-12, 10))),
        T(between(0, 12)),
        T(random() % 40)};
    T value = choices[random() % std::size(choices)];
    return random() % 2 ? value : -value;
  }

  static bool isClose(T got, long double want) {
    if (std::isnan(want) || std::isnan(got))
      return std::isnan(want) && std::isnan(got);
    constexpr long double kRelative = sizeof(T) == 4 ? 1e-6 : 1e-14;
    return std::signbit(got) == std::signbit(want) &&
           (got == T(want) ||
            std::abs(got - want) <=
                kRelative * std::abs(want) + Limits::denorm_min());
  }

  template <typename Ours, typename Theirs>
  void check(const char *name, Ours ours, Theirs theirs) {
    for (int round = 0; round < 200000; ++round) {
      T x = draw(), y = draw();
      ASSERT_TRUE(isClose(ours(x, y), theirs(x, y)))
          << name << " of " << std::hexfloat << x << " and " << y << " is "
          << ours(x, y) << ", not " << theirs(x, y);
    }
  }

  std::mt19937_64 random;
};
} // namespace

using Types = testing::Types<float, double>;
TYPED_TEST_SUITE(Elementary, Types, );

#define CHECK(name, ...)                                                       \
  this->check(                                                                 \
      #name,                                                                   \
      [](auto x, auto y) { return runtime::name<TypeParam>(__VA_ARGS__); },    \
      [](long double x, long double y) { return std::name(__VA_ARGS__); })

TYPED_TEST(Elementary, ExponentialsAndLogarithms) {
  CHECK(exp, x);
  CHECK(exp2, x);
  CHECK(expm1, x);
  CHECK(log, x);
  CHECK(log2, x);
  CHECK(log10, x);
  CHECK(log1p, x);
  CHECK(cbrt, x);
  CHECK(erf, x);
  CHECK(erfc, x);
  CHECK(pow, x, y);
}

TYPED_TEST(Elementary, HyperbolicFunctions) {
  CHECK(sinh, x);
  CHECK(cosh, x);
  CHECK(tanh, x);
  CHECK(asinh, x);
  CHECK(acosh, x);
  CHECK(atanh, x);
}

TYPED_TEST(Elementary, CircularFunctions) {
  CHECK(sin, x);
  CHECK(cos, x);
  CHECK(tan, x);
  CHECK(asin, x);
  CHECK(acos, x);
  CHECK(atan, x);
  CHECK(atan2, x, y);
}
