//===- ControlRegisters.h - The CSRs of machine mode ------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_CONTROLREGISTERS_H
#define RVP_LIB_SIM_CONTROLREGISTERS_H

#include "Hart.h"
#include "llvm/ADT/DenseMap.h"

namespace rvp::sim {

class ControlRegisters {
public:
  ControlRegisters(Hart &hart, const Target &target)
      : hart(hart), target(target) {}

  /// Carries out a CSR instruction.
  llvm::Error access(const Instruction &instruction);
  /// Enters the trap handler. Returns false if the program has set none.
  bool enterTrap(uint64_t address, unsigned cause);
  void returnFromTrap();

private:
  /// Returns nothing if the target has no such register.
  std::optional<uint64_t> read(unsigned number) const;
  void write(unsigned number, uint64_t value);
  uint64_t getCounter(unsigned number) const;
  uint64_t getISA() const;

  Hart &hart;
  Target target;
  /// The registers that only hold what was written; for a counter, what to add.
  llvm::DenseMap<unsigned, uint64_t> stored;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_CONTROLREGISTERS_H
