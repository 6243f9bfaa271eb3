//===- Untile.cpp - Whole ops from loops over their tiles -----------------===//

#include "PrepareEntry.h"

#include "TileLoop.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Conversion/RegisterOps.h"
#include "rvp/Transforms/Legalize/Patterns.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Lifting a tile recurses through the ops that made it.
constexpr size_t kMaxBodyOps = 2048;

namespace {
/// Turns the scalar code of a loop into ops on tensors of rank 0.
class Boxer {
public:
  explicit Boxer(scf::ForOp loop) : loop(loop), b(loop.getContext()) {}

  void run();

private:
  Value box(Value scalar);
  SmallVector<OpFoldResult> getOnes(size_t count) {
    return SmallVector<OpFoldResult>(count, b.getIndexAttr(1));
  }

  scf::ForOp loop;
  OpBuilder b;
  DenseMap<Value, Value> boxes;
};
} // namespace

Value Boxer::box(Value scalar) {
  if (Value known = boxes.lookup(scalar))
    return known;
  Operation *op = scalar.getDefiningOp();
  Location loc = scalar.getLoc();
  auto type = RankedTensorType::get({}, scalar.getType());
  bool isInside = !loop.isDefinedOutsideOfLoop(scalar);
  bool isArithmetic =
      isInside && op && op->getNumResults() == 1 &&
      (op->hasTrait<OpTrait::Elementwise>() || isRegisterOp(op)) &&
      llvm::all_of(op->getOperandTypes(),
                   [](Type type) { return type.isIntOrIndexOrFloat(); });
  SmallVector<Value> inputs;
  if (isArithmetic)
    for (Value operand : op->getOperands())
      if (!matchPattern(operand, m_Constant()))
        inputs.push_back(box(operand));

  if (isInside)
    b.setInsertionPointAfterValue(scalar);
  else
    b.setInsertionPointToStart(loop.getBody());
  auto read = dyn_cast_if_present<tensor::ExtractOp>(op);
  if (read && isInside && read.getIndices().empty())
    return read.getTensor();
  if (read && isInside) {
    SmallVector<OpFoldResult> ones = getOnes(read.getIndices().size());
    return boxes[scalar] = tensor::ExtractSliceOp::create(
               b, loc, type, read.getTensor(),
               getAsOpFoldResult(read.getIndices()), ones, ones);
  }
  if (!isArithmetic)
    return boxes[scalar] = createBox(b, loc, scalar);
  auto body = [&](OpBuilder &nested, ValueRange elements) {
    SmallVector<Value> operands;
    for (Value operand : op->getOperands()) {
      bool isConstant = matchPattern(operand, m_Constant());
      operands.push_back(
          isConstant ? nested.clone(*operand.getDefiningOp())->getResult(0)
                     : elements.front());
      elements = elements.drop_front(!isConstant);
    }
    return clone(nested, op, op->getResultTypes(), operands)->getResult(0);
  };
  return boxes[scalar] =
             createElementwise(b, loc, type, inputs, body).getResult(0);
}

void Boxer::run() {
  Block &body = *loop.getBody();
  SmallVector<Operation *> ops(llvm::make_pointer_range(body));
  for (auto [init, carried, result] :
       llvm::zip_equal(loop.getInitArgsMutable(), loop.getRegionIterArgs(),
                       loop.getResults())) {
    if (isa<TensorType>(carried.getType()))
      continue;
    b.setInsertionPoint(loop);
    init.set(createBox(b, loop.getLoc(), init.get()));
    carried.setType(init.get().getType());
    result.setType(init.get().getType());
    b.setInsertionPointToStart(&body);
    auto scalar =
        tensor::ExtractOp::create(b, loop.getLoc(), carried, ValueRange());
    carried.replaceAllUsesExcept(scalar, scalar);
  }
  for (Operation *op : ops) {
    if (auto write = dyn_cast<tensor::InsertOp>(op)) {
      Value tile = box(write.getScalar());
      b.setInsertionPoint(op);
      SmallVector<OpFoldResult> ones = getOnes(write.getIndices().size());
      write.replaceAllUsesWith(b.createOrFold<tensor::InsertSliceOp>(
          op->getLoc(), tile, write.getDest(),
          getAsOpFoldResult(write.getIndices()), ones, ones));
    } else if (auto from = dyn_cast<tensor::FromElementsOp>(op);
               from && from.getType().getRank() == 0) {
      from.replaceAllUsesWith(box(from.getElements().front()));
    } else if (isa<scf::YieldOp, linalg::GenericOp>(op)) {
      for (OpOperand &operand : op->getOpOperands())
        if (!isa<TensorType>(operand.get().getType()) &&
            (isa<scf::YieldOp>(op) ||
             !loop.isDefinedOutsideOfLoop(operand.get())))
          operand.set(box(operand.get()));
    }
  }
}

