//===- TileProgram.cpp - The loops round the tiles ------------------------===//

#include "rvp/Codegen/Contraction/TileProgram.h"

#include "TileBuilder.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace rvp;
using llvm::SmallVector;

/// LLVM's time grows faster than the length of a block, and longer code than
/// this saves next to nothing.
constexpr int64_t kMaxTileDots = 2048;
constexpr int64_t kMaxProgramDots = 16384;

namespace {
/// `count` tiles in a row that can be the same code.
struct Run {
  Span first;
  int64_t count;
};
} // namespace

/// Cuts an axis into tiles. Those that lose taps to the edge stand alone.
static SmallVector<Run> getRuns(const Window &window, int64_t size, bool peel) {
  SmallVector<Run> runs;
  Span interior = window.getInterior();
  for (int64_t at = 0; at < window.outputs;) {
    int64_t end = std::min(at + size, window.outputs);
    int64_t count = 1;
    if (at < interior.begin && peel)
      end = std::min(end, interior.begin);
    else if (at >= interior.begin && at + size <= interior.end)
      count = (interior.end - at) / size;
    runs.push_back({{at, end}, count});
    at += count * (end - at);
  }
  return runs;
}

static SmallVector<Run> getRuns(int64_t extent, int64_t size) {
  return getRuns(Window{extent, 1, extent}, size, false);
}

/// Returns `body` in a loop, which is empty of steps itself.
static Nest repeat(Nest body, int64_t trips,
                   std::array<int64_t, kNumPointers> strides) {
  if (trips == 1)
    return body;
  Nest loop;
  loop.children.push_back(std::move(body));
  loop.trips = trips;
  loop.strides = strides;
  return loop;
}

static Nest prepend(std::vector<TileOp> &steps, Nest body) {
  Nest nest;
  nest.steps = std::exchange(steps, {});
  nest.children.push_back(std::move(body));
  return nest;
}

/// Gives the loads and loops of `nest` their places in the table, and checks
/// that no loop changes the alignment of the words that it loads.
static bool resolve(Nest &nest, const WeightTable &table, int64_t alignment) {
  for (TileOp &step : nest.steps)
    if (step.kind == TileOp::LoadSlot)
      step.address =
          table.base + table.getOffset(table.slots[step.slot], step.address, 0);
  if (nest.reduction != Nest::None)
    nest.strides[kConstants] =
        nest.reduction == Nest::Rows ? table.rowBytes : table.chunkBytes;
  if (nest.trips > 1 && nest.strides[kInput] % alignment != 0)
    return false;
  return llvm::all_of(nest.children, [&](Nest &child) {
    return resolve(child, table, alignment);
  });
}

/// Builds the loops over the pixels of one tile of channels.
static std::optional<Nest> buildPixels(const ConvProblem &problem,
                                       const TilePlan &plan,
                                       TileBuilder &builder,
                                       llvm::ArrayRef<Run> rowRuns,
                                       llvm::ArrayRef<Run> columnRuns) {
  auto along = [&](Axis axis, const Window &window, const Run &run, Nest body) {
    int64_t size = run.first.size();
    return repeat(std::move(body), run.count,
                  {size * window.stride * problem.inputStrides[axis],
                   size * problem.outputStrides[axis], 0});
  };
  Nest image;
  for (const Run &rows : rowRuns) {
    Nest band;
    std::vector<TileOp> hoisted;
    for (const Run &columns : columnRuns) {
      std::optional<Nest> tile =
          builder.build(rows.first, columns.first, hoisted);
      if (!tile)
        return std::nullopt;
      Nest loop = along(kColumn, problem.columns, columns, std::move(*tile));
      // Hoisted values leave only the loops that hold no other tile.
      if (columnRuns.size() > 1)
        loop = prepend(hoisted, std::move(loop));
      band.children.push_back(std::move(loop));
    }
    image.children.push_back(
        prepend(hoisted, along(kRow, problem.rows, rows, std::move(band))));
  }
  return repeat(
      std::move(image), problem.batches,
      {problem.inputStrides[kBatch], problem.outputStrides[kBatch], 0});
}

