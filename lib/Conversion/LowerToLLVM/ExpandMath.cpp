//===- ExpandMath.cpp - Math without a C library --------------------------===//

#include "FloatBits.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/TypeSwitch.h"

namespace rvp {
#define GEN_PASS_DEF_EXPANDMATH
#include "rvp/Conversion/LowerToLLVM/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static bool hasInstructions(const Target &target, Type type) {
  return (type.isF32() && target.hasF) || (type.isF64() && target.hasD);
}

static Value createFloat(OpBuilder &builder, Location loc, Type type,
                         double value) {
  return arith::ConstantOp::create(builder, loc,
                                   builder.getFloatAttr(type, value));
}

/// `exp(y * log |x|)`, with C's rules for a base that is not positive.
static Value createPower(OpBuilder &builder, Location loc, Value x, Value y) {
  ImplicitLocOpBuilder b(loc, builder);
  using Predicate = arith::CmpFPredicate;
  auto number = [&](double value) {
    return createFloat(b, loc, x.getType(), value);
  };
  auto isWhole = [&](Value value) -> Value {
    return arith::CmpFOp::create(b, Predicate::OEQ, value,
                                 math::TruncOp::create(b, value));
  };
  Value zero = number(0), one = number(1);
  Value base = math::AbsFOp::create(b, x);
  Value power = math::ExpOp::create(
      b, arith::MulFOp::create(b, y, math::LogOp::create(b, base)));
  Value isFlat = arith::CmpFOp::create(b, Predicate::OEQ, base, one);
  isFlat = arith::OrIOp::create(
      b, isFlat, arith::CmpFOp::create(b, Predicate::OEQ, y, zero));
  power = arith::SelectOp::create(b, isFlat, one, power);

  Value isEven = isWhole(arith::MulFOp::create(b, y, number(0.5)));
  Value odd = math::CopySignOp::create(b, power, x);
  Value whole = arith::SelectOp::create(b, isEven, power, odd);
  Value isNegative = arith::CmpFOp::create(b, Predicate::OLT, x, zero);
  Value fractional = arith::SelectOp::create(b, isNegative, number(NAN), power);
  return arith::SelectOp::create(b, isWhole(y), whole, fractional);
}

namespace {

/// arith.addf %a, %b : f16  =>  truncf(addf(extf %a, extf %b))
struct WidenHalf : RewritePattern {
  explicit WidenHalf(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/3, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
        isa<arith::BitcastOp, arith::SelectOp, arith::ConstantOp>(op) ||
        op->getNumResults() != 1)
      return failure();
    Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
    bool converts = isa<arith::ExtFOp, arith::TruncFOp>(op);
    if ((!isHalf(from) && !isHalf(to)) ||
        (converts && (from.isF32() || to.isF32())))
      return rewriter.notifyMatchFailure(op, "computes nothing in 16 bits");

    Location loc = op->getLoc();
    Type single = rewriter.getF32Type();
    if (converts && isHalf(from)) {
      // Folding would join two extensions again, unless the first is expanded.
      Value wide = widen(rewriter, loc, op->getOperand(0));
      rewriter.replaceOpWithNewOp<arith::ExtFOp>(op, to, wide);
      return success();
    }
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands)
      if (isHalf(operand.getType()))
        operand = arith::ExtFOp::create(rewriter, loc, single, operand);
    Value result = rewriter
                       .create(loc, op->getName().getIdentifier(), operands,
                               isHalf(to) ? single : to, op->getAttrs())
                       ->getResult(0);
    if (isHalf(to))
      result = arith::TruncFOp::create(rewriter, loc, to, result);
    rewriter.replaceOp(op, result);
    return success();
  }

  static Value widen(OpBuilder &builder, Location loc, Value half) {
    if (half.getType().isF16())
      return FloatBits(builder, loc, builder.getF32Type()).fromHalf(half);
    ImplicitLocOpBuilder b(loc, builder);
    Value bits = arith::ExtUIOp::create(
        b, b.getI32Type(), arith::BitcastOp::create(b, b.getI16Type(), half));
    bits =
        arith::ShLIOp::create(b, bits, arith::ConstantIntOp::create(b, 16, 32));
    return arith::BitcastOp::create(b, b.getF32Type(), bits);
  }
};

