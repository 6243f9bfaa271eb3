//===- NarrowArithmetic.cpp - Simplify integers by their ranges -----------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/FloatRanges.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Transforms/Simplify/Passes.h"
#include "rvp/Transforms/Simplify/Patterns.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

namespace rvp {
#define GEN_PASS_DEF_NARROWARITHMETIC
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isWord(Value value) {
  return value.getType().isInteger() && getWordWidth(value.getType());
}

static Interval getRange(Value value) { return IntegerRanges().get(value); }

/// Returns the constant of `value` if that is `Op(x, constant)`.
template <typename Op>
static std::optional<int64_t> getConstantOf(Value value) {
  auto op = value.getDefiningOp<Op>();
  return op ? getConstantWord(op.getRhs()) : std::nullopt;
}

namespace {
/// A run of maxsi and minsi with constants, which may be empty.
struct Clamp {
  static Clamp match(Value result) {
    Interval full = Interval::ofWidth(getWordWidth(result.getType()));
    Clamp clamp{result, full, 0};
    for (; clamp.length == 0 || clamp.input.hasOneUse(); ++clamp.length) {
      Interval &bounds = clamp.bounds;
      if (auto min = getConstantOf<arith::MaxSIOp>(clamp.input))
        bounds.min = std::clamp(*min, bounds.min, bounds.max);
      else if (auto max = getConstantOf<arith::MinSIOp>(clamp.input))
        bounds.max = std::clamp(*max, bounds.min, bounds.max);
      else
        break;
      clamp.input = clamp.input.getDefiningOp()->getOperand(0);
    }
    return clamp;
  }

