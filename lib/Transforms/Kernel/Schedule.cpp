//===- Schedule.cpp - Keep loads and multiplies away from their uses ------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Target/MachineModel.h"
#include "rvp/Transforms/Kernel/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_SCHEDULE
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// How many ops ahead to look for one that can fill a stall.
constexpr int kLookahead = 24;

/// Whether the next instruction would wait for the result of `op`.
static bool isSlow(Operation *op, const MachineModel &machine) {
  if (isa<LoadOp>(op))
    return machine.load.stall > 0;
  return isa<DotOp, MulQOp, MulHOp, MulHAddOp, MulAddOp, arith::MulIOp>(op) &&
         machine.multiply.stall > 0;
}

/// Whether `op` takes no instruction, or becomes part of a load.
static bool isFree(Operation *op) {
  if (auto extract = dyn_cast<vector::ExtractOp>(op))
    return extract.getStaticPosition().front() == 0;
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return isa_and_present<LoadOp>(op->getOperand(0).getDefiningOp());
  return isa<arith::ConstantOp, arith::TruncIOp>(op);
}

/// Returns the instruction that computes `value`, if it is in `block`.
static Operation *getInstruction(Value value, Block *block) {
  Operation *def = value.getDefiningOp();
  while (def && isFree(def))
    def = def->getNumOperands() ? def->getOperand(0).getDefiningOp() : nullptr;
  return def && def->getBlock() == block ? def : nullptr;
}

namespace {
/// Walks a block in order, and where an op would wait for the one before it,
/// brings forward a later op that is ready. Only one value at a time is early,
/// so the block needs one register more at most, which tiles leave free.
class BlockScheduler {
public:
  BlockScheduler(Block &block, const MachineModel &machine)
      : block(block), machine(machine) {}

  void run() {
    for (Operation *op = &block.front(); op; op = op->getNextNode()) {
      if (isFree(op))
        continue;
      if (stalls(op))
        if (Operation *filler = findFiller(op))
          op = hoist(filler, op);
      issue(op);
    }
  }

private:
  bool reads(Operation *op, Operation *producer) {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return getInstruction(operand, &block) == producer;
    });
  }
  bool stalls(Operation *op) {
    return last && isSlow(last, machine) && reads(op, last);
  }

  void issue(Operation *op) {
    issued.insert(op);
    last = op;
    // The early value stops being extra where it would have been made.
    if (op == earlyUntil)
      earlyUntil = nullptr;
  }

  /// Whether `op` ends the life of an operand, and so needs no new register.
  bool reusesRegister(Operation *op) {
    return isa<StoreOp>(op) ||
           llvm::any_of(op->getOperands(), [&](Value value) {
             return getInstruction(value, &block) &&
                    llvm::all_of(value.getUsers(), [&](Operation *user) {
                      return user == op || issued.contains(user);
                    });
           });
  }

  Operation *findFiller(Operation *stalled) {
    Operation *op = stalled;
    for (int i = 0; i < kLookahead && (op = op->getNextNode()); ++i) {
      if (op->getNumRegions() > 0 || op->hasTrait<OpTrait::IsTerminator>())
        break;
      // A kernel never loads what it stores, nor stores twice to one place, so
      // only values order its ops.
      bool isReady = !isFree(op) && !stalls(op) &&
                     llvm::all_of(op->getOperands(), [&](Value operand) {
                       Operation *def = getInstruction(operand, &block);
                       return !def || issued.contains(def);
                     });
      if (!isReady)
        continue;
      if (reusesRegister(op))
        return op;
      // Moving a pointer, or overwriting a sum, that is still needed takes a
      // copy.
      if (earlyUntil || isa<AdvanceOp>(op))
        continue;
      earlyUntil = op->getNextNode();
      while (isFree(earlyUntil))
        earlyUntil = earlyUntil->getNextNode();
      return op;
    }
    return nullptr;
  }

  /// Moves `op` before `point`, with the free ops that it needs.
  Operation *hoist(Operation *op, Operation *point) {
    for (Value operand : op->getOperands()) {
      Operation *def = operand.getDefiningOp();
      if (def && isFree(def) && def->getBlock() == &block &&
          isAhead(def, point))
        hoist(def, point);
    }
    if (op == earlyUntil) {
      do
        earlyUntil = earlyUntil->getNextNode();
      while (isFree(earlyUntil));
    }
    op->moveBefore(point);
    return op;
  }

  /// Whether `op` is among the ops that the search from `point` looks at.
  static bool isAhead(Operation *op, Operation *point) {
    for (int i = 0; i <= kLookahead && point; ++i, point = point->getNextNode())
      if (point == op)
        return true;
    return false;
  }

  Block &block;
  const MachineModel &machine;
  DenseSet<Operation *> issued;
  Operation *last = nullptr;
  Operation *earlyUntil = nullptr;
};

struct Schedule : rvp::impl::ScheduleBase<Schedule> {
  void runOnOperation() override {
    MachineModel machine =
        MachineModel::get(getCodegenOptions(getOperation()).target);
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (hasFlag(function, Flag::Kernel))
        function.walk(
            [&](Block *block) { BlockScheduler(*block, machine).run(); });
  }
};
} // namespace
