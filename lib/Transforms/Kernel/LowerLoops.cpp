//===- LowerLoops.cpp - Choose and build the loops of each op -------------===//

#include "EmitLoops.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "rvp/Codegen/Elementwise/Realign.h"
#include "rvp/Codegen/Elementwise/Unrolling.h"
#include "rvp/Codegen/Elementwise/Vectorize.h"
#include "rvp/Codegen/Elementwise/Windows.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Kernel/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace rvp {
#define GEN_PASS_DEF_LOWERLOOPS
#include "rvp/Transforms/Kernel/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Returns the scalar that `op` writes to every element of its result, or null.
static Value getFillValue(linalg::LinalgOp op) {
  if (!isDataMovement(op) || op.getNumDpsInits() != 1 ||
      !op.getIndexingMapsArray().back().isPermutation())
    return {};
  return getYieldedScalar(op);
}

/// Returns the last op to touch `output`, if it is a fill that `op` overwrites.
static linalg::LinalgOp findFill(linalg::LinalgOp op, OpOperand &output) {
  auto isFill = [](Operation *user) {
    auto fill = dyn_cast<linalg::LinalgOp>(user);
    return fill && getFillValue(fill);
  };
  if (llvm::none_of(output.get().getUsers(), isFill))
    return {};
  Operation *last = nullptr;
  for (OpOperand *access : getAccesses(getRootBuffer(output.get()))) {
    Operation *user =
        op->getBlock()->findAncestorOpInBlock(*access->getOwner());
    if (user == op && access != &output)
      return {};
    if (user && user->isBeforeInBlock(op) &&
        (!last || last->isBeforeInBlock(user)))
      last = user;
  }
  auto fill = dyn_cast_or_null<linalg::LinalgOp>(last);
  if (!fill || !getFillValue(fill) ||
      fill.getDpsInits().front() != output.get() ||
      !op.getMatchingIndexingMap(&output).isProjectedPermutation())
    return {};
  return fill;
}

/// Whether `op` computes on a buffer that was laid out for a contraction.
static bool servesLayout(Operation *op) {
  return !isDataMovement(op) &&
         llvm::any_of(op->getOperands(), [](Value operand) {
           return operand.getDefiningOp<memref::ReinterpretCastOp>();
         });
}

namespace {
/// Nests that run one after another, and their cost.
struct Plan {
  SmallVector<LoopNest, 3> nests;
  double cost = 0;
  /// Why no nest works on lanes of P.
  std::string reason;
};

/// Compares the ways to run one op.
class Planner {
public:
  Planner(Operation *op, const LoopNest &nest, const CodegenOptions &options,
          int64_t calls)
      : options(options), builder(op),
        bytePrice(getBytePrice(nest, options, servesLayout(op),
                               double(calls * countRuns(op)))) {}

  /// Returns the cheapest plan for `nest` whose words are at most `bytes` wide.
  Plan choose(const LoopNest &nest, int64_t bytes, bool clobbersGaps = false);

private:
  /// Plans the first of `parts` as it is, and the others with narrower words.
  Plan combine(ArrayRef<LoopNest> parts, int64_t bytes);
  /// Plans each of `nests` on words of `bytes`, if all can be.
  std::optional<Plan> pack(ArrayRef<LoopNest> nests, int64_t bytes,
                           std::string &reason);
  /// The same for `nest` cut in the ways that may align its rows.
  std::vector<Plan> packRecut(const LoopNest &nest, int64_t bytes);

  const CodegenOptions &options;
  OpBuilder builder;
  double bytePrice;
};

struct LowerLoops : rvp::impl::LowerLoopsBase<LowerLoops> {
  void runOnOperation() override;
};
} // namespace

Plan Planner::combine(ArrayRef<LoopNest> parts, int64_t bytes) {
  Plan plan{{parts.front()}, 0, ""};
  plan.cost = chooseUnrolling(plan.nests.front(), options, bytePrice) +
              countHiddenInstructions(parts.front(), options.target);
  for (const LoopNest &part : parts.drop_front()) {
    Plan rest = choose(part, bytes / 2);
    plan.nests.append(rest.nests);
    plan.cost += rest.cost;
  }
  return plan;
}

std::optional<Plan> Planner::pack(ArrayRef<LoopNest> nests, int64_t bytes,
                                  std::string &reason) {
  Plan all;
  for (const LoopNest &nest : nests) {
    auto parts = vectorize(nest, bytes, options, builder, reason);
    if (failed(parts))
      return std::nullopt;
    Plan plan = combine(*parts, bytes);
    all.nests.append(plan.nests);
    all.cost += plan.cost;
  }
  return all;
}