  Value input;
  Interval bounds;
  unsigned length;
};
} // namespace

/// Merges clamps and erases one that changes nothing. One side alone is kept
/// even so, since P clips both in one instruction.
template <typename Op>
static LogicalResult simplifyClamp(Op op, PatternRewriter &rewriter) {
  if (!isWord(op))
    return failure();
  Clamp clamp = Clamp::match(op);
  if (clamp.length == 0)
    return rewriter.notifyMatchFailure(op, "no constant bound");
  bool isInner = op->hasOneUse() &&
                 isa<arith::MaxSIOp, arith::MinSIOp>(*op->user_begin()) &&
                 getConstantWord(op->user_begin()->getOperand(1));
  if (isInner)
    return rewriter.notifyMatchFailure(op, "not the end of the clamp");

  ScalarBuilder b(op, rewriter.getListener());
  auto [min, max] = clamp.bounds;
  auto narrowing = clamp.input.template getDefiningOp<arith::TruncIOp>();
  if (Interval range = getRange(op); range.min == range.max)
    rewriter.replaceOp(op, b.constant(op.getType(), range.min));
  else if (clamp.bounds.contains(getRange(clamp.input)))
    rewriter.replaceOp(op, clamp.input);
  else if (narrowing && narrowing->hasOneUse() &&
           narrowing.getIn().getType().isInteger(32) &&
           getRange(narrowing.getIn()).fits(getWordWidth(op.getType())) &&
           Clamp::match(narrowing.getIn()).length > 0)
    rewriter.replaceOp(
        op, b.convert(b.clamp(narrowing.getIn(), min, max), op.getType()));
  else if (clamp.length > 2)
    rewriter.replaceOp(op, b.clamp(clamp.input, min, max));
  else
    return rewriter.notifyMatchFailure(op, "already the shortest");
  return success();
}

/// clamp(x + c) - c is a clamp of x. LLVM finds that only without a clip of P.
static LogicalResult cancelOffset(arith::SubIOp op, PatternRewriter &rewriter) {
  std::optional<int64_t> offset = getConstantWord(op.getRhs());
  if (!op.getType().isInteger(32) || !offset || !op.getLhs().hasOneUse())
    return failure();
  Clamp clamp = Clamp::match(op.getLhs());
  if (clamp.length == 0 || getConstantOf<arith::AddIOp>(clamp.input) != offset)
    return rewriter.notifyMatchFailure(op, "not of a clamp of the same sum");
  Value x = clamp.input.getDefiningOp()->getOperand(0);
  Interval bounds = clamp.bounds - *offset;
  if (!bounds.fits(32) || !(getRange(x) - -*offset).fits(32))
    return rewriter.notifyMatchFailure(op, "it may wrap");
  ScalarBuilder b(op, rewriter.getListener());
  rewriter.replaceOp(op, b.clamp(x, bounds.min, bounds.max));
  return success();
}

/// ext(trunc(x)) is x, where the truncation loses nothing.
template <typename Ext>
static LogicalResult skipTruncation(Ext op, PatternRewriter &rewriter) {
  auto narrowing = op.getIn().template getDefiningOp<arith::TruncIOp>();
  if (!narrowing || !isWord(narrowing.getIn()))
    return failure();
  unsigned width = getWordWidth(narrowing.getType());
  Interval kept = Interval::ofWidth(width);
  if (std::is_same_v<Ext, arith::ExtUIOp>)
    kept = {0, static_cast<int64_t>(llvm::maxUIntN(width))};
  if (!kept.contains(getRange(narrowing.getIn())))
    return rewriter.notifyMatchFailure(op, "the truncation may lose bits");
  ScalarBuilder b(op, rewriter.getListener());
  rewriter.replaceOp(op, b.convert(narrowing.getIn(), op.getType()));
  return success();
}

/// The same for sitofp(trunc(x)): LLVM cannot see that a clip of P fits.
static LogicalResult convertWholeWord(arith::SIToFPOp op,
                                      PatternRewriter &rewriter) {
  auto narrowing = op.getIn().getDefiningOp<arith::TruncIOp>();
  if (!narrowing || !narrowing.getIn().getType().isInteger(32) ||
      !getRange(narrowing.getIn()).fits(getWordWidth(narrowing.getType())))
    return rewriter.notifyMatchFailure(op, "not a word that keeps its value");
  rewriter.modifyOpInPlace(op,
                           [&] { op.getInMutable().set(narrowing.getIn()); });
  return success();
}

static bool isByteFlip(Value value) {
  return value.getType().isInteger(8) &&
         getConstantOf<arith::XOrIOp>(value) == -128;
}

/// extsi(x ^ 0x80) is extui(x) - 128, and that joins the zero point.
template <typename Ext>
static LogicalResult absorbInputFlip(Ext op, PatternRewriter &rewriter) {
  if (!isByteFlip(op.getIn()) || !llvm::all_of(op->getUsers(), [](auto *user) {
        return isa<arith::AddIOp, arith::SubIOp>(user) &&
               getConstantWord(user->getOperand(1));
      }))
    return rewriter.notifyMatchFailure(op, "not a flip before an offset");
  bool wasSigned = std::is_same_v<Ext, arith::ExtSIOp>;
  ScalarBuilder b(op, rewriter.getListener());
  Value raw = b.convert(op.getIn().getDefiningOp()->getOperand(0), op.getType(),
                        /*isUnsigned=*/wasSigned);
  rewriter.replaceOp(op, b.apply<arith::AddIOp>(raw, wasSigned ? -128 : 128));
  return success();
}

/// trunc(clamp(x + c)) ^ 0x80 is a clamp of x + c +/- 128.
static LogicalResult absorbOutputFlip(arith::XOrIOp op,
                                      PatternRewriter &rewriter) {
  auto narrowing = op.getLhs().getDefiningOp<arith::TruncIOp>();
  if (!isByteFlip(op) || !narrowing || !narrowing->hasOneUse() ||
      !narrowing.getIn().hasOneUse() || !isWord(narrowing.getIn()))
    return failure();
  Clamp clamp = Clamp::match(narrowing.getIn());
  int64_t offset = Interval{-128, 127}.contains(clamp.bounds) ? 128 : -128;
  Interval range = getRange(clamp.input);
  Interval full = Interval::ofWidth(getWordWidth(clamp.input.getType()));
  if (!Interval{-128, 255}.contains(clamp.bounds) ||
      !getConstantOf<arith::AddIOp>(clamp.input) ||
      !Interval{full.min + 128, full.max - 128}.contains(range))
    return rewriter.notifyMatchFailure(op, "no offset to join");
  ScalarBuilder b(op, rewriter.getListener());
  Value moved = b.clamp(b.apply<arith::AddIOp>(clamp.input, offset),
                        clamp.bounds.min + offset, clamp.bounds.max + offset);
  rewriter.replaceOp(op, b.convert(moved, op.getType()));
  return success();
}

/// Computes on i32 what needs no more than that of its i64 operands.
template <typename Op>
static LogicalResult narrowToWord(Op op, PatternRewriter &rewriter) {
  if (!op->getOperands().back().getType().isInteger(64))
    return failure();
  IntegerRanges ranges;
  Interval allowed = Interval::ofWidth(32);
  if (isa<arith::ShRUIOp, arith::DivUIOp, arith::RemUIOp>(op))
    allowed.min = 0;
  // The least word divided by -1 is undefined.
  if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    ++allowed.min;
  auto fits = [&](Value value) {
    return !value.getType().isInteger(64) ||
           allowed.contains(ranges.get(value));
  };
  if (!llvm::all_of(op->getOperands(), fits) || !fits(op) ||
      (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp>(op) &&
       !Interval{0, 31}.contains(ranges.get(op->getOperand(1)))))
    return rewriter.notifyMatchFailure(op, "needs more than 32 bits");

  ScalarBuilder b(op, rewriter.getListener());
  IRMapping mapping;
  for (Value operand : op->getOperands())
    if (operand.getType().isInteger(64))
      mapping.map(operand, b.convert(operand, b.getI32Type()));
  Value result = b.clone(*op, mapping)->getResult(0);
  if (result.getType().isInteger(64))
    result.setType(b.getI32Type());
  rewriter.replaceOp(op, b.convert(result, op.getType()));
  return success();
}

static LogicalResult decideComparison(arith::CmpIOp op,
                                      PatternRewriter &rewriter) {
  if (!isWord(op.getLhs()))
    return failure();
  Interval result = getRange(op);
  // Upstream's ranges want unequal numbers to differ as unsigned ones too.
  if (Interval lhs = getRange(op.getLhs()), rhs = getRange(op.getRhs());
      lhs.max < rhs.min || rhs.max < lhs.min) {
    if (op.getPredicate() == arith::CmpIPredicate::eq)
      result = {0, 0};
    else if (op.getPredicate() == arith::CmpIPredicate::ne)
      result = {-1, -1};
  }
  if (result.min != result.max)
    return rewriter.notifyMatchFailure(op, "either result is possible");
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, rewriter.getBoolAttr(result.min));
  return success();
}

