//===- QuantizeBits.cpp - Quantise floats with integer arithmetic ---------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/Interval.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include "llvm/ADT/bit.h"

#include <cmath>

namespace rvp {
#define GEN_PASS_DEF_QUANTIZEBITS
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

constexpr int32_t kInfinity = 0x7f800000;
/// The estimate has this many bits below the unit.
constexpr int64_t kFraction = 8;

/// Keys are integers in the order of the floats. This goes either way.
static int32_t swapKeyAndBits(int64_t word) {
  return int32_t(word < 0 ? word ^ INT32_MAX : word);
}
static double toFloat(int64_t key) {
  return llvm::bit_cast<float>(swapKeyAndBits(key));
}

static bool isFiniteConstant(Value value, bool mustBePositive = false) {
  APFloat constant(0.0);
  return matchPattern(value, m_ConstantFloat(&constant)) &&
         constant.isFinite() &&
         !(mustBePositive && (constant.isNegative() || constant.isZero()));
}

/// Returns the one operand that the float `value` never falls with, or null.
static Value getRisingOperand(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    return nullptr;
  if (isa<math::RoundOp, math::RoundEvenOp, math::FloorOp, math::CeilOp,
          arith::ExtFOp, arith::TruncFOp>(op))
    return op->getOperand(0);
  if (isa<arith::MulFOp, arith::DivFOp, arith::AddFOp, arith::SubFOp,
          arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
          arith::MinNumFOp>(op))
    return isFiniteConstant(op->getOperand(1),
                            isa<arith::MulFOp, arith::DivFOp>(op))
               ? op->getOperand(0)
               : nullptr;
  auto select = dyn_cast<arith::SelectOp>(op);
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test)
    return nullptr;
  // A choice between a number and its bound, or a constant for NaN alone.
  Value number = select.getTrueValue(), bound = select.getFalseValue();
  if (isFiniteConstant(number))
    std::swap(number, bound);
  if (!isFiniteConstant(bound))
    return nullptr;
  using Test = arith::CmpFPredicate;
  if (test.getLhs() == number && test.getRhs() == number)
    return test.getPredicate() ==
                   (number == select.getTrueValue() ? Test::ORD : Test::UNO)
               ? number
               : nullptr;
  bool isOrder = !llvm::is_contained({Test::OEQ, Test::ONE, Test::UEQ,
                                      Test::UNE, Test::ORD, Test::UNO,
                                      Test::AlwaysTrue, Test::AlwaysFalse},
                                     test.getPredicate());
  return isOrder && llvm::is_contained(test->getOperands(), number) &&
                 llvm::is_contained(test->getOperands(), bound)
             ? number
             : nullptr;
}

/// Returns the earliest `f32` that the integer `cast` never falls with.
static Value findSource(Operation *cast) {
  Value value = cast->getOperand(0), source;
  // Rounding away from zero: x + copysign(half, x), cut to an integer.
  APFloat half(0.0);
  if (auto sum = value.getDefiningOp<arith::AddFOp>())
    if (auto sign = sum.getRhs().getDefiningOp<math::CopySignOp>();
        sign && sign.getRhs() == sum.getLhs() &&
        matchPattern(sign.getLhs(), m_ConstantFloat(&half)) &&
        std::abs(half.convertToDouble()) < 1)
      value = sum.getLhs();
  for (; value; value = getRisingOperand(value))
    if (value.getType().isF32())
      source = value;
  return source;
}

namespace {
/// A rising function of a float with few values, and an estimate of it that is
/// right or one too low.
struct Steps {
  /// The estimate before its last shift.
  int64_t estimate(int64_t key) const {
    auto size = uint32_t(std::min<int64_t>(key < 0 ? ~key : key, largest));
    auto scaled = int64_t((uint64_t(size << 8 | 1U << 31) * factor >> 32) >>
                          std::min<int64_t>(exponent - (size >> 23), 31));
    return (key < 0 ? ~scaled : scaled) + offset;
  }

  Interval values;
  /// For each value, the last key that gives no more.
  SmallVector<int64_t> lasts;
  int64_t ofNaN = 0;
  int64_t largest = 0, exponent = 0, offset = 0;
  uint32_t factor = 0;
};
} // namespace

