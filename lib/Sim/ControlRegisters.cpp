//===- ControlRegisters.cpp - The CSRs of machine mode --------------------===//

#include "ControlRegisters.h"

#include "rvp/Support/Error.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

namespace {
enum CSR : uint16_t {
  FFlags = 0x001,
  FRM = 0x002,
  FCSR = 0x003,
  VXSat = 0x009,
  SATP = 0x180,
  MStatus = 0x300,
  MISA = 0x301,
  MIE = 0x304,
  MTVec = 0x305,
  MEPC = 0x341,
  MCause = 0x342,
  MTVal = 0x343,
  MIP = 0x344,
  /// Where Andes and Nuclei keep P's flag.
  UCode = 0x801,
  MCycle = 0xb00,
  MInstRet = 0xb02,
  Cycle = 0xc00,
};
} // namespace

static constexpr unsigned kUpperHalf = 0x80;
/// The timer's `mcause`, and its bit in `mie` and `mip`.
static constexpr unsigned kTimerCause = 7;

static bool isCounter(unsigned number) {
  unsigned first = number & ~(kUpperHalf | 31);
  return first == MCycle || first == Cycle;
}

/// Whether start-up code may use the register, though it has no effect here.
static bool isInert(unsigned number) {
  static constexpr std::pair<unsigned, unsigned> ranges[] = {
      {SATP, SATP},   {0x300, 0x307}, // Trap set-up.
      {0x310, 0x310}, {0x320, 0x344}, // Counter set-up and trap handling.
      {0x3a0, 0x3ef},                 // Memory protection.
      {0x7c0, 0x7ff},                 // Vendors' cache controls.
      {0xf11, 0xf15}};                // Identity.
  return any_of(ranges, [&](auto range) {
    return number >= range.first && number <= range.second;
  });
}

uint64_t ControlRegisters::getCounter(unsigned number) const {
  unsigned index = number & 31;
  if (index > 2)
    return 0;
  if (index == 1)
    return timer.getTime();
  return stored.lookup(MCycle + index) + (MCycle + index == MInstRet
                                              ? hart.counts.instructions
                                              : hart.counts.cycles);
}

uint64_t ControlRegisters::getISA() const {
  uint64_t value = uint64_t(target.xlen / 32) << (target.xlen - 2);
  for (auto [present, letter] : {std::pair{true, 'i'},
                                 {target.hasM, 'm'},
                                 {target.hasA, 'a'},
                                 {target.hasF, 'f'},
                                 {target.hasD, 'd'},
                                 {target.hasC, 'c'},
                                 {target.hasP(), 'p'}})
    value |= uint64_t(present) << (letter - 'a');
  return value;
}

std::optional<uint64_t> ControlRegisters::read(unsigned number) const {
  if (target.hasF && number == FFlags)
    return hart.floatFlags;
  if (target.hasF && number == FRM)
    return hart.roundingMode;
  if (target.hasF && number == FCSR)
    return hart.roundingMode << 5 | hart.floatFlags;
  if (target.hasP() && number == (target.pOpcode == 0x7f ? UCode : VXSat))
    return hart.saturated;
  if (number == MIP)
    return uint64_t(timer.getRemaining() == 0) << kTimerCause;
  if (number == MISA)
    return getISA();
  if (isCounter(number) && !(number & kUpperHalf))
    return getCounter(number);
  if (isCounter(number) && target.xlen == 32)
    return getCounter(number) >> 32;
  if (isInert(number))
    return stored.lookup(number);
  return std::nullopt;
}

void ControlRegisters::write(unsigned number, uint64_t value) {
  if (number == FFlags || number == FCSR)
    hart.floatFlags = value & 31;
  if (number == FRM || number == FCSR)
    hart.roundingMode = (number == FCSR ? value >> 5 : value) & 7;
  if (number == VXSat || number == UCode)
    hart.saturated = value & 1;
  if (isCounter(number)) {
    uint64_t old = getCounter(number);
    if (target.xlen == 32)
      value = number & kUpperHalf ? Make_64(value, Lo_32(old))
                                  : Make_64(Hi_32(old), value);
    // The write takes the place of this instruction's own count.
    stored[number & ~kUpperHalf] += value - old - 1;
  }
  if (isInert(number))
    stored[number] = value;
}

Error ControlRegisters::access(const Instruction &instruction) {
  unsigned number = instruction.immediate;
  std::optional<uint64_t> old = read(number);
  if (!old)
    return makeError("{0} has no CSR {1:x}", target.getISAString(), number);
  *old &= maskTrailingOnes<uint64_t>(target.xlen);

  uint64_t operand = instruction.info->hasOperand("z")
                         ? instruction.rs1
                         : hart.registers[instruction.rs1];
  // The fifth letter of csrrw, csrrs and csrrc.
  char action = instruction.info->mnemonic[4];
  if (action == 'w' || instruction.rs1 != 0) {
    if (number >> 10 == 3)
      return makeError("CSR {0:x} is read-only", number);
    write(number, action == 'w'   ? operand
                  : action == 's' ? *old | operand
                                  : *old & ~operand);
  }
  if (instruction.rd != 0)
    hart.registers[instruction.rd] = *old;
  return Error::success();
}

static constexpr uint64_t kInterruptsOn = 1 << 3, kInterruptsWereOn = 1 << 7,
                          kWasMachineMode = 3 << 11;

bool ControlRegisters::enterTrap(uint64_t address, unsigned cause) {
  uint64_t handler = stored.lookup(MTVec) & ~uint64_t(3);
  if (handler == 0)
    return false;
  uint64_t status = stored.lookup(MStatus);
  stored[MStatus] = (status & ~(kInterruptsOn | kInterruptsWereOn)) |
                    (status & kInterruptsOn ? kInterruptsWereOn : 0) |
                    kWasMachineMode;
  stored[MEPC] = address;
  stored[MCause] = cause;
  stored[MTVal] = 0;
  hart.pc = handler;
  hart.taken = true;
  return true;
}

uint64_t ControlRegisters::getCyclesUntilWakeUp() const {
  return stored.lookup(MIE) >> kTimerCause & 1 ? timer.getRemaining()
                                               : Timer::never;
}

uint64_t ControlRegisters::getCyclesUntilInterrupt() const {
  return stored.lookup(MStatus) & kInterruptsOn ? getCyclesUntilWakeUp()
                                                : Timer::never;
}

bool ControlRegisters::enterTimerInterrupt() {
  if (!enterTrap(hart.pc, kTimerCause))
    return false;
  stored[MCause] |= uint64_t(1) << (target.xlen - 1);
  constexpr uint64_t kVectored = 1;
  if ((stored.lookup(MTVec) & 3) == kVectored)
    hart.pc += uint64_t(4) * kTimerCause;
  return true;
}

void ControlRegisters::returnFromTrap() {
  uint64_t status = stored.lookup(MStatus);
  stored[MStatus] = (status & ~kInterruptsOn) | kInterruptsWereOn |
                    (status & kInterruptsWereOn ? kInterruptsOn : 0);
  hart.pc = stored.lookup(MEPC) & ~uint64_t(1);
  hart.taken = true;
}
