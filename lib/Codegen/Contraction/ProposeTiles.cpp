//===- ProposeTiles.cpp - Ranks blocks by a formula -----------------------===//

#include "WordCover.h"
#include "rvp/Codegen/Contraction/TileSearch.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>
#include <numeric>
#include <set>

using namespace rvp;
using llvm::divideCeilSigned;
using llvm::SmallVector;

/// The instructions that a trip of a loop adds, and the bytes of one.
constexpr double kLoopCost = 3.5;
constexpr double kInstructionBytes = 3.8;

namespace {
/// What neighbouring outputs need for one filter row and one register of input
/// channels.
struct RowWork {
  double dots = 0;
  double inputs = 0;
  double weights = 0;
};

class Proposer {
public:
  Proposer(const ConvProblem &problem, bool packed, const Prices &prices)
      : problem(problem), arithmetic(packed ? *problem.packed : problem.scalar),
        prices(prices), alignment(packed ? problem.registerBytes : 1),
        registerDepth(std::min(problem.depth, getPeriod(kChannel, 1))) {}

  std::vector<TilePlan> propose(size_t count);

private:
  /// The least multiple of `step` along `axis` that keeps loads aligned.
  int64_t getPeriod(Axis axis, int64_t step) const {
    return alignment / std::gcd(alignment, step * problem.inputStrides[axis]);
  }
  /// Where groups lie side by side, a word holds one tap of each, and the
  /// halves of two words hold two.
  bool pairsTaps() const {
    return arithmetic.storesWeights &&
           arithmetic.elements * arithmetic.lanes == 4 &&
           problem.inputBytes == 1 && problem.groups > 1 &&
           problem.inputStrides[kGroup] == 1 && problem.depth > 1;
  }
  RowWork getRowWork(int64_t columns, bool share) const;

  SmallVector<std::pair<int64_t, int64_t>> getChannelTiles(int64_t most) const;
  void addBlock(TilePlan plan, const RowWork &work);
  double chooseLoops(TilePlan &plan, double blockCost, double blocks) const;
  void unroll(TilePlan &plan, double cost) const;

  const ConvProblem &problem;
  const Arithmetic &arithmetic;
  const Prices &prices;
  int64_t alignment;
  /// The input channels that one register holds.
  int64_t registerDepth;
  std::vector<std::pair<double, TilePlan>> ranked;
};
} // namespace

RowWork Proposer::getRowWork(int64_t columns, bool share) const {
  std::set<int64_t> inputs;
  std::set<WordTaps> weights;
  SmallVector<InputWord, 64> words;
  RowWork work;
  for (int64_t x = 0; x < columns; ++x) {
    int64_t origin = problem.inputAlignment + problem.columns.getInput(x, 0) *
                                                  problem.inputStrides[kColumn];
    coverTaps(problem, arithmetic, origin,
              {{0, 1}, {0, problem.columns.taps}, {0, registerDepth}},
              share && problem.mayReadPastInput, words);
    work.dots += double(words.size());
    for (const InputWord &word : words) {
      inputs.insert(word.address);
      weights.insert(word.taps);
    }
  }
  work.inputs = double(inputs.size());
  work.weights = double(weights.size());
  return work;
}

/// The sizes up to `most` that cut `extent` into the most even tiles.
static SmallVector<int64_t> getSizes(int64_t extent, int64_t most) {
  SmallVector<int64_t> sizes;
  for (int64_t size = 1; size <= std::min(extent, most); ++size)
    if (size % 4 == 0 || extent % size == 0 ||
        divideCeilSigned(extent, divideCeilSigned(extent, size)) == size)
      sizes.push_back(size);
  return sizes;
}

