//===- Instruction.cpp - Encoding and decoding instructions ---------------===//

#include "rvp/Target/Instruction.h"

#include "Compressed.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;

ArrayRef<InstructionInfo> rvp::getInstructionTable() {
  using namespace flags;
  static constexpr InstructionInfo table[] = {
#define RVP_INSTRUCTION(EXTENSION, MNEMONIC, MATCH, OPERANDS, FLAGS)           \
  {MNEMONIC, MATCH, OPERANDS, FLAGS, Extension::EXTENSION},
#include "rvp/Target/Instructions.def"
  };
  return table;
}

bool InstructionInfo::isAvailable(const Target &target) const {
  if (!existsOn(target.xlen) ||
      (target.xlen == 32 && !target.hasPairs && hasOperand("DST")))
    return false;
  switch (extension) {
  case Extension::I:
    return true;
  case Extension::Zmmul:
    return target.hasZmmul;
  case Extension::M:
    return target.hasM;
  case Extension::A:
    return target.hasA;
  case Extension::F:
    return target.hasF;
  case Extension::D:
    return target.hasD;
  case Extension::Zba:
    return target.hasZba;
  case Extension::Zbb:
    return target.hasZbb;
  case Extension::Zbc:
    return target.hasZbc;
  case Extension::Zbs:
    return target.hasZbs;
  case Extension::Zbpbo:
    return target.generation == PGeneration::P0p9 && target.pOpcode == 0x77;
  case Extension::P0p9:
    return target.generation == PGeneration::P0p9;
  case Extension::P0p20:
    return target.generation == PGeneration::P0p20;
  }
  llvm_unreachable("unknown extension");
}

const InstructionInfo *rvp::findInstruction(const Target &target,
                                            StringRef mnemonic) {
  for (const InstructionInfo &info : getInstructionTable())
    if (StringRef(info.mnemonic) == mnemonic && info.isAvailable(target))
      return &info;
  return nullptr;
}

namespace {
/// Where the immediate of an instruction lies.
struct ImmediateLayout {
  SmallVector<BitField, 4> fields;
  bool isSigned = false;
};

struct RegisterField {
  uint8_t Instruction::*member;
  unsigned position;
  std::string_view letters;
  std::string_view pairLetter;

  uint32_t getMask(const InstructionInfo &info, unsigned xlen) const {
    // The lowest bit of a pair's field is part of the opcode.
    if (info.hasOperand(pairLetter))
      return xlen == 32 ? 30 : 31;
    return info.hasOperand(letters) ? 31 : 0;
  }
};
} // namespace

static constexpr RegisterField kRegisterFields[] = {
    {&Instruction::rd, 7, "dfn", "D"},
    {&Instruction::rs1, 15, "sgoqazn", "S"},
    {&Instruction::rs2, 20, "th", "T"},
    {&Instruction::rs3, 27, "rk", ""}};

static ImmediateLayout getImmediateLayout(const InstructionInfo &info,
                                          unsigned xlen) {
  for (char letter : info.operands) {
    if (letter >= '2' && letter <= '6')
      return {{{20, unsigned(letter - '0'), 0}}};
    switch (letter) {
    case 'x':
      return {{{20, Log2_32(xlen), 0}}};
    case '8':
      return {{{16, 8, 0}}, true};
    case 'p':
      return {{{16, 9, 0}, {15, 1, 9}}, true};
    case 'P':
      return {{{24, 1, 0}, {15, 9, 1}}, true};
    case 'i':
    case 'o':
      return {{{20, 12, 0}}, true};
    case 'q':
      return {{{7, 5, 0}, {25, 7, 5}}, true};
    case 'u':
      return {{{12, 20, 12}}, true};
    case 'b':
      return {{{8, 4, 1}, {25, 6, 5}, {7, 1, 11}, {31, 1, 12}}, true};
    case 'j':
      return {{{21, 10, 1}, {20, 1, 11}, {12, 8, 12}, {31, 1, 20}}, true};
    case 'c':
    case 'n':
      return {{{20, 12, 0}}};
    case 'm':
      return {{{12, 3, 0}}};
    case 'a':
      return {{{25, 2, 0}}};
    default:
      break;
    }
  }
  return {};
}

static uint32_t scatterBits(uint32_t value, ArrayRef<BitField> fields) {
  uint32_t word = 0;
  for (const BitField &field : fields)
    word |= (value >> field.to & maskTrailingOnes<uint32_t>(field.width))
            << field.from;
  return word;
}

uint32_t InstructionInfo::getMask(const Target &target) const {
  uint32_t free =
      scatterBits(UINT32_MAX, getImmediateLayout(*this, target.xlen).fields);
  for (const RegisterField &field : kRegisterFields)
    free |= field.getMask(*this, target.xlen) << field.position;
  return ~free;
}

uint32_t InstructionInfo::getMatch(const Target &target) const {
  return extension == Extension::P0p9 ? match | target.pOpcode : match;
}

std::optional<uint32_t> rvp::encode(const Target &target,
                                    const Instruction &instruction) {
  const InstructionInfo &info = *instruction.info;
  ImmediateLayout layout = getImmediateLayout(info, target.xlen);
  uint32_t word =
      info.getMatch(target) | scatterBits(instruction.immediate, layout.fields);
  if (gatherBits(word, layout.fields, layout.isSigned) != instruction.immediate)
    return std::nullopt;
  for (const RegisterField &field : kRegisterFields) {
    uint32_t number = instruction.*field.member;
    if (number & ~field.getMask(info, target.xlen))
      return std::nullopt;
    word |= number << field.position;
  }
  return word;
}

Decoder::Decoder(const Target &target) : target(target) {
  for (const InstructionInfo &info : getInstructionTable())
    if (info.isAvailable(target))
      patternsByOpcode[info.getMatch(target) & 0x7f].push_back(
          {info.getMask(target), info.getMatch(target), &info});
}

std::optional<Instruction> Decoder::decode(uint32_t bits) const {
  if (getInstructionBytes(bits) == 2)
    return target.hasC ? expandCompressed(target, bits) : std::nullopt;
  for (const Pattern &pattern : patternsByOpcode[bits & 0x7f]) {
    if ((bits & pattern.mask) != pattern.match)
      continue;
    const InstructionInfo &info = *pattern.info;
    Instruction instruction;
    instruction.info = &info;
    for (const RegisterField &field : kRegisterFields)
      instruction.*field.member =
          bits >> field.position & field.getMask(info, target.xlen);
    ImmediateLayout layout = getImmediateLayout(info, target.xlen);
    instruction.immediate = gatherBits(bits, layout.fields, layout.isSigned);
    bool isReservedMode =
        instruction.immediate == 5 || instruction.immediate == 6;
    if (info.hasOperand("m") && isReservedMode)
      return std::nullopt;
    return instruction;
  }
  return std::nullopt;
}
