//===- Layers.cpp - Which layer an op belongs to --------------------------===//

#include "rvp/Dialect/RVP/Layers.h"

#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace rvp;

Location rvp::getLayerLoc(StringRef name, StringRef op, Location source) {
  MLIRContext *context = source.getContext();
  return NameLoc::get(StringAttr::get(context, name),
                      NameLoc::get(StringAttr::get(context, op), source));
}

LayerName rvp::getLayerName(Location loc) {
  LayerName last;
  loc->walk([&](Location part) {
    auto name = dyn_cast<NameLoc>(part);
    auto op = name ? dyn_cast<NameLoc>(name.getChildLoc()) : NameLoc();
    if (!op)
      return WalkResult::advance();
    last = {name.getName(), op.getName()};
    return WalkResult::skip();
  });
  return last;
}

LayerOp rvp::findLayer(Operation *op) {
  for (; op && !isa<FunctionOpInterface>(op); op = op->getParentOp())
    for (Operation *earlier = op; earlier; earlier = earlier->getPrevNode())
      if (auto layer = dyn_cast<LayerOp>(earlier))
        return layer;
  return nullptr;
}

void rvp::recordFusion(Operation *producer, Operation *consumer) {
  LayerOp from = findLayer(producer), to = findLayer(consumer);
  if (!from || !to || from.getId() == to.getId())
    return;
  from.setInto(to.getId());
}

bool rvp::holdsLayers(Operation *op) {
  return op->getNumRegions() != 0 && op->walk([](LayerOp) {
                                         return WalkResult::interrupt();
                                       }).wasInterrupted();
}

/// Layers must not keep alive a loop or a branch whose results nothing needs.
LogicalResult LayerOp::canonicalize(LayerOp op, PatternRewriter &rewriter) {
  Operation *parent = op->getParentOp();
  if (!parent->use_empty() || isa<FunctionOpInterface>(parent))
    return failure();
  WalkResult effects = parent->walk([](Operation *inner) {
    bool isIdle = isa<LayerOp>(inner) ||
                  inner->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
                  isMemoryEffectFree(inner);
    return WalkResult(success(isIdle));
  });
  if (effects.wasInterrupted())
    return failure();
  rewriter.eraseOp(op);
  return success();
}
