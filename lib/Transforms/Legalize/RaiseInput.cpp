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
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Legalize/Patterns.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Each loop that is peeled doubles the code in it.
constexpr int kMaxPeeledLevels = 6;
/// Sums of two such indices fit in the narrowest index.
constexpr unsigned kMaxIndexBits = 30;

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

/// Returns `c` if `end` is `start + c`.
static std::optional<int64_t> getDistance(Value start, Value end) {
  auto sum = end.getDefiningOp<arith::AddIOp>();
  return sum && sum.getLhs() == start ? getConstantIntValue(sum.getRhs())
                                      : std::nullopt;
}

/// for %i = %t to min(%t + 8, 20)  =>  for %j = 0 to min(8, 20 - %t)
///
/// Tiling by affine leaves the first form, and by linalg the second.
static void startAtZero(RewriterBase &rewriter, scf::ForOp loop) {
  Value start = loop.getLowerBound(), end = loop.getUpperBound();
  if (!start.getType().isIndex() || loop.getUnsignedCmp() ||
      !IntegerRanges().get(start).fits(kMaxIndexBits))
    return;
  std::optional<int64_t> limit;
  if (auto least = end.getDefiningOp<arith::MinSIOp>()) {
    limit = getConstantIntValue(least.getRhs());
    end = limit ? least.getLhs() : end;
  }
  std::optional<int64_t> size = getDistance(start, end);
  if (!size || !llvm::isIntN(kMaxIndexBits, *size) ||
      !llvm::isIntN(kMaxIndexBits, limit.value_or(0)))
    return;

  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  SmallVector<AffineExpr> ends{b.getAffineConstantExpr(*size)};
  if (limit)
    ends.push_back(*limit - b.getAffineDimExpr(0));
  loop.setUpperBound(b.createOrFold<affine::AffineMinOp>(
      AffineMap::get(1, 0, ends, b.getContext()), start));
  loop.setLowerBound(arith::ConstantIndexOp::create(b, 0));
  b.setInsertionPointToStart(loop.getBody());
  auto index = arith::AddIOp::create(b, start, loop.getInductionVar());
  rewriter.replaceAllUsesExcept(loop.getInductionVar(), index, index);
}

/// Whether a tile in `loop` has a size that changes from trip to trip.
static bool hasUnevenTiles(scf::ForOp loop) {
  return holds(loop, isDynamic) ||
         llvm::any_of(collect<scf::ForOp>(loop), [&](scf::ForOp inner) {
           auto size =
               inner.getUpperBound().getDefiningOp<affine::AffineMinOp>();
           return size && llvm::is_contained(size.getOperands(),
                                             loop.getInductionVar());
         });
}

/// A write of a tensor's only element needs nothing of the old one, so a loop
/// that uses it as scratch need not carry it. Returns whether there is one.
static bool forgetScratch(scf::ForOp loop) {
  if (getTripCount(loop).value_or(0) == 0)
    return false;
  bool changed = false;
  for (auto write : loop.getOps<tensor::InsertOp>()) {
    RankedTensorType type = write.getDest().getType();
    if (!type.hasStaticShape() || type.getNumElements() != 1 ||
        !llvm::is_contained(loop.getRegionIterArgs(), write.getDest()) ||
        !write.getDest().hasOneUse())
      continue;
    OpBuilder builder(loop);
    Value empty =
        tensor::EmptyOp::create(builder, write.getLoc(), type, ValueRange());
    loop.getTiedLoopInit(cast<BlockArgument>(write.getDest()))->set(empty);
    write.getDestMutable().set(empty);
    changed = true;
  }
  return changed;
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
      populateUnpadPatterns(patterns);
      populateTileFusionPatterns(patterns);
    });
  return success();
}

void rvp::raiseLoops(func::FuncOp function, const DenseSet<Location> &kept) {
  IRRewriter rewriter(function.getContext());
  auto isRaised = [&](scf::ForOp loop) {
    return !kept.contains(loop.getLoc()) &&
           !loop->getParentOfType<linalg::LinalgOp>();
  };
  // What is left of an inner loop may need folding before the next can go.
  auto untileAll = [&] {
    for (bool changed = true; changed;) {
      changed = false;
      function.walk([&](scf::ForOp loop) {
        if (isRaised(loop))
          changed |= succeeded(untile(rewriter, loop)) || forgetScratch(loop);
      });
      if (changed)
        canonicalize(function);
    }
  };
  for (scf::ForOp loop : collect<scf::ForOp>(function))
    if (isRaised(loop))
      startAtZero(rewriter, loop);
  untileAll();
  bool hasShortTiles = false;
  peelShortTiles(function, [&](scf::ForOp loop) {
    bool isShort = hasUnevenTiles(loop);
    hasShortTiles |= isShort;
    return isShort;
  });
  if (hasShortTiles) {
    applyPatterns(function, populateUnpadPatterns);
    untileAll();
  }
  expandLeftovers(function);
}
