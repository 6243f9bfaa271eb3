//===- LowerLoops.cpp - Choose and build the loops of each op -------------===//

#include "EmitLoops.h"
#include "Unrolling.h"
#include "Vectorize.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Loops/Passes.h"
#include "llvm/ADT/StringExtras.h"

namespace rvp {
#define GEN_PASS_DEF_LOWERLOOPS
#include "rvp/Transforms/Loops/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Returns the scalar that `op` writes to every element of its result, or null.
static Value getFillValue(linalg::LinalgOp op) {
  if (!isDataMovement(op) || op.getNumDpsInits() != 1 ||
      !op.getIndexingMapsArray().back().isPermutation())
    return {};
  Value value = op.getBlock()->getTerminator()->getOperand(0);
  if (value.getParentBlock() != op.getBlock())
    return value;
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && op.isScalar(op.getMatchingOpOperand(argument)))
    return op.getMatchingOpOperand(argument)->get();
  return {};
}

/// Returns the last op to touch `output`, if it is a fill that `op` overwrites.
static linalg::LinalgOp findFill(linalg::LinalgOp op, OpOperand &output) {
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

namespace {
/// Nests that run one after another, and their cost.
struct Plan {
  SmallVector<LoopNest, 3> nests;
  double cost = 0;
  /// Why no nest works on lanes of P.
  std::string reason;
};

struct LowerLoops : rvp::impl::LowerLoopsBase<LowerLoops> {
  void runOnOperation() override;
};
} // namespace

/// Returns the cheapest plan for `nest` whose words are at most `bytes` wide.
static Plan choosePlan(const LoopNest &nest, int64_t bytes, double bytePrice,
                       const CodegenOptions &options, OpBuilder &builder) {
  Plan best{{nest}, 0, ""};
  best.cost = chooseUnrolling(best.nests.front(), options.target, bytePrice);
  bool onlyMoves = isBitwise(nest);
  for (; bytes >= (onlyMoves ? 2 : 4); bytes /= 2) {
    FailureOr<SmallVector<LoopNest, 3>> parts =
        vectorize(nest, bytes, options, builder, best.reason);
    if (failed(parts))
      continue;
    Plan plan{{parts->front()}, 0, ""};
    plan.cost = chooseUnrolling(plan.nests.front(), options.target, bytePrice);
    for (const LoopNest &part : llvm::drop_begin(*parts)) {
      Plan rest = choosePlan(part, bytes / 2, bytePrice, options, builder);
      plan.nests.append(rest.nests);
      plan.cost += rest.cost;
    }
    if (plan.cost < best.cost)
      best = std::move(plan);
    else
      best.reason = "it has too few elements to gain from packing";
  }
  if (onlyMoves)
    best.reason = "it only moves data, which P does no faster";
  return best;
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
    if (failed(nest))
      return;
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

  double costliest = -1;
  for (auto &[op, nest] : nests) {
    OpBuilder builder(op);
    Plan plan = choosePlan(nest, options.target.getRegisterBytes(),
                           getBytePrice(nest, options), options, builder);
    for (const LoopNest &part : plan.nests)
      emitLoops(builder, op->getLoc(), part, options.target);
    op->erase();
    if (plan.cost <= costliest)
      continue;
    costliest = plan.cost;
    function->setAttr(kTileAttr,
                      builder.getStringAttr(describeTile(plan.nests.front())));
    function->removeAttr(kReasonAttr);
    if (options.packed && !plan.reason.empty())
      function->setAttr(kReasonAttr, builder.getStringAttr(plan.reason));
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
