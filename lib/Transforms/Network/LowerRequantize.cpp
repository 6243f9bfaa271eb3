//===- LowerRequantize.cpp - The cheapest exact form of a rescale ---------===//
//
// For a value v, a multiplier m and a shift s, rvp.requantize is
//
//   (v * m + 2^(s-1) + nudge) >> s
//
// where the nudge is 2^30 with the sign of v when rounding twice with s > 31,
// and otherwise 0.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Iterators.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Network/Patterns.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

namespace rvp {
#define GEN_PASS_DEF_LOWERREQUANTIZE
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;
using arith::AddIOp, arith::MulIOp, arith::ShLIOp, arith::ShRSIOp;

namespace {
/// Builds the forms of one op. Each returns null, having built nothing, where
/// it is not proved exact.
class Lowering {
public:
  Lowering(RequantizeOp op, OpBuilder::Listener *listener);

  Value build(const CodegenOptions &options);

private:
  Value buildShortProduct(unsigned maxCost);
  Value buildPacked();
  Value buildPackedSecondRounding(Value high);
  Value buildHighProduct();
  Value buildWide();

  /// An operand as an i32.
  Value getWord(Value operand) { return b.convert(operand, b.getI32Type()); }
  Value getValue(int64_t leftShift = 0) {
    return b.apply<ShLIOp>(getWord(op.getValue()), leftShift);
  }
  Value getMultiplier() { return getWord(op.getMultiplier()); }
  /// `s + offset`, as an i32.
  Value getShift(int64_t offset) {
    if (hasFixedShift())
      return b.constant(b.getI32Type(), shift.min + offset);
    return b.apply<AddIOp>(getWord(op.getShift()), offset);
  }
  /// -1 where the nudge is negative, and 0 elsewhere.
  Value getSignMask() {
    return nudgesDown ? b.apply<ShRSIOp>(getValue(), 31)
                      : b.constant(b.getI32Type(), 0);
  }
  /// `(x + 2^(s - base - 1)) >> (s - base)` for s > base, without overflow.
  Value roundByShift(Value x, int64_t base, bool packed);

  bool hasFixedShift() const { return shift.min == shift.max; }
  bool canShiftValue(int64_t bits) const {
    return bits < 32 && value.fits(32 - bits);
  }

