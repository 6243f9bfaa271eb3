//===- Generalize.cpp - Turn what computes a tensor into a generic --------===//

#include "Refusals.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_GENERALIZE
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (failed(results))
    return failure();
  rewriter.replaceOp(op, *results);
  return success();
}

static LogicalResult decomposePack(linalg::PackOp op,
                                   PatternRewriter &rewriter) {
  return linalg::lowerPack(rewriter, op);
}

static LogicalResult decomposeUnPack(linalg::UnPackOp op,
                                     PatternRewriter &rewriter) {
  return linalg::lowerUnPack(rewriter, op);
}

static LogicalResult generalizeGenerate(tensor::GenerateOp op,
                                        PatternRewriter &rewriter) {
  auto body = [&](OpBuilder &builder, ValueRange) {
    Block &block = op.getBody().front();
    IRMapping mapping;
    for (BlockArgument index : block.getArguments())
      mapping.map(index, linalg::IndexOp::create(builder, op.getLoc(),
                                                 index.getArgNumber()));
    for (Operation &inner : block.without_terminator())
      builder.clone(inner, mapping);
    return mapping.lookupOrDefault(block.getTerminator()->getOperand(0));
  };
  rewriter.replaceOp(
      op, createElementwise(rewriter, op.getLoc(), op.getType(), {}, body));
  return success();
}

static LogicalResult generalizeSplat(tensor::SplatOp op,
                                     PatternRewriter &rewriter) {
  auto body = [&](OpBuilder &, ValueRange) -> Value { return op.getInput(); };
  rewriter.replaceOp(
      op, createElementwise(rewriter, op.getLoc(), op.getType(), {}, body));
  return success();
}

static LogicalResult generalizeBitcast(tensor::BitcastOp op,
                                       PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::BitcastOp>(op, op.getType(),
                                                op.getSource());
  return success();
}

static LogicalResult simplifyReshape(tensor::ReshapeOp op,
                                     PatternRewriter &rewriter) {
  rewriter.replaceOp(op, createReshape(rewriter, op.getLoc(), op.getSource(),
                                       op.getType().getShape()));
  return success();
}

static LogicalResult convertApplyScale(tosa::ApplyScaleOp op,
                                       PatternRewriter &rewriter) {
  if (!op.getType().isInteger())
    return rewriter.notifyMatchFailure(op, "not a scalar yet");
  bool roundsTwice = op.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND;
  rewriter.replaceOpWithNewOp<RequantizeOp>(
      op, op.getType(), op.getValue(), op.getMultiplier(), op.getShift(),
      roundsTwice ? Rounding::Double : Rounding::Single);
  return success();
}

/// Upstream's FFT lowering counts in the index dialect.
template <typename From, typename To>
static LogicalResult convertIndexOp(From op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<To>(op, op->getResultTypes(), op->getOperands());
  return success();
}

namespace {
struct Generalize : rvp::impl::GeneralizeBase<Generalize> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateLinalgNamedOpsGeneralizationPatterns(patterns);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    patterns.add(decomposeSoftmax).add(decomposePack).add(decomposeUnPack);
    patterns.add(generalizeGenerate).add(generalizeSplat);
    patterns.add(generalizeBitcast).add(simplifyReshape).add(convertApplyScale);
    patterns.add(convertIndexOp<index::AddOp, arith::AddIOp>)
        .add(convertIndexOp<index::SubOp, arith::SubIOp>)
        .add(convertIndexOp<index::MulOp, arith::MulIOp>)
        .add(convertIndexOp<index::DivUOp, arith::DivUIOp>)
        .add(convertIndexOp<index::RemUOp, arith::RemUIOp>);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));

    Refusals refusals(getOperation());
    getOperation().walk([&](Operation *op) {
      if (isa<linalg::LinalgDialect, index::IndexDialect>(op->getDialect()) &&
          !isa<linalg::GenericOp, linalg::IndexOp, linalg::YieldOp>(op))
        refusals.add(op, op->getName().getStringRef() +
                             " is not supported; use linalg.generic and arith");
    });
    if (failed(refusals.report()))
      signalPassFailure();
  }
};
} // namespace
