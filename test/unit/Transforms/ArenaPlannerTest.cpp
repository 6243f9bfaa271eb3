//===- ArenaPlannerTest.cpp - Offsets from sizes and lifetimes ------------===//

#include "rvp/Transforms/Memory/ArenaPlanner.h"

#include "gtest/gtest.h"

#include <random>

using namespace rvp;

static void expectSound(const std::vector<LiveRange> &buffers,
                        const ArenaPlan &plan) {
  ASSERT_EQ(plan.offsets.size(), buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    int64_t end = plan.offsets[i] + buffers[i].bytes;
    ASSERT_GE(plan.offsets[i], 0);
    ASSERT_EQ(plan.offsets[i] % kArenaAlignment, 0);
    ASSERT_LE(end, plan.bytes);
    for (size_t j = 0; j < i; ++j)
      ASSERT_TRUE(buffers[i].last < buffers[j].first ||
                  buffers[j].last < buffers[i].first ||
                  end <= plan.offsets[j] ||
                  plan.offsets[j] + buffers[j].bytes <= plan.offsets[i])
          << "buffers " << i << " and " << j << " overlap";
  }
}

/// Layers of random sizes, of which one in `skipEvery` is read again later.
static std::vector<LiveRange> makeNetwork(unsigned seed, int64_t layers,
                                          unsigned skipEvery) {
  std::mt19937 random(seed);
  std::vector<LiveRange> buffers;
  for (int64_t i = 0; i < layers; ++i) {
    auto bytes = static_cast<int64_t>(1 + (random() % 50000));
    bool skips = skipEvery != 0 && random() % skipEvery == 0;
    buffers.push_back(
        {bytes, i, i + 1 + static_cast<int64_t>(skips ? random() % 6 : 0)});
  }
  return buffers;
}

TEST(ArenaPlanner, NothingNeedsNoMemory) { EXPECT_EQ(planArena({}).bytes, 0); }

TEST(ArenaPlanner, BothEndsOfALifetimeCount) {
  EXPECT_EQ(planArena({{9, 0, 1}, {8, 1, 2}}).bytes, 24);
  EXPECT_EQ(planArena({{9, 0, 1}, {8, 2, 3}}).bytes, 16);
}

TEST(ArenaPlanner, AChainMeetsTheLowerBound) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::vector<LiveRange> buffers = makeNetwork(seed, 40, 0);
    ArenaPlan plan = planArena(buffers);
    expectSound(buffers, plan);
    EXPECT_EQ(plan.bytes, plan.lowerBound) << "seed " << seed;
  }
}

TEST(ArenaPlanner, SkipConnectionsCostLittle) {
  double excess = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::vector<LiveRange> buffers = makeNetwork(seed, 60, 3);
    ArenaPlan plan = planArena(buffers);
    expectSound(buffers, plan);
    excess += static_cast<double>(plan.bytes - plan.lowerBound) /
              static_cast<double>(plan.lowerBound);
  }
  EXPECT_LT(excess / 100, 0.01);
}

TEST(ArenaPlanner, ThousandsOfLayers) {
  std::vector<LiveRange> buffers = makeNetwork(0, 3000, 3);
  ArenaPlan plan = planArena(buffers);
  expectSound(buffers, plan);
  EXPECT_LT(plan.bytes, plan.lowerBound + (plan.lowerBound / 10));
}

TEST(ArenaPlanner, AResultLiesOverTheRowsThatHaveBeenRead) {
  LiveRange operand{64, 0, 1, {{{0, 0}, {0, 64}}, {{1, 1}, {32, 64}}}};
  LiveRange result{64, 0, 1, {{{0, 0}, {0, 32}}, {{1, 1}, {0, 64}}}};
  EXPECT_EQ(planArena({operand, result}).offsets,
            (std::vector<int64_t>{32, 0}));
}

TEST(ArenaPlanner, NoBufferLiesAcrossABorder) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<LiveRange> buffers = makeNetwork(seed, 30, 3);
    ArenaPlan plan = planArena(buffers, 120000, {60000});
    expectSound(buffers, plan);
    for (auto [buffer, offset] : llvm::zip_equal(buffers, plan.offsets))
      EXPECT_TRUE(offset >= 60000 || offset + buffer.bytes <= 60000);
  }
}

TEST(ArenaPlanner, ThousandsOfBuffersAtOnce) {
  std::vector<LiveRange> buffers = makeNetwork(0, 3000, 3);
  for (size_t i = 0; i < buffers.size(); i += 2)
    buffers[i].last += 2000;
  ArenaPlan plan = planArena(buffers);
  expectSound(buffers, plan);
  EXPECT_LT(plan.bytes, plan.lowerBound + (plan.lowerBound / 4));
}