static std::optional<Steps> findSteps(Value source, Value result,
                                      Operation *cast) {
  std::optional<Evaluator> code = Evaluator::compile(source, result),
                           real =
                               Evaluator::compile(source, cast->getOperand(0));
  if (!code || !real)
    return std::nullopt;
  // The cast must be defined at both ends, and so everywhere.
  for (int64_t key : {~kInfinity, kInfinity}) {
    double x =
        llvm::cast<FloatAttr>(getWordAttr(cast->getOperand(0).getType(),
                                          real->run({swapKeyAndBits(key)})))
            .getValueAsDouble();
    if (!(x < 1 << 20 && x > (isa<arith::FPToUIOp>(cast) ? -1 : -(1 << 20))))
      return std::nullopt;
  }
  auto at = [&](int64_t key) { return code->run({swapKeyAndBits(key)}); };
  Steps steps;
  steps.values = {at(~kInfinity), at(kInfinity)};
  steps.ofNaN = code->run({kInfinity | 1 << 22});
  auto [least, most] = steps.values;
  if (most - least < 2 || most - least > 255)
    return std::nullopt;
  for (int64_t value = least, low = ~kInfinity; value < most; ++value) {
    for (int64_t high = kInfinity; high - low > 1;) {
      int64_t middle = low + (high - low) / 2;
      (at(middle) <= value ? low : high) = middle;
    }
    steps.lasts.push_back(low);
  }

  double first = toFloat(steps.lasts.front()),
         slope =
             double(most - least - 1) / (toFloat(steps.lasts.back()) - first);
  if (!std::isnormal(slope) || !(std::abs(first * slope) < 1 << 16))
    return std::nullopt;
  int power = 0;
  steps.factor = uint32_t(std::ldexp(std::frexp(slope, &power), 32));
  steps.exponent = 158 - kFraction - power;
  steps.offset =
      std::llround(std::ldexp(double(least) + 0.5 - first * slope, kFraction));
  steps.largest = std::max(~steps.lasts.front(), steps.lasts.back() + 1);
  if (steps.largest >= kInfinity || steps.exponent < steps.largest >> 23)
    return std::nullopt;

  // The estimate rises too, but for a unit, so the ends of each step prove it.
  auto cut = [&, least = least, most = most](int64_t scaled) {
    return std::clamp(scaled >> kFraction, least, most);
  };
  for (auto [index, last] : llvm::enumerate(steps.lasts))
    if (int64_t value = least + int64_t(index);
        cut(steps.estimate(last) + 2) > value ||
        cut(steps.estimate(last + 1) - 2) < value)
      return std::nullopt;
  steps.lasts.push_back(INT32_MAX);
  return steps;
}

static Value build(ScalarBuilder &b, Operation *generic, Value source,
                   const Steps &steps) {
  Type word = b.getI32Type();
  ConstantWriter writer(
      RankedTensorType::get({int64_t(steps.lasts.size())}, word));
  for (auto [index, last] : llvm::enumerate(steps.lasts))
    writer.set(int64_t(index), last);
  OpBuilder outside(generic);
  Value lasts =
      arith::ConstantOp::create(outside, generic->getLoc(), writer.finish());

  Value bits = arith::BitcastOp::create(b, word, source);
  Value sign = b.apply<arith::ShRSIOp>(bits, 31),
        magnitude = b.apply<arith::AndIOp>(bits, INT32_MAX);
  Value size = b.apply<arith::MinUIOp>(magnitude, steps.largest);
  Value digits =
      b.apply<arith::OrIOp>(b.apply<arith::ShLIOp>(size, 8), INT32_MIN);
  Value shift = b.apply<arith::SubIOp>(b.constant(word, steps.exponent),
                                       b.apply<arith::ShRUIOp>(size, 23));
  Value scaled =
      arith::MulUIExtendedOp::create(b, digits, b.constant(word, steps.factor))
          .getHigh();
  scaled = b.apply<arith::XOrIOp>(
      b.apply<arith::ShRUIOp>(scaled, b.apply<arith::MinUIOp>(shift, 31)),
      sign);
  Value guess =
      b.clamp(b.apply<arith::ShRSIOp>(
                  b.apply<arith::AddIOp>(scaled, steps.offset), kFraction),
              steps.values.min, steps.values.max);

  Value last = tensor::ExtractOp::create(
      b, lasts,
      b.apply<arith::SubIOp>(b.convert(guess, b.getIndexType()),
                             steps.values.min));
  Value isPast = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, last,
                                       b.apply<arith::XOrIOp>(magnitude, sign));
  Value result = b.apply<arith::AddIOp>(
      guess, b.convert(isPast, word, /*isUnsigned=*/true));
  Value isNaN = arith::CmpIOp::create(b, arith::CmpIPredicate::ugt, magnitude,
                                      b.constant(word, kInfinity));
  return arith::SelectOp::create(b, isNaN, b.constant(word, steps.ofNaN),
                                 result);
}

static void rewrite(Operation *cast) {
  Value source = findSource(cast), result = cast->getResult(0);
  if (!source || !result.getType().isInteger(32))
    return;
  while (result.hasOneUse() &&
         isa<arith::AddIOp, arith::MinSIOp, arith::MaxSIOp>(
             *result.user_begin()) &&
         llvm::isInt<20>(getConstantWord(result.user_begin()->getOperand(1))
                             .value_or(INT64_MAX)))
    result = result.user_begin()->getResult(0);
  if (std::optional<Steps> steps = findSteps(source, result, cast)) {
    ScalarBuilder b(cast);
    result.replaceAllUsesWith(build(b, cast->getParentOp(), source, *steps));
  }
}

namespace {
struct QuantizeBits : rvp::impl::QuantizeBitsBase<QuantizeBits> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    if (options.target.hasF || options.optimize == Optimize::Size)
      return;
    getOperation().walk([](linalg::GenericOp generic) {
      for (Operation &op : *generic.getBody())
        if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
          rewrite(&op);
      eraseDeadOps(*generic.getBody());
    });
  }
};
} // namespace
