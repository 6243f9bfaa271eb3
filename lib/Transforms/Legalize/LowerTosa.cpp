//===- LowerTosa.cpp - Lower TOSA to linalg, tensor and arith -------------===//

#include "Refusals.h"
#include "TosaOps.h"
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
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_LOWERTOSA
#include "rvp/Transforms/Legalize/Passes.h.inc"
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

static bool endsLoopCondition(Operation *op) {
  auto loop = dyn_cast_if_present<tosa::WhileOp>(op->getParentOp());
  return loop && op == loop.getCondGraph().front().getTerminator();
}

/// Also gives each condition rank 0, the only one that upstream lowers.
static void lowerWhatUpstreamLacks(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (lowerBySpecification(op, rewriter))
      return;
    if (isa<tosa::IfOp>(op) || endsLoopCondition(op))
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
