//===- MachineTest.cpp - Tests of execution and the cycle model -----------===//

#include "rvp/Sim/Machine.h"

#include "rvp/Support/Chip.h"
#include "llvm/Support/Endian.h"

#include "gtest/gtest.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

namespace {
struct Line {
  const char *mnemonic;
  uint8_t rd, rs1, rs2;
  int32_t immediate = 0;
};

/// One instruction on x10, x12 and x14 (or an immediate, if it takes one).
struct Case {
  const char *mnemonic;
  uint64_t d, a, b, result;
  bool saturates = false;
};
} // namespace

static Machine assemble(const Target &target, ArrayRef<Line> lines) {
  Machine machine = cantFail(Machine::create(target, 4096));
  for (auto [index, line] : enumerate(lines))
    support::endian::write32le(
        machine.getMemory(kRAMBase + 4 * index, 4),
        encode(target, {findInstruction(target, line.mnemonic), line.rd,
                        line.rs1, line.rs2, 0, line.immediate})
            .value());
  return machine;
}

static void check(StringRef march, ArrayRef<Case> cases) {
  Target target = cantFail(Target::get(march));
  for (const Case &c : cases) {
    SCOPED_TRACE(c.mnemonic);
    const InstructionInfo *info = findInstruction(target, c.mnemonic);
    ASSERT_TRUE(info);
    bool hasRS2 = info->hasOperand("tT");
    Machine machine =
        assemble(target, {{c.mnemonic, 10, 12, uint8_t(hasRS2 ? 14 : 0),
                           hasRS2 ? 0 : int32_t(c.b)}});
    for (auto [number, value] : {std::pair{10, c.d}, {12, c.a}, {14, c.b}}) {
      machine.setRegister(number, value);
      machine.setRegister(number + 1, target.xlen == 32 ? value >> 32 : 0);
    }
    cantFail(machine.run(1));
    EXPECT_EQ(machine.getRegister(10) | machine.getRegister(11) << 32,
              c.result);
    EXPECT_EQ(machine.isSaturated(), c.saturates);
    EXPECT_EQ(machine.getCounts().packed, info->needsP());
  }
}

TEST(Machine, RunsP0p9OnRV32) {
  check("rv32im_p0p9_zpsfoperand",
        {{"smaqa", 100, 0x01ff0280, 0x03ff04ff, 100 + 3 + 1 + 8 + 128},
         {"smaqa.su", 1000, 0x000000ff, 0x000000ff, 1000 - 255},
         {"umaqa", 0, 0xffffffff, 0xffffffff, 260100},
         {"kmada", 0x7ffffff0, 0x00040002, 0x00040002, 0x7fffffff, true},
         {"kadd8", 0, 0x7f800102, 0x01ff0304, 0x7f800406, true},
         {"uradd16", 0, 0xffff0001, 0xffff0002, 0xffff0001},
         {"cras16", 0, 0x000a0014, 0x00010002, 0x000c0013},
         {"kwmmul.u", 0, 3, 0x40000000, 2},
         {"kwmmul.u", 0, 0x80000000, 0x80000000, 0x7fffffff, true},
         {"srai.u", 0, 0xfffffffd, 1, 0xffffffff},
         {"kslraw", 0, 0x40000000, 0xffffffe0, 0},
         {"sclip32", 0, 0xffffff00, 7, 0xffffff80, true},
         {"uclip16", 0, 0x80000100, 8, 0x000000ff, true},
         {"pkbt16", 0, 0x11112222, 0x33334444, 0x22223333},
         {"sunpkd831", 0, 0x80017f02, 0, 0xff80007f},
         {"insb", 0x11223344, 0xaa, 2, 0x11aa3344},
         {"add64", 0, 0xffffffff, 1, 0x100000000},
         {"smul8", 0, 0x02ff0380, 0x03020480, 0x0006fffe000c4000}});
}

TEST(Machine, RunsP0p9OnRV64) {
  check(
      "rv64im_p0p9",
      {{"smaqa", 0x00000001ffffffff, 0x0000000200000001, 0x0000000300000001,
        0x0000000700000000},
       {"maddr32", 0x7fffffff, 1, 1, 0xffffffff80000000},
       {"smmul", 0, 0x4000000080000000, 0x0000000800000002, 0x00000002ffffffff},
       {"pkbt32", 0, 0x1111111122222222, 0x3333333344444444,
        0x2222222233333333},
       {"sra.u", 0, 0x7fffffffffffffff, 1, 0x4000000000000000}});
}