/// Returns (groups, channels) of tiles that take up to `most` registers.
SmallVector<std::pair<int64_t, int64_t>>
Proposer::getChannelTiles(int64_t most) const {
  SmallVector<std::pair<int64_t, int64_t>> tiles;
  int64_t lanes = arithmetic.lanes;
  for (int64_t registers :
       getSizes(divideCeilSigned(problem.channels, lanes), most))
    tiles.push_back({1, std::min(registers * lanes, problem.channels)});
  for (int64_t groups : {2, 4})
    if (groups <= problem.groups && groups * problem.channels <= most * lanes &&
        (groups == lanes || getPeriod(kGroup, groups / 2) > 1))
      tiles.push_back({groups, problem.channels});
  // One step of a stream has no loop but that over its groups.
  if (pairsTaps() && problem.groups >= 8 && 8 * problem.channels <= most)
    tiles.push_back({8, problem.channels});
  return tiles;
}

/// Picks the loops of the reduction, given the cost of a block for one filter
/// row and one register of input channels. Returns what the loops and their
/// code add to the price.
double Proposer::chooseLoops(TilePlan &plan, double blockCost,
                             double blocks) const {
  int64_t depthRegisters = divideCeilSigned(problem.depth, registerDepth);
  int64_t rows = problem.rows.taps;
  auto copies = [](const Window &window, int64_t size) {
    int64_t edges = window.outputs - window.getInterior().size();
    return double(std::min(divideCeilSigned(window.outputs, size),
                           1 + (window.outputs % size != 0) +
                               std::min<int64_t>(edges, 2)));
  };
  double codePrice = prices.code * kInstructionBytes *
                     copies(problem.rows, plan.blockRows) *
                     copies(problem.columns, plan.blockColumns) *
                     (problem.channels % plan.channels ? 1.5 : 1);
  double accumulators =
      double(plan.blockRows * plan.blockColumns *
             divideCeilSigned(plan.groups * plan.channels, arithmetic.lanes));
  double tripCost = kLoopCost + (problem.isWide ? 6 * accumulators : 0);
  // A loop makes the block the whole tile, so the block must keep alignment.
  auto isAligned = [&](Axis axis, const Window &window, int64_t size) {
    return size >= window.outputs || getPeriod(axis, size * window.stride) == 1;
  };
  bool mayLoop = isAligned(kRow, problem.rows, plan.blockRows) &&
                 isAligned(kColumn, problem.columns, plan.blockColumns);

  double best = INFINITY;
  for (bool rollRows : {false, true}) {
    if (rollRows &&
        (rows == 1 || !mayLoop || getPeriod(kRow, problem.rows.dilation) > 1 ||
         (plan.blockRows > 1 && problem.rows.isClipped())))
      continue;
    for (int64_t chunk = 1; chunk <= std::min<int64_t>(depthRegisters, 64);
         ++chunk) {
      int64_t trips = depthRegisters / chunk;
      if (chunk != depthRegisters && (trips == 1 || !mayLoop))
        continue;
      int64_t rowsWritten = rollRows ? 1 : rows;
      double written =
          blockCost * double(rowsWritten * (chunk + depthRegisters % chunk));
      if (written > 2048 ||
          (problem.isWide &&
           rowsWritten * problem.columns.taps * chunk * registerDepth >
               kMaxNarrowTaps))
        continue;
      double loops = double((trips > 1 ? trips + 1 : 0) + rollRows) *
                     double(rollRows ? rows : 1);
      double price =
          blocks * loops * tripCost + codePrice * (written + 6 * accumulators);
      if (price >= best)
        continue;
      best = price;
      plan.rollRows = rollRows;
      plan.depthChunk = trips > 1 ? chunk * registerDepth : 0;
    }
  }
  return best;
}

