//===- NetworkPlanner.cpp - Layouts and tiles for a whole function --------===//

#include "NetworkPlanner.h"

#include "BandSchedule.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/Liveness.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace rvp;

/// With no budget, a percent more flash must save this many percent of the
/// instructions.
constexpr double kFlashElasticity = 0.165;
/// The rest of the firmware, which makes a small model's percent more bytes.
constexpr int64_t kFirmwareBytes = 32 << 10;
/// That would make code free in a model that does little, and where weights are
/// nearly all of the flash.
constexpr double kLeastFlashPrice = 0.05;
constexpr double kLeastPriceOfLargeModels = 0.2;
/// At this price only bytes count, and time breaks the ties.
constexpr double kHighestFlashPrice = 1e7;
/// What a byte of weights is worth if they could be narrower: in a model that
/// was compressed, and for bytes that a dot wants as halfwords.
constexpr double kNarrowPrice = 16;
constexpr double kHalfwordPrice = 3;
/// And a byte of the RAM that they are then expanded into.
constexpr double kScratchPrice = 0.1;
/// Estimates of what other passes add.
constexpr int64_t kCallBytes = 48;
constexpr int64_t kLoopBytes = 300;
constexpr int64_t kFillBytes = 70;

/// The instructions of a further turn in a segment.
constexpr double kMoverTurnCost = 50;

static int64_t
getBytes(Value buffer,
         const std::optional<PaddedLayout> &layout = std::nullopt) {
  if (!layout)
    return getArenaBytes(buffer);
  return layout->size * getElementBytes(getElementTypeOrSelf(buffer), 64);
}

/// Returns the first dimension of `buffer` that has more than one index.
static std::optional<unsigned> getOutermostDim(Value buffer) {
  for (auto [dim, size] :
       llvm::enumerate(cast<ShapedType>(buffer.getType()).getShape()))
    if (size > 1)
      return dim;
  return std::nullopt;
}

/// Returns the window of the axis that `band` cuts, or null for the batch.
static Window *getWindow(ConvProblem &problem, BandAttr band) {
  if (band.getLoop() == kBatch)
    return nullptr;
  return band.getLoop() == kRow ? &problem.rows : &problem.columns;
}

/// Returns the indices of the input that one band reads.
static int64_t getBandInputs(ConvProblem problem, BandAttr band) {
  const Window *window = getWindow(problem, band);
  return window ? window->getInput(band.getRows() - 1, window->taps - 1) +
                      window->padding + 1
                : band.getRows();
}

int64_t
NetworkPlanner::getRamBytes(const Buffer &buffer,
                            const std::optional<PaddedLayout> &layout) const {
  std::optional<unsigned> dim = getOutermostDim(buffer.value);
  if (buffer.window == 0 || !dim)
    return getBytes(buffer.value, layout);
  return layout ? buffer.window * layout->strides[*dim] /
                      buffer.value.getType().getStridesAndOffset().first[*dim]
                : buffer.window;
}

int64_t NetworkPlanner::getCopyBytes(const Contraction &contraction,
                                     const PaddedLayout &layout) const {
  ConvOp op = contraction.op;
  if (!contraction.band)
    return getBytes(op.getInput(), layout);
  return getBandInputs(contraction.problem, contraction.band) *
         layout.strides[layout.order.front()] * contraction.problem.inputBytes;
}

//===----------------------------------------------------------------------===//
// Reading the function
//===----------------------------------------------------------------------===//