/// Whether `lhs` is always the negative of `rhs`.
static bool areOpposite(Value lhs, Value rhs) {
  auto first = lhs.getDefiningOp<arith::SubIOp>(),
       second = rhs.getDefiningOp<arith::SubIOp>();
  return first && getConstantWord(first.getLhs()) == 0
             ? first.getRhs() == rhs
             : first && second && first.getLhs() == second.getRhs() &&
                   first.getRhs() == second.getLhs();
}

/// select(a < b, a, b) is a minimum, and select(a < b, b - a, a - b) a
/// magnitude, in whichever way the comparison is turned.
static LogicalResult raiseSelect(arith::SelectOp op,
                                 PatternRewriter &rewriter) {
  using P = arith::CmpIPredicate;
  auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || !isWord(op) || test.getLhs().getType() != op.getType() ||
      test.getPredicate() == P::eq || test.getPredicate() == P::ne)
    return rewriter.notifyMatchFailure(op, "not by the order of two integers");
  bool isUnsigned = test.getPredicate() >= P::ult;
  Value less = test.getLhs(), more = test.getRhs();
  if (llvm::is_contained({P::sgt, P::sge, P::ugt, P::uge}, test.getPredicate()))
    std::swap(less, more);
  ScalarBuilder b(op, rewriter.getListener());
  auto extremum = [&](bool isMin, Value lhs, Value rhs) {
    if (isUnsigned)
      return isMin ? b.apply<arith::MinUIOp>(lhs, rhs)
                   : b.apply<arith::MaxUIOp>(lhs, rhs);
    return isMin ? b.apply<arith::MinSIOp>(lhs, rhs)
                 : b.apply<arith::MaxSIOp>(lhs, rhs);
  };
  auto isSame = [](Value lhs, Value rhs) {
    return lhs == rhs || (getConstantWord(lhs) &&
                          getConstantWord(lhs) == getConstantWord(rhs));
  };
  // Whether `value` is `x`, clamped on the side where `bound` does not reach.
  auto clamps = [&](Value value, Value x, Value bound, bool fromAbove) {
    std::optional<int64_t> limit = fromAbove
                                       ? getConstantOf<arith::MinSIOp>(value)
                                       : getConstantOf<arith::MaxSIOp>(value);
    std::optional<int64_t> other = getConstantWord(bound);
    return !isUnsigned && limit && other &&
           value.getDefiningOp()->getOperand(0) == x &&
           (fromAbove ? *other <= *limit : *other >= *limit);
  };
  Value then = op.getTrueValue(), otherwise = op.getFalseValue(), result;
  // A tie may go either way, so the opposite test serves too.
  if (!isSame(then, less) && !isSame(then, more) &&
      getConstantWord(otherwise)) {
    std::swap(less, more);
    std::swap(then, otherwise);
  }
  auto difference = otherwise.getDefiningOp<arith::SubIOp>();
  if (isSame(then, less) &&
      (isSame(otherwise, more) || clamps(otherwise, more, less, false))) {
    result = extremum(true, otherwise, then);
  } else if (isSame(then, more) &&
             (isSame(otherwise, less) || clamps(otherwise, less, more, true))) {
    result = extremum(false, otherwise, then);
  } else if (!areOpposite(then, otherwise) && !areOpposite(otherwise, then)) {
    return rewriter.notifyMatchFailure(op, "chooses among other values");
  } else if (!isUnsigned &&
             ((otherwise == less && getConstantWord(more) == 0) ||
              (then == more && getConstantWord(less) == 0))) {
    result = math::AbsIOp::create(b, otherwise == less ? less : more);
  } else if (difference && difference.getLhs() == less &&
             difference.getRhs() == more) {
    // The difference must not wrap, and the comparison see the same numbers.
    if (!llvm::all_of(test.getOperands(), [&](Value value) {
          Interval range = getRange(value);
          return range.fits(getWordWidth(op.getType()) - 1) &&
                 (!isUnsigned || range.min >= 0);
        }))
      return rewriter.notifyMatchFailure(op, "the difference may wrap");
    result = math::AbsIOp::create(b, otherwise);
  } else {
    return rewriter.notifyMatchFailure(op, "not a magnitude");
  }
  rewriter.replaceOp(op, result);
  return success();
}

