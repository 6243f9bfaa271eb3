//===- TileProgram.cpp - The loops round the tiles ------------------------===//

#include "rvp/Codegen/Contraction/TileProgram.h"

#include "TileBuilder.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace rvp;
using llvm::ArrayRef;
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
static bool isWeight(const WeightSlot &slot) {
  return slot.section == Section::Chunk || slot.section == Section::Remainder;
}

/// Gives the loads and loops of `nest` their places in the tables, and checks
/// that no loop changes the alignment of the words that it loads. `channels` is
/// null unless the weights are split, and `start` is where those begin.
static bool resolve(Nest &nest, const WeightTable &all,
                    const WeightTable &weights, const WeightTable *channels,
                    int64_t start, int64_t alignment) {
  for (TileOp &step : nest.steps) {
    if (step.kind != TileOp::LoadSlot)
      continue;
    const WeightSlot &slot = all.slots[step.slot];
    if (channels && !isWeight(slot)) {
      step.pointer = kChannels;
      step.address = channels->base + channels->getOffset(slot, 0, 0);
    } else {
      step.address = start + weights.getOffset(slot, step.address, 0);
    }
  }
  if (nest.reduction != Nest::None)
    nest.strides[kConstants] =
        nest.reduction == Nest::Rows ? weights.rowBytes : weights.chunkBytes;
  if (nest.trips > 1 && nest.strides[kInput] % alignment != 0)
    return false;
  return llvm::all_of(nest.children, [&](Nest &child) {
    return resolve(child, all, weights, channels, start, alignment);
  });
}

/// Whether `nest` stores words. Clears `isAligned` if a loop moves one by less.
static bool storesWords(const Nest &nest, bool &isAligned) {
  bool stores = llvm::any_of(nest.steps, [](const TileOp &step) {
    return step.kind == TileOp::StoreWord;
  });
  for (const Nest &child : nest.children)
    stores |= storesWords(child, isAligned);
  isAligned &= !stores || nest.trips == 1 || nest.strides[kOutput] % 4 == 0;
  return stores;
}

/// Appends to `parts` the slots of `table` that are weights, or those that are
/// not.
static WeightTable &addPart(std::vector<WeightTable> &parts,
                            const WeightTable &table, bool weights) {
  int64_t start = parts.empty() ? 0 : parts.back().getEnd();
  WeightTable &part = parts.emplace_back(table);
  llvm::erase_if(part.slots, [&](const WeightSlot &slot) {
    return isWeight(slot) != weights;
  });
  part.layOut(start);
  return part;
}

/// Whether one loop can expand an entry of `weights`.
static bool isExpandable(const ConvProblem &problem,
                         const Arithmetic &arithmetic,
                         const WeightTable &weights) {
  Compression form(weights, problem.storage);
  // Only a real loop keeps the stores ahead of the loads.
  if (form.trips < 2 || !arithmetic.constants.empty() ||
      arithmetic.weightBytes != (problem.storage == Storage::Byte ? 2 : 1))
    return false;
  int64_t turn = form.channels * form.unit;
  return form.entries == 0 ||
         (weights.rowBytes % turn == 0 && weights.chunkBytes % turn == 0 &&
          llvm::all_of(weights.slots, [&](const WeightSlot &slot) {
            bool isMasked = llvm::any_of(
                ArrayRef(slot.taps).take_front(slot.lanes),
                [&](const WordTaps &taps) {
                  return llvm::is_contained(
                      ArrayRef(taps).take_front(arithmetic.elements), -1);
                });
            return slot.offset % turn == slot.channel * form.unit &&
                   (problem.storesZero || !isMasked);
          }));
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
                   size * problem.outputStrides[axis], 0, 0,
                   size * problem.sideStrides[axis]});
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
  return repeat(std::move(image), problem.batches,
                {problem.inputStrides[kBatch], problem.outputStrides[kBatch], 0,
                 0, problem.sideStrides[kBatch]});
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

