//===- ForwardCopies.cpp - Compute values in their last place -------------===//

#include "Arena.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_FORWARDCOPIES
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isBufferReshape(Operation *op) {
  return isa_and_nonnull<memref::ExpandShapeOp, memref::CollapseShapeOp>(op);
}

static SmallVector<ReassociationIndices, 4> getGroups(Operation *reshape) {
  if (auto expand = dyn_cast<memref::ExpandShapeOp>(reshape))
    return expand.getReassociationIndices();
  return cast<memref::CollapseShapeOp>(reshape).getReassociationIndices();
}

/// Returns the type that `source` has in `shape`, or null if its strides do not
/// allow that without a copy.
static MemRefType inferReshape(MemRefType source, ArrayRef<int64_t> shape,
                               ArrayRef<ReassociationIndices> groups) {
  if (static_cast<int64_t>(shape.size()) > source.getRank())
    return memref::ExpandShapeOp::computeExpandedType(source, shape, groups)
        .value_or(MemRefType());
  if (!memref::CollapseShapeOp::isGuaranteedCollapsible(source, groups))
    return {};
  return memref::CollapseShapeOp::computeCollapsedType(source, groups);
}

/// Collects the types that the views of `buffer` have if its own is `type`.
static LogicalResult
inferViewTypes(Value buffer, MemRefType type,
               SmallVectorImpl<std::pair<Value, Type>> &types) {
  for (Operation *user : buffer.getUsers()) {
    if (!isa<ViewLikeOpInterface>(user))
      continue;
    Value view = user->getResult(0);
    ArrayRef<int64_t> shape = cast<ShapedType>(view.getType()).getShape();
    MemRefType inferred;
    if (isBufferReshape(user))
      inferred = inferReshape(type, shape, getGroups(user));
    else if (auto subview = dyn_cast<memref::SubViewOp>(user))
      inferred = memref::SubViewOp::inferRankReducedResultType(
          shape, type, subview.getMixedOffsets(), subview.getMixedSizes(),
          subview.getMixedStrides());
    if (!inferred || failed(inferViewTypes(view, inferred, types)))
      return failure();
    types.emplace_back(view, inferred);
  }
  return success();
}

namespace {
class CopyForwarder {
public:
  CopyForwarder(Block &block, bool savesRam)
      : block(block), savesRam(savesRam) {
    for (auto [index, op] : llvm::enumerate(block))
      positions[&op] = index + 1;
  }

  void forward(memref::CopyOp copy);

private:
  /// Ops outside the block count as before it. None of them runs while a
  /// buffer of the block is alive.
  size_t getPosition(Operation *op) const {
    return op ? positions.lookup(block.findAncestorOpInBlock(*op)) : 0;
  }
  bool canShareMemory(Value source, memref::CopyOp copy) const;

  Block &block;
  bool savesRam;
  DenseMap<Operation *, size_t> positions;
};

struct ForwardCopies : rvp::impl::ForwardCopiesBase<ForwardCopies> {
  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return signalPassFailure();
    bool savesRam = getCodegenOptions(entry).getArenaGoal() != 0;
    entry.walk([&](Block *block) {
      auto copies = llvm::to_vector(block->getOps<memref::CopyOp>());
      if (copies.empty())
        return;
      CopyForwarder forwarder(*block, savesRam);
      for (memref::CopyOp copy : copies)
        forwarder.forward(copy);
    });
  }
};
} // namespace

bool CopyForwarder::canShareMemory(Value source, memref::CopyOp copy) const {
  size_t here = getPosition(copy), first = here, last = here;
  bool isComputed = false, isShared = false;
  for (OpOperand *access : getAccesses(source)) {
    size_t position = getPosition(access->getOwner());
    if (mayWrite(*access) && position > here)
      return false;
    isComputed |= mayWrite(*access);
    isShared |= !mayWrite(*access) && position != here;
    first = std::min(first, position);
    last = std::max(last, position);
  }

  Value target = getRootBuffer(copy.getTarget());
  if (!isComputed || target == source)
    return false;
  if (isExternal(target) && !isState(target) &&
      !isWholeWords(cast<ShapedType>(target.getType())))
    return false;
  // A skip connection would keep all of a concatenation in memory.
  if (savesRam && isShared && !getPort(target) &&
      2 * getArenaBytes(target) >= 3 * getArenaBytes(source))
    return false;
  return llvm::all_of(getAccesses(target), [&](OpOperand *access) {
    size_t position = getPosition(access->getOwner());
    return position == here || position < first || position > last ||
           (position > here && !mayWrite(*access)) ||
           areDisjoint(copy.getTarget(), access->get());
  });
}

void CopyForwarder::forward(memref::CopyOp copy) {
  // Undo the reshapes of the source, starting from the target's type.
  SmallVector<std::pair<Operation *, MemRefType>> inverses;
  Value source = copy.getSource();
  auto type = cast<MemRefType>(copy.getTarget().getType());
  while (isBufferReshape(source.getDefiningOp())) {
    Operation *reshape = source.getDefiningOp();
    source = reshape->getOperand(0);
    type = inferReshape(type, cast<ShapedType>(source.getType()).getShape(),
                        getGroups(reshape));
    if (!type)
      return;
    inverses.emplace_back(reshape, type);
  }
  auto alloc = source.getDefiningOp<memref::AllocOp>();
  if (!alloc || alloc->getBlock() != &block)
    return;

  // The views of the target are built again where the source was allocated.
  SmallVector<Operation *> targetViews;
  auto isLate = [&](Value value) {
    return getPosition(value.getDefiningOp()) > getPosition(alloc);
  };
  Value root = getRootBuffer(copy.getTarget());
  for (Value view = copy.getTarget(); view != root;
       view = targetViews.back()->getOperand(0)) {
    targetViews.push_back(view.getDefiningOp());
    if (llvm::any_of(targetViews.back()->getOperands().drop_front(), isLate))
      return;
  }
  SmallVector<std::pair<Value, Type>> viewTypes;
  auto target = root.getDefiningOp<memref::AllocOp>();
  if ((!target && !getPort(root)) ||
      failed(inferViewTypes(source, type, viewTypes)) ||
      !canShareMemory(source, copy))
    return;

  if (isLate(root)) {
    target->moveBefore(alloc);
    positions[target] = getPosition(alloc);
  }
  OpBuilder builder(alloc);
  IRMapping mapping;
  for (Operation *view : llvm::reverse(targetViews))
    builder.clone(*view, mapping);
  Value replacement = mapping.lookupOrDefault(copy.getTarget());
  for (auto [reshape, inverseType] : inverses) {
    if (isa<memref::ExpandShapeOp>(reshape))
      replacement =
          memref::CollapseShapeOp::create(builder, alloc.getLoc(), inverseType,
                                          replacement, getGroups(reshape));
    else
      replacement =
          memref::ExpandShapeOp::create(builder, alloc.getLoc(), inverseType,
                                        replacement, getGroups(reshape));
  }
  for (auto [view, viewType] : viewTypes)
    view.setType(viewType);
  copy.erase();
  source.replaceAllUsesWith(replacement);
  alloc.erase();
}
