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
  /// An estimate, by the MachineModel.
  uint64_t cycles = 0;

  Counts &operator+=(const Counts &other) {
    instructions += other.instructions;
    packed += other.packed;
    cycles += other.cycles;
    return *this;
  }
  Counts operator-(const Counts &other) const {
    return {instructions - other.instructions, packed - other.packed,
            cycles - other.cycles};
  }
};

} // namespace rvp::sim

#endif // RVP_SIM_COUNTS_H