template <typename... Ops>
static void addNarrowing(RewritePatternSet &patterns) {
  (patterns.add(narrowToWord<Ops>), ...);
}

/// extui(trunci %x overflow<nuw>)  =>  %x
template <typename ExtOp>
static LogicalResult skipExactTruncation(ExtOp op, PatternRewriter &rewriter) {
  auto narrow = op.getIn().template getDefiningOp<arith::TruncIOp>();
  if (!narrow || !narrow.hasNoUnsignedWrap())
    return rewriter.notifyMatchFailure(op, "bits may have been cut off");
  ScalarBuilder b(op, rewriter.getListener());
  rewriter.replaceOp(
      op, b.convert(narrow.getIn(), op.getType(), /*isUnsigned=*/true));
  return success();
}

/// Whether `op` gives the same for an infinity as for the largest number.
static bool saturates(Operation *op) {
  return isa<math::TanhOp, math::ExpOp>(op) ||
         (isa<arith::NegFOp>(op) && llvm::all_of(op->getUsers(), saturates));
}

static LogicalResult dropFiniteClamp(arith::MinimumFOp op,
                                     PatternRewriter &rewriter) {
  Value input = matchFiniteClamp(op);
  if (!input ||
      !(isNeverInfinite(input) || llvm::all_of(op->getUsers(), saturates)))
    return rewriter.notifyMatchFailure(op, "an infinity may matter");
  rewriter.replaceOp(op, input);
  return success();
}

void rvp::populateNarrowArithmeticPatterns(RewritePatternSet &patterns) {
  using namespace arith;
  patterns.add(simplifyClamp<MaxSIOp>).add(simplifyClamp<MinSIOp>);
  patterns.add(skipTruncation<ExtSIOp>).add(skipTruncation<ExtUIOp>);
  patterns.add(absorbInputFlip<ExtSIOp>).add(absorbInputFlip<ExtUIOp>);
  patterns.add(absorbOutputFlip).add(decideComparison).add(dropFiniteClamp);
  patterns.add(raiseSelect).add(convertWholeWord).add(cancelOffset);
  patterns.add(skipExactTruncation<ExtUIOp>)
      .add(skipExactTruncation<IndexCastUIOp>);
  addNarrowing<AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, RemSIOp, RemUIOp,
               AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp, ShRUIOp, MaxSIOp,
               MinSIOp, CmpIOp, SelectOp>(patterns);
  MLIRContext *context = patterns.getContext();
  AddIOp::getCanonicalizationPatterns(patterns, context);
  SubIOp::getCanonicalizationPatterns(patterns, context);
  TruncIOp::getCanonicalizationPatterns(patterns, context);
}

namespace {
struct NarrowArithmetic : rvp::impl::NarrowArithmeticBase<NarrowArithmetic> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, math::MathDialect>();
  }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateNarrowArithmeticPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    getOperation().walk([&](linalg::GenericOp generic) {
      // A rewrite can enable one at an op that is not its neighbour.
      for (bool changed = true; changed;) {
        SmallVector<Operation *> ops(
            llvm::make_pointer_range(generic.getBody()->without_terminator()));
        (void)applyOpPatternsGreedily(
            ops, frozen, GreedyRewriteConfig().setScope(&generic.getRegion()),
            &changed);
      }
    });
  }
};
} // namespace
