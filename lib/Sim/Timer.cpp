//===- Timer.cpp - The machine timer --------------------------------------===//

#include "Timer.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

/// Returns 0 for what cannot reach the timer.
static unsigned getAccessBytes(const InstructionInfo &info) {
  return StringSwitch<unsigned>(info.mnemonic)
      .Cases({"lw", "lwu", "sw"}, 4)
      .Cases({"ld", "sd"}, 8)
      .Default(0);
}

bool Timer::serves(const InstructionInfo &info, uint64_t address) {
  unsigned bytes = getAccessBytes(info);
  return bytes != 0 && address % bytes == 0 &&
         is_contained({kTimerCompare, kTimerTime}, alignDown(address, 8));
}

void Timer::access(const Instruction &instruction, uint64_t address) {
  const InstructionInfo &info = *instruction.info;
  bool isTime = alignDown(address, 8) == kTimerTime;
  uint64_t whole = isTime ? getTime() : compare;
  unsigned shift = address % 8 * 8;
  uint64_t mask = maskTrailingOnes<uint64_t>(8 * getAccessBytes(info)) << shift;
  if (info.flags & flags::Load) {
    uint64_t value = (whole & mask) >> shift;
    if (info.mnemonic == "lw" && xlen == 64)
      value = SignExtend64<32>(value);
    if (instruction.rd != 0)
      hart.registers[instruction.rd] = value;
    return;
  }
  whole = (whole & ~mask) | (hart.registers[instruction.rs2] << shift & mask);
  if (isTime)
    offset = whole - hart.counts.cycles;
  else
    compare = whole;
}

uint64_t Timer::getRemaining() const {
  if (compare == never)
    return never;
  return compare - std::min(compare, getTime());
}