  RequantizeOp op;
  ScalarBuilder b;
  Interval value, multiplier, shift, observed;
  bool nudges, nudgesDown;
};
} // namespace

Lowering::Lowering(RequantizeOp op, OpBuilder::Listener *listener)
    : op(op), b(op, listener) {
  IntegerRanges ranges;
  value = ranges.get(op.getValue());
  multiplier = ranges.get(op.getMultiplier());
  shift = ranges.get(op.getShift());
  observed = getObservedInterval(op, ranges.get(op));
  nudges = op.getRounding() == Rounding::Double && shift.max > 31;
  // A negative value scales to at most 0 with either nudge, and a ReLU that
  // follows makes all of those alike.
  nudgesDown =
      nudges && value.min < 0 && !(observed.min >= 0 && multiplier.min >= 0);
}

/// A multiplier with few significant bits needs no high half.
Value Lowering::buildShortProduct(unsigned maxCost) {
  if (!hasFixedShift() || multiplier.min != multiplier.max)
    return nullptr;
  int64_t zeros = std::min<int64_t>(llvm::countr_zero<uint64_t>(multiplier.min),
                                    nudges ? 30 : shift.min);
  int64_t factor = multiplier.min >> zeros, amount = shift.min - zeros;
  int64_t nudge = nudges ? 1 << (30 - zeros) : 0;
  int64_t round = ((int64_t{1} << amount) >> 1) + nudge;
  unsigned cost = (factor != 1) + (amount ? 2 : 0) + (nudgesDown ? 3 : 0);
  auto [least, most] = std::minmax({value.min * factor, value.max * factor});
  if (cost > maxCost || amount > 31 ||
      (amount && !Interval{least, most + round}.fits(32)))
    return nullptr;
  Value sum = b.apply<MulIOp>(getValue(), factor);
  sum = b.apply<AddIOp>(sum, b.apply<arith::AndIOp>(getSignMask(), -2 * nudge));
  return b.apply<ShRSIOp>(b.apply<AddIOp>(sum, round), amount);
}

Value Lowering::roundByShift(Value x, int64_t base, bool packed) {
  if (packed && hasFixedShift())
    return RoundingShiftOp::create(b, x, shift.min - base);
  // The callers' `x` is less than 2^31 - 1 in magnitude.
  Value halves = b.apply<ShRSIOp>(x, getShift(-base - 1));
  if (packed)
    return RoundingShiftOp::create(b, halves, 1);
  return b.apply<ShRSIOp>(b.apply<AddIOp>(halves, 1), 1);
}

/// Shifts the Q31 product `high` right by r = s - 31, with ties away from zero.
Value Lowering::buildPackedSecondRounding(Value high) {
  if (!nudgesDown)
    return roundByShift(high, 31, /*packed=*/true);
  // In a multiply by 2^(32-r) + 1, the extra term has the sign of `high` and
  // moves only the ties, as long as |high| < 2^(32-r).
  int64_t r = shift.min - 31;
  if (hasFixedShift() && r >= 2 && r <= 15 && multiplier.min >= 0) {
    int64_t limit = (int64_t{1} << (32 - 2 * r)) - 1;
    if (Interval{-limit, limit}.contains(observed))
      return MulHOp::create(
          b, high, b.constant(high.getType(), (int64_t{1} << (32 - r)) + 1),
          /*round=*/true);
  }
  high = MulHAddOp::create(b, high, getValue(), b.constant(high.getType(), 1));
  return roundByShift(high, 31, /*packed=*/true);
}

Value Lowering::buildPacked() {
  if (shift.min > 31 && nudges)
    return buildPackedSecondRounding(
        MulQOp::create(b, getValue(), getMultiplier()));
  if (shift.min > 32)
    return roundByShift(b.multiplyHigh(getValue(), getMultiplier()), 32,
                        /*packed=*/true);
  if (shift.min == 32 && hasFixedShift())
    return MulHOp::create(b, getValue(), getMultiplier(), /*round=*/true);
  if (shift.max > 31 || !canShiftValue(31 - shift.min))
    return nullptr;
  Value left =
      b.apply<arith::SubIOp>(b.constant(b.getI32Type(), 31), getShift(0));
  return MulQOp::create(b, b.apply<ShLIOp>(getValue(), left), getMultiplier());
}

/// Shifts the value left until the low half of the product, which would need a
/// carry, holds nothing that the rounding can see.
Value Lowering::buildHighProduct() {
  int64_t left = nudges ? 2 : std::max<int64_t>(33 - shift.min, 0);
  if (!canShiftValue(left) || (nudges && shift.min < 32) ||
      shift.max + left > 62)
    return nullptr;
  Value high = b.multiplyHigh(getValue(left), getMultiplier());
  if (nudgesDown)
    high = b.apply<AddIOp>(high, b.apply<ShLIOp>(getSignMask(), 1));
  if (!hasFixedShift())
    return roundByShift(b.apply<AddIOp>(high, nudges), 32 - left,
                        /*packed=*/false);
  int64_t amount = shift.min + left - 32;
  return b.apply<ShRSIOp>(
      b.apply<AddIOp>(high, (int64_t{1} << (amount - 1)) + nudges), amount);
}

Value Lowering::buildWide() {
  Type wide = b.getI64Type();
  Value x = b.convert(op.getValue(), wide);
  Value amount = b.convert(op.getShift(), wide, /*isUnsigned=*/true);
  Value sum = b.apply<MulIOp>(x, b.convert(op.getMultiplier(), wide));
  if (nudges) {
    Value nudge = b.constant(wide, 1 << 30);
    if (nudgesDown)
      nudge =
          b.apply<AddIOp>(b.apply<ShLIOp>(b.apply<ShRSIOp>(x, 63), 31), nudge);
    if (shift.min <= 31)
      nudge = arith::SelectOp::create(
          b,
          arith::CmpIOp::create(b, arith::CmpIPredicate::ugt, op.getShift(),
                                b.constant(op.getShift().getType(), 31)),
          nudge, b.constant(wide, 0));
    sum = b.apply<AddIOp>(sum, nudge);
  }
  Value half =
      b.apply<arith::ShRUIOp>(b.apply<ShLIOp>(b.constant(wide, 1), amount), 1);
  return b.apply<ShRSIOp>(b.apply<AddIOp>(sum, half), amount);
}

Value Lowering::build(const CodegenOptions &options) {
  Value result;
  // TOSA forbids a negative multiplier, so a Q31 multiply never saturates.
  if (options.optimize != Optimize::None && value.fits(32) &&
      multiplier.fits(32) && Interval{0, 62}.contains(shift) &&

      op.getType().isInteger(32)) {
    if (options.packed)
      result = buildShortProduct(/*maxCost=*/1);
    if (options.packed && !result)
      result = buildPacked();
    if (!result)
      result = buildShortProduct(/*maxCost=*/6);
    if (!result && options.target.xlen == 32)
      result = buildHighProduct();
  }
  return b.convert(result ? result : buildWide(), op.getType());
}

namespace {
struct LowerRequantizePattern : OpRewritePattern<RequantizeOp> {
  LowerRequantizePattern(MLIRContext *context, CodegenOptions options)
      : OpRewritePattern(context), options(std::move(options)) {}

  LogicalResult matchAndRewrite(RequantizeOp op,
                                PatternRewriter &rewriter) const override {
    rewriter.replaceOp(op, Lowering(op, rewriter.getListener()).build(options));
    return success();
  }

  CodegenOptions options;
};

struct LowerRequantize : rvp::impl::LowerRequantizeBase<LowerRequantize> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    IRRewriter rewriter(&getContext());
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [&](RequantizeOp op) {
          if (!op->getParentOfType<ConvOp>())
            rewriter.replaceOp(op, Lowering(op, nullptr).build(options));
        });
  }
};
} // namespace

void rvp::populateRequantizeLoweringPatterns(RewritePatternSet &patterns,
                                             const CodegenOptions &options) {
  patterns.add<LowerRequantizePattern>(patterns.getContext(), options);
}
