//===- ForwardCopies.cpp - Compute values in their last place -------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Transforms/Memory/Buffers.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_FORWARDCOPIES
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static bool isReshape(Operation *op) {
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
    if (isReshape(user))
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

/// Returns the static subview of an allocation that `view` lies within.
static memref::SubViewOp getEnclosingBox(Value view) {
  while (auto op = view.getDefiningOp<ViewLikeOpInterface>()) {
    view = op.getViewSource();
    if (view.getDefiningOp<memref::AllocOp>() && op->getNumOperands() == 1)
      return dyn_cast<memref::SubViewOp>(*op);
  }
  return {};
}

static bool areDisjoint(memref::SubViewOp a, memref::SubViewOp b) {
  if (!a || !b)
    return false;
  auto endsBefore = [](memref::SubViewOp x, memref::SubViewOp y, size_t dim) {
    int64_t stride = x.getStaticStrides()[dim];
    return stride > 0 && y.getStaticStrides()[dim] > 0 &&
           x.getStaticOffsets()[dim] +
                   ((x.getStaticSizes()[dim] - 1) * stride) <
               y.getStaticOffsets()[dim];
  };
  return llvm::any_of(llvm::seq(a.getStaticSizes().size()), [&](size_t dim) {
    return endsBefore(a, b, dim) || endsBefore(b, a, dim);
  });
}

namespace {
class CopyForwarder {
public:
  explicit CopyForwarder(Block &block) : block(block) {
    for (auto [index, op] : llvm::enumerate(block))
      positions[&op] = index;
  }

  void forward(memref::CopyOp copy);

private:
  size_t getPosition(Operation *op) const {
    return positions.lookup(block.findAncestorOpInBlock(*op));
  }
  bool canShareMemory(Value source, memref::CopyOp copy) const;

  Block &block;
  DenseMap<Operation *, size_t> positions;
};

struct ForwardCopies : rvp::impl::ForwardCopiesBase<ForwardCopies> {
  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return signalPassFailure();
    CopyForwarder forwarder(entry.front());
    for (auto copy : llvm::to_vector(entry.getOps<memref::CopyOp>()))
      forwarder.forward(copy);
  }
};
} // namespace

bool CopyForwarder::canShareMemory(Value source, memref::CopyOp copy) const {
  size_t here = getPosition(copy), first = here, last = here;
  bool isComputed = false;
  for (OpOperand *access : getAccesses(source)) {
    size_t position = getPosition(access->getOwner());
    if (mayWrite(*access) && position > here)
      return false;
    // Upstream deletes a buffer that sees only stores, though it be an output.
    isComputed |=
        mayWrite(*access) && !isa<memref::StoreOp>(access->getOwner());
    first = std::min(first, position);
    last = std::max(last, position);
  }

  Value target = getRootBuffer(copy.getTarget());
  if (!isComputed || target == source)
    return false;
  memref::SubViewOp box = getEnclosingBox(copy.getTarget());
  return llvm::all_of(getAccesses(target), [&](OpOperand *access) {
    size_t position = getPosition(access->getOwner());
    return position == here || position < first || position > last ||
           (position > here && !mayWrite(*access)) ||
           areDisjoint(box, getEnclosingBox(access->get()));
  });
}

void CopyForwarder::forward(memref::CopyOp copy) {
  // Undo the reshapes of the source, starting from the target's type.
  SmallVector<std::pair<Operation *, MemRefType>> inverses;
  Value source = copy.getSource();
  auto type = cast<MemRefType>(copy.getTarget().getType());
  while (isReshape(source.getDefiningOp())) {
    Operation *reshape = source.getDefiningOp();
    source = reshape->getOperand(0);
    type = inferReshape(type, cast<ShapedType>(source.getType()).getShape(),
                        getGroups(reshape));
    if (!type)
      return;
    inverses.emplace_back(reshape, type);
  }
  auto alloc = source.getDefiningOp<memref::AllocOp>();
  if (!alloc || !alloc->getDiscardableAttrDictionary().empty())
    return;

  SmallVector<Operation *> targetViews;
  Operation *target = copy.getTarget().getDefiningOp();
  for (; isa_and_nonnull<ViewLikeOpInterface>(target);
       target = target->getOperand(0).getDefiningOp()) {
    if (target->getNumOperands() != 1)
      return;
    targetViews.push_back(target);
  }
  SmallVector<std::pair<Value, Type>> viewTypes;
  if (!isa_and_nonnull<memref::AllocOp>(target) ||
      failed(inferViewTypes(source, type, viewTypes)) ||
      !canShareMemory(source, copy))
    return;

  if (alloc->isBeforeInBlock(target))
    target->moveBefore(alloc);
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