/// Adds to `buffer` what another layout costs `op`. No layer may be slower than
/// its scalar twin, so an op that gains nothing from P keeps its layout.
static void addLosses(NetworkPlanner::Buffer &buffer, linalg::GenericOp op) {
  double trips = countIterations(op);
  auto hasAny = [&](auto predicate) {
    return llvm::any_of(*op.getBody(), predicate);
  };
  MemRefType type = buffer.value.getType();
  bool hasFloats = hasAny([](Operation &inner) {
    return llvm::any_of(inner.getResultTypes(), llvm::IsaPred<FloatType>);
  });
  bool clamps = hasAny([](Operation &inner) {
    return isa<arith::MinSIOp>(inner) &&
           inner.getResultTypes()[0].isInteger(32);
  });
  bool comparesWords =
      hasAny(llvm::IsaPred<arith::MaxSIOp, arith::MaxUIOp>) &&
      type.getRank() > 0 &&
      type.getShape().back() * type.getElementTypeBitWidth() % 32 == 0;
  buffer.isFree &= !hasFloats && (clamps || comparesWords);
  buffer.gapLoss += 0.1 * trips;
  buffer.orderLoss += clamps ? 0.5 * trips : INFINITY;
}

static NetworkPlanner::Buffer readBuffer(Value value) {
  NetworkPlanner::Buffer buffer;
  buffer.value = cast<TypedValue<MemRefType>>(value);
  buffer.isFree =
      value.getDefiningOp<memref::AllocOp>() &&
      llvm::all_of(value.getUsers(), llvm::IsaPred<ConvOp, linalg::GenericOp>);
  for (Operation *user : value.getUsers())
    if (auto generic = dyn_cast<linalg::GenericOp>(user);
        generic && !(generic.getNumDpsInputs() == 0 && isDataMovement(generic)))
      addLosses(buffer, generic);
  return buffer;
}

bool rvp::mayChangeLayout(Value buffer) { return readBuffer(buffer).isFree; }

/// A segment counts as one long step, in which all its buffers are in use.
void NetworkPlanner::findSegments(func::FuncOp function,
                                  const Liveness &liveness) {
  for (Segment &segment : getSegments(function)) {
    BandSchedule schedule = segment.getSchedule(liveness);
    int64_t saved = -schedule.getDemand().getTotal();
    SetVector<Value> roots;
    for (const LayerRun &run : segment.runs)
      for (Operation *op : run.ops)
        for (const Touch &touch : getTouches(op))
          roots.insert(touch.root);
    for (Value root : roots) {
      Buffer &buffer = buffers[indices.lookup(root)];
      buffer.isInBands = true;
      buffer.overwrites.reset();
      if (auto *line = schedule.lines.find(root); line != schedule.lines.end())
        buffer.window = line->second.leastBytes;
      if (buffer.first >= schedule.steps.first)
        saved += getRamBytes(buffer, std::nullopt);
      buffer.first = std::min(buffer.first, schedule.steps.first);
      buffer.last = std::max(buffer.last, schedule.steps.last);
    }
    savings.emplace_back(schedule.steps, saved);
  }
}

void NetworkPlanner::findBuffers(func::FuncOp function) {
  Liveness liveness(function);
  numSteps = liveness.getNumSteps();
  for (auto [value, lifetime] : liveness.getBuffers()) {
    if (lifetime.empty())
      continue;
    indices[value] = buffers.size();
    Buffer &buffer = buffers.emplace_back(readBuffer(value));
    buffer.first = lifetime.first;
    buffer.last = lifetime.last;
  }
  auto find = [&](Value operand) -> std::optional<size_t> {
    auto entry = indices.find(getRootBuffer(operand));
    return entry == indices.end() ? std::nullopt : std::optional(entry->second);
  };

  function.walk([&](linalg::GenericOp generic) {
    otherFlash += kLoopBytes;
    if (Value dying = liveness.findOverwritable(generic))
      buffers[*find(generic.getOutputs().front())].overwrites = find(dying);
  });
  findSegments(function, liveness);

  for (ConvOp op : collect<ConvOp>(function)) {
    Contraction &contraction = contractions.emplace_back();
    contraction.op = op;
    contraction.step = liveness.getSteps(op).first;
    contraction.runs = double(countRuns(op));
    contraction.problem = describeConv(op, options);
    contraction.steps = {contraction.step, contraction.step};
    for (Lifetime steps : llvm::make_first_range(savings))
      if (steps.first <= contraction.step && contraction.step <= steps.last)
        contraction.steps = steps;

    // Bands free memory only if their rows lie one after another.
    std::optional<unsigned> outermost;
    if (std::optional<size_t> input = find(op.getInput());
        input && buffers[*input].isInBands && buffers[*input].isFree)
      outermost = getOutermostDim(op.getInput());
    if (auto band = getAnnotation<BandAttr>(op); band && !band.isWhole()) {
      contraction.band = band;
      contraction.runs *= double(band.getCount());
      outermost = ConvOp::getDim(op.getInputMap(), band.getLoop());
    }
    contraction.layouts = proposeLayouts(op, contraction.problem, outermost);
    if (const Window *window =
            contraction.band ? getWindow(contraction.problem, contraction.band)
                             : nullptr;
        window && window->isClipped())
      llvm::erase_if(contraction.layouts, [&](const PaddedLayout &layout) {
        return layout.halo[*outermost] != window->getHalo();
      });

    if ((contraction.input = find(op.getInput())))
      buffers[*contraction.input].consumers.push_back(contractions.size() - 1);
    if (op.getSide())
      contraction.side = find(op.getSide());
    if ((contraction.output = find(op.getOutput())))
      buffers[*contraction.output].producer = contractions.size() - 1;
  }
}

