//===- Unrolling.cpp - The cost model of a loop nest ----------------------===//

#include "Unrolling.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

/// Limits on unrolling: points, bytes, and what stays in registers.
static constexpr int64_t kMaxPoints = 64;
static constexpr double kMaxBytes = 1280;
static constexpr int64_t kMaxAccumulators = 8;
static constexpr int64_t kMaxShared = 10;
/// Compressed and full instructions mix.
static constexpr double kInstructionBytes = 3.5;
/// A load reaches this far from a pointer.
static constexpr int64_t kReach = 2048;

static Cost straight(double instructions) {
  return {instructions, instructions * kInstructionBytes};
}

static Cost getCost(Operation *op, const Target &target) {
  if (op->getNumRegions() != 0) {
    Cost cost = straight(3);
    for (Region &region : op->getRegions()) {
      for (Operation &nested : region.getOps()) {
        cost.instructions += getCost(&nested, target).instructions;
        cost.bytes += getCost(&nested, target).bytes;
      }
    }
    return cost;
  }
  if (op->getNumResults() == 0 ||
      isa<arith::ConstantOp, arith::TruncIOp, arith::ExtSIOp, arith::ExtUIOp,
          arith::IndexCastOp, arith::IndexCastUIOp, arith::BitcastOp>(op))
    return {};

  Type result = op->getResult(0).getType();
  Type type =
      op->getNumOperands() ? op->getOperands().back().getType() : result;
  if (isa<FloatType>(result) && !isa<LoadOp>(op))
    type = result;
  if (isa<FloatType>(type) &&
      !isa<arith::SelectOp, arith::NegFOp, math::AbsFOp>(op)) {
    bool isNative = type.isF64() ? target.hasD : target.hasF;
    Cost cost = isNative ? straight(1) : Cost{40, 14};
    double count = isa<math::MathDialect>(op->getDialect()) ? 25 : 1;
    if (type.getIntOrFloatBitWidth() < 32)
      count += 30;
    return {cost.instructions * count, cost.bytes * count};
  }
  double count = 1;
  if (isa<tosa::ApplyScaleOp>(op))
    count = 16;
  else if (isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsIOp>(op))
    count = 12;
  else if (isa<arith::SelectOp, arith::MulSIExtendedOp, math::AbsIOp,
               arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
               op) &&
           !isa<VectorType>(type))
    count = 2;
  if (type.isInteger() && type.getIntOrFloatBitWidth() > target.xlen)
    count *= 4;
  return straight(count);
}

namespace {
/// A load, op or store, and the loops in which it changes.
struct Step {
  Cost cost;
  uint64_t loops = 0;
  /// The inputs that it is computed from.
  SmallVector<size_t, 4> inputs;
};

class CostModel {
public:
  CostModel(LoopNest &nest, const Target &target);

  /// Decides which loads are shared, and prices the nest as it is unrolled.
  Cost evaluate();

private:
  uint64_t getLoops(const Access &access) const;
  /// The copies in one trip of what changes in `loops`.
  int64_t countCopies(uint64_t loops) const;
  void chooseShared(uint64_t all);
  void addStep(Cost &total, Cost cost, uint64_t loops) const;
  void addControl(Cost &total) const;

  LoopNest &nest;
  Streams streams;
  SmallVector<Step> steps;
};
} // namespace

uint64_t CostModel::getLoops(const Access &access) const {
  uint64_t loops = 0;
  for (auto [index, stride] : llvm::enumerate(access.form.strides))
    if (stride != 0)
      loops |= uint64_t{1} << index;
  return loops;
}

