//===- Timer.h - The machine timer ------------------------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_TIMER_H
#define RVP_LIB_SIM_TIMER_H

#include "Hart.h"

namespace rvp::sim {

/// `mtime`, which counts estimated cycles, and `mtimecmp`.
class Timer {
public:
  static constexpr uint64_t never = UINT64_MAX;

  Timer(Hart &hart, unsigned xlen) : hart(hart), xlen(xlen) {}

  /// Whether it is an integer load or store of a register, or of half of one.
  static bool serves(const InstructionInfo &info, uint64_t address);
  void access(const Instruction &instruction, uint64_t address);

  uint64_t getTime() const { return hart.counts.cycles + offset; }
  /// The cycles until the interrupt is pending: 0 if it is, or `never`.
  uint64_t getRemaining() const;

private:
  Hart &hart;
  unsigned xlen;
  uint64_t offset = 0;
  uint64_t compare = never;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_TIMER_H