/// Expands the ops that upstream has no exact expansion of.
struct ExpandFloat : RewritePattern {
  ExpandFloat(MLIRContext *context, const Target &target)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context),
        target(target) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (op->getNumOperands() == 0 || op->getNumResults() != 1)
      return failure();
    Value x = op->getOperand(0);
    Type type = op->getResult(0).getType();
    Value result;
    FloatBits single(rewriter, op->getLoc(), rewriter.getF32Type());
    if (isa<arith::ExtFOp>(op) && x.getType().isF16() && type.isF32())
      result = single.fromHalf(x);
    else if (isa<arith::TruncFOp>(op) && x.getType().isF32() && type.isF16())
      result = single.toHalf(x);
    else if (type.isF32() || type.isF64())
      result = expand(op, cast<FloatType>(type), rewriter);
    if (!result)
      return rewriter.notifyMatchFailure(op, "LLVM or upstream lowers it");
    rewriter.replaceOp(op, result);
    return success();
  }

  Value expand(Operation *op, FloatType type, OpBuilder &builder) const {
    Location loc = op->getLoc();
    FloatBits bits(builder, loc, type);
    Value x = op->getOperand(0), y = op->getOperands().back();
    if (!hasInstructions(target, type)) {
      if (isa<math::SqrtOp>(op))
        return bits.squareRoot(x);
      if (isa<math::FmaOp>(op))
        return arith::AddFOp::create(
            builder, loc,
            arith::MulFOp::create(builder, loc, x, op->getOperand(1)), y);
      if (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
              arith::MinNumFOp>(op))
        return bits.extremum(x, y, isa<arith::MaximumFOp, arith::MaxNumFOp>(op),
                             isa<arith::MaximumFOp, arith::MinimumFOp>(op));
    }
    auto round = [&](Rounding rounding) {
      return [=, &bits](auto) { return bits.roundToInteger(x, rounding); };
    };
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case<math::TruncOp>(round(Rounding::TowardZero))
        .Case<math::FloorOp>(round(Rounding::Down))
        .Case<math::CeilOp>(round(Rounding::Up))
        .Case<math::RoundOp>(round(Rounding::HalfAway))
        .Case([&](arith::RemFOp) { return bits.remainder(x, y); })
        .Case([&](math::PowFOp) { return createPower(builder, loc, x, y); })
        .Case([&](math::Log10Op) {
          Value log = math::LogOp::create(builder, loc, x);
          return arith::MulFOp::create(
              builder, loc, log,
              createFloat(builder, loc, type, llvm::numbers::log10e));
        })
        .Default(Value());
  }

  Target target;
};

struct ExpandMath : rvp::impl::ExpandMathBase<ExpandMath> {
  void runOnOperation() override;
};
} // namespace

static bool mayNeedExpansion(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return false;
  return isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op) ||
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>);
}

/// Whether LLVM has code for `op` that calls nothing but soft float.
static bool isSupported(Operation *op) {
  auto isKnown = [](Type type) {
    return !isa<FloatType>(type) || isHalf(type) || type.isF32() ||
           type.isF64();
  };
  if (!llvm::all_of(op->getOperandTypes(), isKnown) ||
      !llvm::all_of(op->getResultTypes(), isKnown))
    return false;
  return isa<arith::ArithDialect>(op->getDialect()) ||
         isa<math::AbsFOp, math::CopySignOp, math::FmaOp, math::SqrtOp,
             math::IsNaNOp, math::IsInfOp, math::IsFiniteOp>(op);
}

void ExpandMath::runOnOperation() {
  MLIRContext *context = &getContext();
  SmallVector<Operation *> ops;
  getOperation().walk([&](Operation *op) {
    if (mayNeedExpansion(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return;

  RewritePatternSet patterns(context);
  patterns.add<WidenHalf>(context);
  patterns.add<ExpandFloat>(context, getCodegenOptions(getOperation()).target);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateExpandBFloat16Patterns(patterns);
  populateMathPolynomialApproximationPatterns(patterns,
                                              [](StringRef) { return true; });
  math::populateExpansionPatterns(
      patterns, {"acosh", "asinh", "atanh", "clampf", "cosh", "exp2",
                 "roundeven", "rsqrt", "sinh", "tan"});
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  if (failed(applyOpPatternsGreedily(ops, std::move(patterns), config)))
    return signalPassFailure();

  WalkResult checked = getOperation().walk([](Operation *op) {
    if (!mayNeedExpansion(op) || isSupported(op))
      return WalkResult::advance();
    emitError(op->getLoc(), "cannot compile ")
        << op->getName() << " to " << op->getResult(0).getType()
        << "; compute it in f32";
    return WalkResult::interrupt();
  });
  if (checked.wasInterrupted())
    signalPassFailure();
}
