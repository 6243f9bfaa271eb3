//===- CycleModel.cpp - The cycles of a straight run of code --------------===//

#include "CycleModel.h"

#include "Hart.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/bit.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

/// The registers that an operand names, as a set of bits. x0 is never in it.
static uint64_t getRegisterSet(const InstructionInfo &info, unsigned number,
                               unsigned xlen, const char *single,
                               const char *pair, const char *floating) {
  if (info.hasOperand(floating))
    return uint64_t(1) << (Hart::firstFloat + number);
  if (number == 0)
    return 0;
  if (info.hasOperand(pair))
    return uint64_t(xlen == 32 ? 3 : 1) << number;
  return uint64_t(info.hasOperand(single)) << number;
}

static uint64_t getWrites(const Instruction &instruction, unsigned xlen) {
  return getRegisterSet(*instruction.info, instruction.rd, xlen, "d", "D", "f");
}

static uint64_t getReads(const Instruction &instruction, unsigned xlen) {
  const InstructionInfo &info = *instruction.info;
  return getRegisterSet(info, instruction.rs1, xlen, "soqa", "S", "g") |
         getRegisterSet(info, instruction.rs2, xlen, "t", "T", "h") |
         getRegisterSet(info, instruction.rs3, xlen, "r", "", "k") |
         (info.hasOperand("+") ? getWrites(instruction, xlen) : 0);
}

Step CycleModel::makeStep(uint64_t address,
                          const Instruction &instruction) const {
  return {address, instruction, machine.getTiming(getKind(*instruction.info)),
          getReads(instruction, xlen), getWrites(instruction, xlen)};
}

const Scoreboard *CycleModel::intern(const Scoreboard &state) {
  const Pipeline &pipeline = state.pipeline;
  int64_t now = pipeline.getCycle(), earliest = pipeline.getEarliest({});
  SmallString<160> key;
  auto addDelay = [&](int64_t cycle) {
    key.push_back(char(std::max(cycle, earliest) - now));
  };
  for (Timing::Unit unit : {Timing::None, Timing::Memory, Timing::DSP,
                            Timing::Multiplier, Timing::FPU})
    addDelay(pipeline.getEarliest({unit}));
  for (const Pipeline::Ready &ready : state.registers) {
    addDelay(ready.forDSP);
    addDelay(ready.forOthers);
  }
  return &states.try_emplace(key, state).first->second;
}

const Scoreboard *CycleModel::getIdleState() {
  Scoreboard state{Pipeline(machine)};
  state.pipeline.redirect(0);
  return intern(state);
}

Schedule CycleModel::schedule(ArrayRef<Step> steps, const Scoreboard *entry) {
  Schedule result;
  result.entry = entry;
  Scoreboard state = *entry;
  Pipeline &pipeline = state.pipeline;
  for (const Step &step : steps) {
    int64_t before = pipeline.getCycle();
    int64_t start = pipeline.getEarliest(step.timing);
    for (uint64_t rest = step.reads; rest != 0; rest &= rest - 1)
      start =
          std::max(start, state.registers[countr_zero(rest)].get(step.timing));
    Pipeline::Ready ready = pipeline.issue(step.timing, start);
    for (uint64_t rest = step.writes; rest != 0; rest &= rest - 1)
      state.registers[countr_zero(rest)] = ready;
    result.stepCycles.push_back(pipeline.getCycle() - before);
  }

  auto leave = [&](Outcome outcome, std::optional<int64_t> lost) {
    Scoreboard after = state;
    if (lost)
      after.pipeline.redirect(*lost);
    result.exits[size_t(outcome)] = {
        intern(after),
        uint64_t(after.pipeline.getCycle() - entry->pipeline.getCycle())};
  };
  bool isBranch =
      !steps.empty() && (steps.back().instruction.info->flags & flags::Branch);
  leave(Outcome::FallsThrough, std::nullopt);
  // A branch that was foreseen loses nothing, and a jump one cycle.
  leave(Outcome::Taken, isBranch ? 0 : 1);
  if (isBranch)
    leave(Outcome::Mispredicted, machine.mispredict);
  return result;
}

void CycleModel::forgetBranches() {
  for (auto &entry : predictors)
    entry.second = {};
}
