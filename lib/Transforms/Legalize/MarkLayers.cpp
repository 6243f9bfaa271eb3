//===- MarkLayers.cpp - From names in locations to rvp.layer --------------===//

#include "PrepareEntry.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_MARKLAYERS
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// These are hoisted and shared, so no layer owns them.
static bool isShared(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() || isa<tensor::EmptyOp>(op);
}

/// A profile can count the work in a loop from outside only if it is one layer
/// that always runs as often.
static bool needsLayersInside(Operation *op) {
  if (!mayHoldLayers(op))
    return false;
  LayerName own = getLayerName(op->getLoc());
  return !getTripCount(op) ||
         llvm::any_of(op->getRegion(0).front().without_terminator(),
                      [&](Operation &inner) {
                        return !isShared(&inner) &&
                               (!(getLayerName(inner.getLoc()) == own) ||
                                needsLayersInside(&inner));
                      });
}

/// Returns the op that made the first operand of `op`, before any reshapes.
static Operation *getSource(Operation *op) {
  do
    op = op->getOperand(0).getDefiningOp();
  while (isa_and_present<tosa::ReshapeOp>(op) || isReshape(op));
  return op;
}

/// Upstream merges two transposes without a word, after which a layer that
/// ended in the first leaves something else than its result.
static void markMergingTransposes(Operation *second) {
  auto isTranspose =
      llvm::IsaAndPresentPred<tosa::TransposeOp, linalg::TransposeOp>;
  Operation *first = isTranspose(second) ? getSource(second) : nullptr;
  if (!isTranspose(first))
    return;
  LayerOp layer = findLayer(first);
  if (layer && layer != findLayer(second) &&
      layer == findLayer(getSource(first)))
    layer.setPartial(true);
}

namespace {

struct MarkLayers : rvp::impl::MarkLayersBase<MarkLayers> {
  void runOnOperation() override {
    int64_t count = 0;
    latest.clear();
    mark(getOperation().front(), nullptr, count);
    getOperation().walk(markMergingTransposes);
  }

  /// `outer` is the layer of the loop or branch round `block`. It also owns
  /// the copies that will come before the terminator and after the op.
  void mark(Block &block, LayerOp outer, int64_t &count) {
    OpBuilder builder(&getContext());
    auto resume = [&](LayerOp layer, Operation *before) {
      builder.setInsertionPoint(before);
      return cast<LayerOp>(builder.clone(*layer));
    };
    LayerOp current = outer ? resume(outer, &block.front()) : nullptr;
    for (Operation &op :
         llvm::make_early_inc_range(block.without_terminator())) {
      LayerName name = getLayerName(op.getLoc());
      if (isa<LayerOp>(op) || isShared(&op) || !name)
        continue;
      auto isNamed = [&](LayerOp layer) {
        return layer &&
               name == LayerName{layer.getNameAttr(), layer.getKindAttr()};
      };
      if (!isNamed(current) && isNamed(outer)) {
        current = resume(outer, &op);
      } else if (LayerOp writer = latest.lookup(name.name);
                 !isNamed(current) && isNamed(writer) &&
                 isa<ml_program::GlobalStoreOp>(op)) {
        current = resume(writer, &op);
        current.setPartial(true);
      } else if (!isNamed(current)) {
        builder.setInsertionPoint(&op);
        current = latest[name.name] =
            LayerOp::create(builder, op.getLoc(), count++, name.name, name.op);
      }
      if (!needsLayersInside(&op))
        continue;
      current.setPartial(true);
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          mark(inner, current, count);
      current = resume(current, op.getNextNode());
    }
    if (outer && current.getId() != outer.getId())
      resume(outer, block.getTerminator());
  }

  DenseMap<StringAttr, LayerOp> latest;
};

} // namespace
