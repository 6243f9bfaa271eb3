//===- PlacePointers.cpp - From steps and addresses to moves --------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Codegen/Contraction/PointerMoves.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Kernel/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_PLACEPOINTERS
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static Value advance(OpBuilder &builder, Location loc, Value pointer,
                     int64_t bytes) {
  if (bytes == 0)
    return pointer;
  return AdvanceOp::create(builder, loc, pointer.getType(), pointer, bytes,
                           /*ordered=*/true);
}

namespace {

/// The accesses and loops that one argument of a function goes through.
struct Trace {
  /// Follows `pointer`. Fails if anything needs it where it stood before.
  LogicalResult follow(Value pointer);

  SmallVector<PointerUse> uses;
  SmallVector<OpOperand *> operands;
};

class PointerPlacer {
public:
  explicit PointerPlacer(func::FuncOp function);

  void lower(Block &block);

private:
  /// What an operand gets from the one register of an argument.
  struct Placement {
    unsigned argument = 0;
    int64_t move = 0;
    /// The offset of an access, or the move at the end of a loop's trip.
    int64_t bytes = 0;
  };

  Value move(OpBuilder &builder, Location loc, unsigned argument,
             int64_t bytes) {
    return registers[argument] =
               advance(builder, loc, registers[argument], bytes);
  }
  template <typename AccessOp>
  void lowerAccess(AccessOp op);
  void lowerLoop(LoopOp loop);

  DenseMap<OpOperand *, Placement> placements;
  /// Where each argument stands at this point.
  SmallVector<Value> registers;
};

} // namespace

LogicalResult Trace::follow(Value pointer) {
  SmallVector<OpOperand *> ordered(llvm::make_pointer_range(pointer.getUses()));
  if (llvm::any_of(ordered, [&](OpOperand *use) {
        return use->getOwner()->getBlock() != pointer.getParentBlock();
      }))
    return failure();
  llvm::sort(ordered, [](OpOperand *a, OpOperand *b) {
    return a->getOwner()->isBeforeInBlock(b->getOwner());
  });

  Operation *previous = nullptr;
  for (OpOperand *use : ordered) {
    Operation *op = use->getOwner();
    operands.push_back(use);
    if (isa<LoadOp, StoreOp>(op)) {
      uses.push_back({PointerUse::Access, isa<LoadOp>(op)
                                              ? cast<LoadOp>(op).getOffset()
                                              : cast<StoreOp>(op).getOffset()});
      continue;
    }
    auto loop = dyn_cast<LoopOp>(op);
    unsigned index = use->getOperandNumber();
    if (!loop || index >= loop.getPointers().size() ||
        !loop.getResult(index).use_empty() || std::exchange(previous, op) == op)
      return failure();
    uses.push_back({PointerUse::LoopBegin, loop.getSteps()[index],
                    int64_t(loop.getTrips())});
    if (failed(follow(loop.getBody()->getArgument(index))))
      return failure();
    uses.push_back({PointerUse::LoopEnd});
    operands.push_back(use);
  }
  return success();
}

PointerPlacer::PointerPlacer(func::FuncOp function)
    : registers(function.getArguments()) {
  for (BlockArgument argument : function.getArguments()) {
    Trace trace;
    if (!isa<PointerType>(argument.getType()) || failed(trace.follow(argument)))
      continue;
    planMoves(trace.uses);
    for (auto [use, operand] : llvm::zip_equal(trace.uses, trace.operands)) {
      if (use.kind == PointerUse::LoopEnd)
        placements[operand].bytes = use.move;
      else
        placements[operand] = {argument.getArgNumber(), use.move, use.bytes};
    }
  }
}

template <typename AccessOp>
void PointerPlacer::lowerAccess(AccessOp op) {
  auto found = placements.find(&op.getBaseMutable());
  if (found == placements.end())
    return;
  OpBuilder builder(op);
  op.getBaseMutable().set(
      move(builder, op.getLoc(), found->second.argument, found->second.move));
  op.setOffset(found->second.bytes);
}

