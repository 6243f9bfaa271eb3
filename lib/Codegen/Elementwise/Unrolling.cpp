//===- Unrolling.cpp - The cost model of a loop nest ----------------------===//

#include "rvp/Codegen/Elementwise/Unrolling.h"
#include <cmath>

using namespace mlir;
using namespace rvp;

/// Limits on unrolling: points, bytes, and what stays in registers.
static constexpr int64_t kMaxPoints = 64;
static constexpr double kMaxBytes = 1280;
static constexpr int64_t kMaxAccumulators = 8;
static constexpr int64_t kMaxShared = 10;
/// Floats have registers of their own.
static constexpr int64_t kMaxFloatAccumulators = 16;
/// A load reaches this far from a pointer.
static constexpr int64_t kReach = 2048;

namespace {
/// A load, op or store, and the loops in which it changes.
struct Work {
  Cost cost;
  uint64_t loops = 0;
  /// The inputs that it is computed from.
  SmallVector<size_t, 4> inputs;
};

class CostModel {
public:
  CostModel(LoopNest &nest, const CodegenOptions &options);

  /// Decides which loads are shared, and prices the nest as it is unrolled.
  Cost evaluate();

private:
  uint64_t getLoops(const Access &access) const;
  /// The copies in one trip of what changes in `loops`.
  int64_t countCopies(uint64_t loops) const;
  void chooseShared(uint64_t all);
  void addWork(Cost &total, Cost cost, uint64_t loops) const;
  void addControl(Cost &total) const;

  LoopNest &nest;
  Streams streams;
  SmallVector<Work> works;
};
} // namespace

uint64_t CostModel::getLoops(const Access &access) const {
  uint64_t loops = 0;
  for (auto [index, stride] : llvm::enumerate(access.form.strides))
    if (stride != 0)
      loops |= uint64_t{1} << index;
  return loops;
}

CostModel::CostModel(LoopNest &nest, const CodegenOptions &options)
    : nest(nest), streams(nest) {
  Block &body = nest.getBody();
  uint64_t all = llvm::maskTrailingOnes<uint64_t>(nest.loops.size());
  DenseMap<Value, size_t> workOf;
  for (auto [index, access] : llvm::enumerate(nest.accesses)) {
    Value argument = body.getArgument(index);
    workOf[argument] = works.size();
    if (index < nest.getNumInputs()) {
      works.push_back({Cost::straight(access.kind == Access::Address ? 0 : 1),
                       getLoops(access),
                       {index}});
      continue;
    }
    works.push_back({{}, all, {}});
    bool isLoaded =
        !argument.use_empty() && !nest.starts[index - nest.getNumInputs()];
    double count = isLoaded ? 2 : 1;
    // A register of partial results is folded in halves.
    if (argument.getType() != access.type)
      count +=
          1 +
          2 * std::log2(cast<VectorType>(argument.getType()).getNumElements());
    works.push_back(
        {Cost::straight(count), nest.isOrdered ? all : getLoops(access), {}});
  }
  for (Operation &op : body) {
    Work work{estimateCost(&op, options), op.getNumRegions() ? all : 0, {}};
    for (Value operand : op.getOperands()) {
      auto found = workOf.find(operand);
      if (found == workOf.end())
        continue;
      work.loops |= works[found->second].loops;
      for (size_t input : works[found->second].inputs)
        if (!llvm::is_contained(work.inputs, input))
          work.inputs.push_back(input);
    }
    for (Value result : op.getResults())
      workOf[result] = works.size();
    works.push_back(std::move(work));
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
    // What changes at every step of the sums is done with before the next.
    uint64_t together = loops;
    if (!nest.loops.empty() && nest.loops.back().isReduction &&
        (loops >> (nest.loops.size() - 1) & 1) &&
        countCopies(llvm::maskTrailingOnes<uint64_t>(
            nest.getNumParallelLoops())) > kMaxAccumulators)
      together &= llvm::maskTrailingOnes<uint64_t>(nest.getNumParallelLoops());
    int64_t copies = access.kind == Access::Address ? 1 : countCopies(together);
    access.isShared = access.kind == Access::Address ||
                      (loops != all && held + copies <= kMaxShared);
    if (access.isShared)
      held += copies;
  }
}

void CostModel::addWork(Cost &total, Cost cost, uint64_t loops) const {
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
    total.bytes += Cost::straight(copies * 2 * control).bytes;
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
    total.bytes += Cost::straight(2 * extra).bytes;
  }
}

