//===- CycleModel.h - How many cycles an instruction takes ------*- C++ -*-===//

#ifndef RVP_SIM_CYCLEMODEL_H
#define RVP_SIM_CYCLEMODEL_H

#include "rvp/Target/Instruction.h"

namespace rvp::sim {

struct Timing {
  /// How long the instruction holds the pipeline.
  uint8_t cycles = 1;
  /// How long the very next instruction waits if it reads the result.
  uint8_t stall = 0;
};

/// A single-issue in-order pipeline with memory that never waits.
struct CycleModel {
  static CycleModel get(const Target &target);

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

} // namespace rvp::sim

#endif // RVP_SIM_CYCLEMODEL_H
