//===- ShiftState.cpp - Move a streaming model's state once ---------------===//

#include "Arena.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_SHIFTSTATE
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Returns what the op of `access` reads and writes, if it copies one stretch
/// of bytes to another in the same order.
static std::optional<std::pair<Touch, Touch>> matchCopy(OpOperand *access) {
  auto op = dyn_cast<linalg::GenericOp>(access->getOwner());
  if (!op || !isa<func::FuncOp>(op->getParentOp()) ||
      op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      op.getBody()->getTerminator()->getOperand(0) !=
          op.getBody()->getArgument(0))
    return std::nullopt;
  for (OpOperand &operand : op->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(operand.get().getType());
    if (!type || !type.areTrailingDimsContiguous(type.getRank()) ||
        !op.getMatchingIndexingMap(&operand).isIdentity() ||
        !getByteOffset(operand.get()))
      return std::nullopt;
  }
  SmallVector<Touch> touches = getTouches(op);
  return touches.size() == 2 ? std::optional(std::pair(touches[0], touches[1]))
                             : std::nullopt;
}

static void shift(BlockArgument state, func::FuncOp entry) {
  SmallVector<OpOperand *> accesses = getAccesses(state);
  if (accesses.size() != 2)
    return;
  if (mayWrite(*accesses[0]))
    std::swap(accesses[0], accesses[1]);
  auto load = matchCopy(accesses[0]), store = matchCopy(accesses[1]);
  auto initial = dyn_cast<DenseElementsAttr>(getPort(state).getInitial());
  if (!load || !store || !initial || load->first.root != state ||
      store->second.root != state)
    return;
  Operation *loader = accesses[0]->getOwner(),
            *storer = accesses[1]->getOwner();
  auto window = load->second.root.getDefiningOp<memref::AllocOp>();
  Span all{0, getBufferBytes(cast<ShapedType>(state.getType()), 64)},
      loaded = load->second.bytes, kept = store->first.bytes;
  // Where the last run left what this one loads.
  int64_t from = kept.begin + load->first.bytes.begin;
  Type element = getElementTypeOrSelf(state);
  if (!window || store->first.root != window || loaded.begin != 0 ||
      kept.size() != all.size() || from == 0 || from % 4 || loaded.end % 4 ||
      !loader->isBeforeInBlock(storer) || element.isIndex() ||
      !ConstantWriter::supports(element))
    return;

  // The move comes first, and what it will move must be final.
  Operation *first = loader;
  for (OpOperand *access : getAccesses(window)) {
    Operation *op = entry.front().findAncestorOpInBlock(*access->getOwner());
    bool isEarly = op->isBeforeInBlock(loader);
    if (mayWrite(*access) && storer->isBeforeInBlock(op))
      return;
    if (isEarly && llvm::any_of(getTouches(op), [&](const Touch &touch) {
          return touch.root == window &&
                 intersect(touch.bytes, loaded).size() > 0;
        }))
      return;
    if (op->isBeforeInBlock(first))
      first = op;
  }

  MemRefType type = window.getType();
  int64_t start = kept.begin / getElementBytes(element, 64);
  ConstantWriter writer(RankedTensorType::get(type.getShape(), element));
  auto words =
      initial
          .bitcast(IntegerType::get(entry.getContext(), getWordWidth(element)))
          .getValues<APInt>();
  writer.fill(words[0].getSExtValue());
  for (auto [index, word] : llvm::enumerate(words))
    writer.set(start + int64_t(index), word.getSExtValue());
  entry.setArgAttr(
      state.getArgNumber(), PortAttr::name,
      PortAttr::get(entry.getContext(), Role::State, writer.finish()));

  LayerOp own = findLayer(loader), next = findLayer(first);
  OpBuilder builder(next && next->getBlock() == first->getBlock() ? next
                                                                  : first);
  if (own)
    cast<LayerOp>(builder.clone(*own)).setPartial(true);
  Location loc = loader->getLoc();
  loader->erase();
  storer->erase();
  for (SmallVector<Operation *> views(state.getUsers()); !views.empty();) {
    Operation *view = views.back();
    if (view->use_empty())
      views.pop_back_val()->erase();
    else
      llvm::append_range(views, view->getUsers());
  }
  state.setType(type);
  MoveOp::create(builder, loc, state,
                 arith::ConstantIndexOp::create(builder, loc, from), state,
                 loaded.size(), /*descending=*/false);
  window.replaceAllUsesWith(state);
  window.erase();
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(), {}));
}

namespace {
struct ShiftState : rvp::impl::ShiftStateBase<ShiftState> {
  void runOnOperation() override {
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return signalPassFailure();
    for (BlockArgument argument : entry.getArguments())
      if (isState(argument))
        shift(argument, entry);
  }
};
} // namespace
