//===- RaiseInput.cpp - Undo the steps of another pipeline ----------------===//

#include "PrepareEntry.h"

#include "Transfers.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Legalize/Patterns.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Each loop that is peeled doubles the code in it.
constexpr int kMaxPeeledLevels = 6;

/// Whether `root` or an op in it has a value of a type that `matches`.
static bool holds(Operation *root, function_ref<bool(Type)> matches) {
  return root
      ->walk([&](Operation *op) {
        bool found = llvm::any_of(op->getResultTypes(), matches);
        for (Region &region : op->getRegions())
          found |= !region.empty() &&
                   llvm::any_of(region.getArgumentTypes(), matches);
        return WalkResult(failure(found));
      })
      .wasInterrupted();
}

static bool isDynamic(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !shaped.hasStaticShape();
}

static void applyPatterns(func::FuncOp function,
                          function_ref<void(RewritePatternSet &)> populate) {
  RewritePatternSet patterns(function.getContext());
  populate(patterns);
  (void)applyPatternsGreedily(function, std::move(patterns));
}

static void canonicalize(func::FuncOp function) {
  applyPatterns(function, [](RewritePatternSet &patterns) {
    MLIRContext *context = patterns.getContext();
    for (Dialect *dialect : context->getLoadedDialects())
      dialect->getCanonicalizationPatterns(patterns);
    for (RegisteredOperationName op : context->getRegisteredOperations())
      op.getCanonicalizationPatterns(patterns, context);
  });
}

/// There is one thread, so the loop becomes a nest of `scf.for`.
static void makeSequential(RewriterBase &rewriter, scf::ForallOp op) {
  rewriter.setInsertionPoint(op);
  auto body = [&](OpBuilder &b, Location, ValueRange indices,
                  ValueRange carried) {
    IRMapping mapping;
    mapping.map(op.getInductionVars(), indices);
    mapping.map(op.getRegionIterArgs(), carried);
    for (Operation &inner : op.getBody()->without_terminator())
      b.clone(inner, mapping);
    scf::ValueVector results(carried);
    auto remap = [&](SmallVector<OpFoldResult> all) {
      for (OpFoldResult &each : all)
        if (auto value = dyn_cast<Value>(each))
          each = mapping.lookupOrDefault(value);
      return all;
    };
    for (auto insert : op.getTerminator()
                           .getBody()
                           ->getOps<tensor::ParallelInsertSliceOp>()) {
      Value &result =
          results[cast<BlockArgument>(insert.getDest()).getArgNumber() -
                  op.getRank()];
      result = tensor::InsertSliceOp::create(
          b, insert.getLoc(), mapping.lookupOrDefault(insert.getSource()),
          result, remap(insert.getMixedOffsets()),
          remap(insert.getMixedSizes()), remap(insert.getMixedStrides()));
    }
    return results;
  };
  rewriter.replaceOp(
      op, scf::buildLoopNest(rewriter, op.getLoc(), op.getLowerBound(rewriter),
                             op.getUpperBound(rewriter), op.getStep(rewriter),
                             op.getOutputs(), body)
              .results);
}

/// Leaves `scf.for` as the only kind of counted loop.
static void unifyLoops(func::FuncOp function) {
  if (function
          .walk([](Operation *op) {
            return WalkResult(failure(
                isa<affine::AffineForOp, affine::AffineIfOp,
                    affine::AffineParallelOp, affine::AffineReadOpInterface,
                    affine::AffineWriteOpInterface>(op)));
          })
          .wasInterrupted())
    applyPatterns(function, [](RewritePatternSet &patterns) {
      populateAffineToStdConversionPatterns(patterns);
      populateAffineToVectorConversionPatterns(patterns);
    });
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto forall = dyn_cast<scf::ForallOp>(op))
      makeSequential(rewriter, forall);
    else if (auto parallel = dyn_cast<scf::ParallelOp>(op);
             parallel && op->getNumResults() == 0)
      (void)scf::parallelForToNestedFors(rewriter, parallel);
  });
}

/// Gives the last, short tile of each loop that `needsIt` code of its own, so
/// that all sizes become fixed.
static void peelShortTiles(func::FuncOp function,
                           function_ref<bool(scf::ForOp)> needsIt) {
  IRRewriter rewriter(function.getContext());
  for (int level = 0; level < kMaxPeeledLevels; ++level) {
    bool changed = false;
    function.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
      scf::ForOp last;
      if (!loop.getStaticTripCount() || !needsIt(loop) ||
          failed(scf::peelForLoopAndSimplifyBounds(rewriter, loop, last)))
        return WalkResult::advance();
      changed = true;
      return WalkResult::skip();
    });
    if (!changed)
      return;
    canonicalize(function);
  }
}

static bool hasShortVectors(scf::ForOp loop) {
  return loop
      .walk([](Operation *op) {
        auto transfer = dyn_cast<VectorTransferOpInterface>(op);
        return WalkResult(failure(isa<vector::CreateMaskOp>(op) ||
                                  (transfer && !isInsideTensor(transfer))));
      })
      .wasInterrupted();
}

