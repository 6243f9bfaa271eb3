//===- FuseElementwise.cpp - Fuse elementwise ops into their readers ------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Simplify/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_FUSEELEMENTWISE
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;
using linalg::GenericOp;

/// Beyond these, a loop's pointers and constants no longer fit in registers.
constexpr unsigned kMaxInputs = 6;
constexpr unsigned kMaxCostAcrossLayers = 96;
/// Each fusion copies both bodies, so a long chain is cut at this many ops.
constexpr size_t kMaxBodyOps = 256;

static unsigned getElementWidth(Value tensor) {
  return getWordWidth(getElementTypeOrSelf(tensor));
}

static RankedTensorType getTensorType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Whether `op` means the same in any shape.
static bool isShapeless(GenericOp op) {
  return isElementwise(op) && !op.hasIndexSemantics() &&
         llvm::all_equal(op.getIndexingMapsArray());
}

/// Whether `op` only repeats the elements of a smaller tensor.
static bool isBroadcast(GenericOp op) {
  return op.getBody()->without_terminator().empty() &&
         llvm::all_of(op.getDpsInputOperands(), [&](OpOperand *input) {
           AffineMap map = op.getMatchingIndexingMap(input);
           return map.isProjectedPermutation() && !map.isPermutation();
         });
}

static bool widens(GenericOp op) {
  return llvm::all_of(op.getInputs(), [&](Value input) {
    return getElementWidth(input) < getElementWidth(op.getResult(0));
  });
}

static bool readsOneByte(GenericOp op) {
  return op.getNumDpsInputs() == 1 && getElementWidth(op.getInputs()[0]) == 8;
}

/// A function of one byte is likely to end as a table.
static double estimateFinalCost(GenericOp op, const CodegenOptions &options) {
  // A call holds few registers, however long it takes.
  Cost whole = estimateCost(*op.getBody(), options);
  double cost =
      std::min(whole.instructions, whole.bytes / Cost::straight(1).bytes);
  return readsOneByte(op) ? std::min(cost, 3.0) : cost;
}

/// Whether the two bodies together would be too long to gain from fusion.
static bool isTooCostly(GenericOp producer, GenericOp consumer) {
  // Both paths decide alike, so that they have the same regions.
  CodegenOptions options = getCodegenOptions(consumer);
  options.packed = options.target.hasP();
  return estimateFinalCost(producer, options) +
                 estimateFinalCost(consumer, options) >
             kMaxCostAcrossLayers &&
         !widens(producer) && findLayer(producer) != findLayer(consumer);
}

/// Whether `op` reads several parts of a contraction's result, and narrows
/// them.
static bool joinsSums(GenericOp op) {
  return getElementWidth(op.getResult(0)) < 32 &&
         llvm::count_if(
             op.getDpsInputs(),
             [](Value input) {
               return input.getDefiningOp<ConvOp>() &&
                      getElementWidth(input) >= 32;
             }) > 1;
}

/// Whether to compute `producer` inside `consumer`, which reads it as
/// `operand`.
static bool shouldFuse(GenericOp producer, OpOperand &operand) {
  auto consumer = cast<GenericOp>(operand.getOwner());
  if (!isElementwise(producer))
    return false;
  AffineMap map = consumer.getMatchingIndexingMap(&operand);
  if (isBroadcast(producer))
    return map.isProjectedPermutation();
  Value result = producer.getResult(0);
  if (!llvm::all_equal(result.getUsers()) ||
      llvm::any_of(operand.get().getUses(), [&](OpOperand &use) {
        return use.getOwner() != consumer || !consumer.isDpsInput(&use) ||
               consumer.getMatchingIndexingMap(&use) != map;
      }))
    return false;

  // What joins a contraction's sums stays in its layer, where a profile expects
  // it.
  if (joinsSums(producer) && findLayer(producer) != findLayer(consumer))
    return false;
  // In a loop the work would be repeated.
  if (producer->getBlock() != consumer->getBlock() ||
      isTooCostly(producer, consumer) ||
      producer.getBody()->getOperations().size() +
              consumer.getBody()->getOperations().size() >
          kMaxBodyOps ||
      producer.getNumDpsInputs() + consumer.getNumDpsInputs() - 1 > kMaxInputs)
    return false;
  // Under a broadcast the work is repeated. What a byte's reader cannot absorb,
  // rvp-hoist-broadcasts takes out again.
  if (!map.isPermutation())
    return map.isProjectedPermutation() && readsOneByte(producer) &&
           widens(producer) && isElementwise(consumer) &&
           getElementWidth(consumer.getResult(0)) == 8;
  // A reduction of stored narrow elements can take a register at a time.
  return !consumer.getNumReductionLoops() || widens(producer) ||
         getElementWidth(result) >= 32;
}

