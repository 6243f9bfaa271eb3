//===- Machine.h - One RISC-V core and its RAM ------------------*- C++ -*-===//

#ifndef RVP_SIM_MACHINE_H
#define RVP_SIM_MACHINE_H

#include "rvp/Sim/Counts.h"
#include "rvp/Target/Instruction.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>

namespace rvp {
struct Chip;
} // namespace rvp

namespace rvp::sim {

inline constexpr uint64_t kRAMBase = 0x80000000;
/// All that RV32 can address from `kRAMBase`.
inline constexpr uint64_t kMaxRAMBytes = uint64_t(2) << 30;

/// The timer's registers, where Spike's and QEMU's CLINT has them.
inline constexpr uint64_t kTimerCompare = 0x2004000, kTimerTime = 0x200bff8;

/// A stretch of addresses.
struct Extent {
  uint64_t address = 0;
  uint64_t bytes = 0;

  bool contains(uint64_t other) const { return other - address < bytes; }
};

/// The program's side of HTIF, and the only parts of the host it can reach.
struct HostConnection {
  uint64_t toHost = 0;
  std::optional<uint64_t> fromHost;
  llvm::raw_ostream *out = &llvm::nulls();
  llvm::raw_ostream *err = &llvm::nulls();
};

/// What the instruction at one address has cost.
struct Execution {
  uint64_t address = 0;
  const InstructionInfo *info = nullptr;
  Counts counts;
  /// How often a jump led here.
  uint64_t jumps = 0;
};

/// A hart in machine mode, with zeroed RAM at `kRAMBase`.
class Machine {
public:
  enum class Stop : uint8_t { Breakpoint, Paused, Exited };

  static llvm::Expected<Machine> create(const Target &target,
                                        uint64_t ramBytes);
  Machine(Machine &&) noexcept;
  ~Machine();

  /// Runs until the next instruction has a breakpoint, until
  /// `untilInstructions` have retired in all, or until the program exits. A
  /// fault is an error, and leaves the program counter at the instruction.
  llvm::Expected<Stop> run(uint64_t untilInstructions = UINT64_MAX);
  void addBreakpoint(uint64_t address);
  void connect(const HostConnection &host);
  uint64_t getExitCode() const;

  /// From now on, charges that chip's waits for memory. All outside `flash`
  /// counts as RAM.
  void setChip(const Chip &chip, llvm::ArrayRef<Extent> flash);
  /// Empties the caches, and forgets how branches went.
  void startCold();

  /// Returns null unless all those bytes are in RAM.
  char *getMemory(uint64_t address, uint64_t bytes);
  uint64_t getPC() const;
  void setPC(uint64_t address);
  /// Float registers are numbered from 32.
  uint64_t getRegister(unsigned number) const;
  void setRegister(unsigned number, uint64_t value);
  /// P's sticky flag.
  bool isSaturated() const;
  void setSaturated(bool value);

  const Decoder &getDecoder() const;
  /// The 16 or 32 bits of the instruction at `address`, if it is in RAM.
  std::optional<uint32_t> fetch(uint64_t address) const;
  /// "0x80000010 (00b50533 add a0, a0, a1)".
  std::string describeInstruction(uint64_t address) const;

  Counts getCounts() const;
  /// What has run since the last call, in the order of first execution.
  std::vector<Execution> takeExecutions();

private:
  class Impl;
  explicit Machine(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl;
};

} // namespace rvp::sim

#endif // RVP_SIM_MACHINE_H