NetworkPlanner::NetworkPlanner(func::FuncOp function,
                               const CodegenOptions &options)
    : options(options) {
  findBuffers(function);
  for (auto global :
       function->getParentOfType<ModuleOp>().getOps<memref::GlobalOp>())
    otherFlash += getBufferBytes(global.getType(), options.target.xlen);

  keepsWeightsNarrow = function->hasAttr(kNarrowWeightsAttr);
  DenseMap<Attribute, int64_t> readers;
  for (Contraction &contraction : contractions)
    if (!contraction.problem.isDynamic &&
        contraction.problem.scalar.storesWeights)
      ++readers[contraction.op.getWeightsAttr()];
  for (Contraction &contraction : contractions)
    contraction.problem.weightUsers =
        readers.lookup_or(contraction.op.getWeightsAttr(), 1);

  std::map<std::vector<int64_t>, int64_t> shapes;
  for (const Contraction &contraction : contractions)
    ++shapes[contraction.problem.getKey()];
  for (Contraction &contraction : contractions)
    contraction.layersOfShape = shapes[contraction.problem.getKey()];
}

//===----------------------------------------------------------------------===//
// Prices
//===----------------------------------------------------------------------===//

PaddedLayout NetworkPlanner::getLayout(Value operand,
                                       std::optional<size_t> buffer) {
  if (buffer && buffers[*buffer].layout)
    return *buffers[*buffer].layout;
  PaddedLayout layout;
  static_cast<Layout &>(layout) = Layout::of(operand, options.target);
  return layout;
}

