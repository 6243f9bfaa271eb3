//===- RaiseRescales.cpp - Rescales that are spelled out ------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Legalize/Patterns.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

namespace rvp {
#define GEN_PASS_DEF_RAISERESCALES
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

constexpr unsigned kMaxSumDepth = 6;

/// Returns the product that is a term of `sum`, once, whichever way any selects
/// go; or null.
static arith::MulIOp findProduct(Value sum, unsigned depth = 0) {
  Operation *op = sum.getDefiningOp();
  if (depth == kMaxSumDepth ||
      !isa_and_present<arith::AddIOp, arith::SelectOp>(op))
    return dyn_cast_if_present<arith::MulIOp>(op);
  ValueRange sides = op->getOperands().take_back(2);
  arith::MulIOp lhs = findProduct(sides[0], depth + 1),
                rhs = findProduct(sides[1], depth + 1);
  if (isa<arith::SelectOp>(op))
    return lhs == rhs ? lhs : nullptr;
  if (lhs && rhs)
    return nullptr;
  return lhs ? lhs : rhs;
}

/// Whether `product` reaches `sum` only through the sides of adds and selects,
/// and each add has it on one side alone.
static bool isOnlyAdded(Value product, Value sum) {
  SetVector<Value> reached;
  reached.insert(product);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (reached[i] == sum)
      continue;
    for (Operation *user : reached[i].getUsers()) {
      if (!isa<arith::AddIOp, arith::SelectOp>(user))
        return false;
      reached.insert(user->getResult(0));
    }
  }
  return llvm::all_of(reached, [&](Value value) {
    Operation *op = value.getDefiningOp();
    auto count = llvm::count_if(op->getOperands(), [&](Value operand) {
      return reached.contains(operand);
    });
    return value == product || count == (isa<arith::AddIOp>(op) ? 1 : 2);
  });
}

static Value skipExtension(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op) ? op->getOperand(0)
                                                             : value;
}

/// Returns the rounding that `sum` adds to `product`, for each of `shifts` and
/// both signs of `value`, if it is one of rvp.requantize.
static std::optional<Rounding> matchRounding(Value sum, Value product,
                                             Value value, Value shift,
                                             Interval shifts) {
  // The term may see only the sign of the value.
  SmallVector<Value> inputs{product, shift};
  SmallVector<bool> isNegativeTest;
  for (Operation *user : value.getUsers()) {
    auto test = dyn_cast<arith::CmpIOp>(user);
    if (!test || getConstantWord(test.getRhs()) != 0 ||
        !llvm::is_contained(
            {arith::CmpIPredicate::sge, arith::CmpIPredicate::slt},
            test.getPredicate()))
      continue;
    inputs.push_back(test);
    isNegativeTest.push_back(test.getPredicate() == arith::CmpIPredicate::slt);
  }
  std::optional<Evaluator> term = Evaluator::compile(inputs, sum);
  for (Rounding rounding : {Rounding::Single, Rounding::Double}) {
    bool isSame = term.has_value();
    for (int64_t amount = shifts.min; isSame && amount <= shifts.max; ++amount)
      for (bool isNegative : {false, true}) {
        SmallVector<int64_t> words{0, amount};
        for (bool test : isNegativeTest)
          words.push_back(-int64_t(test == isNegative));
        int64_t expected = (int64_t{1} << amount) >> 1;
        if (rounding == Rounding::Double && amount > 31)
          expected += isNegative ? -(1 << 30) : 1 << 30;
        isSame &= term->run(words) == expected;
      }
    if (isSame)
      return rounding;
  }
  return std::nullopt;
}

/// trunci(shrsi(extsi(%x) * %m + rounding, %s))  =>  rvp.requantize %x, %m, %s
static LogicalResult raiseRescale(arith::TruncIOp op,
                                  PatternRewriter &rewriter) {
  auto shifted = op.getIn().getDefiningOp<arith::ShRSIOp>();
  if (!shifted || !shifted.getType().isInteger(64) ||
      !op.getType().isInteger(32))
    return rewriter.notifyMatchFailure(op, "not a word of a 64-bit shift");
  arith::MulIOp product = findProduct(shifted.getLhs());
  if (!product || !isOnlyAdded(product, shifted.getLhs()))
    return rewriter.notifyMatchFailure(op, "not a product and a rounding term");
  IntegerRanges ranges;
  Value shift = skipExtension(shifted.getRhs());
  Interval shifts = ranges.get(shift);
  for (unsigned side : {0, 1}) {
    auto wide = product->getOperand(side).getDefiningOp<arith::ExtSIOp>();
    Value multiplier = product->getOperand(1 - side);
    if (!wide || !wide.getIn().getType().isInteger(32) ||
        !Interval{0, INT32_MAX}.contains(ranges.get(multiplier)) ||
        !Interval{2, 62}.contains(shifts))
      continue;
    std::optional<Rounding> rounding =
        matchRounding(shifted.getLhs(), product, wide.getIn(), shift, shifts);
    if (!rounding)
      continue;
    ScalarBuilder b(op, rewriter.getListener());
    rewriter.replaceOpWithNewOp<RequantizeOp>(
        op, op.getType(), wide.getIn(), b.convert(multiplier, b.getI32Type()),
        b.convert(shift, b.getI8Type()), *rounding);
    return success();
  }
  return rewriter.notifyMatchFailure(op, "not rounded as a rescale is");
}

void rvp::populateRaiseRescalePatterns(RewritePatternSet &patterns) {
  patterns.add(raiseRescale);
}

namespace {
struct RaiseRescales : rvp::impl::RaiseRescalesBase<RaiseRescales> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateRaiseRescalePatterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};
} // namespace
