//===- LowerTosa.cpp - Lower TOSA to linalg, tensor and arith -------------===//

#include "Refusals.h"
#include "ScalarCode.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToMLProgram/TosaToMLProgram.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "rvp/Transforms/Graph/Passes.h"
#include "rvp/Transforms/Graph/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_LOWERTOSA
#include "rvp/Transforms/Graph/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// TOSA requires that no i48 sum overflows, so i64 gives the same values.
static Type widenToPowerOfTwo(Type type) {
  if (!type.isInteger(4) && !type.isInteger(48))
    return type;
  return IntegerType::get(type.getContext(), type.isInteger(4) ? 8 : 64);
}

/// Widens the i4 and i48 tensors of TOSA ops. Other ops wrap at those widths,
/// so one function cannot have both.
static LogicalResult widenTensors(func::FuncOp function) {
  bool isNeeded = false;
  Refusals refusals(function);
  function.getBody().walk([&](Operation *op) {
    auto isOdd = [](Type type) {
      return widenToPowerOfTwo(getElementTypeOrSelf(type)) !=
             getElementTypeOrSelf(type);
    };
    if (llvm::none_of(op->getOperandTypes(), isOdd) &&
        llvm::none_of(op->getResultTypes(), isOdd))
      return;
    if (isa<tosa::TosaOp>(op) && !isa<tosa::ApplyScaleOp>(op))
      isNeeded = true;
    else if (!isa<func::ReturnOp>(op) && !matchPattern(op, m_Constant()))
      refusals.add(op, "i4 and i48 cannot be used both by TOSA and by other "
                       "ops; cast them first");
  });
  if (!isNeeded)
    return success();
  if (failed(refusals.report()))
    return failure();
  convertElementTypes(function, widenToPowerOfTwo);
  function.walk([](Operation *op) {
    if (auto sum = op->getAttrOfType<TypeAttr>("acc_type"))
      op->setAttr("acc_type", TypeAttr::get(widenToPowerOfTwo(sum.getValue())));
  });
  return success();
}

/// Creates a generic that reduces over the loops that its last map leaves out.
static Value
createGeneric(OpBuilder &builder, Location loc, ValueRange inputs, Value init,
              ArrayRef<AffineMap> maps,
              function_ref<Value(ScalarBuilder &, ValueRange)> body) {
  SmallVector<utils::IteratorType> iterators;
  for (unsigned dim : llvm::seq(maps.back().getNumDims()))
    iterators.push_back(maps.back().isFunctionOfDim(dim)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  return linalg::GenericOp::create(
             builder, loc, init.getType(), inputs, init, maps, iterators,
             [&](OpBuilder &nested, Location, ValueRange elements) {
               ScalarBuilder b(loc, nested);
               linalg::YieldOp::create(b, body(b, elements));
             })
      .getResult(0);
}

/// Reads `value`, a scalar or a tensor, as `type` of the same width.
static Value reinterpret(OpBuilder &builder, Location loc, Value value,
                         Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(builder, loc, type, value)
      .getResult(0);
}

/// Upstream's lowering knows neither unsigned types, nor i64, nor inexact
/// rounding.
static void lowerRescale(tosa::RescaleOp op, RewriterBase &rewriter) {
  Location loc = op.getLoc();
  auto type = cast<RankedTensorType>(op.getType());
  unsigned rank = type.getRank(), width = type.getElementTypeBitWidth();
  Type word = rewriter.getI32Type(), element = rewriter.getIntegerType(width);
  auto signless = [&](Value tensor) {
    auto given = cast<ShapedType>(tensor.getType());
    return reinterpret(
        rewriter, loc, tensor,
        given.clone(rewriter.getIntegerType(given.getElementTypeBitWidth())));
  };
  Value multiplier =
      createElementwise(
          rewriter, loc,
          cast<RankedTensorType>(op.getMultiplier().getType()).clone(word),
          op.getMultiplier(),
          [&](OpBuilder &nested, ValueRange x) {
            return ScalarBuilder(loc, nested).convert(x[0], word);
          })
          .getResult(0);

  AffineMap all = rewriter.getMultiDimIdentityMap(rank);
  AffineMap first = AffineMap::get(rank, 0, rewriter.getAffineConstantExpr(0));
  AffineMap channel = op.getPerChannel() ? all.getMinorSubMap(1) : first;
  // One exact rounding is within the error that inexact rounding allows.
  tosa::RoundingMode mode =
      op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND
          ? tosa::RoundingMode::DOUBLE_ROUND
          : tosa::RoundingMode::SINGLE_ROUND;
  Value result = createGeneric(
      rewriter, loc,
      {signless(op.getInput()), multiplier, op.getShift(),
       signless(op.getInputZp()), signless(op.getOutputZp())},
      tensor::EmptyOp::create(rewriter, loc, type.getShape(), element),
      {all, channel, channel, first, first, all},
      [&](ScalarBuilder &b, ValueRange x) {
        Type wide = x[0].getType().isInteger(64) ? x[0].getType() : word;
        Value value = b.apply<arith::SubIOp>(
            b.convert(x[0], wide, op.getInputUnsigned()),
            b.convert(x[3], wide, op.getInputUnsigned()));
        value = tosa::ApplyScaleOp::create(b, word, value, x[1], x[2], mode);
        value = b.apply<arith::AddIOp>(
            value, b.convert(x[4], word, op.getOutputUnsigned()));
        if (width < 32)
          value =
              op.getOutputUnsigned()
                  ? b.clamp(value, 0, llvm::maxUIntN(width))
                  : b.clamp(value, llvm::minIntN(width), llvm::maxIntN(width));
        return b.convert(value, element);
      });
  rewriter.replaceOp(op, reinterpret(rewriter, loc, result, type));
}

/// Each element of the result looks through the indices for its own.
static void lowerScatter(tosa::ScatterOp op, RewriterBase &rewriter) {
  AffineExpr n, k, c, w;
  bindDims(op.getContext(), n, k, c, w);
  SmallVector<SmallVector<AffineExpr, 4>> accesses = {
      {n, w}, {n, w, c}, {n, k, c}};
  rewriter.replaceOp(
      op, createGeneric(rewriter, op.getLoc(), {op.getIndices(), op.getInput()},
                        op.getValuesIn(),
                        AffineMap::inferFromExprList(accesses, op.getContext()),
                        [](ScalarBuilder &b, ValueRange x) -> Value {
                          Value row = b.convert(linalg::IndexOp::create(b, 1),
                                                x[0].getType());
                          Value hit = arith::CmpIOp::create(
                              b, arith::CmpIPredicate::eq, x[0], row);
                          return arith::SelectOp::create(b, hit, x[1], x[2]);
                        }));
}

static bool endsLoopCondition(Operation *op) {
  auto loop = dyn_cast_if_present<tosa::WhileOp>(op->getParentOp());
  return loop && op == loop.getCondGraph().front().getTerminator();
}

/// Also gives each condition rank 0, the only one that upstream lowers.
static void lowerWhatUpstreamLacks(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto rescale = dyn_cast<tosa::RescaleOp>(op))
      lowerRescale(rescale, rewriter);
    else if (auto scatter = dyn_cast<tosa::ScatterOp>(op))
      lowerScatter(scatter, rewriter);
    else if (auto concat = dyn_cast<tosa::ConcatOp>(op))
      rewriter.replaceOpWithNewOp<tensor::ConcatOp>(concat, concat.getAxis(),
                                                    concat.getInput1());
    else if (isa<tosa::IfOp>(op) || endsLoopCondition(op))
      op->setOperand(
          0, createReshape(rewriter, op->getLoc(), op->getOperand(0), {}));
  });
}

