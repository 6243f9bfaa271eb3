//===- TileCost.cpp - Instructions and bytes of a tile program ------------===//

#include "rvp/Codegen/Contraction/TileProgram.h"

#include "rvp/Codegen/Contraction/ListScheduler.h"
#include "rvp/Codegen/Contraction/PointerMoves.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/MathExtras.h"

using namespace rvp;

/// For no core in particular: what a taken branch counts for, beside
/// instructions, and a dot that waits for the one before it.
constexpr double kBranchCost = 0.5;
constexpr double kStallCost = 0.2;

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
  case TileOp::LoadSide:
    return step.lane && arithmetic.lanes == 2 ? 4 : 1;
  case TileOp::Expand:
    return 0;
  case TileOp::CopyPair:
    return 1;
  case TileOp::RescalePair:
    return 5;
  case TileOp::RescaleOnto:
    return 2;
  case TileOp::StoreWord:
    return 1 + problem.scalar.cost;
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

/// Calls `add` with the kind of each instruction of `step`.
static void forEachKind(const ConvProblem &problem,
                        const Arithmetic &arithmetic, const TileOp &step,
                        llvm::function_ref<void(InstructionKind)> add) {
  int64_t rest = getStepCost(problem, arithmetic, step);
  auto addOne = [&](InstructionKind kind) {
    add(kind);
    --rest;
  };
  if (step.kind == TileOp::Rescale || step.kind == TileOp::Store)
    llvm::for_each(
        (step.kind == TileOp::Store ? problem.laneStage : problem.registerStage)
            .kinds,
        addOne);
  else if (step.kind == TileOp::RescalePair)
    llvm::for_each(std::array{InstructionKind::Multiply, InstructionKind::Plain,
                              InstructionKind::Dot, InstructionKind::Packed,
                              InstructionKind::Clip},
                   addOne);
  else if (step.kind == TileOp::RescaleOnto)
    llvm::for_each(std::array{InstructionKind::Dot, InstructionKind::Clip},
                   addOne);
  else if (step.kind == TileOp::StoreWord)
    addOne(problem.scalar.cost == 1 ? InstructionKind::Dot
                                    : InstructionKind::Multiply);
  else if (step.accessesMemory())
    addOne((step.kind == TileOp::LoadSide ? problem.sideBytes < 4
                                          : !arithmetic.isPacked)
               ? InstructionKind::NarrowLoad
               : InstructionKind::Load);
  else if (step.kind == TileOp::Combine || step.kind == TileOp::CopyPair)
    addOne(InstructionKind::Packed);
  else if (step.kind == TileOp::Accumulate && step.operands.size() == 3)
    addOne(arithmetic.isPacked || arithmetic.cost == 1
               ? InstructionKind::Dot
               : InstructionKind::Multiply);
  while (rest > 0)
    addOne(step.pointer == kOutput && rest == 1 ? InstructionKind::Store
                                                : InstructionKind::Plain);
}

/// Returns the cycles of `steps` if only the core's units held them up.
static double boundCycles(const ConvProblem &problem,
                          const Arithmetic &arithmetic,
                          llvm::ArrayRef<TileOp> steps) {
  const MachineModel &machine = problem.machine;
  std::array<double, 5> busy{};
  double count = 0, waits = 0;
  for (auto [index, step] : llvm::enumerate(steps)) {
    forEachKind(problem, arithmetic, step, [&](InstructionKind kind) {
      Timing timing = machine.getTiming(kind);
      busy[timing.unit] += timing.busy;
      ++count;
    });
    waits += index > 0 && step.kind == TileOp::Accumulate &&
             steps[index - 1].result == step.result;
  }
  double issue = count / machine.width,
         unit = std::max(busy[Timing::DSP], busy[Timing::Memory]);
  return std::max(issue, unit) +
         0.1 * (std::min(issue, unit) -
                (machine.width * machine.dotBusy == 1 ? unit : 0)) +
         kStallCost * waits * (machine.dotToDSP - machine.dotBusy) +
         machine.loadToDSP - 2;
}

