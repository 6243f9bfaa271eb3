//===- Counts.h - What the simulator counts ---------------------*- C++ -*-===//

#ifndef RVP_SIM_COUNTS_H
#define RVP_SIM_COUNTS_H

#include <cstdint>

namespace rvp::sim {

struct Counts {
  /// Retired instructions.
  uint64_t instructions = 0;
  /// Those that need P.
  uint64_t packed = 0;
  /// An estimate, by the MachineModel. It includes the waits.
  uint64_t cycles = 0;
  /// The cycles spent waiting for code in flash, for constants in flash, and
  /// for cached RAM.
  uint64_t codeWaits = 0, constantWaits = 0, ramWaits = 0;

  uint64_t getMemoryCycles() const {
    return codeWaits + constantWaits + ramWaits;
  }

  Counts &operator+=(const Counts &other) {
    instructions += other.instructions;
    packed += other.packed;
    cycles += other.cycles;
    codeWaits += other.codeWaits;
    constantWaits += other.constantWaits;
    ramWaits += other.ramWaits;
    return *this;
  }
  Counts operator-(const Counts &other) const {
    return {instructions - other.instructions,
            packed - other.packed,
            cycles - other.cycles,
            codeWaits - other.codeWaits,
            constantWaits - other.constantWaits,
            ramWaits - other.ramWaits};
  }
};

} // namespace rvp::sim

#endif // RVP_SIM_COUNTS_H