NetworkPlanner::Setting
NetworkPlanner::getSetting(const Contraction &contraction, PaddedLayout input) {
  ConvOp op = contraction.op;
  ConvProblem problem = contraction.problem;
  SmallVector<int64_t> shape(op.getInput().getType().getShape());
  TileCost fills;
  for (const Box &box : useHalo(op, problem, input, shape)) {
    int64_t run = box.sizes.back();
    int64_t stores = run * problem.inputBytes % 4 == 0
                         ? llvm::divideCeilSigned(run * problem.inputBytes,
                                                  problem.registerBytes)
                         : run;
    int64_t runs = llvm::product_of(box.sizes) / run;
    fills.instructions += 8 + 1.3 * double(runs * stores);
    fills.codeBytes += kFillBytes * contraction.layersOfShape;
    if (BandAttr band = contraction.band)
      fills.instructions += kMoverTurnCost * double(std::min(box.sizes.front(),
                                                             band.getExtent()));
  }
  PaddedLayout output = getLayout(op.getOutput(), contraction.output);
  if (BandAttr band = contraction.band) {
    int64_t outputPitch = getByteStrides(
        op.getOutputMap(), op.getOutput().getType(), output)[band.getLoop()];
    if (band.getStep() * outputPitch % problem.registerBytes != 0)
      output.offset.reset();
    // As the op's TilingInterface will cut it.
    fills.instructions /= double(band.getCount());
    int64_t pitch =
        input.strides[*ConvOp::getDim(op.getInputMap(), band.getLoop())];
    if (Window *window = getWindow(problem, band)) {
      if (window->isClipped())
        return {nullptr, {}};
      if (input.offset)
        *input.offset -= window->padding * pitch;
      window->inputs = getBandInputs(problem, band);
      window->outputs = band.getRows();
      window->padding = 0;
      pitch *= window->stride;
    } else {
      problem.batches = band.getRows();
    }
    if (band.getStep() * pitch * problem.inputBytes % problem.registerBytes !=
        0)
      input.offset.reset();
  }
  problem = withLayouts(problem, op, input, output,
                        op.getSide() ? getLayout(op.getSide(), contraction.side)
                                     : Layout());
  return {&searches.try_emplace(problem.getKey(), problem).first->second,
          fills};
}

Prices NetworkPlanner::getPrices(const Contraction &contraction,
                                 const TileSearch *search) const {
  // Layers of one shape share code only if their layouts are the same too.
  int64_t sharers = contraction.layersOfShape;
  if (search && !users.empty())
    sharers = users.lookup(search) + (contraction.search != search);
  // On a chip, each byte is read from flash about once.
  double price = std::max(flashPrice, contraction.problem.missCycles),
         constants = price;
  Storage storage = contraction.problem.storage;
  if (storage == Storage::Byte)
    constants = std::max(price, kHalfwordPrice);
  else if (storage != Storage::Whole && keepsWeightsNarrow)
    constants = std::max(price, kNarrowPrice);
  return {price / contraction.runs / double(sharers),
          constants / contraction.runs,
          (kScratchPrice + contraction.ramPrice) / contraction.runs};
}

NetworkPlanner::Setting
NetworkPlanner::getChosenSetting(const Contraction &contraction) {
  return getSetting(contraction,
                    contraction.copy.value_or(getLayout(
                        ConvOp(contraction.op).getInput(), contraction.input)));
}

double NetworkPlanner::getPrice(const Contraction &contraction,
                                const PaddedLayout &input, bool thorough) {
  Setting setting = getSetting(contraction, input);
  if (!setting.search)
    return INFINITY;
  Prices prices = getPrices(contraction, setting.search);
  TileChoice choice = thorough ? setting.search->optimize(prices)
                               : setting.search->estimate(prices);
  return contraction.runs * (prices.getTotal(choice.cost) +
                             getPrices(contraction).getTotal(setting.overhead));
}

TileCost NetworkPlanner::getCopyCost(const Contraction &contraction,
                                     const PaddedLayout &target) {
  ConvOp op = contraction.op;
  ShapedType type = op.getInput().getType();
  PaddedLayout source = getLayout(op.getInput(), contraction.input);
  double each = 2.3;
  // Rows move as words if they are whole words, or shorter than one.
  if (!target.order.empty() && source.strides[target.order.back()] == 1) {
    int64_t row =
        type.getDimSize(target.order.back()) * contraction.problem.inputBytes;
    if (row % 4 == 0 || row < 4)
      each = row < 4 ? 1.1 : 0.65;
  }
  double instructions = each * double(type.getNumElements());
  if (contraction.band)
    instructions =
        kMoverTurnCost + instructions / double(contraction.band.getCount());
  return {10 + instructions, kLoopBytes * contraction.layersOfShape, 0};
}

//===----------------------------------------------------------------------===//
// Choices at one price
//===----------------------------------------------------------------------===//