bool rvp::fillsWords(const ConvProblem &problem, const TilePlan &plan) {
  auto fills = [&](Axis axis, int64_t size) {
    return problem.outputStrides[axis] == 1 && size % 4 == 0;
  };
  return plan.packed && problem.mayJoinResults &&
         (fills(kRow, plan.blockRows) || fills(kColumn, plan.blockColumns) ||
          fills(kGroup, plan.groups) || fills(kChannel, plan.channels));
}

std::optional<TileProgram> rvp::buildTileProgram(const ConvProblem &problem,
                                                 const TilePlan &plan) {
  if ((plan.packed && !problem.packed) ||
      (plan.groups > 1 && plan.channels != problem.channels) ||
      (plan.split && (problem.isDynamic || problem.isUniform)) ||
      (plan.narrow && problem.storage == Storage::Whole) ||
      (plan.joinResults && !problem.mayJoinResults) ||
      (plan.pairBiases && (!problem.copiesPairs || problem.isWide ||
                           !plan.packed || problem.packed->cost != 1)))
    return std::nullopt;
  TileProgram program;
  program.arithmetic = plan.packed ? *problem.packed : problem.scalar;
  program.storage = plan.narrow ? problem.storage : Storage::Whole;
  if (plan.split && !program.arithmetic.storesWeights)
    return std::nullopt;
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

      if (!problem.isUniform) {
        table.groupTiles = groups.count;
        table.channelTiles = channels.count;
      }
      table.layOut(program.constantBytes);
      const WeightTable &weights =
          plan.split ? addPart(program.weightTables, table, true) : table;
      const WeightTable *rest =
          plan.split ? &addPart(program.channelTables, table, false) : nullptr;
      if (!resolve(*nest, table, weights, rest, plan.narrow ? 0 : weights.base,
                   plan.packed ? problem.registerBytes : 1))
        return std::nullopt;

      // What each pointer into the tables moves by, from one tile to the next.
      std::array<int64_t, kNumPointers> entry{};
      if (plan.narrow) {
        if (!isExpandable(problem, program.arithmetic, weights))
          return std::nullopt;
        Compression form(weights, program.storage);
        std::vector<TileOp> expand{{TileOp::Expand, kStored}};
        expand.front().slot = int32_t(program.weightTables.size()) - 1;
        expand.front().address = program.constantBytes;
        *nest = prepend(expand, std::move(*nest));
        entry[kStored] = form.storedBytes;
        program.constantBytes +=
            groups.count * channels.count * form.storedBytes;
        program.scratchBytes =
            std::max(program.scratchBytes, form.scratchBytes);
      } else {
        entry[kConstants] = problem.isUniform ? 0 : weights.entryBytes;
        program.constantBytes = weights.getEnd();
      }
      if (rest) {
        entry[kChannels] = rest->entryBytes;
        program.channelBytes = rest->getEnd();
      }
      for (auto [axis, run] :
           {std::pair(kChannel, channels), {kGroup, groups}}) {
        std::array<int64_t, kNumPointers> strides = entry;
        for (int64_t &stride : strides)
          stride *= axis == kGroup ? channels.count : 1;
        strides[kInput] =
            axis == kGroup ? run.first.size() * problem.inputStrides[axis] : 0;
        strides[kOutput] = run.first.size() * problem.outputStrides[axis];
        strides[kSide] = run.first.size() * problem.sideStrides[axis];
        if (plan.packed && run.count > 1 &&
            strides[kInput] % problem.registerBytes != 0)
          return std::nullopt;
        *nest = repeat(std::move(*nest), run.count, strides);
      }
      if (bool isAligned = true;
          plan.joinResults && storesWords(*nest, isAligned) && !isAligned)
        return std::nullopt;
      program.nests.push_back(std::move(*nest));
    }
  }
  return program;
}

SmallVector<WeightLayout, 2> rvp::getWeightLayouts(const ConvProblem &problem,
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
  if (program.weightTables.empty())
    return {layout};
  WeightLayout rest = layout;
  rest.tables = program.channelTables;
  layout.tables = program.weightTables;
  layout.storage = program.storage;
  return {layout, rest};
}
