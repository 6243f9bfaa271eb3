//===- PinBuffers.cpp - One address for each buffer -----------------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_PINBUFFERS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static LogicalResult checkStatic(Value buffer) {
  auto type = cast<BaseMemRefType>(buffer.getType());
  if (type.hasStaticShape())
    return success();
  return emitError(buffer.getLoc(),
                   "dynamic shapes are not supported, but this needs a ")
         << type;
}

static Value allocateLike(OpBuilder &builder, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  return memref::AllocOp::create(
      builder, buffer.getLoc(),
      MemRefType::get(type.getShape(), type.getElementType()));
}

/// Also skips reshapes that undo each other. Taken for another buffer, the
/// sequence that a loop fills would be copied whole at every step.
static Value skipCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>())
    buffer = cast.getSource();
  Value view = buffer;
  while (isa_and_present<memref::ExpandShapeOp, memref::CollapseShapeOp>(
      view.getDefiningOp())) {
    view = view.getDefiningOp()->getOperand(0);
    auto type = cast<MemRefType>(view.getType());
    if (type.hasStaticShape() &&
        type.getShape() == cast<MemRefType>(buffer.getType()).getShape())
      return skipCasts(view);
  }
  return buffer;
}

using Senders = llvm::MapVector<Value, SmallVector<OpOperand *, 2>>;

/// Returns the one buffer from outside `branch` that `receiver` always is, or
/// null.
static Value findOnlyOrigin(Operation *branch, Value receiver,
                            const Senders &senders) {
  SetVector<Value> seen;
  seen.insert(receiver);
  Value origin;
  for (size_t i = 0; i < seen.size(); ++i) {
    const auto *found = senders.find(seen[i]);
    if (found == senders.end()) {
      if (origin ||
          branch->isAncestor(Value(seen[i]).getParentRegion()->getParentOp()))
        return nullptr;
      origin = seen[i];
      continue;
    }
    for (OpOperand *sent : found->second)
      seen.insert(skipCasts(sent->get()));
  }
  return origin;
}

/// Gives each buffer that flows through `branch` a fixed home, and copies to it
/// wherever control flows. What is left of the flow is dead.
static LogicalResult pinCarriedBuffers(RegionBranchOpInterface branch) {
  RegionBranchSuccessorMapping flow;
  branch.getSuccessorOperandInputMapping(flow);
  SmallVector<Operation *> senders{branch};
  for (Region &region : branch->getRegions())
    for (Block &block : region)
      senders.push_back(block.getTerminator());

  Senders sendersOf;
  for (Operation *sender : senders)
    for (OpOperand &operand : sender->getOpOperands())
      if (isa<BaseMemRefType>(operand.get().getType()))
        for (Value receiver : flow.lookup(&operand))
          sendersOf[receiver].push_back(&operand);
  DenseMap<Value, Value> homes;
  for (Value receiver : llvm::make_first_range(sendersOf))
    if (Value origin = findOnlyOrigin(branch, receiver, sendersOf))
      homes[receiver] = origin;

  OpBuilder builder(branch);
  DenseSet<Value> isHome;
  SmallVector<SmallVector<std::pair<OpOperand *, Value>>> moves;
  for (Operation *sender : senders) {
    moves.emplace_back();
    for (OpOperand &operand : sender->getOpOperands()) {
      SmallVector<Value> receivers = flow.lookup(&operand);
      if (receivers.empty() || !isa<BaseMemRefType>(operand.get().getType()))
        continue;
      if (failed(checkStatic(operand.get())))
        return failure();
      auto known = llvm::find_if(
          receivers, [&](Value receiver) { return homes.contains(receiver); });
      // What one sender only passes on stays where it is.
      Value home = skipCasts(operand.get());
      if (known != receivers.end())
        home = homes[*known];
      else if (!isHome.contains(home) ||
               sendersOf[receivers.front()].size() > 1)
        home = allocateLike(builder, operand.get());
      isHome.insert(home);
      for (Value receiver : receivers) {
        homes[receiver] = home;
        receiver.replaceAllUsesWith(builder.createOrFold<memref::CastOp>(
            branch.getLoc(), receiver.getType(), home));
      }
      moves.back().emplace_back(&operand, home);
    }
  }

  for (auto [sender, sent] : llvm::zip_equal(senders, moves)) {
    builder.setInsertionPoint(sender);
    Location loc = branch.getLoc();
    // The moves happen at once, so one must not see the effect of another.
    SmallVector<Value> sources;
    for (auto [operand, home] : sent) {
      Value source = skipCasts(operand->get());
      if (source != home && isHome.contains(getRootBuffer(source))) {
        source = allocateLike(builder, source);
        memref::CopyOp::create(builder, loc, operand->get(), source);
      }
      sources.push_back(source);
    }
    for (auto [move, source] : llvm::zip_equal(sent, sources)) {
      auto [operand, home] = move;
      if (source != home)
        memref::CopyOp::create(builder, loc, source, home);
      operand->set(builder.createOrFold<memref::CastOp>(
          loc, operand->get().getType(), home));
    }
  }
  return success();
}

namespace {
struct PinBuffers : rvp::impl::PinBuffersBase<PinBuffers> {
  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return signalPassFailure();
    WalkResult pinned = entry.walk([](Operation *op) -> WalkResult {
      auto branch = dyn_cast<RegionBranchOpInterface>(op);
      return branch ? pinCarriedBuffers(branch) : success();
    });
    if (pinned.wasInterrupted())
      return signalPassFailure();

    WalkResult checked = entry.walk([](memref::AllocOp alloc) {
      alloc.removeAlignmentAttr();
      return WalkResult(checkStatic(alloc));
    });
    if (checked.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
