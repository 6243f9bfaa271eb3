//===- Block.h - A straight run of code -------------------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_BLOCK_H
#define RVP_LIB_SIM_BLOCK_H

#include "CycleModel.h"
#include "Hart.h"

#include <forward_list>

namespace rvp::sim {

/// Instructions that run one after another. A jump or branch comes last; an
/// instruction that the machine carries out itself stands alone.
struct Block {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint32_t instructions = 0;
  uint32_t packed = 0;
  bool endsWithJump = false;
  bool isBreakpoint = false;
  /// The counter that predicts the branch at its end, if it has one.
  BranchCounter *predictor = nullptr;
  /// The one of `schedules` that it followed last time.
  Schedule *schedule = nullptr;
  /// The block that followed last time, when not taken and when taken.
  Block *successors[2] = {};

  /// Since the last `takeExecutions`.
  struct Tally {
    uint64_t runs = 0;
    uint64_t jumps = 0;
    /// The cycles that are in no schedule: waits for memory or an interrupt.
    Counts waits;
  } tally;

  /// One for each step, and one that returns to the machine.
  std::vector<Op> ops;
  std::vector<Step> steps;
  /// One for each state of the pipeline in which it has started.
  std::forward_list<Schedule> schedules;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_BLOCK_H