void rvp::populateTileFusionPatterns(RewritePatternSet &patterns) {
  patterns.add(+[](linalg::GenericOp consumer,
                   PatternRewriter &rewriter) -> LogicalResult {
    for (OpOperand *input : consumer.getDpsInputOperands()) {
      auto producer = input->get().getDefiningOp<linalg::GenericOp>();
      if (!isElementwise(producer) || !producer->hasOneUse() ||
          producer->getBlock() != consumer->getBlock() ||
          producer.getBody()->getOperations().size() > 256 ||
          !(isGather(producer)
                ? producer.getIndexingMapsArray()
                      .front()
                      .isProjectedPermutation(true)
                : consumer.getMatchingIndexingMap(input).isPermutation()) ||
          !linalg::areElementwiseOpsFusable(input))
        continue;
      FailureOr<linalg::ElementwiseOpFusionResult> fused =
          linalg::fuseElementwiseOps(rewriter, input);
      if (failed(fused))
        continue;
      rewriter.replaceOp(consumer, fused->fusedOp->getResults().take_back(
                                       consumer.getNumResults()));
      return success();
    }
    return rewriter.notifyMatchFailure(consumer, "no producer to take in");
  });
}

/// Brings the body of `loop` into the form that TileLoop reads.
static void normalize(scf::ForOp loop) {
  MLIRContext *context = loop.getContext();
  auto apply = [&](function_ref<void(RewritePatternSet &)> populate) {
    RewritePatternSet patterns(context);
    populate(patterns);
    (void)applyOpPatternsGreedily(
        SmallVector<Operation *>(llvm::make_pointer_range(*loop.getBody())),
        std::move(patterns),
        GreedyRewriteConfig()
            .setScope(&loop.getRegion())
            .setStrictness(GreedyRewriteStrictness::AnyOp));
    IRRewriter rewriter(context);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, loop);
  };
  apply([](RewritePatternSet &patterns) {
    linalg::populateLinalgNamedOpsGeneralizationPatterns(patterns);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    populateUnpadPatterns(patterns);
  });
  Boxer(loop).run();
  for (int round = 0; round < 2; ++round)
    apply([&](RewritePatternSet &patterns) {
      tensor::populateMergeConsecutiveInsertExtractSlicePatterns(patterns);
      tensor::populateReassociativeReshapeFoldingPatterns(patterns);
      tensor::ExtractSliceOp::getCanonicalizationPatterns(patterns, context);
      tensor::InsertSliceOp::getCanonicalizationPatterns(patterns, context);
      linalg::populateEraseUnusedOperandsAndResultsPatterns(patterns);
      populateTileFusionPatterns(patterns);
    });
  // Bodies may then use constants wherever the ops come to stand.
  loop.getBody()->walk([&](arith::ConstantOp op) { op->moveBefore(loop); });
}

/// Builds the results of `loop` before it, with no loop; or returns nothing.
static SmallVector<Value> lift(scf::ForOp loop) {
  normalize(loop);
  TileLoop tiles(loop);
  SmallVector<TileLoop::Update> updates;
  for (unsigned index : llvm::seq(loop.getNumResults())) {
    std::optional<TileLoop::Update> update = tiles.getUpdate(index);
    if (!update)
      return {};
    updates.push_back(*update);
  }
  SmallVector<Value> results;
  for (auto [index, update] : llvm::enumerate(updates)) {
    Value whole = joinTiles(tiles, index, update);
    results.push_back(whole ? whole : stackTiles(tiles, index, update));
    if (!results.back())
      return {};
  }
  return results;
}

LogicalResult rvp::untile(RewriterBase &rewriter, scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  Block &body = *loop.getBody();
  if (loop.getNumResults() == 0 ||
      !loop.getInductionVar().getType().isIndex() ||
      !getConstantIntValue(loop.getStep()) ||
      (trips && (trips->isZero() || !trips->isIntN(30))) ||
      body.getOperations().size() > kMaxBodyOps || !isMemoryEffectFree(loop) ||
      !body.getOps<scf::ForOp>().empty() ||
      llvm::any_of(loop.getResultTypes(), llvm::IsaPred<VectorType>))
    return rewriter.notifyMatchFailure(loop, "not an innermost, pure loop");

  // All work is on a copy, in a block of its own that is dropped on failure.
  OpBuilder builder(loop);
  auto trial =
      scf::ExecuteRegionOp::create(builder, loop.getLoc(), TypeRange());
  Block *block = builder.createBlock(&trial.getRegion());
  auto copy = cast<scf::ForOp>(builder.clone(*loop));
  SmallVector<Value> results = lift(copy);
  if (results.empty()) {
    trial.erase();
    return rewriter.notifyMatchFailure(loop, "its trips depend on each other");
  }
  copy.erase();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*block)))
    if (isOpTriviallyDead(&op) && !llvm::any_of(op.getResults(), [&](Value r) {
          return llvm::is_contained(results, r);
        }))
      op.erase();
  rewriter.inlineBlockBefore(block, loop);
  trial.erase();
  rewriter.setInsertionPoint(loop);
  for (auto [result, type] : llvm::zip_equal(results, loop.getResultTypes()))
    if (!isa<TensorType>(type))
      result = tensor::ExtractOp::create(rewriter, loop.getLoc(), result,
                                         ValueRange());
  rewriter.replaceOp(loop, results);
  return success();
}

void rvp::populateUntilePatterns(RewritePatternSet &patterns) {
  patterns.add(+[](scf::ForOp loop, PatternRewriter &rewriter) {
    return untile(rewriter, loop);
  });
}
