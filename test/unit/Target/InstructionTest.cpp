//===- InstructionTest.cpp - Tests of the instruction table ---------------===//

#include "rvp/Target/Disassembler.h"
#include "rvp/Target/InlineAsm.h"
#include "llvm/ADT/StringSet.h"

#include "gtest/gtest.h"

#include <random>

using namespace llvm;
using namespace rvp;

static Target getTarget(StringRef march) {
  return cantFail(Target::get(march));
}

/// Each P, with the number of instructions that its specification has.
static const std::pair<const char *, size_t> packedTargets[] = {
    {"rv32gcb_zbc_p0p9_zpsfoperand", 258},
    {"rv64gcb_zbc_p0p9", 335},
    {"rv32gcb_zbc_p0p20", 446},
    {"rv64gcb_zbc_p0p20", 312}};

static std::vector<const InstructionInfo *> getRows(const Target &target) {
  std::vector<const InstructionInfo *> rows;
  for (const InstructionInfo &info : getInstructionTable())
    if (info.isAvailable(target))
      rows.push_back(&info);
  return rows;
}

TEST(InstructionTable, NamesEachPInstructionOnce) {
  for (auto [march, count] : packedTargets) {
    StringSet<> names;
    for (const InstructionInfo *info : getRows(getTarget(march)))
      EXPECT_TRUE(!info->needsP() || names.insert(info->mnemonic).second)
          << info->mnemonic;
    EXPECT_EQ(names.size(), count) << march;
  }
}

TEST(InstructionTable, RowsOverlapOnlyWhereZbbSharesWithP) {
  for (auto [march, count] : packedTargets) {
    Target target = getTarget(march);
    std::vector<std::tuple<const InstructionInfo *, uint32_t, uint32_t>>
        earlier;
    for (const InstructionInfo *info : getRows(target)) {
      uint32_t match = info->getMatch(target), mask = info->getMask(target);
      EXPECT_EQ(match & ~mask, 0U) << info->mnemonic;
      for (auto [other, otherMatch, otherMask] : earlier)
        EXPECT_TRUE(((match ^ otherMatch) & mask & otherMask) != 0 ||
                    (other->extension == Extension::Zbb && info->needsP()))
            << info->mnemonic << " and " << other->mnemonic;
      earlier.emplace_back(info, match, mask);
    }
  }
}

TEST(Decoder, IsTheInverseOfEncoding) {
  std::mt19937 random(0);
  for (auto [march, count] : packedTargets) {
    Target target = getTarget(march);
    Decoder decoder(target);
    for (const InstructionInfo *info : getRows(target)) {
      // Clearing the top bit of funct3 keeps a rounding mode valid.
      uint32_t word = info->getMatch(target) |
                      (random() & ~info->getMask(target) & ~0x4000);
      std::optional<Instruction> instruction = decoder.decode(word);
      ASSERT_TRUE(instruction) << info->mnemonic;
      EXPECT_EQ(encode(target, *instruction), word) << info->mnemonic;
    }
  }
}

TEST(Decoder, RefusesReservedEncodings) {
  Decoder decoder(getTarget("rv32gc_p0p9_zpsfoperand"));
  // Zero, c.lui by 0, c.lwsp to x0, c.slli by 32, rounding mode 5, an odd pair.
  for (uint32_t bits :
       {0x0000U, 0x6501U, 0x4002U, 0x1502U, 0x00005053U, 0xc00010f7U})
    EXPECT_FALSE(decoder.decode(bits)) << bits;
}

TEST(Disassembler, PrintsP) {
  auto print = [](StringRef march, uint32_t bits) {
    return disassemble(Decoder(getTarget(march)), bits);
  };
  EXPECT_EQ(print("rv32im_p0p9", 0xc8c58577), "smaqa a0, a1, a2");
  EXPECT_EQ(print("rv32im_p0p5", 0xc8c5857f), "smaqa a0, a1, a2");
  EXPECT_EQ(print("rv32im_p0p9", 0xe4758577), "sclip32 a0, a1, 7");
  EXPECT_EQ(print("rv32im_p0p20", 0xe275c51b), "sati a0, a1, 8");
  EXPECT_EQ(print("rv32im_p0p20", 0x6136c51b), "pnclipi.b a0, a2, 3");
}

TEST(Disassembler, NamesTheMissingExtension) {
  const std::tuple<const char *, uint32_t, const char *> cases[] = {
      {"rv32imc", 0xc8c58577,
       "`smaqa a0, a1, a2` needs P 0.9 (p0p9), which rv32imc lacks"},
      {"rv32imc_p0p9", 0xc8c5857f, "major opcode 0x7f"},
      {"rv32imc_p0p5", 0xc8c58577, "major opcode 0x77"},
      {"rv32imc_p0p9", 0x8cc5d53b, "needs P 0.20"},
      {"rv32imc_p0p9", 0xc0e61577, "(zpsfoperand)"},
      {"rv32im", 0x0505, "needs the C extension"},
      {"rv32ic", 0x02c5c533, "needs the M extension"},
      {"rv32imc", 0x00c5f553, "needs the F extension"},
      {"rv32imc", 0x0005b503, "`ld a0, 0(a1)` needs I on RV64"},
      {"rv32imc", 0x0000000b, "no extension"}};
  for (auto [march, bits, expected] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected,
                        explainIllegalInstruction(getTarget(march), bits));
}

TEST(InlineAsm, SpellsEachFormat) {
  EXPECT_EQ(getInlineAsm(getTarget("rv32im_p0p9"), "smaqa"),
            ".insn r 0x77, 0, 0x64, $0, $1, $2");
  EXPECT_EQ(getInlineAsm(getTarget("rv32im_xxldsp"), "sclip32", 7),
            ".insn i 0x7f, 0, $0, $1, -441");
  EXPECT_EQ(getInlineAsm(getTarget("rv64im_p0p20"), "pli.b", 1),
            ".insn u 0x1b, $0, 0xb4012");
}

TEST(InlineAsm, GivesOnlyWhatIsSafeToEmit) {
  Target rv32 = getTarget("rv32im_p0p9");
  EXPECT_FALSE(getInlineAsm(rv32, "pkbb16"));
  EXPECT_TRUE(getInlineAsm(getTarget("rv64im_p0p9"), "pkbb16"));
  EXPECT_FALSE(getInlineAsm(rv32, "add64"));
  EXPECT_FALSE(getInlineAsm(rv32, "add32"));
  EXPECT_FALSE(getInlineAsm(rv32, "pm4adda.b"));
  EXPECT_FALSE(getInlineAsm(rv32, "sclip8", 8));
  EXPECT_FALSE(getInlineAsm(getTarget("rv32im_p0p20"), "sadd"));
}
