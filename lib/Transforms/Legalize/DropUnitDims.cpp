//===- DropUnitDims.cpp - Drop dimensions of size 1 -----------------------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Transforms/Legalize/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_DROPUNITDIMS
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Returns the `items` whose dimension in `shape` is not of size 1.
template <typename Range>
static auto squeeze(const Range &items, ArrayRef<int64_t> shape) {
  SmallVector<llvm::ValueTypeFromRangeType<const Range>> kept;
  for (auto [item, size] : llvm::zip_equal(items, shape))
    if (size != 1)
      kept.push_back(item);
  return kept;
}

static ArrayRef<int64_t> getShape(Value value) {
  return cast<ShapedType>(value.getType()).getShape();
}

static void replaceByReshape(PatternRewriter &rewriter, Operation *op,
                             Value value) {
  rewriter.replaceOp(op, createReshape(rewriter, op->getLoc(), value,
                                       getShape(op->getResult(0))));
}

static LogicalResult squeezeConcat(tensor::ConcatOp op,
                                   PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = getShape(op);
  if (!llvm::is_contained(shape, 1) || shape[op.getDim()] == 1)
    return rewriter.notifyMatchFailure(op, "no unit dimension to drop");
  SmallVector<Value> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(createReshape(rewriter, op.getLoc(), input,
                                   squeeze(getShape(input), shape)));
  int64_t dim = op.getDim() - llvm::count(shape.take_front(op.getDim()), 1);
  replaceByReshape(
      rewriter, op,
      tensor::ConcatOp::create(rewriter, op.getLoc(), dim, inputs));
  return success();
}

static LogicalResult squeezeExtractSlice(tensor::ExtractSliceOp op,
                                         PatternRewriter &rewriter) {
  ArrayRef<int64_t> whole = getShape(op.getSource()), part = getShape(op);
  if (!llvm::is_contained(whole, 1) && !llvm::is_contained(part, 1))
    return rewriter.notifyMatchFailure(op, "no unit dimension to drop");
  Value source = createReshape(rewriter, op.getLoc(), op.getSource(),
                               squeeze(whole, whole));
  replaceByReshape(rewriter, op,
                   rewriter.createOrFold<tensor::ExtractSliceOp>(
                       op.getLoc(), op.getType().clone(squeeze(part, part)),
                       source, squeeze(op.getMixedOffsets(), whole),
                       squeeze(op.getMixedSizes(), whole),
                       squeeze(op.getMixedStrides(), whole)));
  return success();
}

static LogicalResult squeezeInsertSlice(tensor::InsertSliceOp op,
                                        PatternRewriter &rewriter) {
  ArrayRef<int64_t> whole = getShape(op), part = getShape(op.getSource());
  if (!llvm::is_contained(whole, 1) && !llvm::is_contained(part, 1))
    return rewriter.notifyMatchFailure(op, "no unit dimension to drop");
  Location loc = op.getLoc();
  Value source =
      createReshape(rewriter, loc, op.getSource(), squeeze(part, part));
  Value dest =
      createReshape(rewriter, loc, op.getDest(), squeeze(whole, whole));
  replaceByReshape(rewriter, op,
                   rewriter.createOrFold<tensor::InsertSliceOp>(
                       loc, source, dest, squeeze(op.getMixedOffsets(), whole),
                       squeeze(op.getMixedSizes(), whole),
                       squeeze(op.getMixedStrides(), whole)));
  return success();
}

static LogicalResult squeezePad(tensor::PadOp op, PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = getShape(op);
  Value padding = op.getConstantPaddingValue();
  if (!padding || padding.getParentRegion() == &op.getRegion() ||
      !llvm::is_contained(shape, 1) || op.getSourceType().getNumElements() == 0)
    return rewriter.notifyMatchFailure(op, "no unit dimension to drop");
  Value source = createReshape(rewriter, op.getLoc(), op.getSource(),
                               squeeze(getShape(op.getSource()), shape));
  replaceByReshape(rewriter, op,
                   rewriter.createOrFold<tensor::PadOp>(
                       op.getLoc(), op.getType().clone(squeeze(shape, shape)),
                       source, squeeze(op.getMixedLowPad(), shape),
                       squeeze(op.getMixedHighPad(), shape), padding));
  return success();
}

static LogicalResult squeezeExtract(tensor::ExtractOp op,
                                    PatternRewriter &rewriter) {
  ArrayRef<int64_t> shape = getShape(op.getTensor());
  if (!llvm::is_contained(shape, 1))
    return rewriter.notifyMatchFailure(op, "no unit dimension to drop");
  rewriter.setInsertionPointAfterValue(op.getTensor());
  Value source = createReshape(rewriter, op.getTensor().getLoc(),
                               op.getTensor(), squeeze(shape, shape));
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<tensor::ExtractOp>(
      op, source, squeeze(SmallVector<Value>(op.getIndices()), shape));
  return success();
}

/// Without its unit loop, a window such as `3 * y + k` is the plain loop `k`,
/// and must then be as long as its operand. Cuts off what it does not reach.
static LogicalResult trimWindows(linalg::GenericOp op,
                                 PatternRewriter &rewriter) {
  SmallVector<int64_t> loops = op.getStaticLoopRanges();
  SmallVector<AffineExpr> kept;
  for (auto [dim, size] : llvm::enumerate(loops))
    kept.push_back(size == 1 ? rewriter.getAffineConstantExpr(0)
                             : rewriter.getAffineDimExpr(dim));
  bool changed = false;
  for (OpOperand *input : op.getDpsInputOperands()) {
    SmallVector<int64_t> shape(op.getShape(input));
    for (auto [size, expr] :
         llvm::zip_equal(shape, op.getMatchingIndexingMap(input).getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(
              simplifyAffineExpr(expr.replaceDims(kept), loops.size(), 0)))
        size = loops[loop.getPosition()];
    if (shape == op.getShape(input))
      continue;
    SmallVector<OpFoldResult> zeros(shape.size(), rewriter.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(shape.size(), rewriter.getIndexAttr(1));
    Value slice = tensor::ExtractSliceOp::create(
        rewriter, op.getLoc(), input->get(), zeros,
        getAsIndexOpFoldResult(op.getContext(), shape), ones);
    rewriter.modifyOpInPlace(op, [&] { input->set(slice); });
    changed = true;
  }
  return success(changed);
}

static LogicalResult squeezeGeneric(linalg::GenericOp op,
                                    PatternRewriter &rewriter) {
  if (succeeded(trimWindows(op, rewriter)))
    return success();
  FailureOr<linalg::DropUnitDimsResult> dropped =
      linalg::dropUnitDims(rewriter, op, linalg::ControlDropUnitDims());
  if (failed(dropped))
    return failure();
  dropped->resultOp->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, dropped->replacements);
  return success();
}

namespace {
struct DropUnitDims : rvp::impl::DropUnitDimsBase<DropUnitDims> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(squeezeGeneric).add(squeezePad).add(squeezeConcat);
    patterns.add(squeezeExtractSlice).add(squeezeInsertSlice);
    patterns.add(squeezeExtract);
    populateReshapeCompositionPatterns(patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns));
  }
};
} // namespace
