//===- Compressed.cpp - Expanding compressed instructions -----------------===//

#include "Compressed.h"

using namespace llvm;
using namespace rvp;

namespace {
/// An empty mnemonic stands for a reserved encoding.
struct Expansion {
  StringRef mnemonic;
  unsigned rd = 0;
  unsigned rs1 = 0;
  unsigned rs2 = 0;
  int32_t immediate = 0;
};

struct Fields {
  unsigned funct3() const { return bits >> 13; }
  bool bit12() const { return bits >> 12 & 1; }
  unsigned upper() const { return bits >> 7 & 31; }
  unsigned lower() const { return bits >> 2 & 31; }
  /// The 3-bit fields name x8 to x15.
  unsigned shortUpper() const { return 8 + upper() % 8; }
  unsigned shortLower() const { return 8 + lower() % 8; }
  int32_t getUnsigned(ArrayRef<BitField> fields) const {
    return gatherBits(bits, fields);
  }
  int32_t getSigned(ArrayRef<BitField> fields) const {
    return gatherBits(bits, fields, /*isSigned=*/true);
  }
  int32_t immediate() const { return getSigned({{2, 5, 0}, {12, 1, 5}}); }

  /// The load or store that funct3 selects, and whether it moves 8 bytes.
  std::pair<StringRef, bool> access() const {
    bool isStore = funct3() >= 4;
    if (funct3() % 4 == 1)
      return {isStore ? "fsd" : "fld", true};
    if (funct3() % 4 == 2)
      return {isStore ? "sw" : "lw", false};
    if (isRV64)
      return {isStore ? "sd" : "ld", true};
    return {isStore ? "fsw" : "flw", false};
  }

  uint16_t bits;
  bool isRV64;
};
} // namespace

static constexpr unsigned ra = 1, sp = 2;

static Expansion expandQuadrant0(Fields f) {
  if (f.funct3() == 0) {
    int32_t offset =
        f.getUnsigned({{6, 1, 2}, {5, 1, 3}, {11, 2, 4}, {7, 4, 6}});
    return {offset ? "addi" : "", f.shortLower(), sp, 0, offset};
  }
  if (f.funct3() == 4)
    return {};
  auto [mnemonic, isDouble] = f.access();
  int32_t offset = isDouble ? f.getUnsigned({{10, 3, 3}, {5, 2, 6}})
                            : f.getUnsigned({{6, 1, 2}, {10, 3, 3}, {5, 1, 6}});
  if (f.funct3() < 4)
    return {mnemonic, f.shortLower(), f.shortUpper(), 0, offset};
  return {mnemonic, 0, f.shortUpper(), f.shortLower(), offset};
}

static Expansion expandArithmetic(Fields f) {
  unsigned rd = f.shortUpper(), kind = f.bits >> 10 & 3;
  if (kind < 2)
    return {kind == 0 ? "srli" : "srai", rd, rd, 0, f.immediate() & 63};
  if (kind == 2)
    return {"andi", rd, rd, 0, f.immediate()};
  static constexpr StringLiteral names[] = {"sub",  "xor",  "or", "and",
                                            "subw", "addw", "",   ""};
  return {names[f.getUnsigned({{5, 2, 0}, {12, 1, 2}})], rd, rd,
          f.shortLower()};
}

static Expansion expandQuadrant1(Fields f) {
  unsigned rd = f.upper();
  int32_t jumpOffset = f.getSigned({{3, 3, 1},
                                    {11, 1, 4},
                                    {2, 1, 5},
                                    {7, 1, 6},
                                    {6, 1, 7},
                                    {9, 2, 8},
                                    {8, 1, 10},
                                    {12, 1, 11}});
  switch (f.funct3()) {
  case 0:
    return {"addi", rd, rd, 0, f.immediate()};
  case 1:
    if (f.isRV64)
      return {rd ? "addiw" : "", rd, rd, 0, f.immediate()};
    return {"jal", ra, 0, 0, jumpOffset};
  case 2:
    return {"addi", rd, 0, 0, f.immediate()};
  case 3:
    if (f.immediate() == 0)
      return {};
    if (rd != sp)
      return {"lui", rd, 0, 0, f.immediate() * 4096};
    return {
        "addi", sp, sp, 0,
        f.getSigned({{6, 1, 4}, {2, 1, 5}, {5, 1, 6}, {3, 2, 7}, {12, 1, 9}})};
  case 4:
    return expandArithmetic(f);
  case 5:
    return {"jal", 0, 0, 0, jumpOffset};
  default:
    return {
        f.funct3() == 6 ? "beq" : "bne", 0, f.shortUpper(), 0,
        f.getSigned({{3, 2, 1}, {10, 2, 3}, {2, 1, 5}, {5, 2, 6}, {12, 1, 8}})};
  }
}

static Expansion expandQuadrant2(Fields f) {
  unsigned rd = f.upper(), rs2 = f.lower();
  if (f.funct3() == 0)
    return {"slli", rd, rd, 0, f.immediate() & 63};
  if (f.funct3() == 4) {
    if (rs2 != 0)
      return {"add", rd, f.bit12() ? rd : 0, rs2};
    if (rd != 0)
      return {"jalr", f.bit12() ? ra : 0, rd};
    return {f.bit12() ? "ebreak" : ""};
  }
  auto [mnemonic, isDouble] = f.access();
  if (f.funct3() > 4)
    return {mnemonic, 0, sp, rs2,
            isDouble ? f.getUnsigned({{10, 3, 3}, {7, 3, 6}})
                     : f.getUnsigned({{9, 4, 2}, {7, 2, 6}})};
  if (rd == 0 && !mnemonic.starts_with("f"))
    return {};
  return {mnemonic, rd, sp, 0,
          isDouble ? f.getUnsigned({{5, 2, 3}, {12, 1, 5}, {2, 3, 6}})
                   : f.getUnsigned({{4, 3, 2}, {12, 1, 5}, {2, 2, 6}})};
}

std::optional<Instruction> rvp::expandCompressed(const Target &target,
                                                 uint16_t bits) {
  Fields fields{bits, target.xlen == 64};
  Expansion expansion = (bits & 3) == 0   ? expandQuadrant0(fields)
                        : (bits & 3) == 1 ? expandQuadrant1(fields)
                                          : expandQuadrant2(fields);
  Instruction instruction{findInstruction(target, expansion.mnemonic),
                          uint8_t(expansion.rd),
                          uint8_t(expansion.rs1),
                          uint8_t(expansion.rs2),
                          0,
                          expansion.immediate};
  // Encoding fails for a shift by 32 or more on RV32.
  if (!instruction.info || !encode(target, instruction))
    return std::nullopt;
  return instruction;
}
