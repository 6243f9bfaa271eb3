//===- ThreadState.cpp - Variables as values that loops carry -------------===//

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Transforms/Legalize/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_THREADSTATE
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;
using ml_program::GlobalLoadOp, ml_program::GlobalStoreOp;

/// Replaces the loads of `global` in `block` by `value` or by what was stored
/// last, which it returns.
static Value forwardStores(Block &block, SymbolRefAttr global, Value value) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto load = dyn_cast<GlobalLoadOp>(op);
        load && load.getGlobal() == global) {
      load.replaceAllUsesWith(value);
      load.erase();
    } else if (auto store = dyn_cast<GlobalStoreOp>(op);
               store && store.getGlobal() == global) {
      value = store.getValue();
      store.erase();
    }
  }
  return value;
}

/// Returns `op` with `global` as one more result, and stores that after it.
static Operation *carry(Operation *op, SymbolRefAttr global, Value initial) {
  IRRewriter rewriter(op);
  Location loc = op->getLoc();
  auto branch = dyn_cast<scf::IfOp>(op);
  if (branch)
    scf::IfOp::ensureTerminator(branch.getElseRegion(), rewriter, loc);
  OperationState state(loc, op->getName(), op->getOperands(),
                       op->getResultTypes(), op->getAttrs());
  if (!branch)
    state.addOperands(initial);
  state.addTypes(initial.getType());
  for (Region &region : op->getRegions()) {
    Block &block = region.front();
    Value first = branch ? initial : block.addArgument(initial.getType(), loc);
    Operation *terminator = block.getTerminator();
    terminator->insertOperands(terminator->getNumOperands(),
                               forwardStores(block, global, first));
    state.addRegion()->takeBody(region);
  }
  Operation *wider = rewriter.create(state);
  GlobalStoreOp::create(rewriter, loc, global, wider->getResults().back());
  rewriter.replaceOp(op, wider->getResults().drop_back());
  return wider;
}

static void threadState(Operation *op) {
  llvm::MapVector<SymbolRefAttr, Type> used;
  DenseSet<SymbolRefAttr> stored;
  for (Region &region : op->getRegions()) {
    for (auto load : region.getOps<GlobalLoadOp>())
      used[load.getGlobal()] = load.getType();
    for (auto store : region.getOps<GlobalStoreOp>()) {
      used[store.getGlobal()] = store.getValue().getType();
      stored.insert(store.getGlobal());
    }
  }
  for (auto [global, type] : used) {
    OpBuilder builder(op);
    Value initial = GlobalLoadOp::create(builder, op->getLoc(), type, global);
    if (stored.contains(global)) {
      op = carry(op, global, initial);
      continue;
    }
    for (Region &region : op->getRegions())
      for (Block &block : region)
        forwardStores(block, global, initial);
  }
}

namespace {

struct ThreadState : rvp::impl::ThreadStateBase<ThreadState> {
  void runOnOperation() override {
    // Inner ops come first, and leave their accesses in the next op out.
    getOperation().walk([](Operation *op) {
      if (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
        threadState(op);
    });
  }
};

} // namespace