/// Returns the index of the cheapest of `count` options. `getPrice` is asked
/// for a thorough figure only for the few that come close to the best.
static size_t pickCheapest(size_t count,
                           function_ref<double(size_t, bool)> getPrice) {
  SmallVector<std::pair<double, size_t>> ranked;
  for (size_t i = 0; i < count; ++i)
    ranked.push_back({getPrice(i, false), i});
  llvm::sort(ranked);
  double bound = 1.06 * ranked.front().first;
  ranked.truncate(std::min<size_t>(count, 3));
  llvm::erase_if(ranked, [&](auto option) { return option.first > bound; });
  if (ranked.size() > 1)
    for (auto &[price, index] : ranked)
      price = getPrice(index, true);
  return llvm::min_element(ranked)->second;
}

void NetworkPlanner::chooseLayout(Buffer &buffer) {
  Layout dense = Layout::of(buffer.value, options.target);
  std::vector<std::optional<PaddedLayout>> choices(1);
  for (size_t consumer : buffer.consumers)
    for (const PaddedLayout &layout : contractions[consumer].layouts)
      if (layout.strides != dense.strides || layout.hasSlack ||
          getBytes(buffer.value, layout) != getBytes(buffer.value))
        choices.emplace_back(layout);

  buffer.layout =
      choices[pickCheapest(choices.size(), [&](size_t i, bool thorough) {
        buffer.layout = choices[i];
        double price =
            buffer.ramPrice * double(getRamBytes(buffer, choices[i]) -
                                     getRamBytes(buffer, std::nullopt));
        if (choices[i] && !dense.strides.empty())
          price += choices[i]->strides.back() != 1        ? buffer.orderLoss
                   : choices[i]->strides != dense.strides ? buffer.gapLoss
                                                          : 0;
        for (size_t index : buffer.consumers) {
          Contraction &consumer = contractions[index];
          price +=
              i == 0 && mayCopy(consumer)
                  ? chooseCopy(consumer)
                  : getPrice(consumer, getLayout(buffer.value, consumer.input),
                             thorough);
        }
        // The producer's own input is yet to be chosen, so assume the plainest.
        if (buffer.producer) {
          Contraction &producer = contractions[*buffer.producer];
          price += getPrice(producer, producer.layouts.front());
        }
        return price;
      })];
}

/// A contraction stores any layout for less than a copy costs, but only one.
bool NetworkPlanner::mayCopy(const Contraction &contraction) const {
  const Buffer *input =
      contraction.input ? &buffers[*contraction.input] : nullptr;
  return !input || !input->isFree || !input->producer ||
         input->consumers.size() > 1;
}

/// Returns the price of the contraction with the copy that it chose, if any.
double NetworkPlanner::chooseCopy(Contraction &contraction) {
  Value input = contraction.op.getInput();
  auto getOptionPrice = [&](size_t i, bool thorough) {
    if (i == 0)
      return getPrice(contraction, getLayout(input, contraction.input),
                      thorough);
    const PaddedLayout &layout = contraction.layouts[i - 1];
    return getPrice(contraction, layout, thorough) +
           contraction.runs * getPrices(contraction)
                                  .getTotal(getCopyCost(contraction, layout)) +
           contraction.ramPrice * double(getCopyBytes(contraction, layout));
  };
  size_t choice = pickCheapest(contraction.layouts.size() + 1, getOptionPrice);
  contraction.copy.reset();
  if (choice > 0)
    contraction.copy = contraction.layouts[choice - 1];
  return getOptionPrice(choice, false);
}

void NetworkPlanner::chooseLayouts() {
  // Last to first: a layout is chosen when its readers' results have theirs.
  for (Contraction &contraction : llvm::reverse(contractions)) {
    Buffer *input = contraction.input ? &buffers[*contraction.input] : nullptr;
    if (input && input->isFree &&
        &contractions[input->consumers.front()] == &contraction)
      chooseLayout(*input);
  }
  for (Contraction &contraction : contractions)
    if (mayCopy(contraction))
      chooseCopy(contraction);
  // Such a tile takes RAM too.
  for (Contraction &contraction : contractions)
    if (contraction.problem.storage != Storage::Whole)
      contraction.tile = getChosenSetting(contraction)
                             .search->optimize(getPrices(contraction));
}

