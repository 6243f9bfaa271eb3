//===- Liveness.cpp - When each buffer is in use --------------------------===//

#include "rvp/Analysis/Liveness.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/LayerRuns.h"

using namespace mlir;
using namespace rvp;

void Liveness::number(Block &block) {
  for (Operation &op : block) {
    int64_t first = numSteps++;
    if (isa_and_present<scf::SCFDialect>(op.getDialect()))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          number(inner);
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

Liveness::Liveness(func::FuncOp entry) {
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
