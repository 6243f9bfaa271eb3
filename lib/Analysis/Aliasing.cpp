//===- Aliasing.cpp - Which buffers are the same memory -------------------===//

#include "rvp/Analysis/Aliasing.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

/// Whether the result of `op` points into its first operand.
static bool isView(Operation *op) {
  if (isa<memref::ViewOp>(op))
    return false;
  return isa<ViewLikeOpInterface, AddressOp, AdvanceOp, IndexOp>(op);
}

Value rvp::getRootBuffer(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (!isView(op))
      break;
    value = op->getOperand(0);
  }
  return value;
}

SmallVector<OpOperand *> rvp::getAccesses(Value buffer) {
  SmallVector<OpOperand *> accesses;
  SmallVector<Value> views{buffer};
  while (!views.empty()) {
    for (OpOperand &use : views.pop_back_val().getUses()) {
      if (isView(use.getOwner()))
        llvm::append_range(views, use.getOwner()->getResults());
      else
        accesses.push_back(&use);
    }
  }
  return accesses;
}

bool rvp::mayWrite(OpOperand &access) {
  Operation *op = access.getOwner();
  if (auto destination = dyn_cast<DestinationStyleOpInterface>(op))
    return destination.isDpsInit(&access);
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return &access == &copy.getTargetMutable();
  return !isa<memref::LoadOp, LoadOp>(op);
}

std::optional<LinearForm> rvp::getAccessForm(linalg::LinalgOp op,
                                             OpOperand &operand) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || failed(type.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset) || ShapedType::isDynamicShape(strides))
    return std::nullopt;
  std::optional<LinearForm> form =
      getLinearForm(op.getMatchingIndexingMap(&operand), strides);
  if (!form)
    return std::nullopt;
  form->offset += offset;
  // A loop of one iteration has no stride to speak of.
  for (auto [stride, extent] :
       llvm::zip_equal(form->strides, op.getStaticLoopRanges()))
    if (extent == 1)
      stride = 0;
  return form;
}

bool rvp::canOverwrite(linalg::LinalgOp op, Value buffer) {
  OpOperand &result = *op.getDpsInitOperand(0);
  std::optional<LinearForm> written = getAccessForm(op, result);
  if (!written || !op.getMatchingIndexingMap(&result).isPermutation())
    return false;
  auto getBytes = [](Value value) {
    return getElementBytes(getElementTypeOrSelf(value), /*xlen=*/0);
  };
  return llvm::all_of(getAccesses(buffer), [&](OpOperand *access) {
    if (access->getOwner() != op)
      return !op->isAncestor(access->getOwner());
    return getAccessForm(op, *access) == written &&
           getBytes(access->get()) == getBytes(result.get());
  });
}

/// Returns the static subview of its root buffer that `view` lies within.
static memref::SubViewOp getEnclosingBox(Value view) {
  Value root = getRootBuffer(view);
  while (view != root) {
    Operation *op = view.getDefiningOp();
    view = op->getOperand(0);
    if (view == root && op->getNumOperands() == 1)
      return dyn_cast<memref::SubViewOp>(op);
  }
  return {};
}

bool rvp::areDisjoint(Value a, Value b) {
  memref::SubViewOp first = getEnclosingBox(a), second = getEnclosingBox(b);
  if (!first || !second)
    return false;
  auto endsBefore = [](memref::SubViewOp x, memref::SubViewOp y, size_t dim) {
    int64_t stride = x.getStaticStrides()[dim];
    return stride > 0 && y.getStaticStrides()[dim] > 0 &&
           x.getStaticOffsets()[dim] +
                   ((x.getStaticSizes()[dim] - 1) * stride) <
               y.getStaticOffsets()[dim];
  };
  return llvm::any_of(
      llvm::seq(first.getStaticSizes().size()), [&](size_t dim) {
        return endsBefore(first, second, dim) || endsBefore(second, first, dim);
      });
}
