//===- Schedule.cpp - Order the ops of kernels for the core ---------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Codegen/Contraction/ListScheduler.h"
#include "rvp/Codegen/Contraction/TileProgram.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Kernel/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_SCHEDULE
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Whether `op` takes no instruction, or becomes part of a load.
static bool takesNoInstruction(Operation *op) {
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return extract.getStaticPosition().front() == 0;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return isa_and_present<LoadOp>(op->getOperand(0).getDefiningOp());
  if (auto broadcast = dyn_cast<vector::BroadcastOp>(op))
    return broadcast.getType().getNumElements() == 1;
  return isa<arith::ConstantOp, arith::TruncIOp, vector::BitCastOp,
             vector::ShapeCastOp>(op);
}

/// Returns the value whose register holds `value`, or null for a constant.
static Value getHolder(Value value) {
  while (Operation *def = value.getDefiningOp()) {
    if (!takesNoInstruction(def))
      break;
    if (def->getNumOperands() == 0)
      return nullptr;
    value = def->getOperand(0);
  }
  return value;
}

namespace {
class BlockScheduler {
public:
  BlockScheduler(const CodegenOptions &options, bool hasPairs)
      : options(options), hasPairs(hasPairs),
        machine(MachineModel::get(options.target)) {}
  void run(Block &block);

private:
  void addLive(Value value) {
    if (Value holder = getHolder(value); holder && !onStack.contains(holder))
      live.insert(holder);
  }
  /// `ops` follow each other, and `live` has what is needed after them.
  void reorder(ArrayRef<Operation *> ops);

  const CodegenOptions &options;
  /// Pairs leave gaps between the registers in use.
  bool hasPairs;
  MachineModel machine;
  DenseSet<Value> live;
  /// What a long block does not keep a register for.
  DenseSet<Value> onStack;
};

struct Schedule : rvp::impl::ScheduleBase<Schedule> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!hasFlag(function, Flag::Kernel))
        continue;
      bool hasPairs = !collect<CopyPairOp>(function).empty();
      function.walk(
          [&](Block *block) { BlockScheduler(options, hasPairs).run(*block); });
    }
  }
};
} // namespace

void BlockScheduler::reorder(ArrayRef<Operation *> ops) {
  // A kernel loads what it has stored only in a later loop, and stores to no
  // place twice, so only values order these ops.
  StraightCode code;
  DenseMap<Value, int32_t> numbers;
  auto getNumber = [&](Value value) {
    auto [entry, isNew] = numbers.try_emplace(value);
    if (isNew) {
      entry->second = code.addValue(
          value.getType().isInteger(64) && options.target.xlen == 32 ? 2 : 1);
      code.values.back().isKept = live.contains(value);
    }
    return entry->second;
  };
  int64_t registers = MachineModel::kRegisters;
  SmallVector<Operation *> real;
  SmallVector<Operation *, 1> first;
  DenseMap<Value, SmallVector<Operation *, 1>> followers;
  for (Operation *op : ops) {
    if (takesNoInstruction(op)) {
      Value holder = getHolder(op->getResult(0));
      auto made = followers.find(holder);
      (made == followers.end() ? first : made->second).push_back(op);
      continue;
    }
    if (op->getNumResults() > 1 && !isa<CopyPairOp>(op))
      return;
    real.push_back(op);
    StraightCode::Instruction instruction{getInstructionKind(op, options)};
    for (Value operand : op->getOperands())
      if (Value holder = getHolder(operand);
          holder && !onStack.contains(holder))
        instruction.operands.push_back(getNumber(holder));
    for (Value result : op->getResults()) {
      getNumber(result);
      followers.try_emplace(result);
    }
    if (op->getNumResults() != 0)
      instruction.result = getNumber(op->getResult(0));
    instruction.writesPair = isa<CopyPairOp>(op);
    // Moving a pointer, or adding to a sum, that is still needed takes a copy.
    if (Value holder =
            op->getNumOperands() ? getHolder(op->getOperand(0)) : nullptr;
        holder &&
        (isa<AdvanceOp>(op) || instruction.kind == InstructionKind::Dot))
      instruction.overwrites = getNumber(holder);
    // Several instructions, or a constant, need registers that do not show.
    if (estimateCost(op, options).instructions > 1 && !isa<LoadOp>(op))
      registers = MachineModel::kRegisters - 2;
    code.instructions.push_back(std::move(instruction));
  }
  if (real.size() < 3)
    return;
  registers -= llvm::count_if(
      live, [&](Value value) { return !numbers.contains(value); });

  Operation *end = ops.back()->getNextNode();
  std::vector<int32_t> order = schedule(code, machine, registers).order;
  for (Operation *op : first)
    op->moveBefore(end);
  for (int32_t index : order) {
    real[index]->moveBefore(end);
    for (Value result : real[index]->getResults())
      for (Operation *op : followers.lookup(result))
        op->moveBefore(end);
  }
}

void BlockScheduler::run(Block &block) {
  if (block.getOperations().size() >= kLongBlock && !hasPairs) {
    for (auto test : block.getOps<DiffersOp>())
      if (test.getRhs().getParentBlock() != &block && test.getRhs().hasOneUse())
        onStack.insert(test.getRhs());
    for (Value argument : block.getArguments())
      if (argument.hasOneUse() &&
          *argument.user_begin() == block.getTerminator())
        onStack.insert(argument);
  }
  // What a loop reads from outside stays in registers. What only the loops
  // round it need can wait on the stack.
  if (!isa<func::FuncOp>(block.getParentOp()))
    for (Operation &op : block)
      for (Value operand : op.getOperands())
        if (Value holder = getHolder(operand);
            holder && holder.getParentBlock() != &block)
          addLive(holder);

  SmallVector<Operation *> all(llvm::make_pointer_range(block));
  auto isBarrier = [](Operation *op) {
    return op->getNumRegions() != 0 || op->hasTrait<OpTrait::IsTerminator>();
  };
  for (ArrayRef<Operation *> rest = all; !rest.empty();) {
    size_t count =
        llvm::find_if(llvm::reverse(rest), isBarrier) - rest.rbegin();
    ArrayRef<Operation *> part = rest.take_back(std::max<size_t>(count, 1));
    if (count != 0)
      reorder(part);
    for (Operation *op : llvm::reverse(part)) {
      for (Value result : op->getResults())
        live.erase(result);
      for (Value operand : op->getOperands())
        addLive(operand);
      visitUsedValuesDefinedAbove(op->getRegions(),
                                  [&](OpOperand *use) { addLive(use->get()); });
    }
    rest = rest.drop_back(part.size());
  }
}