static LogicalResult fuseProducer(GenericOp consumer,
                                  PatternRewriter &rewriter) {
  for (OpOperand *operand : consumer.getDpsInputOperands()) {
    auto producer = operand->get().getDefiningOp<GenericOp>();
    if (!shouldFuse(producer, *operand) ||
        !linalg::areElementwiseOpsFusable(operand))
      continue;
    recordFusion(producer, consumer);
    // Upstream keeps a result that has other readers, so it gets a private one.
    if (!producer->hasOneUse()) {
      producer = cast<GenericOp>(rewriter.clone(*producer));
      rewriter.modifyOpInPlace(consumer,
                               [&] { operand->set(producer.getResult(0)); });
    }
    FailureOr<linalg::ElementwiseOpFusionResult> fused =
        linalg::fuseElementwiseOps(rewriter, operand);
    if (failed(fused))
      continue;
    Operation *op = fused->fusedOp;
    op->setLoc(rewriter.getFusedLoc({producer.getLoc(), consumer.getLoc()}));
    op->setDiscardableAttrs(consumer->getDiscardableAttrDictionary());
    rewriter.replaceOp(consumer,
                       op->getResults().take_back(consumer.getNumResults()));
    return success();
  }
  return rewriter.notifyMatchFailure(consumer, "no producer is worth fusing");
}

/// Computes the shapeless `op` on `inputs`, which all have the shape `shape`.
static Value recreate(PatternRewriter &rewriter, GenericOp op,
                      ValueRange inputs, ArrayRef<int64_t> shape) {
  GenericOp copy = createElementwise(
      rewriter, op.getLoc(), getTensorType(op.getResult(0)).clone(shape),
      inputs, [&](OpBuilder &builder, ValueRange elements) {
        IRMapping mapping;
        mapping.map(op.getRegionInputArgs(), elements);
        for (Operation &inner : op.getBody()->without_terminator())
          builder.clone(inner, mapping);
        return mapping.lookupOrDefault(
            op.getBody()->getTerminator()->getOperand(0));
      });
  copy->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  return copy.getResult(0);
}