TEST(Machine, RunsP0p20OnRV32) {
  check("rv32im_p0p20",
        {{"pm4addasu.b", 1000, 0x000000ff, 0x000000ff, 1000 - 255},
         {"pm2adda.h", 0x7ffffff0, 0x00040002, 0x00040002, 0x80000004},
         {"mulqr", 0, 3, 0x40000000, 2},
         {"mhracc", 10, 6, 0x40000000, 12},
         {"sshar", 0, 7, 0xfe, 2},
         {"ppaireo.h", 0, 0x11112222, 0x33334444, 0x33332222},
         {"pnclipri.b", 0, 0x7fff8000fffd0003, 1, 0x7f80ff02, true},
         {"wzip8p", 0, 0x03020100, 0x13121110, 0x1303120211011000},
         {"pwmacc.h", 0x0000000100000002, 0xffff0002, 0x00030004,
          0xfffffffe0000000a}});
}

TEST(Machine, RunsP0p20OnRV64) {
  check("rv64im_p0p20", {{"pnclipp.h", 0, 0x0001000000000001,
                          0xffff000000000002, 0x800000027fff0001, true},
                         {"unzip8hp", 0, 0x0706050403020100, 0x0f0e0d0c0b0a0908,
                          0x0f0d0b0907050301},
                         {"slx", 0x1122334455667788, 0xaabb000000000000, 16,
                          0x334455667788aabb},
                         {"pusati.w", 0, 0xffffffff00000100, 8, 0xff, true},
                         {"ctzw", 0, uint64_t(1) << 56, 0, 32}});
}

TEST(Machine, PairX0IsZeroAndLeavesX1Alone) {
  Machine machine = assemble(cantFail(Target::get("rv32im_p0p20")),
                             {{"addd", 0, 12, 12}, {"addd", 10, 0, 12}});
  machine.setRegister(1, 7);
  machine.setRegister(13, 5);
  cantFail(machine.run(2));
  EXPECT_EQ(machine.getRegister(1), 7U);
  EXPECT_EQ(machine.getRegister(11), 5U);
}

/// Runs `count` instructions with x12 pointing into RAM, at once and then one
/// at a time. A chip has flash in the first half of the 4,096 bytes.
static Counts measure(ArrayRef<Line> lines, uint64_t count, StringRef cpu,
                      const std::optional<Chip> &chip = std::nullopt) {
  Target target = cantFail(Target::get("rv32imf_p0p9"));
  target.cpu = cpu;
  Machine whole = assemble(target, lines), stepped = assemble(target, lines);
  for (Machine *machine : {&whole, &stepped}) {
    machine->setRegister(12, kRAMBase + 1024);
    if (chip)
      machine->setChip(*chip, Extent{kRAMBase, 2048});
  }
  cantFail(whole.run(count));
  for (size_t step = 1; step <= count; ++step)
    cantFail(stepped.run(step));
  EXPECT_EQ(whole.getCounts().cycles, stepped.getCounts().cycles);
  Counts byAddress;
  for (const Execution &execution : whole.takeExecutions())
    byAddress += execution.counts;
  EXPECT_EQ(byAddress.cycles, whole.getCounts().cycles);
  return whole.getCounts();
}

static uint64_t countCycles(ArrayRef<Line> lines, StringRef cpu = "") {
  return measure(lines, lines.size(), cpu).cycles;
}

static constexpr Line kLoad = {"lw", 10, 12, 0}, kUse = {"add", 11, 10, 0},
                      kOther = {"add", 13, 14, 0}, kDot = {"smaqa", 15, 10, 10};

TEST(CycleModel, WaitsForOperands) {
  EXPECT_EQ(countCycles({kLoad, kUse}), 3U);
  EXPECT_EQ(countCycles({kLoad, kOther, kUse}), 3U);
  EXPECT_EQ(countCycles({kLoad, {"add", 10, 11, 11}}), 2U);
  EXPECT_EQ(countCycles({{"lw", 0, 12, 0}, kUse}), 2U);
  EXPECT_EQ(countCycles({{"flw", 10, 12, 0}, kUse}), 2U);
  EXPECT_EQ(countCycles({{"mul", 10, 11, 11}, kUse}), 3U);
  EXPECT_EQ(countCycles({kDot, kDot}), 3U);
  EXPECT_EQ(countCycles({{"kadd8", 10, 11, 11}, kUse}), 2U);
  EXPECT_EQ(countCycles({{"fadd.s", 1, 2, 2}, kOther, {"fadd.s", 1, 1, 2}}),
            5U);
  EXPECT_EQ(countCycles({{"div", 10, 11, 11}}), 20U);
}