/// Grows the tile of `plan` to where it is aligned, and on while the loop that
/// it saves is worth more than its code. A block costs `cost`.
void Proposer::unroll(TilePlan &plan, double cost) const {
  auto align = [&](Axis axis, const Window &window, int64_t size) {
    return std::min(std::lcm(size, getPeriod(axis, window.stride)),
                    window.outputs);
  };
  plan.tileRows = plan.blockRows;
  plan.tileColumns = plan.blockColumns;
  if (plan.hasReductionLoop())
    return;
  plan.tileRows = align(kRow, problem.rows, plan.blockRows);
  plan.tileColumns = align(kColumn, problem.columns, plan.blockColumns);

  // A tile also loads again the rows and weights of the one before it.
  double saving = kLoopCost + 4 * double(problem.rows.taps - 1);
  double blocks =
      double(problem.getOutputs()) /
      double(plan.blockRows * plan.blockColumns * plan.groups * plan.channels);
  double wanted = std::min(
      std::sqrt(blocks * saving / (prices.code * kInstructionBytes * cost)),
      1024 / cost);
  auto getBlocks = [&] {
    return double(plan.tileRows * plan.tileColumns) /
           double(plan.blockRows * plan.blockColumns);
  };
  while (1.5 * getBlocks() < wanted) {
    bool rowsLeft = plan.tileRows < problem.rows.outputs;
    bool columnsLeft = plan.tileColumns < problem.columns.outputs;
    if (rowsLeft && (!columnsLeft || (problem.rows.taps > 1 &&
                                      plan.tileRows < plan.tileColumns)))
      plan.tileRows = std::min(2 * plan.tileRows, problem.rows.outputs);
    else if (columnsLeft)
      plan.tileColumns =
          std::min(2 * plan.tileColumns, problem.columns.outputs);
    else
      break;
  }
  plan.walkDown = problem.rows.taps > 1;
}

void Proposer::addBlock(TilePlan plan, const RowWork &work) {
  const Window &rows = problem.rows;
  auto sums =
      double(divideCeilSigned(plan.groups * plan.channels, arithmetic.lanes));
  auto blockRows = double(plan.blockRows), taps = double(rows.taps);
  double accumulators = sums * blockRows * double(plan.blockColumns);
  double spare =
      double(kTileRegisters - problem.reservedRegisters -
             (problem.weightUsers > 1 || problem.storage != Storage::Whole) -
             (arithmetic.cost > 1)) -
      accumulators * (problem.isWide ? 3 : 1) - 1;
  // The first result is finished while all other sums still wait.
  if (spare + 1 + (arithmetic.cost > 1) <
      double(std::max(problem.registerStage.parameters.size(),
                      problem.laneStage.parameters.size() +
                          problem.epilogueRegisters)))
    return;
  double weights = work.weights * (arithmetic.storesWeights ? sums : 1);
  double inputs = work.inputs * double(plan.groups);
  // Tap by tap, an input stays from the first tap that meets it to the last.
  double liveInputs = std::ceil(inputs / double(arithmetic.lanes));
  if (const Window &columns = problem.columns;
      problem.depth >= arithmetic.elements) {
    bool overlaps = columns.dilation < plan.blockColumns * columns.stride;
    liveInputs =
        std::min(liveInputs,
                 double(plan.groups *
                        (plan.blockColumns +
                         overlaps * (columns.dilation * columns.stride - 1))));
  }

  // Per filter row and register of input channels.
  double inputLoads = inputs * blockRows;
  double sharedRows =
      std::min(blockRows * taps, (blockRows - 1) * double(rows.stride) +
                                     (taps - 1) * double(rows.dilation) + 1);
  bool isStationary =
      weights * taps * double(divideCeilSigned(problem.depth, registerDepth)) +
          sums * double(problem.registerStage.parameters.size()) <
      spare;
  double liveRows = std::min(blockRows, std::ceil(taps / double(rows.stride)));
  if (sharedRows < blockRows * taps && weights * liveRows <= spare) {
    plan.order = DotOrder::ByInput;
    inputLoads = inputs * sharedRows / taps;
  } else if (weights <= spare) {
    plan.order = DotOrder::ByFilterRow;
  } else if (liveInputs * blockRows <= spare) {
    plan.order = DotOrder::ByWeight;
  } else if (problem.depth < arithmetic.elements && plan.blockRows == 1 &&
             sums * double(plan.blockColumns * problem.columns.stride -
                           arithmetic.elements) <=
                 spare) {
    // Along a long row, a weight serves only a few words of input.
    plan.order = DotOrder::ByInput;
  } else {
    return;
  }
  // A small block leaves room to keep its rows for the block below.
  if (isStationary && problem.depth == registerDepth &&
      (weights + inputs) * taps + 2 * sums < spare)
    inputLoads = std::min(inputLoads, inputs * blockRows * 1.3 *
                                          double(rows.stride) / taps);

  double planes =
      double(arithmetic.storesWeights + arithmetic.constants.size());
  double dots = work.dots * blockRows * sums * planes * double(arithmetic.cost);
  double rowCost = dots + inputLoads + (isStationary ? 0 : weights);
  double steps = taps * double(divideCeilSigned(problem.depth, registerDepth));

  // Tiles at the far edges are smaller, but load as much on the other axis.
  auto getTiles = [](int64_t extent, int64_t size) {
    return double(divideCeilSigned(extent, size));
  };
  double pixelTiles = double(problem.batches) *
                      getTiles(rows.outputs, plan.blockRows) *
                      getTiles(problem.columns.outputs, plan.blockColumns);
  double channelTiles = getTiles(problem.groups, plan.groups) *
                        getTiles(problem.channels, plan.channels);
  double wholePixels =
      double(problem.batches * rows.outputs * problem.columns.outputs) /
      (blockRows * double(plan.blockColumns));
  double wholeChannels = double(problem.groups * problem.channels) /
                         double(plan.groups * plan.channels);
  double price = steps * (dots * wholePixels * wholeChannels +
                          inputLoads * wholePixels * channelTiles) +
                 accumulators * (fillsWords(problem, plan) ? 4 : 5) *
                     wholePixels * wholeChannels;
  if (!isStationary)
    price += (steps * weights + 2 * sums) * pixelTiles * wholeChannels +
             kLoopCost * pixelTiles * channelTiles;
  price += chooseLoops(plan, rowCost, pixelTiles * channelTiles);
  if (std::isinf(price))
    return;
  unroll(plan, rowCost * steps + 6 * accumulators);
  plan.hoist = isStationary && !plan.hasReductionLoop();
  ranked.emplace_back(price, plan);
}

