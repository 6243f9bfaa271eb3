//===- FormRegions.cpp - Group ops by layer -------------------------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Memory/Buffers.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_FORMREGIONS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Whether each region that needs the result of `op` can repeat it for nothing.
static bool isFree(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() ||
         op->hasTrait<OpTrait::IsTerminator>() ||
         llvm::any_of(op->getResultTypes(),
                      llvm::IsaPred<BaseMemRefType, PointerType>);
}

static StringAttr getLayerName(Operation *op) {
  SmallVector<Layer> layers = getLayers(op->getLoc());
  return layers.empty() ? StringAttr() : layers.back().name;
}

/// Finds a layer for each op that has none.
static void nameOps(ArrayRef<Operation *> work) {
  unsigned count = 0;
  auto nameAfterItself = [&](Operation *op) {
    StringRef kind = isDataMovement(op) ? "copy" : op->getName().getStringRef();
    op->setLoc(
        getLayerLoc((kind + "_" + Twine(count++)).str(), kind, op->getLoc()));
  };
  for (Operation *op : work)
    if (!getLayerName(op) && getResultBuffer(op) && !isDataMovement(op))
      nameAfterItself(op);

  // The rest prepare for the next layer, or finish the last.
  auto named = llvm::find_if(llvm::reverse(work), getLayerName);
  Operation *next = named == work.rend() ? work.back() : *named;
  if (!getLayerName(next))
    nameAfterItself(next);
  for (Operation *op : llvm::reverse(work)) {
    if (!getLayerName(op))
      op->setLoc(next->getLoc());
    next = op;
  }
}

/// Passes `value`, a scalar, through a buffer to its users in other regions.
static void spill(OpResult value, Block &block) {
  Operation *producer = value.getOwner();
  Attribute region = producer->getAttr(kRegionAttr);
  Value slot;
  for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
    Operation *user = block.findAncestorOpInBlock(*use.getOwner());
    if (user->getAttr(kRegionAttr) == region)
      continue;
    OpBuilder builder(producer);
    if (!slot) {
      slot = memref::AllocOp::create(builder, value.getLoc(),
                                     MemRefType::get({}, value.getType()));
      builder.setInsertionPointAfter(producer);
      memref::StoreOp::create(builder, value.getLoc(), value, slot)
          ->setAttr(kRegionAttr, region);
    }
    builder.setInsertionPoint(user);
    auto load = memref::LoadOp::create(builder, user->getLoc(), slot);
    load->setAttr(kRegionAttr, user->getAttr(kRegionAttr));
    use.set(load);
  }
}

/// Gives `op` its own copy of each view whose offset is computed at run time,
/// so that only the scalars of that offset can cross between regions.
static void cloneComputedViews(Operation *op, Attribute region,
                               DenseSet<Operation *> &computed) {
  Block *block = op->getBlock();
  op->walk([&](Operation *nested) {
    for (OpOperand &operand : nested->getOpOperands()) {
      Operation *view = operand.get().getDefiningOp();
      if (!computed.contains(view) || view->getBlock() != block)
        continue;
      Operation *clone = OpBuilder(op).clone(*view);
      clone->setLoc(op->getLoc());
      clone->setAttr(kRegionAttr, region);
      operand.set(
          clone->getResult(cast<OpResult>(operand.get()).getResultNumber()));
      cloneComputedViews(clone, region, computed);
    }
  });
}

namespace {
struct FormRegions : rvp::impl::FormRegionsBase<FormRegions> {
  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return signalPassFailure();
    Block &block = entry.front();
    SmallVector<Operation *> work, computedViews;
    DenseSet<Operation *> computed;
    for (Operation &op : block) {
      if (!isFree(&op)) {
        work.push_back(&op);
      } else if (llvm::any_of(op.getOperands(), [&](Value operand) {
                   Operation *source = operand.getDefiningOp();
                   return !isFree(source) || computed.contains(source);
                 })) {
        computed.insert(&op);
        computedViews.push_back(&op);
      }
    }
    if (work.empty())
      return;
    nameOps(work);

    Builder builder(&getContext());
    int64_t count = 0;
    StringAttr current;
    for (Operation *op : work) {
      StringAttr name = getLayerName(op);
      count += name != current;
      current = name;
      Attribute region = builder.getI64IntegerAttr(count - 1);
      op->setAttr(kRegionAttr, region);
      cloneComputedViews(op, region, computed);
    }
    for (Operation *view : llvm::reverse(computedViews))
      view->erase();
    for (Operation *op : work)
      for (OpResult result : op->getResults())
        spill(result, block);
  }
};
} // namespace
