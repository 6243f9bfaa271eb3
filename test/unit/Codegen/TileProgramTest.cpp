//===- TileProgramTest.cpp - Tile programs and their search ---------------===//

#include "rvp/Codegen/Contraction/TileSearch.h"

#include "rvp/Codegen/Contraction/PointerMoves.h"
#include "gtest/gtest.h"

using namespace rvp;

/// `rows` x `depth` bytes times `depth` x `channels` weights, on RV32.
static ConvProblem getMatmul(int64_t rows, int64_t depth, int64_t channels) {
  ConvProblem problem;
  problem.columns.outputs = problem.columns.inputs = rows;
  problem.depth = depth;
  problem.channels = channels;
  problem.inputStrides = {0, 0, depth, 0, 1};
  problem.outputStrides = {0, 0, channels, 0, 1};
  problem.scalar.cost = 2;
  problem.packed.emplace();
  problem.packed->isPacked = true;
  problem.packed->elements = 4;
  return problem;
}

static TilePlan getBlock(int64_t columns, int64_t channels) {
  TilePlan plan;
  plan.packed = true;
  plan.blockColumns = plan.tileColumns = columns;
  plan.channels = channels;
  return plan;
}

TEST(Window, DropsTapsOutsideTheInput) {
  Window window{/*outputs=*/5, /*taps=*/3,     /*inputs=*/9,
                /*stride=*/2,  /*dilation=*/2, /*padding=*/3};
  EXPECT_EQ(window.getTaps(0), (Span{2, 3}));
  EXPECT_EQ(window.getTaps(2), (Span{0, 3}));
  EXPECT_EQ(window.getTaps(4), (Span{0, 2}));
  EXPECT_EQ(window.getInterior(), (Span{2, 4}));
  EXPECT_EQ(window.getHalo(), (std::pair<int64_t, int64_t>{3, 1}));
}

TEST(TileProgram, LoadsEachWordOnce) {
  ConvProblem problem = getMatmul(4, 32, 4);
  TileProgram program =
      buildTileProgram(problem, getBlock(4, 4)).value_or(TileProgram());
  // 16 biases and stores, and for each of 8 words, 8 loads and 16 dots.
  EXPECT_EQ(getCost(problem, program).instructions, 32 + 8 * 24);
  EXPECT_EQ(program.constantBytes, 4 * (4 + 32));
}

TEST(TileProgram, RefusesWhatDoesNotFit) {
  EXPECT_FALSE(buildTileProgram(getMatmul(6, 32, 4), getBlock(6, 4)));
  // A loop over rows of 37 bytes would load misaligned words.
  EXPECT_FALSE(buildTileProgram(getMatmul(12, 37, 4), getBlock(3, 4)));
  EXPECT_TRUE(buildTileProgram(getMatmul(12, 37, 4), getBlock(4, 2)));
}

TEST(PointerMoves, ServeAsManyAccessesAsTheyCan) {
  std::vector<PointerUse> uses{
      {PointerUse::Access, 2000}, {PointerUse::Access, 3000},
      {PointerUse::Access, 7000}, {PointerUse::LoopBegin, 16, 10},
      {PointerUse::Access, 4},    {PointerUse::LoopEnd}};
  planMoves(uses);
  auto moves =
      llvm::map_to_vector(uses, [](PointerUse use) { return use.move; });
  EXPECT_EQ(moves, (llvm::SmallVector<int64_t>{0, 4953, 0, -2901, 0, 16}));
  EXPECT_EQ(uses[2].bytes, 2047);
  EXPECT_EQ(uses[4].bytes, -2048);
}

TEST(TileSearch, TradesSpeedForCode) {
  ConvProblem problem = getMatmul(96, 128, 64);
  TileSearch search(problem);
  TileCost fast = search.optimize({0.1, 0.1}).cost;
  TileCost small = search.optimize({1000, 1000}).cost;
  EXPECT_LT(fast.instructions, 0.4 * double(problem.getMacs()));
  EXPECT_LT(fast.instructions, small.instructions);
  EXPECT_LT(small.codeBytes, fast.codeBytes);
}