std::vector<TilePlan> Proposer::propose(size_t count) {
  const int64_t most = kTileRegisters - 2;
  for (int64_t columns : getSizes(problem.columns.outputs, most)) {
    RowWork plain = getRowWork(columns, false);
    RowWork shared = getRowWork(columns, true);
    TilePlan plan;
    plan.packed = arithmetic.isPacked;
    plan.blockColumns = columns;
    // Pairs of words need more forms of a weight where pixels are one word.
    plan.shareWeights =
        shared.weights < plain.weights ||
        (arithmetic.lanes == 2 && problem.channels > 1 &&
         getPeriod(kColumn, problem.columns.stride) > 1 && columns > 1);
    for (int64_t rows : getSizes(problem.rows.outputs, most / columns)) {
      plan.blockRows = rows;
      for (auto [groups, channels] : getChannelTiles(most / (columns * rows))) {
        plan.groups = groups;
        plan.channels = channels;
        if (groups < problem.groups && getPeriod(kGroup, groups) != 1)
          continue;
        addBlock(plan, plan.shareWeights ? shared : plain);
        if (pairsTaps() && !plan.shareWeights) {
          TilePlan paired = plan;
          paired.shareWeights = true;
          addBlock(paired, {plain.dots / 2, plain.inputs, plain.weights / 2});
        }
      }
    }
  }
  llvm::sort(ranked, llvm::less_first());
  ranked.resize(std::min(count, ranked.size()));
  return std::vector<TilePlan>(llvm::make_second_range(ranked).begin(),
                               llvm::make_second_range(ranked).end());
}

std::vector<TilePlan> rvp::proposeTiles(const ConvProblem &problem, bool packed,
                                        const Prices &prices, size_t count) {
  return Proposer(problem, packed, prices).propose(count);
}
