//===- InlineAsm.cpp - P instructions as inline assembly ------------------===//

#include "rvp/Target/InlineAsm.h"

#include "rvp/Target/Instruction.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace rvp;

std::optional<std::string> rvp::getInlineAsm(const Target &target,
                                             StringRef mnemonic,
                                             unsigned immediate) {
  const InstructionInfo *info = findInstruction(target, mnemonic);
  if (!info || info->isAvoided(target) ||
      (!info->needsP() && info->hasOperand("oqabjcfghmn")))
    return std::nullopt;
  Instruction instruction;
  instruction.info = info;
  instruction.immediate = int32_t(immediate);
  std::optional<uint32_t> word = encode(target, instruction);
  if (!word)
    return std::nullopt;

  // A register's name cannot set an opcode bit inside the field of a pair.
  for (auto [letter, position] : {std::pair{"D", 7}, {"S", 15}, {"T", 20}})
    if (info->hasOperand(letter) && (*word >> position & 1))
      return std::nullopt;
  uint32_t opcode = *word & 0x7f, funct3 = *word >> 12 & 7;
  if (info->hasOperand("tT"))
    return formatv(".insn r {0:x}, {1}, {2:x}, $0, $1, $2", opcode, funct3,
                   *word >> 25);
  if (info->hasOperand("sS"))
    return formatv(".insn i {0:x}, {1}, $0, $1, {2}", opcode, funct3,
                   int32_t(*word) >> 20);
  return formatv(".insn u {0:x}, $0, {1:x}", opcode, *word >> 12);
}
