//===- LowerTosa.cpp - Lower TOSA to linalg, tensor and arith -------------===//

#include "Refusals.h"
#include "Utils.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Transforms/Graph/Passes.h"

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

static void widenTensors(func::FuncOp function) {
  convertElementTypes(function, widenToPowerOfTwo);
}

static bool needsLowering(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
         !isa<tosa::ApplyScaleOp>(op);
}

namespace {
struct LowerTosa : rvp::impl::LowerTosaBase<LowerTosa> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    MLIRContext *context = &getContext();
    widenTensors(function);
    // One exact rounding is within the error that this mode allows.
    function.walk([](tosa::RescaleOp rescale) {
      if (rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
        rescale.setRoundingMode(tosa::RoundingMode::SINGLE_ROUND);
    });

    TypeConverter converter;
    tosa::populateTosaTypeConversion(converter);
    // An op of a dialect that is not named here is converted if it can be.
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
    if (failed(applyPartialConversion(function, target, std::move(patterns))))
      return signalPassFailure();

    IRRewriter rewriter(context);
    (void)runRegionDCE(rewriter, function.getBody());
    Refusals refusals(function);
    function.walk([&](Operation *op) {
      if (needsLowering(op) && !isa<tosa::ConstShapeOp>(op))
        refusals.add(op, "this form of " + op->getName().getStringRef() +
                             " is not supported; make its zero points and "
                             "shapes constant, or express it in other ops");
    });
    if (failed(refusals.report()))
      signalPassFailure();
  }
};
} // namespace
