//===- BudgetTest.cpp - The search for code that fits ---------------------===//

#include "rvp/Driver/Budget.h"

#include "gtest/gtest.h"

using namespace rvp;

TEST(ByteCount, TakesTheUsualSpellings) {
  for (auto [text, bytes] : {std::pair("65536", 65536),
                             {"64K", 65536},
                             {"64k", 65536},
                             {"64 KiB", 65536},
                             {"64KB", 65536},
                             {"1M", 1 << 20},
                             {"1.5M", 3 << 19},
                             {"0x1B", 27},
                             {"010", 10}})
    EXPECT_EQ(llvm::expectedToOptional(parseByteCount(text)), bytes) << text;
}

TEST(ByteCount, RefusesTheRest) {
  for (const char *text : {"", "0", "-1", "K", "64X", "1e3", "65.536", "65,536",
                           "1.2.3K", "0x", "99999999999999999999999G"})
    EXPECT_FALSE(llvm::expectedToOptional(parseByteCount(text))) << text;
}

namespace {
/// A compiler whose cost model leaves out some bytes. It can reach any flash
/// from 2000 to 10000 bytes, and 1500 when it optimizes for size.
struct Budget : testing::Test {
  llvm::Expected<Compilation> compile(const Footprint &budget) {
    return compileWithin(
        budget, Optimize::Speed, /*mayBePlain=*/false,
        [&](const Attempt &attempt, const Footprint &) {
          ++runs;
          const Footprint &goal = attempt.goal;
          Optimize optimize = attempt.optimize;
          Compilation result;
          CompiledModel &model = result.model;
          model.textBytes =
              optimize == Optimize::Size
                  ? 1500
                  : std::clamp<int64_t>(goal.flash ? goal.flash + misjudged
                                                   : 10000,
                                        2000, 10000);
          model.program.arenaBytes = 700;
          model.stackBytes = 48;
          TensorInfo &tensor = model.program.peak.emplace_back();
          tensor.name = "wide";
          tensor.type = "int8";
          tensor.shape = {7, 100};
          for (auto [name, live] : {std::pair("thin", 100), {"wide", 700}}) {
            RegionInfo &region = model.program.regions.emplace_back();
            region.name = name;
            region.op = "ADD";
            region.liveBytes = live;
            model.regionCodeBytes.push_back(model.textBytes / 2);
          }
          return llvm::Expected<Compilation>(std::move(result));
        });
  }

  int64_t getFlash(const Footprint &budget) {
    return llvm::cantFail(compile(budget)).model.getFlashBytes();
  }

  std::string getError(const Footprint &budget) {
    return llvm::toString(compile(budget).takeError());
  }

  int64_t misjudged = 300;
  int runs = 0;
};
} // namespace

TEST_F(Budget, CompilesOnceIfThatFits) {
  EXPECT_EQ(getFlash({}), 10000);
  EXPECT_EQ(getFlash({20000, 2000}), 10000);
  EXPECT_EQ(runs, 2);
}

TEST_F(Budget, EndsCloseBelowTheLimit) {
  int64_t flash = getFlash({6000, 0});
  EXPECT_LE(flash, 6000);
  EXPECT_GT(flash, 5800);
  EXPECT_EQ(runs, 3);
}

TEST_F(Budget, KeepsTheSpeedOfCodeThatJustFits) {
  misjudged = -1000;
  EXPECT_EQ(getFlash({10000, 0}), 10000);
  EXPECT_EQ(getFlash({9999, 0}), 8999);
}

TEST_F(Budget, FallsBackOnSize) { EXPECT_EQ(getFlash({1500, 0}), 1500); }

TEST_F(Budget, GivesTheLeastThatWouldFit) {
  EXPECT_NE(getError({1499, 0}).find("the least that would fit is 1500 bytes"),
            std::string::npos);
  EXPECT_EQ(
      getError({0, 747}),
      "the model does not fit\n"
      "  --max-ram=747: the least that would fit is 748 bytes (arena "
      "700, stack 48). In use at the peak, whole or a few rows at a time:\n"
      "    int8 [7x100]: 'wide'");
}