std::vector<int64_t> NetworkPlanner::getRamUse() const {
  std::vector<int64_t> use(2 * numSteps + 1);
  auto add = [&](int64_t first, int64_t last, int64_t bytes) {
    use[first] += bytes;
    use[std::max(first, last) + 1] -= bytes;
  };
  for (const Buffer &buffer : buffers) {
    int64_t first = 2 * buffer.first + !buffer.isInBands,
            last = 2 * buffer.last + 1;
    if (buffer.overwrites && !buffer.layout &&
        !buffers[*buffer.overwrites].layout)
      first = std::min(first + 1, last);
    for (size_t consumer : buffer.consumers)
      if (contractions[consumer].copy &&
          contractions[consumer].step == buffer.last && !buffer.isInBands)
        --last;
    add(first, last, getRamBytes(buffer, buffer.layout));
  }
  for (auto [steps, bytes] : savings)
    add(2 * steps.first, 2 * steps.last + 1, -bytes);
  for (const Contraction &contraction : contractions) {
    ConvOp op = contraction.op;
    if (contraction.copy)
      add(2 * contraction.steps.first, 2 * contraction.steps.last + 1,
          getCopyBytes(contraction, *contraction.copy));
    add(2 * contraction.step + 1, 2 * contraction.step + 1,
        contraction.tile.cost.scratchBytes);
    if (op.getFilter())
      add(2 * contraction.step, 2 * contraction.step + 1,
          getBytes(Value(op.getFilter())));
  }
  std::partial_sum(use.begin(), use.end(), use.begin());
  return use;
}

/// Raises the price of each choice that adds bytes where they pass the limit.
bool NetworkPlanner::raiseRamPrices() {
  std::vector<int64_t> use = getRamUse();
  bool raised = false;
  auto raiseIfOver = [&](int64_t first, int64_t last, double &price) {
    if (price >= maxRamPrice ||
        *std::max_element(&use[2 * first], &use[2 * last + 2]) <= ramLimit)
      return;
    price = std::max(4 * price, 0.25);
    raised = true;
  };
  for (Buffer &buffer : buffers)
    if (getRamBytes(buffer, buffer.layout) > getRamBytes(buffer, std::nullopt))
      raiseIfOver(buffer.first, buffer.last, buffer.ramPrice);
  for (Contraction &contraction : contractions)
    if (contraction.copy || contraction.tile.cost.scratchBytes != 0)
      raiseIfOver(contraction.steps.first, contraction.steps.last,
                  contraction.ramPrice);
  return raised;
}

NetworkPlanner::Totals NetworkPlanner::choose(double price, bool isFinal) {
  flashPrice = price;
  users.clear();
  for (bool isFirst : {true, false}) {
    do
      chooseLayouts();
    while (raiseRamPrices());
    users.clear();
    for (Contraction &contraction : contractions)
      ++users[contraction.search = getChosenSetting(contraction).search];
    if (isFirst && llvm::all_of(contractions, [&](const Contraction &each) {
          return users[each.search] == each.layersOfShape;
        }))
      break;
  }

  Totals totals{0, otherFlash};
  std::set<std::pair<TileSearch *, TilePlan::Key>> kernels;
  DenseMap<Attribute, TilePlan> planOfWeights;
  for (Contraction &contraction : contractions) {
    Setting setting = getChosenSetting(contraction);
    Prices prices = getPrices(contraction, setting.search);
    // Only equal tiles read weights in the same order.
    std::optional<TileChoice> shared;
    if (auto first = planOfWeights.find(contraction.op.getWeightsAttr());
        first != planOfWeights.end())
      shared = setting.search->lookUp(first->second);
    contraction.tile = shared    ? *shared
                       : isFinal ? setting.search->refine(prices)
                                 : setting.search->optimize(prices);
    if (contraction.problem.weightUsers > 1 && contraction.tile.plan.split)
      planOfWeights.try_emplace(contraction.op.getWeightsAttr(),
                                contraction.tile.plan);
    TileCost cost = contraction.tile.cost;
    if (!kernels.insert({setting.search, contraction.tile.plan.getKey()})
             .second)
      cost.codeBytes = 0;
    TileCost copy = contraction.copy
                        ? getCopyCost(contraction, *contraction.copy)
                        : TileCost();
    totals.instructions +=
        contraction.runs *
        (cost.instructions + setting.overhead.instructions + copy.instructions);
    totals.flash += cost.codeBytes + cost.constantBytes + kCallBytes +
                    (setting.overhead.codeBytes + copy.codeBytes) /
                        contraction.layersOfShape;
  }
  return totals;
}

