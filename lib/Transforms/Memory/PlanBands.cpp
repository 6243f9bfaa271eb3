//===- PlanBands.cpp - Choose segments and the heights of bands -----------===//

#include "BandOptions.h"
#include "GlobalSums.h"
#include "NetworkPlanner.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <map>

namespace rvp {
#define GEN_PASS_DEF_PLANBANDS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// How many layers that would fit whole a segment may start and end with, and
/// how many segments that fit are priced from each start.
constexpr size_t kMaxLeading = 4;
constexpr size_t kMaxTrailing = 8;
constexpr size_t kMaxChoices = 5;

/// The instructions that a byte for a higher band must save. Layouts and spare
/// rows have a use for what is left.
constexpr double kRamPrice = 0.25;

namespace {
/// The layers from `begin` up to `end`, with an option for each of their ops.
struct Choice {
  size_t begin = 0, end = 0;
  SmallVector<const BandOption *> ops{};
  double instructions = 0;
  int64_t bytes = 0;
  /// The part of `bytes` that further layers could not lower.
  int64_t leastBytes = 0;
};

class BandPlanner {
public:
  /// With `roomy`, buffers count with the layouts that their readers like.
  BandPlanner(func::FuncOp entry, const CodegenOptions &options, bool roomy);

  /// Returns the least goal, from `goal` up, that some plan meets.
  int64_t findLeast(int64_t goal);
  /// Records the cheapest plan that meets `goal`.
  void record(int64_t goal);

private:
  struct Layer {
    LayerRun run;
    bool mayJoin;
    int64_t wholeBytes, bytesBefore;
  };

  double getScale(Value root) const { return scales.lookup_or(root, 1); }
  int64_t getBytes(Value root) const;
  const std::vector<BandOption> &getOptions(Operation *op);
  void evaluate(Choice &choice) const;
  const Choice &getLowest(size_t begin, size_t end);
  Choice raise(Choice choice, int64_t goal);
  /// Returns the segments of a plan. Without `isPriced`, any that fits will do.
  std::optional<std::vector<Choice>> solve(int64_t goal, bool isPriced);