/// Whether the plan asks for far more code than it could be worth.
static bool isTooLong(const ConvProblem &problem, const TilePlan &plan,
                      const Arithmetic &arithmetic, int64_t numTiles) {
  int64_t depth = plan.depthChunk
                      ? plan.depthChunk + problem.depth % plan.depthChunk
                      : problem.depth;
  int64_t dots =
      llvm::divideCeil(problem.columns.taps * depth, arithmetic.elements) *
      (plan.rollRows ? 1 : problem.rows.taps) *
      std::min(plan.tileRows, problem.rows.outputs) *
      std::min(plan.tileColumns, problem.columns.outputs) *
      llvm::divideCeil(plan.groups * plan.channels, arithmetic.lanes);
  // The least plan is the last resort, whatever its length.
  bool isLeast = plan.tileRows * plan.tileColumns * plan.channels == 1 &&
                 depth == 1 && (plan.rollRows || problem.rows.taps == 1);
  return !isLeast && (dots > kMaxTileDots || dots * numTiles > kMaxProgramDots);
}

std::optional<TileProgram> rvp::buildTileProgram(const ConvProblem &problem,
                                                 const TilePlan &plan) {
  if ((plan.packed && !problem.packed) ||
      (plan.groups > 1 && plan.channels != problem.channels))
    return std::nullopt;
  TileProgram program;
  program.arithmetic = plan.packed ? *problem.packed : problem.scalar;
  SmallVector<Run> groupRuns = getRuns(problem.groups, plan.groups);
  SmallVector<Run> channelRuns = getRuns(problem.channels, plan.channels);
  SmallVector<Run> rowRuns =
      getRuns(problem.rows, plan.tileRows, plan.peelRows);
  SmallVector<Run> columnRuns =
      getRuns(problem.columns, plan.tileColumns, plan.peelColumns);
  if (isTooLong(problem, plan, program.arithmetic,
                int64_t(rowRuns.size() * columnRuns.size())))
    return std::nullopt;

  for (const Run &groups : groupRuns) {
    for (const Run &channels : channelRuns) {
      WeightTable &table = program.tables.emplace_back();
      table.groups = groups.first;
      table.channels = channels.first;
      table.filterRows = plan.rollRows ? problem.rows.taps : 1;
      table.chunks = plan.depthChunk ? problem.depth / plan.depthChunk : 0;
      table.chunkDepth = plan.depthChunk;
      TileBuilder builder(problem, plan, program, table);
      std::optional<Nest> nest =
          buildPixels(problem, plan, builder, rowRuns, columnRuns);
      if (!nest)
        return std::nullopt;

      table.layOut(program.constantBytes);
      int64_t entry = 0;
      if (!problem.isUniform) {
        entry = table.entryBytes;
        table.groupTiles = groups.count;
        table.channelTiles = channels.count;
      }
      program.constantBytes = table.getEnd();
      *nest = repeat(
          std::move(*nest), channels.count,
          {0, table.channels.size() * problem.outputStrides[kChannel], entry});
      *nest = repeat(std::move(*nest), groups.count,
                     {table.groups.size() * problem.inputStrides[kGroup],
                      table.groups.size() * problem.outputStrides[kGroup],
                      entry * channels.count});
      if (!resolve(*nest, table, plan.packed ? problem.registerBytes : 1))
        return std::nullopt;
      program.nests.push_back(std::move(*nest));
    }
  }
  return program;
}

WeightLayout rvp::getWeightLayout(const ConvProblem &problem,
                                  const TileProgram &program) {
  const Arithmetic &arithmetic = program.arithmetic;
  WeightLayout layout{{problem.groups, problem.channels, problem.rows.taps,
                       problem.columns.taps, problem.depth},
                      problem.isTransposed,
                      arithmetic.elements,
                      arithmetic.weightBytes,
                      arithmetic.constants,
                      program.tables};
  if (problem.isTransposed)
    std::swap(layout.filter[2], layout.filter[3]);
  return layout;
}
