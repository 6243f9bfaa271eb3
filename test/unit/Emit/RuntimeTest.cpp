//===- RuntimeTest.cpp - The helpers against the host's arithmetic --------===//

#include "runtime/SoftFloat.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/bit.h"
#include "gtest/gtest.h"

#include <cmath>
#include <random>

using namespace rvp::runtime;
using llvm::APFloat;
using llvm::bit_cast;

static constexpr int kRounds = 100000;

namespace {
template <typename T>
class SoftFloat : public testing::Test {
protected:
  using F = std::conditional_t<sizeof(T) == 4, Float32, Float64>;
  using Bits = typename F::Bits;

  /// Returns bits with long runs of ones and zeros, which make ties and
  /// carries, and often an exponent that is extreme or close to that of 1.
  Bits draw() {
    Bits fraction = random();
    if (random() % 2)
      fraction = (~Bits(0) << random() % kWidth<Bits>)^(
          ~Bits(0) << random() % kWidth<Bits>);
    Bits step = (random() % 2 ? random() % 3 : random() % 70) * F::kLead;
    const Bits exponents[] = {step, F::kInfinity - step, F::kOne + step,
                              F::kOne - step, Bits(random())};
    return (random() & F::kSign) | (exponents[random() % 5] & F::kInfinity) |
           (fraction & (F::kLead - 1));
  }

  static Bits getBits(T value) {
    return std::isnan(value) ? F::kNaN : bit_cast<Bits>(value);
  }

  std::mt19937_64 random;
};
using FloatTypes = testing::Types<float, double>;
TYPED_TEST_SUITE(SoftFloat, FloatTypes, );
} // namespace

TYPED_TEST(SoftFloat, Arithmetic) {
  using F = typename TestFixture::F;
  for (int round = 0; round < kRounds; ++round) {
    auto a = this->draw(), b = this->draw(), c = this->draw();
    auto x = bit_cast<TypeParam>(a), y = bit_cast<TypeParam>(b);
    // Cancellation leaves only the product's low half.
    if (round % 4 == 0)
      c = this->getBits(-x * y);
    SCOPED_TRACE(testing::Message() << std::hex << a << ' ' << b << ' ' << c);
    ASSERT_EQ(F::add(a, b), this->getBits(x + y));
    ASSERT_EQ(F::multiply(a, b), this->getBits(x * y));
    ASSERT_EQ(F::divide(a, b), this->getBits(x / y));
    ASSERT_EQ(F::remainder(a, b), this->getBits(std::fmod(x, y)));
    ASSERT_EQ(F::squareRoot(a), this->getBits(std::sqrt(x)));
    ASSERT_EQ(F::multiplyAdd(a, b, c),
              this->getBits(std::fma(x, y, bit_cast<TypeParam>(c))));
  }
}

TYPED_TEST(SoftFloat, Order) {
  using F = typename TestFixture::F;
  auto getBits = [](const APFloat &value) {
    return value.isNaN() ? F::kNaN : value.bitcastToAPInt().getZExtValue();
  };
  for (int round = 0; round < kRounds; ++round) {
    auto a = this->draw(), b = round % 8 ? this->draw() : a;
    auto x = bit_cast<TypeParam>(a), y = bit_cast<TypeParam>(b);
    ASSERT_EQ(F::compare(a, b, 2),
              std::isunordered(x, y) ? 2 : (x > y) - (x < y));
    ASSERT_EQ(F::pick(a, b, true), getBits(minimumnum(APFloat(x), APFloat(y))));
    ASSERT_EQ(F::pick(a, b, false),
              getBits(maximumnum(APFloat(x), APFloat(y))));
  }
}

