//===- ControlRegisters.h - The CSRs of machine mode ------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_CONTROLREGISTERS_H
#define RVP_LIB_SIM_CONTROLREGISTERS_H

#include "Timer.h"
#include "llvm/ADT/DenseMap.h"

namespace rvp::sim {

class ControlRegisters {
public:
  ControlRegisters(Hart &hart, const Timer &timer, const Target &target)
      : hart(hart), timer(timer), target(target) {}

  /// Carries out a CSR instruction.
  llvm::Error access(const Instruction &instruction);
  /// Enters the trap handler. Returns false if the program has set none.
  bool enterTrap(uint64_t address, unsigned cause);
  void returnFromTrap();

  /// The cycles until the timer ends a `wfi`, or `Timer::never`.
  uint64_t getCyclesUntilWakeUp() const;
  /// The same until it interrupts, for which `mstatus.MIE` must be set too.
  uint64_t getCyclesUntilInterrupt() const;
  /// As `enterTrap`, before the instruction at the program counter.
  bool enterTimerInterrupt();

private:
  /// Returns nothing if the target has no such register.
  std::optional<uint64_t> read(unsigned number) const;
  void write(unsigned number, uint64_t value);
  uint64_t getCounter(unsigned number) const;
  uint64_t getISA() const;

  Hart &hart;
  const Timer &timer;
  Target target;
  /// The registers that only hold what was written; for a counter, what to add.
  llvm::DenseMap<unsigned, uint64_t> stored;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_CONTROLREGISTERS_H