/// Leaves in place the ops that no pattern takes.
static LogicalResult applyUpstreamConversions(ModuleOp module) {
  MLIRContext *context = module.getContext();
  RewritePatternSet controlFlow(context);
  tosa::populateTosaToSCFConversionPatterns(&controlFlow);
  tosa::populateTosaToMLProgramConversionPatterns(&controlFlow);
  walkAndApplyPatterns(module, std::move(controlFlow));

  TypeConverter converter;
  tosa::populateTosaTypeConversion(converter);
  ConversionTarget target(*context);
  target.addLegalDialect<arith::ArithDialect, index::IndexDialect,
                         linalg::LinalgDialect, math::MathDialect,
                         scf::SCFDialect, tensor::TensorDialect>();
  target.addLegalOp<tosa::ApplyScaleOp, tosa::ConstShapeOp>();
  RewritePatternSet patterns(context);
  tosa::populateTosaToLinalgNamedConversionPatterns(converter, &patterns, {});
  tosa::populateTosaToLinalgConversionPatterns(converter, &patterns);
  tosa::populateTosaToTensorConversionPatterns(converter, &patterns);
  tosa::populateTosaToArithConversionPatterns(&patterns);
  tosa::populateTosaDecomposeTransposeConv(context, patterns);
  return applyPartialConversion(module, target, std::move(patterns));
}

static LogicalResult refuseRemainingOps(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  (void)runRegionDCE(rewriter, function.getBody());
  Refusals refusals(function);
  function.walk([&](Operation *op) {
    if (isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
        !isa<tosa::ApplyScaleOp, tosa::ConstShapeOp>(op))
      refusals.add(op, "this form of " + op->getName().getStringRef() +
                           " is not supported; keep to TOSA 1.0, with constant "
                           "zero points and shapes");
  });
  return refusals.report();
}

namespace {
struct LowerTosa : rvp::impl::LowerTosaBase<LowerTosa> {
  void runOnOperation() override {
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>()) {
      if (failed(widenTensors(function)))
        return signalPassFailure();
      lowerWhatUpstreamLacks(function);
    }
    if (failed(applyUpstreamConversions(getOperation())))
      return signalPassFailure();
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      if (failed(refuseRemainingOps(function)))
        signalPassFailure();
  }
};
} // namespace
