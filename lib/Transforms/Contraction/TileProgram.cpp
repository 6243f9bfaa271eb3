//===- TileProgram.cpp - The loops round the tiles ------------------------===//

#include "rvp/Transforms/Contraction/TileProgram.h"

#include "TileBuilder.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace rvp;
using llvm::SmallVector;

/// LLVM's time grows faster than the length of a block, and longer code than
/// this saves next to nothing.
constexpr int64_t kMaxTileDots = 2048;
constexpr int64_t kMaxProgramDots = 16384;

int64_t Pool::getOffset(const Slot &slot, int64_t row, int64_t chunk) const {
  int64_t offset = sectionStart[slot.section] + slot.offset;
  if (slot.section == Slot::Chunk || slot.section == Slot::Remainder)
    offset += row * rowBytes + chunk * chunkBytes;
  return offset;
}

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

static Nest prepend(std::vector<Step> &steps, Nest body) {
  Nest nest;
  nest.steps = std::exchange(steps, {});
  nest.children.push_back(std::move(body));
  return nest;
}

static void layOut(Pool &pool, int64_t base) {
  std::array<int64_t, 4> bytes{};
  std::array<int64_t, 4> alignment{1, 1, 1, 1};
  for (const Slot &slot : pool.slots) {
    int64_t size = int64_t(slot.lanes) * slot.laneBytes;
    bytes[slot.section] = std::max(bytes[slot.section], slot.offset + size);
    alignment[slot.section] = std::max(alignment[slot.section], size);
  }
  int64_t widest = *llvm::max_element(alignment);
  int64_t weights =
      std::max(alignment[Slot::Chunk], alignment[Slot::Remainder]);
  auto align = [](int64_t n, int64_t to) { return (n + to - 1) & -to; };

  pool.base = align(base, widest);
  pool.chunkBytes = align(bytes[Slot::Chunk], weights);
  int64_t rolled = pool.chunks * pool.chunkBytes;
  pool.rowBytes = rolled + align(bytes[Slot::Remainder], weights);
  int64_t first = align(bytes[Slot::Head], weights);
  int64_t tail =
      align(first + pool.filterRows * pool.rowBytes, alignment[Slot::Tail]);
  pool.sectionStart = {0, first, first + rolled, tail};
  pool.entryBytes = align(tail + bytes[Slot::Tail], widest);
}

/// Gives the loads and loops of `nest` their places in the pool, and checks
/// that no loop changes the alignment of the words that it loads.
static bool resolve(Nest &nest, const Pool &pool, int64_t alignment) {
  for (Step &step : nest.steps)
    if (step.kind == Step::LoadSlot)
      step.address =
          pool.base + pool.getOffset(pool.slots[step.slot], step.address, 0);
  if (nest.reduction != Nest::None)
    nest.strides[kConstants] =
        nest.reduction == Nest::Rows ? pool.rowBytes : pool.chunkBytes;
  if (nest.trips > 1 && nest.strides[kInput] % alignment != 0)
    return false;
  return llvm::all_of(nest.children, [&](Nest &child) {
    return resolve(child, pool, alignment);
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
    std::vector<Step> hoisted;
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
      Pool &pool = program.pools.emplace_back();
      pool.groups = groups.first;
      pool.channels = channels.first;
      pool.filterRows = plan.rollRows ? problem.rows.taps : 1;
      pool.chunks = plan.depthChunk ? problem.depth / plan.depthChunk : 0;
      pool.chunkDepth = plan.depthChunk;
      TileBuilder builder(problem, plan, program, pool);
      std::optional<Nest> nest =
          buildPixels(problem, plan, builder, rowRuns, columnRuns);
      if (!nest)
        return std::nullopt;

      layOut(pool, program.constantBytes);
      int64_t entry = 0;
      if (!problem.isUniform) {
        entry = pool.entryBytes;
        pool.groupTiles = groups.count;
        pool.channelTiles = channels.count;
      }
      program.constantBytes =
          pool.base + pool.groupTiles * pool.channelTiles * pool.entryBytes;
      *nest = repeat(
          std::move(*nest), channels.count,
          {0, pool.channels.size() * problem.outputStrides[kChannel], entry});
      *nest = repeat(std::move(*nest), groups.count,
                     {pool.groups.size() * problem.inputStrides[kGroup],
                      pool.groups.size() * problem.outputStrides[kGroup],
                      entry * channels.count});
      if (!resolve(*nest, pool, plan.packed ? problem.registerBytes : 1))
        return std::nullopt;
      program.nests.push_back(std::move(*nest));
    }
  }
  placePointers(problem, program);
  return program;
}