//===----------------------------------------------------------------------===//
// Budgets
//===----------------------------------------------------------------------===//

/// Returns about the lowest price near `price` at which `isEnough` holds, or
/// the highest that changes anything.
static double findPrice(double price, int lowerSteps,
                        function_ref<bool(double)> isEnough) {
  constexpr double kStep = 4;
  constexpr int kRaiseSteps = 10, kBisections = 2;
  double high = price, low = price;
  if (isEnough(price)) {
    do {
      high = low;
      if (lowerSteps-- == 0)
        return high;
      low /= kStep;
    } while (isEnough(low));
  } else {
    int steps = kRaiseSteps;
    do {
      low = high;
      if (steps-- == 0)
        return high;
      high *= kStep;
    } while (!isEnough(high));
  }
  for (int i = 0; i < kBisections; ++i) {
    double middle = std::sqrt(low * high);
    (isEnough(middle) ? high : low) = middle;
  }
  return high;
}

void NetworkPlanner::setRamLimit(double price, int64_t channels) {
  int64_t dense = *llvm::max_element(getRamUse());
  ramLimit = options.getArenaGoal();
  if (ramLimit == 0) {
    // Layouts may take what an interpreter spends on multipliers, and any part
    // of a small RAM. Beyond that, a byte must save much.
    ramLimit = std::max(dense + std::min(8 * channels, dense / 16),
                        std::min<int64_t>(3 * dense, 20 << 10));
    maxRamPrice = 4;
    return;
  }

  // Where the goal is out of reach, nothing below the least peak need give way.
  maxRamPrice = 1 << 20;
  ramLimit = std::max(ramLimit, dense);
  choose(price);
  int64_t peak = *llvm::max_element(getRamUse());
  if (peak <= ramLimit)
    return;
  ramLimit = peak;
  for (Buffer &buffer : buffers)
    buffer.ramPrice = 0;
  for (Contraction &contraction : contractions)
    contraction.ramPrice = 0;
}

void NetworkPlanner::plan() {

  // The same on both paths, so that their ratio measures P alone.
  double work = 0;
  auto bytes = double(otherFlash + kFirmwareBytes);
  int64_t channels = 0;
  for (const Contraction &contraction : contractions) {
    const ConvProblem &p = contraction.problem;
    work += double(countRuns(contraction.op)) *
            (0.4 * double(p.getMacs()) + 6 * double(p.getOutputs()));
    bytes += double(p.groups * p.channels *
                    (12 + p.rows.taps * p.columns.taps * p.depth));
    channels += p.groups * p.channels;
  }
  double share = 1 - double(kFirmwareBytes) / bytes;
  double price = std::max({kFlashElasticity * work / bytes, kLeastFlashPrice,
                           kLeastPriceOfLargeModels * share * share});

  if (options.optimize == Optimize::Size)
    price = kHighestFlashPrice;
  setRamLimit(price, channels);
  if (options.maxFlash > 0 && options.optimize != Optimize::Size)
    price = findPrice(price, 1, [&](double p) {
      return choose(p).flash <= options.maxFlash;
    });
  choose(price, /*isFinal=*/true);
}