CostModel::CostModel(LoopNest &nest, const Target &target)
    : nest(nest), streams(nest) {
  Block &body = nest.getBody();
  uint64_t all = llvm::maskTrailingOnes<uint64_t>(nest.loops.size());
  DenseMap<Value, size_t> stepOf;
  for (auto [index, access] : llvm::enumerate(nest.accesses)) {
    Value argument = body.getArgument(index);
    stepOf[argument] = steps.size();
    if (index < nest.getNumInputs()) {
      steps.push_back({straight(access.kind == Access::Address ? 0 : 1),
                       getLoops(access),
                       {index}});
      continue;
    }
    steps.push_back({{}, all, {}});
    bool isLoaded =
        !argument.use_empty() && !nest.starts[index - nest.getNumInputs()];
    double count = isLoaded ? 2 : 1;
    // A register of partial results is folded lane by lane.
    if (argument.getType() != access.type)
      count += 4.0 * cast<VectorType>(argument.getType()).getNumElements();
    steps.push_back(
        {straight(count), nest.isOrdered ? all : getLoops(access), {}});
  }
  for (Operation &op : body) {
    Step step{getCost(&op, target), op.getNumRegions() ? all : 0, {}};
    for (Value operand : op.getOperands()) {
      auto found = stepOf.find(operand);
      if (found == stepOf.end())
        continue;
      step.loops |= steps[found->second].loops;
      for (size_t input : steps[found->second].inputs)
        if (!llvm::is_contained(step.inputs, input))
          step.inputs.push_back(input);
    }
    for (Value result : op.getResults())
      stepOf[result] = steps.size();
    steps.push_back(std::move(step));
  }
}

int64_t CostModel::countCopies(uint64_t loops) const {
  int64_t copies = 1;
  for (auto [index, loop] : llvm::enumerate(nest.loops))
    if (loops >> index & 1)
      copies *= loop.unroll;
  return copies;
}

void CostModel::chooseShared(uint64_t all) {
  int64_t held = 0;
  for (Access &access :
       MutableArrayRef(nest.accesses).take_front(nest.getNumInputs())) {
    uint64_t loops = getLoops(access);
    int64_t copies = access.kind == Access::Address ? 1 : countCopies(loops);
    access.isShared = access.kind == Access::Address ||
                      (loops != all && held + copies <= kMaxShared);
    if (access.isShared)
      held += copies;
  }
}

void CostModel::addStep(Cost &total, Cost cost, uint64_t loops) const {
  // It lies in the innermost rolled loop that changes it, and in all round it.
  bool isInside = false;
  for (size_t i = nest.loops.size(); i-- > 0;) {
    Loop loop = nest.loops[i];
    bool changes = loops >> i & 1;
    int64_t rest = loop.extent % loop.unroll;
    isInside |= changes && loop.isRolled();
    if (changes) {
      cost.instructions *= static_cast<double>(loop.extent);
      cost.bytes *= static_cast<double>(loop.unroll + rest);
    } else if (isInside) {
      cost.instructions *=
          static_cast<double>(llvm::divideCeil(loop.extent, loop.unroll));
      cost.bytes *= rest ? 2 : 1;
    }
  }
  total.instructions += cost.instructions;
  total.bytes += cost.bytes;
}

void CostModel::addControl(Cost &total) const {
  double entries = 1, copies = 1;
  for (auto [index, loop] : llvm::enumerate(nest.loops)) {
    if (!loop.isRolled())
      continue;
    auto moving = static_cast<double>(
        llvm::count_if(streams.leaders, [&, index = index](size_t leader) {
          return nest.accesses[leader].form.strides[index] != 0;
        }));
    int64_t trips = loop.extent / loop.unroll;
    // Entering copies each pointer and finds the end; a trip moves and tests.
    double control = moving + 1;
    total.instructions += entries * control * static_cast<double>(trips + 1);
    total.bytes += copies * 2 * control * kInstructionBytes;
    bool hasRest = loop.extent % loop.unroll != 0;
    entries *= static_cast<double>(hasRest ? trips + 1 : trips);
    copies *= hasRest ? 2 : 1;
  }

  // Each further stretch that a trip reaches takes a pointer of its own.
  for (size_t leader : streams.leaders) {
    const Access &access = nest.accesses[leader];
    int64_t span = 0, stretches = 1;
    for (auto [loop, stride] :
         llvm::zip_equal(nest.loops, access.form.strides)) {
      if (std::abs(stride) >= kReach)
        stretches *= loop.unroll;
      else
        span += std::abs(stride) * (loop.unroll - 1);
    }
    int64_t pointers = stretches * (1 + (span / kReach));
    auto extra = static_cast<double>(pointers - 1);
    // Past a few, their distances no longer stay in registers.
    extra += std::max(extra - 4, 0.0);
    total.instructions += entries * extra;
    total.bytes += 2 * extra * kInstructionBytes;
  }
}

