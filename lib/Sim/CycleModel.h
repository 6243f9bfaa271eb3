//===- CycleModel.h - The cycles of a straight run of code ------*- C++ -*-===//

#ifndef RVP_LIB_SIM_CYCLEMODEL_H
#define RVP_LIB_SIM_CYCLEMODEL_H

#include "rvp/Target/MachineModel.h"
#include "llvm/ADT/StringMap.h"

#include <unordered_map>

namespace rvp::sim {

/// An instruction, with what its timing depends on.
struct Step {
  uint64_t address;
  Instruction instruction;
  Timing timing;
  /// Registers, as sets of bits, with the float ones from bit 32.
  uint64_t reads, writes;
};

/// A pipeline between two instructions.
struct Scoreboard {
  Pipeline pipeline;
  std::array<Pipeline::Ready, 64> registers{};
};

/// How a run of steps ends.
enum class Outcome : uint8_t { FallsThrough, Taken, Mispredicted };

/// The timing of a run of steps from one state of the pipeline. A loop meets
/// few states, so the simulator works each out once and then only adds.
struct Schedule {
  struct Exit {
    const Scoreboard *state = nullptr;
    /// Of the whole run.
    uint64_t cycles = 0;
    /// How often it ended so, since the last `takeExecutions`.
    uint64_t runs = 0;
  };

  const Scoreboard *entry = nullptr;
  /// By Outcome.
  std::array<Exit, 3> exits;
  /// From the start of the step before to that of each step.
  std::vector<uint8_t> stepCycles;
};

/// Two bits that guess whether a branch is taken.
class BranchCounter {
public:
  /// Learns from the branch, and says whether the guess was right.
  Outcome resolve(bool taken) {
    static constexpr uint8_t next[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    bool guess = value >= 2;
    value = next[value][taken];
    return guess == taken ? Outcome(taken) : Outcome::Mispredicted;
  }

private:
  uint8_t value = 2;
};

class CycleModel {
public:
  explicit CycleModel(const Target &target)
      : machine(MachineModel::get(target)), xlen(target.xlen) {}

  Step makeStep(uint64_t address, const Instruction &instruction) const;
  /// The state in which nothing is under way.
  const Scoreboard *getIdleState();
  Schedule schedule(llvm::ArrayRef<Step> steps, const Scoreboard *entry);

  BranchCounter *getPredictor(uint64_t address) { return &predictors[address]; }
  void forgetBranches();

private:
  /// Returns one object for all states that delay all instructions alike.
  const Scoreboard *intern(const Scoreboard &state);

  MachineModel machine;
  unsigned xlen;
  llvm::StringMap<Scoreboard> states;
  /// Blocks point into it.
  std::unordered_map<uint64_t, BranchCounter> predictors;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_CYCLEMODEL_H
