//===- ExpandMath.cpp - Math without a C library --------------------------===//

#include "Float64Series.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {
#define GEN_PASS_DEF_EXPANDMATH
#include "rvp/Conversion/LowerToLLVM/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static Value createFloat(OpBuilder &builder, Location loc, Type type,
                         double value) {
  return arith::ConstantOp::create(builder, loc,
                                   builder.getFloatAttr(type, value));
}

/// `exp(y * log |x|)`, with C's rules for a base that is not positive.
static LogicalResult expandPower(math::PowFOp op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  ImplicitLocOpBuilder b(loc, rewriter);
  Value x = op.getLhs(), y = op.getRhs();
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
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, isWhole(y), whole,
                                               fractional);
  return success();
}

static LogicalResult expandLog10(math::Log10Op op, PatternRewriter &rewriter) {
  Location loc = op.getLoc();
  Value log = math::LogOp::create(rewriter, loc, op.getOperand());
  rewriter.replaceOpWithNewOp<arith::MulFOp>(
      op, log, createFloat(rewriter, loc, op.getType(), llvm::numbers::log10e));
  return success();
}

/// Without an FPU, the runtime has only the form that ignores a NaN.
template <typename OpTy, typename NumberOp>
static LogicalResult expandExtremum(OpTy op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value result = NumberOp::create(b, op.getLhs(), op.getRhs());
  for (Value operand : op->getOperands())
    result = arith::SelectOp::create(b, math::IsNaNOp::create(b, operand),
                                     operand, result);
  rewriter.replaceOp(op, result);
  return success();
}

namespace {

/// math.exp %a : f16  =>  truncf(math.exp(extf %a))
struct WidenHalf : RewritePattern {
  explicit WidenHalf(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/2, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa<math::MathDialect>(op->getDialect()) || op->getNumResults() != 1 ||
        !isHalf(op->getResult(0).getType()))
      return rewriter.notifyMatchFailure(op, "not a function of 16-bit floats");
    Location loc = op->getLoc();
    Type single = rewriter.getF32Type();
    SmallVector<Value> operands = op->getOperands();
    for (Value &operand : operands)
      operand = arith::ExtFOp::create(rewriter, loc, single, operand);
    Operation *wide = rewriter.create(loc, op->getName().getIdentifier(),
                                      operands, single, op->getAttrs());
    rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, op->getResult(0).getType(),
                                                 wide->getResult(0));
    return success();
  }
};

struct ExpandMath : rvp::impl::ExpandMathBase<ExpandMath> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    createConvertMathToFuncs()->getDependentDialects(registry);
  }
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

/// Whether LLVM has code for `op` that calls nothing but the runtime.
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
             math::FloorOp, math::CeilOp, math::TruncOp, math::RoundOp,
             math::RoundEvenOp, math::IsNaNOp, math::IsInfOp, math::IsFiniteOp>(
             op);
}

void ExpandMath::runOnOperation() {
  MLIRContext *context = &getContext();
  if (getOperation()
          .walk([](Operation *op) {
            return WalkResult(failure(isa<math::IPowIOp, math::FPowIOp>(op)));
          })
          .wasInterrupted()) {
    OpPassManager powers(ModuleOp::getOperationName());
    powers.addPass(createConvertMathToFuncs());
    if (failed(runPipeline(powers, getOperation())))
      return signalPassFailure();
  }

  SmallVector<Operation *> ops;
  getOperation().walk([&](Operation *op) {
    if (mayNeedExpansion(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return;

  RewritePatternSet patterns(context);
  patterns.add<WidenHalf>(context);
  patterns.add(expandPower);
  patterns.add(expandLog10);
  populateFloat64SeriesPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  populateMathPolynomialApproximationPatterns(patterns,
                                              [](StringRef) { return true; });
  math::populateExpansionPatterns(patterns,
                                  {"acosh", "asinh", "atanh", "clampf", "cosh",
                                   "exp2", "rsqrt", "sinh", "tan"});
  Target target = getCodegenOptions(getOperation()).target;
  auto needsRuntime = [&](Operation *op) {
    return isa<arith::MaximumFOp, arith::MinimumFOp>(op) &&
           !(op->getResult(0).getType().isF64() ? target.hasD : target.hasF);
  };
  if (llvm::any_of(ops, needsRuntime)) {
    patterns.add(expandExtremum<arith::MaximumFOp, arith::MaxNumFOp>);
    patterns.add(expandExtremum<arith::MinimumFOp, arith::MinNumFOp>);
  }
  // In soft float, a multiply and an add are faster than the two fused. An
  // fma of the model's own must round once, though.
  if (!target.hasF && llvm::none_of(ops, llvm::IsaPred<math::FmaOp>))
    math::populateExpansionPatterns(patterns, {"fma"});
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