/// Moves the reshapes between two ops out of the way, and fuses them.
static LogicalResult fuseThroughReshape(GenericOp consumer,
                                        PatternRewriter &rewriter) {
  for (OpOperand *operand : consumer.getDpsInputOperands()) {
    Value source = operand->get();
    while (isReshape(source.getDefiningOp()) && source.hasOneUse())
      source = source.getDefiningOp()->getOperand(0);
    auto producer = source.getDefiningOp<GenericOp>();
    if (source.getType() == operand->get().getType() || !source.hasOneUse() ||
        !shouldFuse(producer, *operand))
      continue;
    if (isShapeless(producer)) {
      recordFusion(producer, consumer);
      ArrayRef<int64_t> shape = getTensorType(operand->get()).getShape();
      SmallVector<Value> inputs;
      for (Value input : producer.getInputs())
        inputs.push_back(
            createReshape(rewriter, producer.getLoc(), input, shape));
      Value reshaped = recreate(rewriter, producer, inputs, shape);
      rewriter.modifyOpInPlace(consumer, [&] { operand->set(reshaped); });
      (void)fuseProducer(consumer, rewriter);
      return success();
    }
    if (isShapeless(consumer)) {
      ArrayRef<int64_t> shape = getTensorType(source).getShape();
      SmallVector<Value> inputs;
      for (OpOperand *input : consumer.getDpsInputOperands())
        inputs.push_back(input == operand
                             ? source
                             : createReshape(rewriter, consumer.getLoc(),
                                             input->get(), shape));
      Value result = recreate(rewriter, consumer, inputs, shape);
      Value unused = operand->get();
      rewriter.replaceOp(
          consumer,
          createReshape(rewriter, consumer.getLoc(), result,
                        getTensorType(consumer.getResult(0)).getShape()));
      while (unused != source) {
        Operation *reshape = unused.getDefiningOp();
        unused = reshape->getOperand(0);
        rewriter.eraseOp(reshape);
      }
      rewriter.setInsertionPoint(result.getDefiningOp());
      (void)fuseProducer(result.getDefiningOp<GenericOp>(), rewriter);
      return success();
    }
  }
  return rewriter.notifyMatchFailure(consumer, "no reshape is in the way");
}

/// narrow(concat(a, b)) becomes concat(narrow(a), narrow(b)), to meet whatever
/// widened the parts.
static LogicalResult narrowBeforeConcat(GenericOp op,
                                        PatternRewriter &rewriter) {
  if (!isShapeless(op) || op.getNumDpsInputs() != 1)
    return failure();
  auto concat = op.getInputs()[0].getDefiningOp<tensor::ConcatOp>();
  if (!concat || !concat->hasOneUse() || concat->getBlock() != op->getBlock() ||
      getElementWidth(op.getResult(0)) >= getElementWidth(concat))
    return rewriter.notifyMatchFailure(op, "does not narrow a concatenation");
  recordFusion(concat, op);
  SmallVector<Value> parts;
  for (Value part : concat.getInputs())
    parts.push_back(
        recreate(rewriter, op, part, getTensorType(part).getShape()));
  Location loc = rewriter.getFusedLoc({concat.getLoc(), op.getLoc()});
  auto joined = tensor::ConcatOp::create(rewriter, loc, concat.getDim(), parts);
  joined->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, joined);
  return success();
}

/// slice(widen(x)) becomes widen(slice(x)), if no element is computed twice.
static LogicalResult sliceBeforeWidening(tensor::ExtractSliceOp op,
                                         PatternRewriter &rewriter) {
  auto producer = op.getSource().getDefiningOp<GenericOp>();
  if (!isShapeless(producer) || !widens(producer) ||
      producer->getBlock() != op->getBlock())
    return rewriter.notifyMatchFailure(op, "not of a widening op");
  int64_t elementsRead = 0;
  for (Operation *user : producer->getUsers()) {
    auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
    if (!slice)
      return rewriter.notifyMatchFailure(op, "all of it is needed");
    elementsRead += slice.getType().getNumElements();
  }
  if (elementsRead > op.getSourceType().getNumElements())
    return rewriter.notifyMatchFailure(op, "the slices overlap");
  recordFusion(producer, op);
  SmallVector<Value> inputs;
  for (Value input : producer.getInputs())
    inputs.push_back(tensor::ExtractSliceOp::create(
        rewriter, op.getLoc(), op.getType().clone(getElementTypeOrSelf(input)),
        input, op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides()));
  rewriter.replaceOp(
      op, recreate(rewriter, producer, inputs, op.getType().getShape()));
  return success();
}

namespace {
struct FuseElementwise : rvp::impl::FuseElementwiseBase<FuseElementwise> {
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
    patterns.add(fuseProducer).add(fuseThroughReshape);
    patterns.add(narrowBeforeConcat).add(sliceBeforeWidening);
    populateReshapeCompositionPatterns(patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};
} // namespace
