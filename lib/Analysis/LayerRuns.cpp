//===- LayerRuns.cpp - The ops of each layer, on buffers ------------------===//

#include "rvp/Analysis/LayerRuns.h"

#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Dialect/RVP/Layers.h"

using namespace mlir;
using namespace rvp;

bool rvp::isFree(Operation *op) {
  return op->hasTrait<OpTrait::ConstantLike>() ||
         (op->getNumRegions() == 0 &&
          llvm::any_of(op->getResultTypes(),
                       llvm::IsaPred<BaseMemRefType, PointerType>));
}

static Operation *findPartWriter(Operation *loop) {
  Operation *writer = nullptr;
  loop->walk([&](Operation *op) {
    Value result = getResultBuffer(op);
    auto type = result ? dyn_cast<MemRefType>(result.getType()) : nullptr;
    if (type && ShapedType::isDynamic(type.getStridesAndOffset().second))
      writer = op;
  });
  return writer;
}

Operation *LayerRun::getMainOp() const {
  Operation *main = nullptr;
  bool computes = false;
  auto isMainResult = [&](Value operand) {
    return main &&
           getRootBuffer(operand) == getRootBuffer(getResultBuffer(main));
  };
  for (Operation *op : ops) {
    if (!getResultBuffer(op)) {
      if (op->getNumRegions() != 0) {
        main = findPartWriter(op);
        computes = true;
      }
    } else if (!isDataMovement(op) || !computes ||
               llvm::any_of(cast<linalg::LinalgOp>(op).getDpsInputs(),
                            isMainResult)) {
      main = op;
      computes |= !isDataMovement(op);
    }
  }
  return main;
}

static void appendRuns(Block &block, SmallVectorImpl<LayerRun> &runs) {
  auto resume = [&] {
    runs.push_back({runs.empty() ? nullptr : runs.back().layer, {}});
  };
  resume();
  for (Operation &op : block.without_terminator()) {
    if (auto layer = dyn_cast<LayerOp>(op)) {
      runs.push_back({layer, {}});
    } else if (holdsLayers(&op)) {
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          appendRuns(inner, runs);
      resume();
    } else if (!isFree(&op)) {
      runs.back().ops.push_back(&op);
    }
  }
}

SmallVector<LayerRun> rvp::getLayerRuns(func::FuncOp function) {
  SmallVector<LayerRun> runs;
  appendRuns(function.front(), runs);
  return runs;
}
