//===- Disassembler.cpp - Instructions as text ----------------------------===//

#include "rvp/Target/Disassembler.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace rvp;

StringRef rvp::getRegisterName(unsigned number) {
  static constexpr StringLiteral names[] = {
      "zero", "ra",  "sp",   "gp",  "tp",  "t0",  "t1",  "t2",  "s0",   "s1",
      "a0",   "a1",  "a2",   "a3",  "a4",  "a5",  "a6",  "a7",  "s2",   "s3",
      "s4",   "s5",  "s6",   "s7",  "s8",  "s9",  "s10", "s11", "t3",   "t4",
      "t5",   "t6",  "ft0",  "ft1", "ft2", "ft3", "ft4", "ft5", "ft6",  "ft7",
      "fs0",  "fs1", "fa0",  "fa1", "fa2", "fa3", "fa4", "fa5", "fa6",  "fa7",
      "fs2",  "fs3", "fs4",  "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11",
      "ft8",  "ft9", "ft10", "ft11"};
  return names[number];
}

/// Returns an empty string for an operand that assembly leaves out.
static std::string formatOperand(char letter, const Instruction &instruction,
                                 std::optional<uint64_t> address) {
  const uint8_t registers[] = {instruction.rd, instruction.rs1, instruction.rs2,
                               instruction.rs3};
  if (size_t i = StringRef("dstrDST").find(letter); i != StringRef::npos)
    return getRegisterName(registers[i % 4]).str();
  if (size_t i = StringRef("fghk").find(letter); i != StringRef::npos)
    return getRegisterName(32 + registers[i]).str();

  static constexpr StringLiteral modes[] = {"rne", "rtz", "rdn", "rup",
                                            "rmm", "",    "",    ""};
  int32_t value = instruction.immediate;
  switch (letter) {
  case '+':
  case 'n':
    return "";
  case 'm':
    return modes[value].str();
  case 'o':
  case 'q':
    return formatv("{0}({1})", value, getRegisterName(instruction.rs1));
  case 'a':
    return formatv("({0})", getRegisterName(instruction.rs1));
  case 'z':
    return utostr(instruction.rs1);
  case 'c':
    return formatv("{0:x}", value);
  case 'u':
    return formatv("{0:x}", uint32_t(value) >> 12);
  case 'b':
  case 'j':
    if (address)
      return formatv("{0:x}", *address + value);
    return formatv(".{0}{1}", value < 0 ? "" : "+", value);
  default:
    return itostr(value + (instruction.info->flags & flags::PlusOne ? 1 : 0));
  }
}

std::string rvp::formatInstruction(const Instruction &instruction,
                                   std::optional<uint64_t> address) {
  std::string text(instruction.info->mnemonic);
  static constexpr StringLiteral orderings[] = {"", ".rl", ".aq", ".aqrl"};
  if (instruction.info->hasOperand("a"))
    text += orderings[instruction.immediate];
  StringRef separator = " ";
  for (char letter : instruction.info->operands) {
    std::string operand = formatOperand(letter, instruction, address);
    if (!operand.empty())
      text += std::exchange(separator, ", ").str() + operand;
  }
  return text;
}

std::optional<std::string> rvp::disassemble(const Decoder &decoder,
                                            uint32_t bits,
                                            std::optional<uint64_t> address) {
  if (std::optional<Instruction> instruction = decoder.decode(bits))
    return formatInstruction(*instruction, address);
  return std::nullopt;
}

/// Names what `target` lacks for an instruction that `other` has.
static std::string nameMissing(const Target &target, const Target &other,
                               const InstructionInfo &info) {
  static constexpr StringLiteral names[] = {"I",
                                            "M",
                                            "M",
                                            "A",
                                            "F",
                                            "D",
                                            "Zba",
                                            "Zbb",
                                            "Zbc",
                                            "Zbs",
                                            "P 0.9 (p0p9)",
                                            "P 0.9 (p0p9)",
                                            "P 0.20 (p0p20)"};
  std::string name = names[unsigned(info.extension)].str();
  if (other.xlen != target.xlen)
    return formatv("{0} on RV{1}", name, other.xlen);
  if (info.isAvailable(target) && !info.needsP())
    return "the C extension";
  if (!info.needsP())
    return "the " + name + " extension";
  if (other.pOpcode != target.pOpcode)
    return other.pOpcode == 0x7f ? "P 0.9 at major opcode 0x7f (p0p5)"
                                 : name + " at major opcode 0x77";
  if (info.extension == Extension::P0p9 && target.xlen == 32 &&
      info.hasOperand("DST"))
    return name + " with register pairs (zpsfoperand)";
  return name;
}

std::string rvp::explainIllegalInstruction(const Target &target,
                                           uint32_t bits) {
  for (unsigned xlen : {target.xlen, 96 - target.xlen}) {
    for (StringRef p : {"p0p9_zpsfoperand", "p0p5_zpsfoperand", "p0p20"}) {
      Target other =
          cantFail(Target::get(formatv("rv{0}gcb_zbc_{1}", xlen, p).str()));
      if (std::optional<Instruction> found = Decoder(other).decode(bits))
        return formatv(
            "`{0}` needs {1}, which {2} lacks", formatInstruction(*found),
            nameMissing(target, other, *found->info), target.getISAString());
    }
  }
  return "no extension that the simulator knows has this instruction";
}
