//===- Hart.h - The state that instructions work on -------------*- C++ -*-===//

#ifndef RVP_LIB_SIM_HART_H
#define RVP_LIB_SIM_HART_H

#include "rvp/Sim/Machine.h"

namespace rvp::sim {

using S8 = int8_t;
using S16 = int16_t;
using S32 = int32_t;
using S64 = int64_t;
using S128 = __int128_t;
using U8 = uint8_t;
using U16 = uint16_t;
using U32 = uint32_t;
using U64 = uint64_t;
using U128 = __uint128_t;

static_assert(llvm::endianness::native == llvm::endianness::little,
              "guest memory is read in the host's byte order");

/// Why an instruction hands control back to the machine.
enum class Event : uint8_t {
  None,
  // The instruction has run.
  HostStore,
  // The machine carries the instruction out.
  AccessCSR,
  FenceI,
  EnvironmentCall,
  Breakpoint,
  TrapReturn,
  Wait,
  Spin,
  // Faults.
  BadFetch,
  Illegal,
  BadRoundingMode,
  BadLoad,
  BadStore,
};

class MemoryModel;
struct Hart;
struct Op;
/// Runs `op`, then the rest of its block by a tail call.
using Handler = void (*)(Hart &hart, const Op *op);

/// A decoded instruction. Registers are indices into Hart::registers.
struct Op {
  Handler run = nullptr;
  /// Sign-extended, with the instruction's address added where it is relative.
  uint64_t immediate = 0;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  /// Also rd, where the instruction reads it.
  uint8_t rs3 = 0;
  /// In the instruction table.
  uint16_t row = 0;
};

struct Hart {
  /// After the 32 integer registers come the float ones, a pair that takes the
  /// writes to x0, and a pair of zeros.
  static constexpr uint8_t firstFloat = 32, sink = 64, zeroPair = 66;
  static constexpr uint64_t nowhere = 1;

  char *getMemory(uint64_t address, uint64_t bytes) const {
    uint64_t offset = address - kRAMBase;
    return offset <= ramBytes && bytes <= ramBytes - offset ? ram + offset
                                                            : nullptr;
  }
  void raise(Event what, const Op *op, uint64_t address = 0) {
    event = what;
    eventOp = op;
    eventAddress = address;
  }

  /// RV32 keeps its integer registers zero-extended.
  uint64_t registers[68] = {};
  /// While a block runs, where execution goes on after it.
  uint64_t pc = 0;
  bool taken = false;
  bool saturated = false;
  uint8_t floatFlags = 0;
  uint8_t roundingMode = 0;
  Event event = Event::None;
  const Op *eventOp = nullptr;
  uint64_t eventAddress = 0;

  char *ram = nullptr;
  /// A multiple of 8.
  uint64_t ramBytes = 0;
  uint64_t toHost = nowhere;
  uint64_t reservation = nowhere;
  Counts counts;
  /// Null without a chip.
  MemoryModel *memoryModel = nullptr;
};

template <Event What>
void raise(Hart &hart, const Op *op) {
  hart.raise(What, op);
}

/// The handlers of the rows of the instruction table, in its order.
llvm::ArrayRef<Handler> getRV32Handlers();
llvm::ArrayRef<Handler> getRV64Handlers();

} // namespace rvp::sim

#endif // RVP_LIB_SIM_HART_H