/// Builds an scf.while that tests at the bottom whether a pointer is at its
/// end.
void PointerPlacer::lowerLoop(LoopOp loop) {
  OpBuilder builder(loop);
  Location loc = loop.getLoc();
  Block &body = *loop.getBody();

  // The pointers that go through the loop, by their position among its
  // operands.
  SmallVector<unsigned> positions;
  SmallVector<std::optional<Placement>> placed;
  SmallVector<Value> state;
  SmallVector<int64_t> steps;
  for (auto [index, step] : llvm::enumerate(loop.getSteps())) {
    OpOperand &operand = loop->getOpOperand(index);
    auto found = placements.find(&operand);
    if (found == placements.end() && step == 0) {
      body.getArgument(index).replaceAllUsesWith(operand.get());
      loop.getResult(index).replaceAllUsesWith(operand.get());
      continue;
    }
    positions.push_back(index);
    steps.push_back(step);
    placed.push_back(found == placements.end() ? std::nullopt
                                               : std::optional(found->second));
    state.push_back(placed.back() ? move(builder, loc, placed.back()->argument,
                                         placed.back()->move)
                                  : operand.get());
    placements.erase(&operand);
  }
  size_t counter = chooseCounter(steps);
  if (counter == steps.size()) {
    // Where no pointer moves, a copy of one counts the trips.
    state.push_back(state.empty() ? loop.getPointers().front() : state.front());
    steps.push_back(1);
    placed.emplace_back();
  }
  Value end = advance(builder, loc, state[counter],
                      int64_t(loop.getTrips()) * steps[counter]);
  llvm::append_range(state, loop.getInits());

  auto enter = [&](ValueRange old, ValueRange values) {
    for (auto [position, placement, value] :
         llvm::zip(positions, placed, values)) {
      old[position].replaceAllUsesWith(value);
      if (placement)
        registers[placement->argument] = value;
    }
    for (auto [from, to] :
         llvm::zip_equal(old.drop_front(loop.getSteps().size()),
                         values.drop_front(steps.size())))
      from.replaceAllUsesWith(to);
  };
  auto buildTrip = [&](OpBuilder &inner, Location, ValueRange arguments) {
    enter(body.getArguments(), arguments);
    Block *block = inner.getInsertionBlock();
    block->getOperations().splice(block->end(), body.getOperations());
    lower(*block);
    Operation *yield = &block->back();
    SmallVector<Value> next;
    for (auto [placement, step, pointer] : llvm::zip(placed, steps, arguments))
      next.push_back(
          placement ? move(inner, loc, placement->argument, placement->bytes)
                    : advance(inner, loc, pointer, step));
    llvm::append_range(next, yield->getOperands());
    yield->erase();
    scf::ConditionOp::create(
        inner, loc, DiffersOp::create(inner, loc, next[counter], end), next);
  };
  auto lowered = scf::WhileOp::create(
      builder, loc, ValueRange(state).getTypes(), state, buildTrip,
      [&](OpBuilder &inner, Location, ValueRange arguments) {
        scf::YieldOp::create(inner, loc, arguments);
      });
  enter(loop.getResults(), lowered.getResults());
  loop.erase();
}

static void lowerLaunch(LaunchOp launch) {
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  Type pointer = builder.getType<PointerType>();
  SmallVector<Value> addresses;
  for (auto [buffer, offset] :
       llvm::zip_equal(launch.getOperands(), launch.getOffsets()))
    addresses.push_back(builder.createOrFold<AdvanceOp>(
        pointer, AddressOp::create(builder, pointer, buffer), offset));
  func::CallOp::create(builder, launch.getKernel(), TypeRange(), addresses);
  launch.erase();
}

void PointerPlacer::lower(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto load = dyn_cast<LoadOp>(op))
      lowerAccess(load);
    else if (auto store = dyn_cast<StoreOp>(op))
      lowerAccess(store);
    else if (auto loop = dyn_cast<LoopOp>(op))
      lowerLoop(loop);
    else if (auto launch = dyn_cast<LaunchOp>(op))
      lowerLaunch(launch);
    else
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          lower(inner);
  }
}

namespace {

struct PlacePointers : rvp::impl::PlacePointersBase<PlacePointers> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      PointerPlacer placer(function);
      for (Block &block : function)
        placer.lower(block);
    }
  }
};

} // namespace