Cost CostModel::evaluate() {
  uint64_t all = llvm::maskTrailingOnes<uint64_t>(nest.loops.size());
  chooseShared(all);
  Cost total;
  for (const Step &step : steps) {
    bool isShared = llvm::all_of(
        step.inputs, [&](size_t i) { return nest.accesses[i].isShared; });
    addStep(total, step.cost, isShared ? step.loops : all);
  }
  addControl(total);
  return total;
}

Cost rvp::getBodyCost(const LoopNest &nest, const Target &target) {
  Cost total = straight(static_cast<double>(nest.accesses.size()));
  for (Operation &op : nest.getBody()) {
    Cost cost = getCost(&op, target);
    total.instructions += cost.instructions;
    total.bytes += cost.bytes;
  }
  return total;
}

double rvp::getBytePrice(const LoopNest &nest, const CodegenOptions &options,
                         bool servesLayout) {
  double instructions = getBodyCost(nest, options.target).instructions;
  for (Loop loop : nest.loops)
    instructions *= static_cast<double>(loop.extent);
  // For speed, a kilobyte must save 2% of the nest; for size, 100 bytes 10%.
  return options.optimizeSize
             ? std::max(16.0, instructions * 1e-3)
             : std::max(servesLayout ? 0.0625 : 0.5, instructions * 2e-5);
}

/// Calls `visit` with each way to unroll `loops` from the innermost out, and
/// the number of points that it gives.
static void forEachUnrolling(MutableArrayRef<Loop> loops,
                             function_ref<void(int64_t)> visit) {
  for (Loop &loop : loops)
    loop.unroll = 1;
  visit(1);
  int64_t points = 1;
  for (Loop &loop : llvm::reverse(loops)) {
    for (int64_t unroll = 2; unroll <= loop.extent; ++unroll) {
      if (points * unroll > kMaxPoints)
        return;
      if (unroll != loop.extent && 2 * unroll > loop.extent)
        continue;
      loop.unroll = unroll;
      visit(points * unroll);
    }
    points *= loop.extent;
  }
}

double rvp::chooseUnrolling(LoopNest &nest, const Target &target,
                            double bytePrice) {
  const LoopNest original = nest;
  size_t numParallel = nest.getNumParallelLoops();
  double best = HUGE_VAL;
  auto tryOrder = [&](ArrayRef<size_t> order) {
    LoopNest candidate = original;
    candidate.permute(order);
    CostModel model(candidate, target);
    MutableArrayRef<Loop> loops = candidate.loops;
    MutableArrayRef<Loop> reductions = loops.drop_front(numParallel);
    forEachUnrolling(loops.take_front(numParallel), [&](int64_t points) {
      forEachUnrolling(reductions, [&](int64_t depth) {
        auto live = points * static_cast<int64_t>(nest.starts.size());
        if (points * depth > 4 * kMaxPoints ||
            (points > 1 && live > kMaxAccumulators &&
             llvm::any_of(reductions, std::mem_fn(&Loop::isRolled))))
          return;
        Cost cost = model.evaluate();
        double total = cost.instructions + (bytePrice * cost.bytes);
        if (total < best && (cost.bytes <= kMaxBytes || points * depth == 1)) {
          best = total;
          nest = candidate;
        }
      });
    });
  };

  SmallVector<size_t> identity = llvm::to_vector(llvm::seq(nest.loops.size()));
  tryOrder(identity);
  for (size_t i = 0; i + 1 < numParallel && !nest.isOrdered; ++i) {
    SmallVector<size_t> order = identity;
    std::rotate(order.begin() + i, order.begin() + i + 1,
                order.begin() + numParallel);
    tryOrder(order);
  }
  return best;
}
