//===- Liveness.cpp - When each buffer is in use --------------------------===//

#include "rvp/Analysis/Liveness.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/LayerRuns.h"

using namespace mlir;
using namespace rvp;

void Liveness::addTurns(BandsOp op) {
  for (const BandsOp::Turn &turn : op.getTurns()) {
    for (Operation &inner : *turn.stage)
      for (const Touch &touch : getTouches(&inner, {turn}))
        turns[touch.root][op].emplace_back(numSteps, touch);
    ++numSteps;
  }
}

void Liveness::number(Block &block) {
  for (Operation &op : block) {
    int64_t first = numSteps++;
    if (isa_and_present<scf::SCFDialect>(op.getDialect()))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          number(inner);
    if (auto bands = dyn_cast<BandsOp>(op))
      addTurns(bands);
    steps[&op] = {first, numSteps - 1};
  }
}

Lifetime Liveness::getSteps(Operation *op) const {
  while (!steps.contains(op))
    op = op->getParentOp();
  return steps.lookup(op);
}

/// Whether `access` is there only to give a linalg op the extent of its loops.
static bool isShapeOnly(OpOperand &access) {
  auto op = dyn_cast<linalg::LinalgOp>(access.getOwner());
  return op && op.isDpsInput(&access) &&
         !op.payloadUsesValueFromOperand(&access);
}

void Liveness::addBuffer(Value buffer) {
  Lifetime &lifetime = buffers[buffer];
  Operation *scope = buffer.getParentBlock()->getParentOp();
  for (OpOperand *access : getAccesses(buffer)) {
    if (isShapeOnly(*access))
      continue;
    Operation *repeated = access->getOwner();
    for (Operation *op = repeated; op != scope; op = op->getParentOp())
      if (!isa<scf::IfOp>(op))
        repeated = op;
    lifetime.include(getSteps(repeated));
  }
}

Liveness::Liveness(func::FuncOp entry)
    : xlen(getCodegenOptions(entry).target.xlen) {
  number(entry.front());
  bool preservesInputs = getCodegenOptions(entry).preserveInputs;
  for (Value argument : entry.getArguments()) {
    addBuffer(argument);
    PortAttr port = getPort(argument);
    Role role = port ? port.getRole() : Role::State;
    if (role != Role::Output)
      buffers[argument].include({0, 0});
    if (role != Role::Input || preservesInputs)
      buffers[argument].include({numSteps, numSteps});
  }
  ++numSteps;
  entry.walk([&](memref::AllocOp alloc) { addBuffer(alloc); });

  for (const LayerRun &run : getLayerRuns(entry))
    if (Operation *main = run.getMainOp())
      if (auto *found = buffers.find(getRootBuffer(getResultBuffer(main)));
          found != buffers.end())
        found->second.include(getSteps(run.ops.back()));
}

/// Appends the pieces of a buffer during the `steps` of one `rvp.bands`. A byte
/// is in use from when it is written for as long as it may still be read.
static void appendBandPieces(SmallVectorImpl<Piece> &pieces,
                             ArrayRef<std::pair<int64_t, Touch>> touches,
                             Lifetime steps, Span written, Span needed) {
  // What is needed after each touch, and before the first.
  std::vector<Span> later(touches.size());
  for (size_t i = touches.size(); i-- > 0;) {
    const Touch &touch = touches[i].second;
    later[i] = needed;
    if (touch.replaces && touch.bytes.begin <= needed.begin)
      needed.begin = std::max(needed.begin, touch.bytes.end);
    else if (touch.replaces && touch.bytes.end >= needed.end)
      needed.end = std::min(needed.end, touch.bytes.begin);
    if (touch.reads)
      needed = join(needed, touch.bytes);
  }
  auto append = [&](Lifetime when, Span bytes) {
    if (when.empty() || bytes.size() <= 0)
      return;
    if (!pieces.empty() && pieces.back().steps.last == when.first)
      pieces.back().bytes = join(pieces.back().bytes, toWords(bytes));
    else
      pieces.push_back({when, toWords(bytes)});
  };
  int64_t next = steps.first;
  for (auto [entry, after] : llvm::zip_equal(touches, later)) {
    const auto &[step, touch] = entry;
    Span held = intersect(written, needed);
    append({next, step - 1}, held);
    append({step, step}, join(held, touch.bytes));
    if (touch.writes)
      written = join(written, touch.bytes);
    needed = after;
    next = step + 1;
  }
  append({next, steps.last}, intersect(written, needed));
}

SmallVector<Piece, 1> Liveness::getPieces(Value buffer) const {
  SmallVector<Piece, 1> pieces;
  Lifetime lifetime = buffers.lookup(buffer), rest = lifetime;
  Span all =
      toWords({0, getBufferBytes(cast<ShapedType>(buffer.getType()), xlen)});
  if (auto found = turns.find(buffer); found != turns.end()) {
    for (const auto &[op, touches] : found->second) {
      Lifetime during = getSteps(op);
      if (rest.first < during.first)
        pieces.push_back({{rest.first, during.first - 1}, all});
      appendBandPieces(pieces, touches, during,
                       lifetime.first < during.first ? all : Span(),
                       lifetime.last > during.last ? all : Span());
      rest.first = during.last + 1;
    }
  }
  if (!rest.empty())
    pieces.push_back({rest, all});
  return pieces;
}

Value Liveness::findOverwritable(linalg::LinalgOp op) const {
  if (op.getNumDpsInits() != 1 || !steps.contains(op))
    return nullptr;
  int64_t step = getSteps(op).first;
  Value result = getRootBuffer(op.getDpsInits().front());
  if (buffers.lookup(result).first != step)
    return nullptr;
  for (Value input : op.getDpsInputs())
    if (Value operand = getRootBuffer(input);
        operand != result && buffers.lookup(operand).last == step &&
        canOverwrite(op, operand))
      return operand;
  return nullptr;
}