Cost CostModel::evaluate() {
  uint64_t all = llvm::maskTrailingOnes<uint64_t>(nest.loops.size());
  chooseShared(all);
  Cost total;
  for (const Work &work : works) {
    bool isShared = llvm::all_of(
        work.inputs, [&](size_t i) { return nest.accesses[i].isShared; });
    addWork(total, work.cost, isShared ? work.loops : all);
  }
  addControl(total);
  return total;
}

Cost rvp::getBodyCost(const LoopNest &nest, const CodegenOptions &options) {
  Cost total = Cost::straight(static_cast<double>(nest.accesses.size()));
  total += estimateCost(nest.getBody(), options);
  return total;
}

double rvp::getBytePrice(const LoopNest &nest, const CodegenOptions &options,
                         bool servesLayout, double runs) {
  double instructions = getBodyCost(nest, options).instructions;
  for (Loop loop : nest.loops)
    instructions *= static_cast<double>(loop.extent);
  if (options.optimize == Optimize::Size)
    return 1e3 * instructions;
  // Without a budget, a kilobyte must save 2% of the nest.
  double least = options.chip   ? options.chip->getCyclesPerFlashByte()
                 : servesLayout ? 0.0625
                                : 0.5;
  return std::ldexp(std::max(least / runs, instructions * 2e-5),
                    2 * int(options.squeeze));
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

/// Returns `nest` with `size` iterations of `loop` as its last parallel loop.
static LoopNest splitOff(LoopNest nest, size_t loop, int64_t size) {
  size_t end = nest.getNumParallelLoops();
  nest.loops[loop].extent /= size;
  nest.loops.insert(nest.loops.begin() + end, Loop{size});
  for (Access &access : nest.accesses) {
    SmallVector<int64_t> &strides = access.form.strides;
    int64_t stride = std::exchange(strides[loop], strides[loop] * size);
    strides.insert(strides.begin() + end, stride);
  }
  return nest;
}

double rvp::chooseUnrolling(LoopNest &nest, const CodegenOptions &options,
                            double bytePrice) {
  const LoopNest given = nest;
  bool isFloat = options.target.hasF &&
                 llvm::all_of(given.getOutputs(), [](const Access &output) {
                   return output.type.isF32();
                 });
  int64_t maxAccumulators = isFloat ? kMaxFloatAccumulators : kMaxAccumulators;
  double best = HUGE_VAL;
  auto tryOrder = [&](LoopNest candidate, ArrayRef<size_t> order) {
    size_t numParallel = candidate.getNumParallelLoops();
    candidate.permute(order);
    CostModel model(candidate, options);
    MutableArrayRef<Loop> loops = candidate.loops;
    MutableArrayRef<Loop> reductions = loops.drop_front(numParallel);
    forEachUnrolling(loops.take_front(numParallel), [&](int64_t points) {
      forEachUnrolling(reductions, [&](int64_t depth) {
        auto live = points * static_cast<int64_t>(nest.starts.size());
        if (points * depth > 4 * kMaxPoints ||
            (points > 1 && live > maxAccumulators &&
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

  // Each parallel loop in turn is the innermost, but for the `fixed` last ones.
  auto tryOrders = [&](const LoopNest &candidate, size_t fixed) {
    size_t free = candidate.getNumParallelLoops() - fixed;
    SmallVector<size_t> identity =
        llvm::to_vector(llvm::seq(candidate.loops.size()));
    tryOrder(candidate, identity);
    for (size_t i = 0; i + 1 < free && !candidate.isOrdered; ++i) {
      SmallVector<size_t> order = identity;
      std::rotate(order.begin() + i, order.begin() + i + 1,
                  order.begin() + free);
      tryOrder(candidate, order);
    }
  };
  tryOrders(given, 0);

  // A tile over two loops shares the loads of both factors of a product.
  size_t numParallel = given.getNumParallelLoops();
  if (isFloat && numParallel > 1 && numParallel < given.loops.size() &&
      given.loops.size() < 63)
    for (size_t loop = 0; loop < numParallel; ++loop)
      for (int64_t size : {2, 3, 4})
        if (given.loops[loop].extent > size &&
            given.loops[loop].extent % size == 0)
          tryOrders(splitOff(given, loop, size), 1);
  return best;
}