/// Returns the cycles of `steps` in the order that the scheduler would find.
/// `live` has the variables that are needed after them, and then before.
static double scheduleCycles(const ConvProblem &problem,
                             const Arithmetic &arithmetic,
                             llvm::ArrayRef<TileOp> steps, int64_t registers,
                             llvm::DenseSet<int32_t> &live) {
  StraightCode code;
  llvm::DenseMap<int32_t, int32_t> valueOf;
  auto getValue = [&](int32_t variable) {
    auto [entry, isNew] = valueOf.try_emplace(variable);
    return isNew ? entry->second = code.addValue() : entry->second;
  };
  for (const TileOp &step : steps) {
    // Each instruction takes the one before it, and the next operand.
    llvm::ArrayRef<int32_t> operands = step.operands;
    int32_t last = -1;
    int64_t left = getStepCost(problem, arithmetic, step);
    forEachKind(problem, arithmetic, step, [&](InstructionKind kind) {
      StraightCode::Instruction instruction{kind};
      if (last >= 0)
        instruction.operands.push_back(last);
      for (--left;
           !operands.empty() && (left == 0 || instruction.operands.size() < 2);
           operands = operands.drop_front())
        instruction.operands.push_back(getValue(operands.front()));
      if (kind != InstructionKind::Store)
        instruction.result = last = code.addValue();
      if (step.kind == TileOp::Accumulate && kind == InstructionKind::Dot &&
          step.operands.front() == step.result)
        instruction.overwrites = instruction.operands.front();
      if ((instruction.writesPair = step.kind == TileOp::CopyPair))
        valueOf[step.result + 1] = code.addValue();
      code.instructions.push_back(std::move(instruction));
    });
    if (step.result >= 0)
      valueOf[step.result] = last;
  }
  for (int32_t variable : live)
    code.values[getValue(variable)].isKept = true;
  for (const TileOp &step : llvm::reverse(steps)) {
    live.erase(step.result);
    if (step.kind == TileOp::CopyPair)
      live.erase(step.result + 1);
    live.insert_range(step.operands);
  }
  return double(schedule(code, problem.machine, registers).cycles);
}

/// Adds to `needed` the variables that `nest` reads before it writes them.
static void addNeeds(const Nest &nest, llvm::DenseSet<int32_t> &written,
                     llvm::DenseSet<int32_t> &needed) {
  for (const TileOp &step : nest.steps) {
    for (int32_t operand : step.operands)
      if (!written.contains(operand))
        needed.insert(operand);
    written.insert(step.result);
    if (step.kind == TileOp::CopyPair)
      written.insert(step.result + 1);
  }
  for (const Nest &child : nest.children)
    addNeeds(child, written, needed);
}

/// Returns what the real order of one trip of `nest` adds to its bound.
static double getStalls(const ConvProblem &problem, const TileProgram &program,
                        const Nest &nest, llvm::DenseSet<int32_t> &live,
                        bool isReduction = false) {
  if (nest.trips > 1) {
    llvm::DenseSet<int32_t> written;
    addNeeds(nest, written, live);
  }
  double stalls = 0;
  for (const Nest &child : llvm::reverse(nest.children))
    stalls += double(child.trips) * getStalls(problem, program, child, live,
                                              nest.reduction != Nest::None);
  if (nest.steps.empty() || nest.steps.front().kind == TileOp::Expand)
    return stalls;
  bool hasPairs = llvm::any_of(nest.steps, [](const TileOp &step) {
    return step.kind == TileOp::CopyPair;
  });
  int64_t registers =
      getTileRegisters(hasPairs ? 0 : nest.steps.size(), isReduction) + 1 -
      problem.reservedRegisters - !program.channelTables.empty();
  return stalls +
         scheduleCycles(problem, program.arithmetic, nest.steps, registers,
                        live) -
         boundCycles(problem, program.arithmetic, nest.steps);
}

namespace {

/// Counts the instructions that a program runs, and those that it is made of.
class Counter {
public:
  Counter(const ConvProblem &problem, const TileProgram &program)
      : problem(problem), program(program), arithmetic(program.arithmetic),
        numPointers(problem.sideBytes || !program.channelTables.empty()
                        ? kNumPointers
                        : kChannels) {}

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
    executed += times * double(instructions) / problem.machine.width;
  }
  void addUse(size_t pointer, PointerUse use, double times) {
    uses[pointer].push_back(use);
    repeats[pointer].push_back(times);
  }

  const ConvProblem &problem;
  const TileProgram &program;
  const Arithmetic &arithmetic;
  size_t numPointers;
  std::array<std::vector<PointerUse>, kNumPointers> uses;
  std::array<std::vector<double>, kNumPointers> repeats;
};

} // namespace

