//===- ContractionRewrites.cpp - Brings more sums into the one form -------===//

#include "ContractionRewrites.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Shorter sums spend more on their two 64-bit results than the dots save.
constexpr int64_t kLeastSplitTaps = 8;

Value rvp::addShifted(RewriterBase &rewriter, Value high, unsigned shift,
                      Value low) {
  Location loc = high.getLoc();
  auto body = [&](OpBuilder &b, ValueRange args) -> Value {
    Value amount =
        arith::ConstantIntOp::create(b, loc, args[0].getType(), shift);
    return arith::AddIOp::create(
        b, loc, b.createOrFold<arith::ShLIOp>(loc, args[0], amount), args[1]);
  };
  return createElementwise(rewriter, loc,
                           cast<RankedTensorType>(high.getType()), {high, low},
                           body)
      .getResult(0);
}

linalg::GenericOp rvp::mergeBatches(RewriterBase &rewriter,
                                    linalg::GenericOp op) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!llvm::all_of(maps,
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return nullptr;
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  for (unsigned loop : parallel) {
    SmallVector<ReassociationIndices> pair{{loop, loop + 1}};
    if (!llvm::is_contained(parallel, loop + 1) ||
        !linalg::areDimSequencesPreserved(maps, pair))
      continue;
    rewriter.setInsertionPoint(op);
    FailureOr<linalg::CollapseResult> merged =
        linalg::collapseOpIterationDims(op, pair, rewriter);
    if (failed(merged))
      continue;
    rewriter.replaceOp(op, merged->results);
    return cast<linalg::GenericOp>(merged->collapsedOp.getOperation());
  }
  return nullptr;
}

SmallVector<linalg::GenericOp>
rvp::splitFilterBytes(RewriterBase &rewriter, linalg::GenericOp op,
                      const ContractionMatch &match) {
  if (!match.filter || match.filter->isUnsigned || match.filter->zeroPoint ||
      match.input.isUnsigned || match.input.operand == match.filter->operand ||
      llvm::product_of(ArrayRef(match.sizes).take_back(3)) < kLeastSplitTaps)
    return {};
  Value filter = match.filter->operand->get();
  unsigned position = match.filter->operand->getOperandNumber();
  Type byte = rewriter.getI8Type(), halfword = rewriter.getI16Type();
  if (getElementTypeOrSelf(filter) != halfword)
    return {};

  Location loc = op.getLoc();
  auto sums = cast<ShapedType>(op.getResult(0).getType());
  SmallVector<linalg::GenericOp> halves;
  for (bool isHigh : {true, false}) {
    rewriter.setInsertionPoint(op);
    auto takeByte = [&](OpBuilder &b, ValueRange args) -> Value {
      Value amount =
          arith::ConstantIntOp::create(b, loc, halfword, isHigh ? 8 : 0);
      return arith::TruncIOp::create(
          b, loc, byte, b.createOrFold<arith::ShRSIOp>(loc, args[0], amount));
    };
    Value bytes =
        createElementwise(rewriter, loc,
                          cast<RankedTensorType>(filter.getType()).clone(byte),
                          filter, takeByte)
            .getResult(0);
    Value init = op.getDpsInits().front();
    if (isHigh)
      init =
          arith::ConstantOp::create(rewriter, loc, rewriter.getZeroAttr(sums));
    auto half = cast<linalg::GenericOp>(rewriter.clone(*op));
    half->setOperand(position, bytes);
    half.setDpsInitOperand(0, init);

    BlockArgument weight = half.getBody()->getArgument(position);
    weight.setType(byte);
    rewriter.setInsertionPointToStart(half.getBody());
    Operation *wide =
        isHigh ? arith::ExtSIOp::create(rewriter, loc, halfword, weight)
                     .getOperation()
               : arith::ExtUIOp::create(rewriter, loc, halfword, weight);
    weight.replaceAllUsesExcept(wide->getResult(0), wide);
    halves.push_back(half);
  }
  rewriter.setInsertionPoint(op);
  rewriter.replaceOp(op, addShifted(rewriter, halves[0].getResult(0), 8,
                                    halves[1].getResult(0)));
  return halves;
}
