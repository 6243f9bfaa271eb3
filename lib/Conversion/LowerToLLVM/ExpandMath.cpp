//===- ExpandMath.cpp - Math without a C library --------------------------===//

#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Analysis/FloatRanges.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {
#define GEN_PASS_DEF_EXPANDMATH
#include "rvp/Conversion/LowerToLLVM/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

/// Repeated multiplication would lose a digit for each tenfold exponent.
static LogicalResult expandIntegerPower(math::FPowIOp op,
                                        PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Type wide = isHalf(op.getType()) ? b.getF32Type() : op.getType();
  Value base = convertScalarToDtype(b, op.getLoc(), op.getLhs(), wide, false);
  Value size = math::AbsFOp::create(b, base);
  size = math::PowFOp::create(b, size,
                              arith::SIToFPOp::create(b, wide, op.getRhs()));
  Value isOdd =
      convertScalarToDtype(b, op.getLoc(), op.getRhs(), b.getI1Type(), false);
  Value power = arith::SelectOp::create(
      b, isOdd, math::CopySignOp::create(b, size, base), size);
  rewriter.replaceOp(
      op, convertScalarToDtype(b, op.getLoc(), power, op.getType(), false));
  return success();
}

static LogicalResult expandSinCos(math::SincosOp op,
                                  PatternRewriter &rewriter) {
  Value sine = math::SinOp::create(rewriter, op.getLoc(), op.getOperand());
  rewriter.replaceOp(
      op, {sine, math::CosOp::create(rewriter, op.getLoc(), op.getOperand())});
  return success();
}

/// The test for an infinity is shorter than a minimum and a maximum that have
/// to keep a NaN.
static void expandFiniteClamp(arith::MinimumFOp op, bool hasFPU) {
  Value x = matchFiniteClamp(op);
  if (!x)
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value result;
  if (hasFPU) {
    Value isInfinite = arith::CmpFOp::create(
        b, arith::CmpFPredicate::OGT, math::AbsFOp::create(b, x), op.getRhs());
    result = arith::SelectOp::create(
        b, isInfinite, math::CopySignOp::create(b, op.getRhs(), x), x);
  } else {
    auto word = [&](int32_t value) {
      return arith::ConstantIntOp::create(b, value, 32);
    };
    constexpr int32_t kInfinity = 0x7f800000;
    Value bits = arith::BitcastOp::create(b, b.getI32Type(), x);
    Value isInfinite = arith::CmpIOp::create(
        b, arith::CmpIPredicate::eq,
        arith::AndIOp::create(b, bits, word(INT32_MAX)), word(kInfinity));
    bits = arith::SubIOp::create(
        b, bits, arith::ExtUIOp::create(b, bits.getType(), isInfinite));
    result = arith::BitcastOp::create(b, x.getType(), bits);
  }
  Operation *lower = op.getLhs().getDefiningOp();
  op.replaceAllUsesWith(result);
  op.erase();
  if (lower->use_empty())
    lower->erase();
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
        !isHalf(op->getResult(0).getType()) || isa<math::FPowIOp>(op))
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
  LogicalResult expandFloats();
};
} // namespace

static bool mayNeedExpansion(Operation *op) {
  if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return false;
  return isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op) ||
         llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>);
}

/// Replaces `op` by a call, if the runtime has its function. The names are C's.
static bool callRuntime(Operation *op, SymbolTable &symbols) {
  if (!isa<math::AcosOp, math::AcoshOp, math::AsinOp, math::AsinhOp,
           math::Atan2Op, math::AtanOp, math::AtanhOp, math::CbrtOp,
           math::CosOp, math::CoshOp, math::ErfOp, math::ErfcOp, math::Exp2Op,
           math::ExpM1Op, math::ExpOp, math::Log10Op, math::Log1pOp,
           math::Log2Op, math::LogOp, math::PowFOp, math::SinOp, math::SinhOp,
           math::TanOp, math::TanhOp>(op))
    return false;
  Type type = op->getResult(0).getType();
  if (!type.isF32() && !type.isF64())
    return false;

  std::string name =
      isa<math::PowFOp>(op) ? "pow" : op->getName().stripDialect().str();
  if (type.isF32())
    name += 'f';
  IRRewriter rewriter(op);
  auto callee = symbols.lookup<func::FuncOp>(name);
  if (!callee) {
    callee = func::FuncOp::create(
        rewriter.getUnknownLoc(), name,
        rewriter.getFunctionType(op->getOperandTypes(), type));
    callee.setPrivate();
    symbols.insert(callee);
  }
  rewriter.replaceOpWithNewOp<func::CallOp>(op, callee, op->getOperands());
  return true;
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
  if (failed(expandFloats()))
    return signalPassFailure();
  if (getOperation()
          .walk([](Operation *op) {
            return WalkResult(failure(isa<math::IPowIOp>(op)));
          })
          .wasInterrupted()) {
    OpPassManager powers(ModuleOp::getOperationName());
    powers.addPass(createConvertMathToFuncs());
    if (failed(runPipeline(powers, getOperation())))
      return signalPassFailure();
  }
}

LogicalResult ExpandMath::expandFloats() {
  MLIRContext *context = &getContext();
  Target target = getCodegenOptions(getOperation()).target;
  getOperation().walk(
      [&](arith::MinimumFOp op) { expandFiniteClamp(op, target.hasF); });
  SmallVector<Operation *> ops;
  getOperation().walk([&](Operation *op) {
    if (mayNeedExpansion(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return success();

  RewritePatternSet patterns(context);
  patterns.add<WidenHalf>(context);
  patterns.add(expandIntegerPower);
  patterns.add(expandSinCos);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  math::populateExpansionPatterns(patterns, {"clampf", "rsqrt"});
  auto needsRuntime = [&](Operation *op) {
    return isa<arith::MaximumFOp, arith::MinimumFOp>(op) &&
           !(op->getResult(0).getType().isF64() ? target.hasD : target.hasF);
  };
  if (llvm::any_of(ops, needsRuntime)) {
    patterns.add(expandExtremum<arith::MaximumFOp, arith::MaxNumFOp>);
    patterns.add(expandExtremum<arith::MinimumFOp, arith::MinNumFOp>);
  }

  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  if (failed(applyOpPatternsGreedily(ops, std::move(patterns), config)))
    return failure();

  SymbolTable symbols(getOperation());
  WalkResult checked = getOperation().walk([&](Operation *op) {
    if (!mayNeedExpansion(op) || isSupported(op) || callRuntime(op, symbols))
      return WalkResult::advance();
    emitError(op->getLoc(), "cannot compile ")
        << op->getName() << " to " << op->getResult(0).getType()
        << "; compute it in f32";
    return WalkResult::interrupt();
  });
  return failure(checked.wasInterrupted());
}