static bool isPrefix(tensor::ExtractSliceOp op) {
  return op->getNumOperands() == 1 && op.hasUnitStride() &&
         op.hasZeroOffset() &&
         op.getType().getRank() == op.getSourceType().getRank();
}

/// These two take the lanes that a mask leaves back to the read that has them.
static LogicalResult sliceBeforePad(tensor::ExtractSliceOp op,
                                    PatternRewriter &rewriter) {
  auto pad = op.getSource().getDefiningOp<tensor::PadOp>();
  if (!pad || !isPrefix(op) ||
      !llvm::all_of(pad.getMixedLowPad(), isZeroInteger) ||
      !llvm::all_of_zip(op.getType().getShape(), pad.getSourceType().getShape(),
                        std::less_equal<>()))
    return rewriter.notifyMatchFailure(op, "it needs the padding");
  rewriter.modifyOpInPlace(op,
                           [&] { op.getSourceMutable().set(pad.getSource()); });
  return success();
}

static LogicalResult sliceBeforeElementwise(tensor::ExtractSliceOp op,
                                            PatternRewriter &rewriter) {
  auto producer = op.getSource().getDefiningOp<linalg::GenericOp>();
  if (!isElementwise(producer) || !isPrefix(op) || !producer->hasOneUse() ||
      producer->getBlock() != op->getBlock() ||
      !llvm::all_of(producer.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return rewriter.notifyMatchFailure(op,
                                       "not the start of an elementwise op");
  SmallVector<int64_t> loops =
      inversePermutation(producer.getIndexingMapsArray().back())
          .compose(op.getType().getShape());
  ImplicitLocOpBuilder b(producer.getLoc(), rewriter);
  SmallVector<Value> operands;
  for (OpOperand &operand : producer->getOpOperands())
    operands.push_back(
        producer.isScalar(&operand)
            ? operand.get()
            : createPrefix(
                  b, operand.get(),
                  producer.getMatchingIndexingMap(&operand).compose(loops)));
  rewriter.replaceOp(op, clone(rewriter, producer, op.getType(), operands));
  return success();
}

/// Replaces the scalar ops of `affine` and `ub` that later passes do not take.
static void expandLeftovers(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto poison = dyn_cast<ub::PoisonOp>(op)) {
      if (TypedAttr zero = rewriter.getZeroAttr(poison.getType()))
        rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, zero);
      return;
    }
    if (!isa<affine::AffineMinOp, affine::AffineMaxOp>(op))
      return;
    auto terms = affine::expandAffineMap(
        rewriter, op->getLoc(),
        op->getAttrOfType<AffineMapAttr>("map").getValue(), op->getOperands());
    if (!terms)
      return;
    Value result = terms->pop_back_val();
    for (Value term : *terms)
      result = vector::makeArithReduction(rewriter, op->getLoc(),
                                          isa<affine::AffineMinOp>(op)
                                              ? vector::CombiningKind::MINSI
                                              : vector::CombiningKind::MAXSI,
                                          term, result);
    rewriter.replaceOp(op, result);
  });
}

LogicalResult rvp::raiseToTensors(func::FuncOp function, Refusals &refusals) {
  unifyLoops(function);
  bool hasVectors = holds(function, llvm::IsaPred<VectorType>);
  if (holds(function, llvm::IsaPred<BaseMemRefType>)) {
    applyPatterns(
        function,
        vector::populateVectorMaskLoweringPatternsForSideEffectingOps);
    canonicalize(function);
    if (failed(debufferize(function, refusals)))
      return failure();
    canonicalize(function);
  }
  for (auto unused : llvm::make_early_inc_range(
           function->getParentOfType<ModuleOp>().getOps<memref::GlobalOp>()))
    unused.erase();
  if (!hasVectors)
    return success();
  canonicalize(function);
  peelShortTiles(function, hasShortVectors);
  if (devectorize(function))
    applyPatterns(function, [](RewritePatternSet &patterns) {
      patterns.add(sliceBeforePad).add(sliceBeforeElementwise);
      populateTileFusionPatterns(patterns);
    });
  return success();
}

void rvp::raiseLoops(func::FuncOp function, const DenseSet<Location> &kept) {
  IRRewriter rewriter(function.getContext());
  auto untileAll = [&] {
    bool changed = false;
    function.walk([&](scf::ForOp loop) {
      if (!kept.contains(loop.getLoc()) &&
          !loop->getParentOfType<linalg::LinalgOp>())
        changed |= succeeded(untile(rewriter, loop));
    });
    if (changed)
      canonicalize(function);
    return changed;
  };
  untileAll();
  bool hasShortTiles = false;
  peelShortTiles(function, [&](scf::ForOp loop) {
    bool isShort = holds(loop, isDynamic);
    hasShortTiles |= isShort;
    return isShort;
  });
  if (hasShortTiles)
    untileAll();
  expandLeftovers(function);
}