bool Counter::addNest(const Nest &nest, double entries) {
  double trips = entries * double(nest.trips);
  for (size_t pointer = 0; pointer < numPointers && nest.trips > 1; ++pointer)
    addUse(pointer, {PointerUse::LoopBegin, nest.strides[pointer], nest.trips},
           entries);

  int64_t writtenBefore = written;
  bool isNamed = problem.machine.isNamed;
  if (isNamed && !nest.steps.empty())
    executed += trips * boundCycles(problem, arithmetic, nest.steps);
  const TileOp *previous = nullptr;
  for (const TileOp &step : nest.steps) {
    add(getStepCost(problem, arithmetic, step), isNamed ? 0 : trips);
    if (step.kind == TileOp::Expand) {
      Compression form(program.weightTables[step.slot], program.storage);
      add(form.entries                       ? 21
          : program.storage == Storage::Byte ? 35
          : arithmetic.isPacked              ? 27
                                             : 43,
          trips * double(form.trips * form.channels));
      add(12, trips * double(form.channels));
    }
    if (step.accessesMemory())
      addUse(step.pointer, {PointerUse::Access, step.address}, trips);
    if (!isNamed && previous && previous->kind == TileOp::Accumulate &&
        step.kind == TileOp::Accumulate && previous->result == step.result)
      executed += trips * kStallCost;
    previous = &step;
  }
  bool hasLoops = false;
  for (const Nest &child : nest.children)
    hasLoops |= addNest(child, trips);
  if (nest.trips == 1)
    return hasLoops;

  for (size_t pointer = 0; pointer < numPointers; ++pointer)
    addUse(pointer, {PointerUse::LoopEnd}, trips);
  // The end of an outer loop waits on the stack.
  size_t counter = chooseCounter(nest.strides) % kNumPointers;
  add(getMoveCost(nest.trips * nest.strides[counter]) + hasLoops, entries);
  add(1 + hasLoops, trips);
  executed += isNamed ? entries * problem.machine.mispredict +
                            trips * kBranchCost * (problem.machine.width - 1)
                      : trips * kBranchCost;
  // A loop that outgrows the cache comes from flash on every trip.
  if (double bytes = 4 * double(written - writtenBefore);
      problem.missCycles > 0 && bytes > 0.9 * double(problem.icacheBytes))
    executed += (trips - entries) * bytes * problem.missCycles;
  return true;
}

void Counter::addMoves() {
  for (size_t pointer = 0; pointer < numPointers; ++pointer) {
    planMoves(uses[pointer], pointer == kInput ? problem.inputAlignment : 0);
    for (auto [use, times] : llvm::zip_equal(uses[pointer], repeats[pointer]))
      if (use.move != 0)
        add(getMoveCost(use.move), times);
  }
}

/// Each tile of channels goes over all of its input and across the whole
/// result. Returns the cycles that this takes if the two overflow the data
/// cache.
static double getRamWaits(const ConvProblem &problem,
                          const TileProgram &program) {
  if (problem.ramLineCycles == 0)
    return 0;
  int64_t pixels =
      problem.batches * problem.rows.outputs * problem.columns.outputs;
  int64_t pitch =
      problem.outputStrides[problem.columns.outputs > 1 ? kColumn : kRow];
  int64_t bytes =
      problem.batches * problem.rows.inputs * problem.columns.inputs *
          problem.depth * problem.inputBytes +
      pixels * std::min(pitch, problem.lineBytes) * (problem.sideBytes ? 2 : 1);
  int64_t tiles = 0;
  for (const WeightTable &table : program.tables)
    tiles += table.groupTiles * table.channelTiles;
  // Weights pass through the cache too.
  return 4 * bytes < 3 * problem.dcacheBytes
             ? 0
             : double(tiles * bytes * problem.ramLineCycles) /
                   double(problem.lineBytes);
}

TileCost rvp::getCost(const ConvProblem &problem, const TileProgram &program,
                      bool schedules) {
  Counter counter(problem, program);
  for (const Nest &nest : program.nests)
    counter.addNest(nest, 1);
  counter.addMoves();
  double executed = counter.executed + getRamWaits(problem, program);
  int64_t written = counter.written;

  for (const Nest &nest : program.nests) {
    llvm::DenseSet<int32_t> live;
    if (schedules)
      executed += double(nest.trips) * getStalls(problem, program, nest, live);
  }
  int64_t constantBytes =
      program.constantBytes /
          (program.channelTables.empty() ? 1 : problem.weightUsers) +
      program.channelBytes;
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
  return {executed, int64_t(double(written) * bytesEach), constantBytes,
          program.scratchBytes};
}