TYPED_TEST(SoftFloat, Rounding) {
  using rvp::runtime::Rounding;
  using F = typename TestFixture::F;
  for (int round = 0; round < kRounds; ++round) {
    auto a = this->draw();
    auto x = bit_cast<TypeParam>(a);
    for (auto [mode, rounded] : {std::pair(Rounding::Down, std::floor(x)),
                                 {Rounding::Up, std::ceil(x)},
                                 {Rounding::ToZero, std::trunc(x)},
                                 {Rounding::TiesAway, std::round(x)},
                                 {Rounding::TiesEven, std::nearbyint(x)}})
      ASSERT_EQ(F::roundToIntegral(a, mode), this->getBits(rounded)) << x;
  }
}

template <typename From, typename To>
static void expectConversion(typename From::Bits a,
                             const llvm::fltSemantics &from,
                             const llvm::fltSemantics &to) {
  APFloat value(from, llvm::APInt(APFloat::getSizeInBits(from), a));
  bool inexact = false;
  value.convert(to, APFloat::rmNearestTiesToEven, &inexact);
  ASSERT_EQ(From::template convert<To>(a),
            value.isNaN() ? To::kNaN : value.bitcastToAPInt().getZExtValue())
      << std::hex << a;
}

TYPED_TEST(SoftFloat, Formats) {
  using F = typename TestFixture::F;
  const llvm::fltSemantics &own = APFloat(TypeParam()).getSemantics();
  for (uint32_t half = 0; half <= UINT16_MAX && !this->HasFailure(); ++half) {
    auto a = this->draw();
    expectConversion<Float16, F>(half, APFloat::IEEEhalf(), own);
    expectConversion<F, Float16>(a, own, APFloat::IEEEhalf());
    expectConversion<F, BFloat16>(a, own, APFloat::BFloat());
    expectConversion<F, Float32>(a, own, APFloat::IEEEsingle());
    expectConversion<F, Float64>(a, own, APFloat::IEEEdouble());
  }
}

TYPED_TEST(SoftFloat, Integers) {
  using F = typename TestFixture::F;
  auto check = [&](auto word, auto a) {
    using Word = decltype(word);
    ASSERT_EQ(F::fromInteger(word, false), this->getBits(TypeParam(word)));
    ASSERT_EQ(F::fromInteger(word, true),
              this->getBits(TypeParam(std::make_signed_t<Word>(word))));
    for (bool isSigned : {false, true}) {
      llvm::APSInt expected(kWidth<Word>, !isSigned);
      bool exact = false;
      APFloat(bit_cast<TypeParam>(a))
          .convertToInteger(expected, APFloat::rmTowardZero, &exact);
      if (F::isNaN(a))
        expected = llvm::APSInt::getMaxValue(kWidth<Word>, !isSigned);
      ASSERT_EQ(F::template toInteger<Word>(a, isSigned),
                expected.getZExtValue());
    }
  };
  for (int round = 0; round < kRounds && !this->HasFailure(); ++round) {
    uint64_t word = uint64_t(this->draw()) << this->random() % 64;
    word = round % 2 ? word : ~word >> this->random() % 64;
    check(word, this->draw());
    check(uint32_t(word), this->draw());
  }
}

TEST(IntegerHelpers, MatchTheHost) {
  std::mt19937_64 random;
  for (int round = 0; round < kRounds; ++round) {
    int64_t x = int64_t(random()) >> random() % 64;
    int64_t y = int64_t(random()) >> random() % 64;
    uint64_t a = x, b = y;
    ASSERT_EQ(multiplyByShifts(a, b), a * b);
    ASSERT_EQ(divideUnsigned(a, b).quotient, b ? a / b : UINT64_MAX);
    ASSERT_EQ(divideUnsigned(a, b).remainder, b ? a % b : a);
    ASSERT_EQ(int64_t(divideSigned(a, b).quotient), y ? x / y : -1);
    ASSERT_EQ(int64_t(divideSigned(a, b).remainder), y ? x % y : x);
  }
  EXPECT_EQ(divideSigned<uint32_t>(0x80000000, -1).quotient, 0x80000000);
}