std::vector<Plan> Planner::packRecut(const LoopNest &nest, int64_t bytes) {
  std::vector<Plan> plans;
  std::string reason;
  auto add = [&](ArrayRef<LoopNest> nests) {
    std::optional<Plan> plan =
        nests.empty() ? std::nullopt : pack(nests, bytes, reason);
    if (plan)
      plans.push_back(std::move(*plan));
    return plan.has_value();
  };
  auto interleave = [&](const LoopNest &form) {
    for (auto [index, loop] : llvm::enumerate(form.loops))
      if (!loop.isReduction || reducesInAnyOrder(form))
        add(interleaveRows(form, index, bytes));
  };
  interleave(nest);
  if (std::optional<LoopNest> flat = unrollWindow(nest); flat && !add(*flat))
    interleave(*flat);
  return plans;
}

Plan Planner::choose(const LoopNest &nest, int64_t bytes, bool clobbersGaps) {
  Plan best = combine(nest, bytes);
  std::string reason;
  bool isPossible = false, isPacked = false;
  auto consider = [&](std::optional<Plan> plan) {
    isPossible |= plan.has_value();
    if (!plan || plan->cost >= best.cost)
      return;
    best = std::move(*plan);
    isPacked = true;
  };
  bool onlyMoves = isBitwise(nest);
  for (; bytes >= (onlyMoves ? 2 : 4); bytes /= 2) {
    consider(pack(nest, bytes, reason));
    if (onlyMoves && bytes >= 4) {
      if (auto parts = realign(nest, bytes, clobbersGaps); succeeded(parts))
        consider(combine(*parts, bytes));
    } else if (!onlyMoves &&
               (reason == kScatteredReason || reason == kUnevenRowsReason)) {
      for (Plan &plan : packRecut(nest, bytes))
        consider(std::move(plan));
    }
  }
  if (!isPacked)
    best.reason = isPossible ? "packing it would save too little" : reason;
  if (onlyMoves)
    best.reason = llvm::all_of(nest.getBody().without_terminator(),
                               llvm::IsaPred<arith::ConstantOp>)
                      ? "it only moves data, which P does no faster"
                      : "it is bitwise, which P does no faster";
  return best;
}

/// Whether `nest` copies onto itself, as it does where the arena planner has
/// laid the copy over its source.
static bool isIdle(const LoopNest &nest) {
  const Access &source = nest.accesses.front(), &target = nest.accesses.back();
  return nest.accesses.size() == 2 && nest.getNumInputs() == 1 &&
         nest.getYielded().front() == nest.getBody().getArgument(0) &&
         source.buffer == target.buffer && source.form == target.form;
}

static std::string describeTile(const LoopNest &nest) {
  SmallVector<std::string> sizes;
  for (Loop loop : nest.loops)
    if (loop.unroll > 1)
      sizes.push_back(llvm::itostr(loop.unroll));
  return sizes.empty() ? "1" : llvm::join(sizes, "x");
}

static void lowerFunction(func::FuncOp function,
                          const CodegenOptions &options) {
  // All ops are read before any is lowered, since a fill may be taken.
  llvm::MapVector<Operation *, LoopNest> nests;
  function.walk([&](linalg::LinalgOp op) {
    if (llvm::is_contained(op.getStaticLoopRanges(), 0))
      return op.erase();
    FailureOr<LoopNest> nest = LoopNest::get(op, options.target.xlen);
    if (failed(nest)) {
      IRRewriter rewriter(op);
      if (op.hasPureBufferSemantics() &&
          succeeded(linalg::linalgOpToLoops(rewriter, op)))
        op.erase();
      return;
    }
    for (auto [output, start] :
         llvm::zip_equal(op.getDpsInitsMutable(), nest->starts)) {
      linalg::LinalgOp fill = nest->isOrdered ? nullptr : findFill(op, output);
      if (!fill)
        continue;
      start = getFillValue(fill);
      nests.erase(fill);
      fill.erase();
    }
    nests[op] = std::move(*nest);
  });

  auto work = getAnnotation<WorkAttr>(function);
  int64_t calls = work ? work.getRuns() : 1;
  double costliest = -1;
  for (auto &[op, nest] : nests) {
    OpBuilder builder(op);
    Plan plan = Planner(op, nest, options, calls)
                    .choose(nest, options.target.getRegisterBytes(),
                            hasFlag(op, Flag::ClobbersGaps));
    if (!isIdle(nest))
      for (const LoopNest &part : plan.nests)
        emitLoops(builder, op->getLoc(), part, options);
    double cost = plan.cost * double(countRuns(op));
    op->erase();
    if (cost <= costliest)
      continue;
    costliest = cost;
    annotate(function,
             WorkAttr::get(function.getContext(), work ? work.getMacs() : 0,
                           calls, describeTile(plan.nests.front()),
                           options.packed ? plan.reason : ""));
  }
  if (nests.empty())
    return;
  nests.clear();
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() != 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

void LowerLoops::runOnOperation() {
  CodegenOptions options = getCodegenOptions(getOperation());
  for (auto function : getOperation().getOps<func::FuncOp>())
    lowerFunction(function, options);
}
