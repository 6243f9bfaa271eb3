//===- TileCost.cpp - Instructions and bytes of a tile program ------------===//

#include "rvp/Transforms/Contraction/TileProgram.h"

#include "llvm/Support/MathExtras.h"

using namespace rvp;

/// A taken branch loses cycles, which count for a little beside instructions.
constexpr double kBranchPenalty = 0.5;
/// So does a dot that waits for the one before it. Scheduling hides only those
/// that have other work near them.
constexpr double kStallPenalty = 0.2;

static int64_t getMoveCost(int64_t bytes) {
  if (llvm::isInt<12>(bytes))
    return 1;
  return std::abs(bytes) < 4095 || bytes % 4096 == 0 ? 2 : 3;
}

static int64_t getStepCost(const ConvProblem &problem,
                           const Arithmetic &arithmetic, const Step &step) {
  switch (step.kind) {
  case Step::LoadInput:
  case Step::LoadSlot:
  case Step::Combine:
  case Step::Clear:
    return 1;
  case Step::Accumulate:
    return step.operands.size() == 2 ? 1 : arithmetic.cost;
  case Step::Widen:
    return problem.registerBytes == 8 ? 2 : 5;
  case Step::Rescale:
    return problem.registerStage.cost;
  case Step::Store:
    return 1 + step.lane + problem.laneStage.cost;
  case Step::Move:
    return getMoveCost(step.address);
  }
  llvm_unreachable("unknown step");
}

/// Adds `nest`, which is entered `entries` times. Returns whether it has loops.
static bool addNest(const ConvProblem &problem, const Arithmetic &arithmetic,
                    const Nest &nest, double entries, double &executed,
                    int64_t &written) {
  double trips = entries * double(nest.trips);
  int64_t body = 0;
  const Step *previous = nullptr;
  for (const Step &step : nest.steps) {
    body += getStepCost(problem, arithmetic, step);
    if (previous && previous->kind == Step::Accumulate &&
        step.kind == Step::Accumulate && previous->result == step.result)
      executed += trips * kStallPenalty;
    previous = &step;
  }
  bool hasLoops = false;
  for (const Nest &child : nest.children)
    hasLoops |= addNest(problem, arithmetic, child, trips, executed, written);
  if (nest.trips > 1) {
    // The end of an outer loop waits on the stack.
    int64_t setup =
        getMoveCost(nest.trips * nest.strides[nest.counter]) + hasLoops;
    body += 1 + hasLoops;
    written += setup;
    executed += entries * double(setup) + trips * kBranchPenalty;
  }
  written += body;
  executed += trips * double(body);
  return hasLoops || nest.trips > 1;
}

TileCost rvp::getCost(const ConvProblem &problem, const TileProgram &program) {
  int64_t written = 0;
  double executed = 0;
  for (const Nest &nest : program.nests)
    addNest(problem, program.arithmetic, nest, 1, executed, written);
  int64_t constantBytes = program.constantBytes;
  if (problem.isDynamic) {
    // Each weight takes a load, a store and at times an add, on every run.
    int64_t weights =
        std::exchange(constantBytes, 0) / program.arithmetic.weightBytes;
    executed += 2.5 * double(weights);
    for (const Pool &pool : program.pools)
      written += int64_t(pool.slots.size()) * 2 * program.arithmetic.lanes *
                 program.arithmetic.elements;
  }
  // Few instructions of a packed tile have a 16-bit form; a scalar add has.
  double bytesEach = program.arithmetic.cost == 1 ? 3.85 : 3.2;
  return {executed, int64_t(double(written) * bytesEach), constantBytes};
}
