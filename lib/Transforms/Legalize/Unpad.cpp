//===- Unpad.cpp - Short tiles without their padding ----------------------===//
//
// Other pipelines pad or mask a short tile to the size of the rest. Its ops are
// cut down again here, from the slice that is kept back to the pads.
//
//===----------------------------------------------------------------------===//

#include "PrepareEntry.h"

#include "Transfers.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Transforms/Utils/Generics.h"

using namespace mlir;
using namespace rvp;

static bool isPrefix(tensor::ExtractSliceOp op) {
  return op->getNumOperands() == 1 && op.hasUnitStride() &&
         op.hasZeroOffset() &&
         op.getType().getRank() == op.getSourceType().getRank();
}

/// Returns the pad that makes `tensor`, if that only appends one value.
static tensor::PadOp getTrailingPad(Value tensor) {
  auto pad = tensor.getDefiningOp<tensor::PadOp>();
  return pad && pad.getSourceType().hasStaticShape() &&
                 pad.getConstantPaddingValue() &&
                 llvm::all_of(pad.getMixedLowPad(), isZeroInteger)
             ? pad
             : nullptr;
}

static bool canShrink(linalg::LinalgOp op) {
  return op && op->getNumResults() == 1 && !op.hasDynamicShape() &&
         op.hasOnlyProjectedPermutations();
}

/// Returns the result of `op` for the first `extents` steps of its loops.
static Value shrink(RewriterBase &rewriter, linalg::LinalgOp op,
                    ArrayRef<int64_t> extents) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands())
    operands.push_back(
        op.isScalar(&operand)
            ? operand.get()
            : createPrefix(
                  b, operand.get(),
                  op.getMatchingIndexingMap(&operand).compose(extents)));
  return clone(rewriter, op.getOperation(), operands.back().getType(), operands)
      ->getResult(0);
}

static LogicalResult sliceBeforePad(tensor::ExtractSliceOp op,
                                    PatternRewriter &rewriter) {
  tensor::PadOp pad = getTrailingPad(op.getSource());
  if (!pad || !isPrefix(op))
    return rewriter.notifyMatchFailure(op, "not the start of a padded tensor");
  Value padding = pad.getConstantPaddingValue();
  if (pad->isAncestor(padding.getParentBlock()->getParentOp()))
    padding = rewriter.clone(*padding.getDefiningOp())->getResult(0);
  SmallVector<int64_t> kept;
  for (auto [size, real] :
       llvm::zip_equal(op.getType().getShape(), pad.getSourceType().getShape()))
    kept.push_back(std::min(size, real));
  ImplicitLocOpBuilder b(pad.getLoc(), rewriter);
  rewriter.replaceOp(op, padTo(b, createPrefix(b, pad.getSource(), kept),
                               padding, op.getType().getShape()));
  return success();
}

static LogicalResult sliceBeforeOp(tensor::ExtractSliceOp op,
                                   PatternRewriter &rewriter) {
  auto producer = op.getSource().getDefiningOp<linalg::LinalgOp>();
  if (!canShrink(producer) || !isPrefix(op) || !producer->hasOneUse() ||
      producer->getBlock() != op->getBlock())
    return rewriter.notifyMatchFailure(op, "not all that is used of an op");
  SmallVector<int64_t> extents = producer.getStaticLoopRanges();
  AffineMap output = producer.getIndexingMapsArray().back();
  for (auto [dim, size] : llvm::enumerate(op.getType().getShape()))
    extents[output.getDimPosition(dim)] = size;
  rewriter.replaceOp(op, shrink(rewriter, producer, extents));
  return success();
}

/// Whether the integer `value` is 0 whenever `element` is.
static bool vanishesWith(Value value, BlockArgument element) {
  Operation *op = value.getDefiningOp();
  return value == element ||
         (isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::MulIOp>(op) &&
          op->getBlock() == element.getOwner() && op->hasOneUse() &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return vanishesWith(operand, element);
          }));
}

/// Ends an integer sum where one of its factors is padded with zeros.
static LogicalResult dropZeroTerms(linalg::LinalgOp op,
                                   PatternRewriter &rewriter) {
  if (!canShrink(op))
    return failure();
  Value partial = op.getRegionOutputArgs().front();
  auto sum = op.getBlock()
                 ->getTerminator()
                 ->getOperand(0)
                 .getDefiningOp<arith::AddIOp>();
  if (!sum || !llvm::is_contained(sum.getOperands(), partial))
    return rewriter.notifyMatchFailure(op, "not an integer sum");
  Value term = sum.getOperand(sum.getLhs() == partial);
  AffineMap output = op.getIndexingMapsArray().back();
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  for (OpOperand *input : op.getDpsInputOperands()) {
    tensor::PadOp pad = getTrailingPad(input->get());
    if (!pad || !matchPattern(pad.getConstantPaddingValue(), m_Zero()) ||
        !vanishesWith(term, op.getMatchingBlockArgument(input)))
      continue;
    for (auto [dim, size] : llvm::enumerate(pad.getSourceType().getShape()))
      if (unsigned loop = op.getMatchingIndexingMap(input).getDimPosition(dim);
          !output.isFunctionOfDim(loop))
        extents[loop] = std::min(extents[loop], size);
  }
  if (extents == op.getStaticLoopRanges())
    return rewriter.notifyMatchFailure(op, "every term may count");
  rewriter.replaceOp(op, shrink(rewriter, op, extents));
  return success();
}

/// Padding copies each tile back, which only says where it is to be stored.
static LogicalResult skipCopyBack(bufferization::MaterializeInDestinationOp op,
                                  PatternRewriter &rewriter) {
  if (op->getNumResults() != 1)
    return rewriter.notifyMatchFailure(op, "it writes a buffer");
  rewriter.replaceOp(op,
                     rewriter.createOrFold<tensor::CastOp>(
                         op.getLoc(), op->getResultTypes()[0], op.getSource()));
  return success();
}

namespace {
struct DropZeroTerms : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using Base::Base;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    return dropZeroTerms(op, rewriter);
  }
};
} // namespace

void rvp::populateUnpadPatterns(RewritePatternSet &patterns) {
  patterns.add(sliceBeforePad).add(sliceBeforeOp).add(skipCopyBack);
  patterns.add<DropZeroTerms>(patterns.getContext());
}
