//===- MachineModel.h - What instructions cost ------------------*- C++ -*-===//

#ifndef RVP_TARGET_MACHINEMODEL_H
#define RVP_TARGET_MACHINEMODEL_H

#include "rvp/Target/Instruction.h"

namespace rvp {

struct Timing {
  /// How long the instruction holds the pipeline.
  uint8_t cycles = 1;
  /// How long the very next instruction waits if it reads the result.
  uint8_t stall = 0;
};

/// What the cost model, the scheduler and the simulator know of a core: a
/// single-issue in-order pipeline with memory that never waits.
struct MachineModel {
  /// All but zero and the stack, global and thread pointers.
  static constexpr int64_t kRegisters = 28;

  static MachineModel get(const Target &target);

  Timing getTiming(const InstructionInfo &info) const;

  Timing load = {1, 1};
  Timing multiply = {1, 1};
  Timing divide = {20, 0};
  Timing floatArithmetic = {1, 2};
  Timing floatDivide = {16, 0};
  Timing doubleDivide = {30, 0};
  /// What a taken branch or a jump adds.
  uint8_t takenCycles = 2;
};

} // namespace rvp

#endif // RVP_TARGET_MACHINEMODEL_H
