//===- TileCost.cpp - Instructions and bytes of a tile program ------------===//

#include "rvp/Codegen/Contraction/TileProgram.h"

#include "rvp/Codegen/Contraction/PointerMoves.h"
#include "llvm/Support/MathExtras.h"

using namespace rvp;

/// What the cycles that a taken branch loses count for, beside instructions.
constexpr double kBranchWeight = 0.25;
/// And those that a dot waits for the one before it. Scheduling hides only the
/// waits that have other work near them.
constexpr double kStallWeight = 0.2;

static int64_t getMoveCost(int64_t bytes) {
  if (llvm::isInt<12>(bytes))
    return 1;
  return std::abs(bytes) < 4095 || bytes % 4096 == 0 ? 2 : 3;
}

static int64_t getStepCost(const ConvProblem &problem,
                           const Arithmetic &arithmetic, const TileOp &step) {
  switch (step.kind) {
  case TileOp::LoadInput:
  case TileOp::LoadSlot:
  case TileOp::Combine:
  case TileOp::Clear:
    return 1;
  case TileOp::Accumulate:
    return step.operands.size() == 2 ? 1 : arithmetic.cost;
  case TileOp::Widen:
    return problem.registerBytes == 8 ? 2 : 5;
  case TileOp::Rescale:
    return problem.registerStage.cost;
  case TileOp::Store:
    return 1 + step.lane + problem.laneStage.cost;
  }
  llvm_unreachable("unknown step");
}

namespace {

/// Counts the instructions that a program runs, and those that it is made of.
class Counter {
public:
  Counter(const ConvProblem &problem, const Arithmetic &arithmetic)
      : problem(problem), arithmetic(arithmetic) {}

  /// Adds `nest`, which is entered `entries` times. Returns whether it has
  /// loops.
  bool addNest(const Nest &nest, double entries);
  /// Adds the instructions that keep the accesses so far within reach.
  void addMoves();

  double executed = 0;
  int64_t written = 0;

private:
  void add(int64_t instructions, double times) {
    written += instructions;
    executed += times * double(instructions);
  }
  void addUse(size_t pointer, PointerUse use, double times) {
    uses[pointer].push_back(use);
    repeats[pointer].push_back(times);
  }

  const ConvProblem &problem;
  const Arithmetic &arithmetic;
  std::array<std::vector<PointerUse>, kNumPointers> uses;
  std::array<std::vector<double>, kNumPointers> repeats;
};

} // namespace

bool Counter::addNest(const Nest &nest, double entries) {
  double trips = entries * double(nest.trips);
  for (size_t pointer = 0; pointer < kNumPointers && nest.trips > 1; ++pointer)
    addUse(pointer, {PointerUse::LoopBegin, nest.strides[pointer], nest.trips},
           entries);

  const TileOp *previous = nullptr;
  for (const TileOp &step : nest.steps) {
    add(getStepCost(problem, arithmetic, step), trips);
    if (step.accessesMemory())
      addUse(step.pointer, {PointerUse::Access, step.address}, trips);
    if (previous && previous->kind == TileOp::Accumulate &&
        step.kind == TileOp::Accumulate && previous->result == step.result)
      executed += trips * kStallWeight * problem.machine.multiply.stall;
    previous = &step;
  }
  bool hasLoops = false;
  for (const Nest &child : nest.children)
    hasLoops |= addNest(child, trips);
  if (nest.trips == 1)
    return hasLoops;

  for (size_t pointer = 0; pointer < kNumPointers; ++pointer)
    addUse(pointer, {PointerUse::LoopEnd}, trips);
  // The end of an outer loop waits on the stack.
  size_t counter = chooseCounter(nest.strides) % kNumPointers;
  add(getMoveCost(nest.trips * nest.strides[counter]) + hasLoops, entries);
  add(1 + hasLoops, trips);
  executed += trips * kBranchWeight * problem.machine.takenCycles;
  return true;
}

void Counter::addMoves() {
  for (size_t pointer = 0; pointer < kNumPointers; ++pointer) {
    planMoves(uses[pointer], pointer == kInput ? problem.inputAlignment : 0);
    for (auto [use, times] : llvm::zip_equal(uses[pointer], repeats[pointer]))
      if (use.move != 0)
        add(getMoveCost(use.move), times);
  }
}

TileCost rvp::getCost(const ConvProblem &problem, const TileProgram &program) {
  Counter counter(problem, program.arithmetic);
  for (const Nest &nest : program.nests)
    counter.addNest(nest, 1);
  counter.addMoves();
  double executed = counter.executed;
  int64_t written = counter.written;

  int64_t constantBytes = program.constantBytes;
  if (problem.isDynamic) {
    // Each weight takes a load, a store and at times an add, on every run.
    int64_t weights =
        std::exchange(constantBytes, 0) / program.arithmetic.weightBytes;
    executed += 2.5 * double(weights);
    for (const WeightTable &table : program.tables)
      written += int64_t(table.slots.size()) * 2 * program.arithmetic.lanes *
                 program.arithmetic.elements;
  }
  // Few instructions of a packed tile have a 16-bit form; a scalar add has.
  double bytesEach = program.arithmetic.cost == 1 ? 3.85 : 3.2;
  return {executed, int64_t(double(written) * bytesEach), constantBytes};
}