  const CodegenOptions &options;
  bool roomy;
  Liveness liveness;
  DenseMap<Value, double> scales;
  std::vector<Layer> layers;
  int64_t edgeBytes = 0;
  std::map<Operation *, std::vector<BandOption>> known;
  std::map<std::pair<size_t, size_t>, Choice> lowest;
};

struct PlanBands : rvp::impl::PlanBandsBase<PlanBands> {
  void runOnOperation() override;
};
} // namespace

int64_t BandPlanner::getBytes(Value root) const {
  auto bytes = int64_t(getScale(root) * double(getArenaBytes(root)));
  // No buffer can straddle two banks.
  if (!options.banks.empty() && bytes > *llvm::max_element(options.banks))
    bytes += llvm::sum_of(options.banks);
  return bytes;
}

BandPlanner::BandPlanner(func::FuncOp entry, const CodegenOptions &options,
                         bool roomy)
    : options(options), roomy(roomy), liveness(entry) {
  DenseMap<Operation *, int64_t> copies;
  for (ConvOp op : collect<ConvOp>(entry)) {
    std::optional<double> growth =
        roomy ? getLayoutGrowth(op, options) : std::nullopt;
    if (growth && mayChangeLayout(op.getInput()))
      scales[op.getInput()] = *growth;
    else if (growth)
      copies[op] = int64_t(*growth * double(getArenaBytes(op.getInput())));
  }

  RamUse use(entry, liveness, [&](Value root) { return getBytes(root); });
  edgeBytes =
      std::max(use.during.front(), use.during[liveness.getNumSteps() - 1]);
  for (const LayerRun &run : getLayerRuns(entry)) {
    if (run.ops.empty())
      continue;
    int64_t peak = 0;
    for (Operation *op : run.ops) {
      Lifetime steps = liveness.getSteps(op);
      peak = std::max(peak, use.getPeak(steps));
      if (int64_t copy = copies.lookup(op))
        peak = std::max(peak, copy + std::max(use.before[steps.first],
                                              use.before[steps.last + 1]));
    }
    layers.push_back({run, mayJoinSegment(run), peak,
                      use.before[liveness.getSteps(run.ops.front()).first]});
  }
}

const std::vector<BandOption> &BandPlanner::getOptions(Operation *op) {
  std::vector<BandOption> &found = known[op];
  if (found.empty())
    found = getBandOptions(op, options, roomy);
  return found;
}

void BandPlanner::evaluate(Choice &choice) const {
  auto ops = llvm::map_to_vector(
      choice.ops, [](const BandOption *option) { return &option->banded; });
  BandSchedule schedule(ops, liveness);
  BandSchedule::Demand demand =
      schedule.getDemand([&](Value root) { return getScale(root); });
  choice.instructions = 0;
  choice.leastBytes = layers[choice.begin].bytesBefore + demand.lines;
  for (const BandOption *option : choice.ops) {
    choice.instructions += option->instructions;
    if (auto conv = dyn_cast<ConvOp>(option->banded.op))
      choice.leastBytes +=
          schedule.lines.contains(getRootBuffer(conv.getInput()))
              ? option->besideLine
              : option->besideWhole;
  }
  for (const auto &[root, line] : schedule.lines)
    choice.instructions += getScale(root) * line.getShiftCost(line.leastBytes);
  choice.bytes = choice.leastBytes + demand.results;
}

const Choice &BandPlanner::getLowest(size_t begin, size_t end) {
  auto [entry, isNew] = lowest.try_emplace({begin, end}, Choice{begin, end});
  if (isNew) {
    for (const Layer &layer : ArrayRef(layers).slice(begin, end - begin))
      for (Operation *op : layer.run.ops)
        entry->second.ops.push_back(&getOptions(op).front());
    evaluate(entry->second);
  }
  return entry->second;
}

/// Makes bands higher for as long as that pays and fits, a step for each op in
/// each round, and first those that stand to gain the most.
Choice BandPlanner::raise(Choice choice, int64_t goal) {
  SmallVector<size_t> open = llvm::to_vector(llvm::seq(choice.ops.size()));
  auto getRest = [&](size_t index) {
    const std::vector<BandOption> &all =
        getOptions(choice.ops[index]->banded.op);
    return ArrayRef(all).drop_front(choice.ops[index] - all.data() + 1);
  };
  auto getGain = [&](size_t index) {
    return choice.ops[index]->instructions -
           getRest(index).front().instructions;
  };
  while (true) {
    llvm::erase_if(open, [&](size_t index) { return getRest(index).empty(); });
    llvm::sort(open, [&](size_t a, size_t b) {
      return std::pair(getGain(a), b) > std::pair(getGain(b), a);
    });
    bool changed = false;
    llvm::erase_if(open, [&](size_t index) {
      for (const BandOption &option : getRest(index).take_front(2)) {
        Choice other = choice;
        other.ops[index] = &option;
        evaluate(other);
        if (other.bytes > goal)
          return true;
        if (choice.instructions - other.instructions >
            kRamPrice *
                double(std::max<int64_t>(other.bytes - choice.bytes, 0))) {
          choice = std::move(other);
          changed = true;
          break;
        }
      }
      return false;
    });
    if (!changed)
      return choice;
  }
}

std::optional<std::vector<Choice>> BandPlanner::solve(int64_t goal,
                                                      bool isPriced) {
  // A shortest path: for each cut, its cost and the segment that ends there.
  std::vector<double> costs(layers.size() + 1, INFINITY);
  std::vector<Choice> last(costs.size());
  costs.front() = edgeBytes <= goal ? 0 : INFINITY;
  auto reach = [&](Choice choice) {
    double cost = costs[choice.begin] + choice.instructions;
    if (cost < costs[choice.end]) {
      costs[choice.end] = cost;
      last[choice.end] = std::move(choice);
    }
  };
  for (size_t begin = 0; begin < layers.size(); ++begin) {
    if (std::isinf(costs[begin]))
      continue;
    if (layers[begin].wholeBytes <= goal)
      reach({begin, begin + 1});
    bool isNeeded = false;
    size_t fitting = 0, choices = 0;
    for (size_t end = begin + 1;
         end <= layers.size() && layers[end - 1].mayJoin &&
         choices < kMaxChoices;
         ++end) {
      fitting = layers[end - 1].wholeBytes <= goal ? fitting + 1 : 0;
      isNeeded |= fitting == 0;
      if (fitting > (isNeeded ? kMaxTrailing : kMaxLeading))
        break;
      if (!isNeeded || (end < layers.size() && layers[end].bytesBefore > goal))
        continue;
      const Choice &choice = getLowest(begin, end);
      if (choice.leastBytes > goal)
        break;
      if (choice.bytes > goal)
        continue;
      ++choices;
      reach(isPriced ? raise(choice, goal) : choice);
    }
  }
  if (std::isinf(costs.back()))
    return std::nullopt;
  std::vector<Choice> segments;
  for (size_t end = layers.size(); end > 0; end = last[end].begin)
    if (!last[end].ops.empty())
      segments.push_back(last[end]);
  std::reverse(segments.begin(), segments.end());
  return segments;
}

int64_t BandPlanner::findLeast(int64_t goal) {
  if (solve(goal, /*isPriced=*/false))
    return goal;
  int64_t enough = edgeBytes;
  for (const Layer &layer : layers)
    enough = std::max(enough, layer.wholeBytes);
  while (goal + 1 < enough) {
    int64_t middle = goal + (enough - goal) / 2;
    (solve(middle, /*isPriced=*/false) ? enough : goal) = middle;
  }
  return enough;
}

void BandPlanner::record(int64_t goal) {
  std::vector<Choice> segments =
      solve(goal, /*isPriced=*/true).value_or(std::vector<Choice>());
  for (auto [index, segment] : llvm::enumerate(segments)) {
    for (const BandOption *option : segment.ops) {
      Operation *op = option->banded.op;
      BandAttr band = option->banded.band;
      annotate(op,
               band ? BandAttr::get(op->getContext(), int64_t(index),
                                    band.getLoop(), band.getRows(),
                                    band.getExtent())
                    : BandAttr::get(op->getContext(), int64_t(index), 0, 1, 1));
    }
  }
}

void PlanBands::runOnOperation() {
  func::FuncOp entry = getEntryFunction(getOperation());
  if (!entry)
    return signalPassFailure();
  CodegenOptions options = getCodegenOptions(entry);
  int64_t goal = options.getArenaGoal();
  if (goal == 0)
    return;

  // Give up what costs the least speed first: whole sums, then good layouts.
  for (bool roomy : {true, false}) {
    if (roomy && goal == 1)
      continue;
    std::optional<BandPlanner> planner(std::in_place, entry, options, roomy);
    int64_t least = planner->findLeast(goal);
    SmallVector<ConvOp> sums =
        llvm::filter_to_vector(entry.getOps<ConvOp>(), [&](ConvOp op) {
          return least > goal && isGlobalSum(op) &&
                 2 * getArenaBytes(op.getInput()) > least;
        });
    if (!sums.empty()) {
      llvm::for_each(sums, splitSum);
      least = planner.emplace(entry, options, roomy).findLeast(goal);
    }
    if (least == goal || !roomy)
      return planner->record(least);
  }
}