TEST(CycleModel, KnowsEachCore) {
  EXPECT_EQ(countCycles({kLoad, kUse}, "d25f"), 3U);
  EXPECT_EQ(countCycles({kLoad, kOther, kDot}, "d25f"), 4U);
  EXPECT_EQ(countCycles({{"lb", 10, 12, 0}, kUse}, "d25f"), 4U);
  EXPECT_EQ(countCycles({kDot, {"smaqa", 16, 10, 10}}, "n300"), 3U);
  EXPECT_EQ(countCycles({kDot, kOther, {"smaqa", 16, 10, 10}}, "n300"), 3U);
}

TEST(CycleModel, PairsInstructionsOfDifferentUnits) {
  EXPECT_EQ(countCycles({kDot, kLoad, kOther, kOther}, "d45"), 2U);
  EXPECT_EQ(countCycles({kLoad, {"lw", 11, 12, 0}}, "d45"), 2U);
  EXPECT_EQ(countCycles({kDot, {"smaqa", 16, 10, 10}}, "d45"), 2U);
  EXPECT_EQ(countCycles({kLoad, kUse}, "d45"), 4U);
}

TEST(CycleModel, PredictsBranches) {
  EXPECT_EQ(countCycles({{"beq", 0, 0, 0, 4}}), 1U);
  EXPECT_EQ(countCycles({{"jal", 0, 0, 0, 4}}), 2U);
  // Only the last of ten trips is a surprise.
  EXPECT_EQ(measure({{"addi", 10, 0, 0, 10},
                     {"addi", 10, 10, 0, -1},
                     {"bne", 0, 10, 0, -4}},
                    21, "")
                .cycles,
            21U + 3);
  // A branch that is never taken is one only the first time.
  EXPECT_EQ(measure({{"bne", 0, 0, 0, 8}, {"beq", 0, 0, 0, -4}}, 20, "").cycles,
            20U + 3);
}

TEST(CycleModel, CarriesAStallRoundALoop) {
  EXPECT_EQ(
      measure({kUse, {"mul", 10, 11, 11}, {"beq", 0, 0, 0, -8}}, 30, "d25f")
          .cycles,
      30U + 9);
}

/// A chip with one set of two lines of data, and lines of 16 bytes.
static Chip getSmallChip() {
  return cantFail(Chip::parse(R"({"core": "e907fp", "mhz": 1, "icache": 32,
      "dcache": 32, "ways": 2, "line": 16, "flash_line": 100})"));
}

static Counts loadFrom(ArrayRef<int32_t> offsets, const Chip &chip) {
  std::vector<Line> lines;
  for (int32_t offset : offsets)
    lines.push_back({"lw", 10, 12, 0, offset});
  return measure(lines, lines.size(), "", chip);
}

TEST(MemoryModel, ReplacesLinesAsTheChipDoes) {
  Chip chip = getSmallChip();
  Counts counts = loadFrom({0, 16, 4, 32, 8}, chip);
  EXPECT_EQ(counts.constantWaits, 300U);
  EXPECT_EQ(counts.codeWaits, 200U);
  EXPECT_EQ(counts.cycles, 505U);
  chip.isFIFO = true;
  EXPECT_EQ(loadFrom({0, 16, 4, 32, 8}, chip).constantWaits, 400U);
  chip.dcacheBytes = 0;
  EXPECT_EQ(loadFrom({0, 4, 16, 0}, chip).constantWaits, 300U);
}

TEST(MemoryModel, CachesRAMOnlyIfItHasACost) {
  Chip chip = getSmallChip();
  EXPECT_EQ(loadFrom({0, 1024, 1040, 0}, chip).getMemoryCycles(), 200U);
  chip.ramLineCycles = 7;
  Counts counts = loadFrom({0, 1024, 1040, 0}, chip);
  EXPECT_EQ(counts.ramWaits, 14U);
  EXPECT_EQ(counts.constantWaits, 200U);
}

TEST(MemoryModel, RefetchesALoopThatOverflowsTheCache) {
  auto fetchThrice = [](int32_t length) {
    std::vector<Line> lines(length - 1, kOther);
    lines.push_back({"beq", 0, 0, 0, 4 - 4 * length});
    return measure(lines, 3 * lines.size(), "", getSmallChip()).codeWaits;
  };
  EXPECT_EQ(fetchThrice(8), 200U);
  EXPECT_EQ(fetchThrice(9), 900U);
}

TEST(Machine, StopsOnceAtABreakpoint) {
  Line count = {"addi", 10, 10, 0, 1};
  Machine machine = assemble(cantFail(Target::get("rv32i")),
                             {count, count, {"jal", 0, 0, 0, -8}});
  machine.addBreakpoint(kRAMBase + 4);
  for (uint64_t expected : {1, 3, 5}) {
    EXPECT_EQ(cantFail(machine.run()), Machine::Stop::Breakpoint);
    EXPECT_EQ(machine.getRegister(10), expected);
  }
}
