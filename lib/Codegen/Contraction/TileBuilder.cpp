//===- TileBuilder.cpp - The steps of one tile ----------------------------===//

#include "TileBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Alignment.h"

#include <cstring>
#include <map>

using namespace rvp;
using llvm::ArrayRef;

constexpr WordTaps kNoTaps{-1, -1, -1, -1};

TileBuilder::TileBuilder(const ConvProblem &problem, const TilePlan &plan,
                         TileProgram &program, WeightTable &table)
    : problem(problem), plan(plan), program(program),
      arithmetic(program.arithmetic), table(table) {}

std::pair<int64_t, int64_t> TileBuilder::split(int32_t channel) const {
  return {table.groups.begin + channel / table.channels.size(),
          table.channels.begin + channel % table.channels.size()};
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

/// Returns a register whose lanes hold the input words at `low` and `high`.
int32_t TileBuilder::getView(int64_t low, int64_t high) {
  if (auto known = views.find({low, high}); known != views.end())
    return known->second;
  TileOp recipe{TileOp::Combine};
  auto combine = [&](uint8_t width, int32_t a, bool aHalf, int32_t b,
                     bool bHalf) {
    recipe.width = width;
    recipe.lowHalf = aHalf;
    recipe.highHalf = bHalf;
    recipe.operands = {a, b};
  };
  if (arithmetic.isPacked && low % 4 != 0) {
    int32_t before = getView(low - 2, high - 2);
    combine(16, before, true, getView(low + 2, high + 2), false);
  } else if (arithmetic.lanes == 1 || (low % 8 == 0 && high == low + 4)) {
    recipe.kind = TileOp::LoadInput;
    recipe.address = low;
  } else {
    int64_t lowBase = low & -8, highBase = high & -8;
    bool lowHalf = low != lowBase, highHalf = high != highBase;
    int32_t first = getView(lowBase, lowBase + 4);
    if (lowHalf == highHalf && !problem.joinsEqualHalves)
      combine(32, first, lowHalf, getView(highBase + 4, highBase), !highHalf);
    else
      combine(32, first, lowHalf, getView(highBase, highBase + 4), highHalf);
  }
  return views[{low, high}] = cache.addValue(std::move(recipe));
}

/// Returns a word of the input's halfwords at `low` and `high`.
int32_t TileBuilder::getHalves(int64_t low, int64_t high) {
  if (auto known = halves.find({low, high}); known != halves.end())
    return known->second;
  TileOp recipe{TileOp::Combine};
  recipe.width = 16;
  recipe.lowHalf = (low & 2) != 0;
  recipe.highHalf = (high & 2) != 0;
  recipe.operands = {getView(low & -4, low & -4),
                     getView(high & -4, high & -4)};
  // One swap of the first word serves both of its halves.
  if (recipe.lowHalf == recipe.highHalf && !problem.joinsEqualHalves) {
    recipe.operands.front() = getHalves(low | 2, low & -4);
    recipe.lowHalf = !recipe.lowHalf;
  }
  return halves[{low, high}] = cache.addValue(std::move(recipe));
}

int64_t TileBuilder::locate(const AxisValues &strides, const Accumulator &pixel,
                            int32_t channel) const {
  auto [group, within] = split(channel);
  return pixel.row * strides[kRow] + pixel.column * strides[kColumn] +
         group * strides[kGroup] + within * strides[kChannel];
}

int32_t TileBuilder::getTapsId(const WordTaps &taps) {
  std::array<uint64_t, 2> bits;
  std::memcpy(bits.data(), taps.data(), sizeof(bits));
  // Inverted, because all ones is a key that DenseMap keeps for itself.
  auto [entry, isNew] =
      tapsIds.try_emplace({~bits[0], ~bits[1]}, int32_t(tapsById.size()));
  if (isNew)
    tapsById.push_back(taps);
  return entry->second;
}

/// `first` and `second` tell apart slots of the same kind and channel.
int32_t TileBuilder::getSlot(const WeightSlot &slot, int64_t first,
                             int64_t second) {
  int64_t identity = int(slot.kind) | int(slot.section) << 2 | slot.lanes << 4 |
                     slot.index << 6 | int64_t(slot.channel) << 12;
  auto [entry, isNew] = slotIds.try_emplace({identity | first << 24, second},
                                            int32_t(table.slots.size()));
  if (isNew) {
    int32_t bytes = slot.lanes * slot.laneBytes;
    int32_t &end = sectionBytes[size_t(slot.section)];
    table.slots.push_back(slot);
    table.slots.back().offset = int32_t(llvm::alignTo(end, bytes));
    end = table.slots.back().offset + bytes;
  }
  return entry->second;
}

static TileOp loadSlot(int32_t slot, int64_t filterRow) {
  TileOp step{TileOp::LoadSlot, kConstants};
  step.slot = slot;
  step.address = filterRow;
  return step;
}

int32_t TileBuilder::getSlotValue(int32_t slot, int64_t filterRow) {
  auto [entry, isNew] = slotValues.try_emplace({slot, filterRow});
  if (isNew)
    entry->second = cache.addValue(loadSlot(slot, filterRow));
  return entry->second;
}

int32_t TileBuilder::getBiasSlot(const Accumulator &accumulator, int32_t lane) {
  WeightSlot slot{SlotKind::Bias, Section::Head, accumulator.channel + lane};
  slot.lanes = problem.isWide ? 1 : int32_t(arithmetic.lanes);
  slot.laneBytes = problem.isWide ? 8 : 4;
  if (problem.hasZeroPoint) {
    slot.rows = problem.rows.getTaps(accumulator.row);
    slot.columns = problem.columns.getTaps(accumulator.column);
  }
  return getSlot(slot, slot.rows.begin << 16 | slot.rows.end,
                 slot.columns.begin << 16 | slot.columns.end);
}

void TileBuilder::addParameters(const EpilogueStage &stage,
                                const Accumulator &accumulator, int32_t channel,
                                int32_t lanes, TileOp &step) {
  for (const EpilogueStage::Parameter &parameter : stage.parameters) {
    if (parameter.isSide) {
      TileOp load{TileOp::LoadSide, kSide, &stage == &problem.registerStage};
      load.address = locate(problem.sideStrides, accumulator, channel);
      auto [entry, isNew] = sides.try_emplace({load.address, load.lane});
      if (isNew)
        entry->second = cache.addValue(std::move(load));
      step.operands.push_back(entry->second);
      continue;
    }
    WeightSlot slot{SlotKind::Parameter,
                    Section::Tail,
                    parameter.isUniform ? 0 : channel,
                    lanes,
                    int32_t(parameter.bytes),
                    int32_t(parameter.index)};
    step.operands.push_back(getSlotValue(getSlot(slot, 0, 0)));
  }
}

//===----------------------------------------------------------------------===//
// Accumulators
//===----------------------------------------------------------------------===//

/// The registers that the 64-bit sum of one lane takes.
static int64_t getWideRegisters(const ConvProblem &problem) {
  return problem.isWide ? 8 / problem.registerBytes : 0;
}

void TileBuilder::start(Accumulator &accumulator) {
  accumulator.source = accumulator.variable = cache.addVariable();
  ++held;
  if (problem.isWide) {
    for (int32_t lane = 0; lane < accumulator.lanes; ++lane) {
      TileOp load = loadSlot(getBiasSlot(accumulator, lane), 0);
      load.result = accumulator.wide[lane] = cache.addVariable();
      held += getWideRegisters(problem);
      cache.append(std::move(load), held);
    }
    return;
  }
  int32_t bias = getBiasSlot(accumulator, 0);
  // An add, unlike a dot, leaves its operand alone: one load serves many sums.
  if (arithmetic.cost > 1 && !plan.hasReductionLoop()) {
    accumulator.source = getSlotValue(bias);
    return;
  }
  TileOp load = loadSlot(bias, 0);
  load.result = accumulator.variable;
  cache.append(std::move(load), held);
}

/// Starts each accumulator together with a copy of its result's offset, which
/// the multiply then adds to.
void TileBuilder::startWithOffsets() {
  for (Accumulator &a : accumulators) {
    TileOp copy{TileOp::CopyPair};
    bool isUniform = problem.registerStage.parameters.back().isUniform;
    int32_t bias = getBiasSlot(a, 0),
            offset = getSlot({SlotKind::Parameter, Section::Tail,
                              isUniform ? 0 : a.channel, 1, 4, 1},
                             0, 0);
    copy.operands = getPair(bias, offset);
    copy.result = a.source = a.variable = cache.addVariable();
    a.offset = cache.addVariable();
    cache.append(std::move(copy), held += 2);
  }
}

/// Returns two slots in registers of their own, which can be a pair.
llvm::SmallVector<int32_t, 4> TileBuilder::getPair(int32_t first,
                                                   int32_t second) {
  llvm::SmallVector<int32_t, 4> values;
  for (auto [slot, half] : {std::pair(first, 0), {second, 1}}) {
    auto [entry, isNew] =
        biasValues.try_emplace({int64_t(first) << 32 | second, half});
    if (isNew)
      entry->second = cache.addValue(loadSlot(slot, 0));
    values.push_back(entry->second);
  }
  return values;
}

/// Starts the accumulators two at a time: of two channels, or else two pixels.
void TileBuilder::startPairs() {
  size_t pixels = llvm::count_if(
      accumulators, [](const Accumulator &a) { return a.channel == 0; });
  size_t channels = accumulators.size() / pixels;
  llvm::SmallVector<Accumulator *, 32> order;
  for (size_t channel = 0; channel + 1 < channels; channel += 2)
    for (size_t i = channel * pixels; i < (channel + 1) * pixels; ++i)
      order.append({&accumulators[i], &accumulators[i + pixels]});
  for (size_t i = order.size(); i < accumulators.size(); ++i)
    order.push_back(&accumulators[i]);
  if (order.size() % 2 != 0)
    start(*order.pop_back_val());

  // A copy is of biases that stay in registers, or of sums that have just
  // begun.
  llvm::DenseMap<std::pair<int32_t, int32_t>, std::array<int32_t, 2>> begun;
  for (size_t i = 0; i < order.size(); i += 2) {
    Accumulator &a = *order[i], &b = *order[i + 1];
    std::pair slots{getBiasSlot(a, 0), getBiasSlot(b, 0)};
    TileOp copy{TileOp::CopyPair};
    if (plan.hoist && !plan.hasReductionLoop()) {
      copy.operands = getPair(slots.first, slots.second);
    } else if (auto first = begun.find(slots); first != begun.end()) {
      copy.operands = {first->second[0], first->second[1]};
    } else {
      start(a);
      start(b);
      begun[slots] = {a.variable, b.variable};
      continue;
    }
    copy.result = a.source = a.variable = cache.addVariable();
    b.source = b.variable = cache.addVariable();
    cache.append(std::move(copy), held += 2);
  }
}

void TileBuilder::finishWords() {
  std::map<int64_t, const Accumulator *> places;
  for (const Accumulator &a : accumulators)
    places[problem.outputAlignment +
           locate(problem.outputStrides, a, a.channel)] = &a;
  auto getParameter = [&](int32_t index, int32_t channel) {
    return getSlotValue(getSlot(
        {SlotKind::Parameter, Section::Tail, channel, 1, 4, index}, 0, 0));
  };
  auto getFactor = [&](const Accumulator &a) {
    return getParameter(
        0, problem.registerStage.parameters.front().isUniform ? 0 : a.channel);
  };
  std::vector<Accumulator> rest;
  for (const Accumulator &own : accumulators) {
    int64_t place = problem.outputAlignment +
                    locate(problem.outputStrides, own, own.channel),
            word = place & -4;
    auto isRegular = [&](int64_t i) {
      return places.count(word + i) && places.count(word + i + 2) &&
             llvm::is_contained({0, 2}, places[word + i + 2]->channel -
                                            places[word + i]->channel);
    };
    if (!isRegular(0) || !isRegular(1)) {
      rest.push_back(own);
      continue;
    }
    if (place != word)
      continue;
    TileOp store{TileOp::StoreWord, kOutput};
    store.address = word - problem.outputAlignment;
    for (int64_t i : {0, 1}) {
      const Accumulator &low = *places[word + i], &high = *places[word + i + 2];
      TileOp pair{TileOp::RescalePair};
      pair.operands = {
          low.source, getFactor(low), high.source, getFactor(high),
          getParameter(
              2 + (low.channel == high.channel ? kSameOffsets : kOtherOffsets),
              low.channel)};
      store.operands.push_back(pair.result = low.variable);
      cache.append(std::move(pair), held--);
    }
    store.operands.push_back(getParameter(2 + kByteFactor, 0));
    cache.append(std::move(store), held);
    held -= 2;
  }
  accumulators = std::move(rest);
}

void TileBuilder::finish(const Accumulator &accumulator) {
  int32_t sums = accumulator.source;
  if (accumulator.offset >= 0) {
    TileOp rescale{TileOp::RescaleOnto};
    bool isUniform = problem.registerStage.parameters.front().isUniform;
    rescale.operands = {
        sums,
        getSlotValue(getSlot({SlotKind::Parameter, Section::Tail,
                              isUniform ? 0 : accumulator.channel, 1, 4, 0},
                             0, 0)),
        accumulator.offset};
    rescale.result = sums = accumulator.variable;
    cache.append(std::move(rescale), held--);
  } else if (problem.registerStage.cost > 0) {
    TileOp rescale{TileOp::Rescale};
    rescale.operands = {sums};
    addParameters(problem.registerStage, accumulator, accumulator.channel,
                  int32_t(arithmetic.lanes), rescale);
    rescale.result = sums = accumulator.variable;
    cache.append(std::move(rescale), held);
  }

  for (int32_t lane = 0; lane < accumulator.lanes; ++lane) {
    TileOp store{TileOp::Store, kOutput, uint8_t(lane)};
    store.operands = {problem.isWide ? accumulator.wide[lane] : sums};
    addParameters(problem.laneStage, accumulator, accumulator.channel + lane, 1,
                  store);
    store.address =
        locate(problem.outputStrides, accumulator, accumulator.channel + lane);
    cache.append(std::move(store), held + problem.epilogueRegisters);
  }
  held -= 1 + accumulator.lanes * getWideRegisters(problem);
}

//===----------------------------------------------------------------------===//
// Dots
//===----------------------------------------------------------------------===//

/// Adds the dot in which the first lane takes `low` and the second `high`,
/// which lies `laneStride` further on for that lane's channel.
void TileBuilder::addDot(int32_t index, const InputWord &low,
                         const InputWord &high, int64_t laneStride) {
  const Accumulator &accumulator = accumulators[index];
  Dot dot{{},
          index,
          accumulator.channel,
          {low.address, low.upper.value_or(high.address + laneStride)},
          {getTapsId(low.taps),
           getTapsId(accumulator.lanes == 2 ? high.taps : kNoTaps)},
          low.upper.has_value()};

  int64_t tap = *llvm::find_if(low.taps, [](int32_t t) { return t >= 0; });
  int64_t depth =
      tap % problem.depth / (arithmetic.elements * arithmetic.lanes);
  int64_t filterRow = tap / (problem.depth * problem.columns.taps);
  int64_t isSwapped = dot.addresses[1] < dot.addresses[0];
  int64_t input = 2 * std::min(dot.addresses[0], dot.addresses[1]) + isSwapped;
  int64_t stage = depth * problem.rows.taps + filterRow;
  if (plan.order == DotOrder::ByFilterRow)
    dot.order = {stage, input, index, 0};
  else if (plan.order == DotOrder::ByInput)
    dot.order = {depth, input, index, 0};
  else
    dot.order = {2 * stage + isSwapped, tap, index, 0};
  dots.push_back(dot);
}

void TileBuilder::addDots(int32_t index, ArrayRef<InputWord> words,
                          int64_t laneStride) {
  for (size_t i = 0; i < words.size(); ++i) {
    const InputWord &word = words[i];
    // Two channels that read the same eight bytes take them as loaded and then
    // swapped, with their weights on the diagonals, so no lanes need adding.
    if (arithmetic.lanes == 2 && laneStride == 0 && !plan.shareWeights &&
        i + 1 < words.size() && word.address % 8 == 0 &&
        words[i + 1].address == word.address + 4) {
      addDot(index, word, words[i + 1], 0);
      addDot(index, words[i + 1], word, 0);
      ++i;
      continue;
    }
    addDot(index, word, word, laneStride);
  }
}

/// Appends the products of `depth` in one filter row, or in all of them.
bool TileBuilder::accumulate(std::optional<int64_t> filterRow, Span depth,
                             Section section) {
  if (problem.isWide && (filterRow ? 1 : problem.rows.taps) *
                                problem.columns.taps * depth.size() >
                            kMaxNarrowTaps)
    return false;
  const AxisValues &strides = problem.inputStrides;
  bool alwaysShift = plan.shareWeights && problem.mayReadPastInput;
  // A loop moves the pointers to each row, so all rows look like the first.
  int64_t rowBase = filterRow.value_or(0);
  int64_t rowSkip = rowBase * problem.rows.dilation * strides[kRow];

  dots.clear();
  size_t pixels = llvm::count_if(
      accumulators, [](const Accumulator &a) { return a.channel == 0; });
  llvm::SmallVector<InputWord, 64> words;
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    int64_t coveredGroup = -1;
    for (size_t i = pixel; i < accumulators.size(); i += pixels) {
      const Accumulator &a = accumulators[i];
      int64_t group = split(a.channel).first;
      if (group != std::exchange(coveredGroup, group)) {
        int64_t origin =
            problem.inputAlignment + group * strides[kGroup] + rowSkip +
            problem.rows.getInput(a.row, 0) * strides[kRow] +
            problem.columns.getInput(a.column, 0) * strides[kColumn];
        TapBox box{filterRow ? Span{0, 1} : problem.rows.getTaps(a.row),
                   problem.columns.getTaps(a.column), depth};
        coverTaps(problem, arithmetic, origin, box, alwaysShift, words);
        if (plan.shareWeights && arithmetic.elements * arithmetic.lanes == 4 &&
            problem.inputBytes == 1 && strides[kGroup] == 1 &&
            problem.groups > 1)
          pairHalves(words);
      }
      int64_t laneStride =
          (split(a.channel + a.lanes - 1).first - group) * strides[kGroup];
      if (laneStride % 4 != 0)
        return false;
      addDots(int32_t(i), words, laneStride);
    }
  }
  llvm::sort(dots,
             [](const Dot &a, const Dot &b) { return a.order < b.order; });

  if (problem.isWide) {
    for (const Accumulator &a : accumulators) {
      TileOp clear{TileOp::Clear};
      clear.result = a.variable;
      cache.append(std::move(clear), held);
    }
  }
  // A product needs a register until it is added.
  int64_t busy = held + (arithmetic.cost > 1);
  for (const Dot &dot : dots) {
    Accumulator &a = accumulators[dot.accumulator];
    int32_t view = dot.isHalves ? getHalves(dot.addresses[0], dot.addresses[1])
                                : getView(dot.addresses[0], dot.addresses[1]);
    auto multiplyBy = [&](std::optional<int32_t> weights, bool byConstant) {
      TileOp step{TileOp::Accumulate};
      step.byConstant = byConstant;
      step.operands = {std::exchange(a.source, a.variable), view};
      if (weights)
        step.operands.push_back(*weights);
      step.result = a.variable;
      cache.append(std::move(step), busy);
    };
    WeightSlot slot{SlotKind::Weights, section, a.channel,
                    int32_t(arithmetic.lanes),
                    int32_t(arithmetic.elements * arithmetic.weightBytes)};
    slot.taps = {tapsById[dot.taps[0]], tapsById[dot.taps[1]]};
    if (arithmetic.storesWeights)
      multiplyBy(getSlotValue(getSlot(slot, dot.taps[0], dot.taps[1]), rowBase),
                 false);
    for (auto [index, constant] : llvm::enumerate(arithmetic.constants)) {
      if (!arithmetic.isPacked && constant == 1) {
        multiplyBy(std::nullopt, true);
        continue;
      }
      // Only which elements take part tells one constant word from another.
      int64_t mask = 0;
      for (int32_t tap : llvm::concat<int32_t>(slot.taps[0], slot.taps[1]))
        mask = mask << 1 | (tap >= 0);
      slot.kind = SlotKind::Constant;
      slot.channel = 0;
      slot.index = int32_t(index);
      if (!arithmetic.storesWeights)
        slot.section = Section::Head;
      multiplyBy(getSlotValue(getSlot(slot, mask, 0), rowBase), true);
    }
  }
  if (problem.isWide) {
    for (const Accumulator &a : accumulators) {
      for (int32_t lane = 0; lane < a.lanes; ++lane) {
        TileOp widen{TileOp::Widen, kInput, uint8_t(lane)};
        widen.operands = {a.wide[lane], a.variable};
        widen.result = a.wide[lane];
        cache.append(std::move(widen), held + 2);
      }
    }
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

bool TileBuilder::flushInto(Nest &nest, std::vector<TileOp> *hoisted) {
  nest.children.emplace_back();
  // Pairs leave gaps between the registers in use.
  bool fits =
      cache.flush(getTileRegisters(plan.pairBiases ? 0 : cache.getNumPending(),
                                   nest.trips > 1) -
                      problem.reservedRegisters - plan.split - plan.spare,
                  nest.children.back().steps, hoisted);
  program.numVariables =
      std::max(program.numVariables, cache.getNumVariables());
  return fits;
}

bool TileBuilder::buildReductionLoops(Nest &tile) {
  Nest rows, chunks;
  for (const Accumulator &a : accumulators) {
    if (problem.isWide)
      rows.carried.append(a.wide.begin(), a.wide.begin() + a.lanes);
    else
      rows.carried.push_back(a.variable);
  }
  std::optional<int64_t> filterRow;
  if (plan.rollRows) {
    Span taps = problem.rows.getTaps(accumulators.front().row);
    if (llvm::any_of(accumulators, [&](const Accumulator &a) {
          return problem.rows.getTaps(a.row) != taps;
        }))
      return false;
    if (taps.size() == 0)
      return true;
    filterRow = taps.begin;
    rows.reduction = Nest::Rows;
    rows.trips = taps.size();
    rows.strides[kInput] = problem.rows.dilation * problem.inputStrides[kRow];
  }
  if (!flushInto(tile))
    return false;

  int64_t rolled = table.chunks * plan.depthChunk;
  if (rolled > 0) {
    chunks.reduction = Nest::Chunks;
    chunks.trips = table.chunks;
    chunks.strides[kInput] = plan.depthChunk * problem.inputStrides[kChannel];
    chunks.carried = rows.carried;
    if (!accumulate(filterRow, {0, plan.depthChunk}, Section::Chunk) ||
        !flushInto(chunks))
      return false;
    rows.children.push_back(std::move(chunks));
  }
  if (rolled < problem.depth &&
      (!accumulate(filterRow, {rolled, problem.depth}, Section::Remainder) ||
       !flushInto(rows)))
    return false;
  tile.children.push_back(std::move(rows));
  return true;
}

bool TileBuilder::buildBlock(Span rows, Span columns, Nest &tile) {
  accumulators.clear();
  auto channels = int32_t(table.groups.size() * table.channels.size());
  auto lanes = int32_t(arithmetic.lanes);
  for (int32_t channel = 0; channel < channels; channel += lanes)
    for (int64_t row = rows.begin; row < rows.end; ++row)
      for (int64_t column = columns.begin; column < columns.end; ++column)
        accumulators.push_back({row,
                                column,
                                channel,
                                std::min(lanes, channels - channel),
                                -1,
                                -1,
                                {-1, -1}});
  // Four results make a word only if the block has four along the way.
  bool copiesOffsets = plan.pairBiases && plan.joinResults && plan.hoist &&
                       !plan.hasReductionLoop() && !fillsWords(problem, plan);
  if (copiesOffsets)
    startWithOffsets();
  else if (plan.pairBiases)
    startPairs();
  else
    for (Accumulator &accumulator : accumulators)
      start(accumulator);
  if (plan.hasReductionLoop()
          ? !buildReductionLoops(tile)
          : !accumulate(std::nullopt, {0, problem.depth}, Section::Remainder))
    return false;
  if (plan.joinResults && !copiesOffsets)
    finishWords();
  for (const Accumulator &accumulator : accumulators)
    finish(accumulator);
  return true;
}

std::optional<Nest> TileBuilder::build(Span rows, Span columns,
                                       std::vector<TileOp> &hoisted) {
  llvm::SmallVector<std::pair<Span, Span>> blocks;
  for (int64_t y = rows.begin; y < rows.end; y += plan.blockRows)
    for (int64_t x = columns.begin; x < columns.end; x += plan.blockColumns)
      blocks.push_back({{y, std::min(y + plan.blockRows, rows.end)},
                        {x, std::min(x + plan.blockColumns, columns.end)}});
  if (plan.walkDown)
    llvm::sort(blocks, [](const auto &a, const auto &b) {
      return std::tie(a.second.begin, a.first.begin) <
             std::tie(b.second.begin, b.first.begin);
    });

  Nest tile;
  for (auto [blockRows, blockColumns] : blocks)
    if (!buildBlock(blockRows, blockColumns, tile))
      return std::nullopt;
  bool hoist = plan.hoist && !plan.hasReductionLoop();
  if (!flushInto(tile, hoist ? &hoisted : nullptr))
    return std::nullopt;
  return tile;
}
