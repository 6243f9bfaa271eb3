//===- FloatRanges.cpp - Bounds of floating-point values ------------------===//

#include "rvp/Analysis/FloatRanges.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

static bool isLargest(Value value, bool isNegative) {
  APFloat constant(0.0F);
  return matchPattern(value, m_ConstantFloat(&constant)) &&
         constant.isLargest() && constant.isNegative() == isNegative;
}

Value rvp::matchFiniteClamp(Value value) {
  auto upper = value.getDefiningOp<arith::MinimumFOp>();
  auto lower =
      upper ? upper.getLhs().getDefiningOp<arith::MaximumFOp>() : nullptr;
  if (!lower || !value.getType().isF32() || !isLargest(upper.getRhs(), false) ||
      !isLargest(lower.getRhs(), true))
    return nullptr;
  return lower.getLhs();
}

namespace {
/// Of the values that are numbers. Rounding is monotonic, so an op on the
/// bounds gives bounds.
struct Bounds {
  float getSize() const { return std::max(-low, high); }
  float low = -INFINITY;
  float high = INFINITY;
};
} // namespace

static Bounds getBounds(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || !value.getType().isF32())
    return {};
  if (APFloat constant(0.0F);
      matchPattern(value, m_ConstantFloat(&constant)) && constant.isFinite())
    return {constant.convertToFloat(), constant.convertToFloat()};
  auto operand = [&](unsigned index) {
    return getBounds(op->getOperand(index), depth - 1);
  };
  auto ofSize = [](float size) { return Bounds{-size, size}; };
  Bounds bounds =
      llvm::TypeSwitch<Operation *, Bounds>(op)
          .Case([&](math::ExpOp) { return Bounds{0, INFINITY}; })
          .Case([&](math::TanhOp) { return ofSize(1); })
          .Case<arith::SIToFPOp, arith::UIToFPOp>([&](auto cast) {
            return ofSize(std::ldexp(
                1.0F, int(cast.getIn().getType().getIntOrFloatBitWidth())));
          })
          .Case([&](arith::AddFOp) {
            Bounds a = operand(0), b = operand(1);
            return Bounds{a.low + b.low, a.high + b.high};
          })
          .Case([&](arith::SubFOp) {
            Bounds a = operand(0), b = operand(1);
            return Bounds{a.low - b.high, a.high - b.low};
          })
          .Case([&](arith::MulFOp) {
            return ofSize(operand(0).getSize() * operand(1).getSize());
          })
          .Case([&](arith::DivFOp) {
            float least = operand(1).low;
            return least > 0 ? ofSize(operand(0).getSize() / least) : Bounds();
          })
          .Case([&](arith::MaximumFOp) {
            Bounds a = operand(0), b = operand(1);
            return Bounds{std::max(a.low, b.low), std::max(a.high, b.high)};
          })
          .Case([&](arith::MinimumFOp) {
            Bounds a = operand(0), b = operand(1);
            return Bounds{std::min(a.low, b.low), std::min(a.high, b.high)};
          })
          .Default(Bounds());
  return bounds.low <= bounds.high ? bounds : Bounds();
}

bool rvp::isNeverInfinite(Value value) {
  constexpr int kDepth = 8;
  return std::isfinite(getBounds(value, kDepth).getSize());
}
