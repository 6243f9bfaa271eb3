//===- HoistBroadcasts.cpp - Compute before broadcasting ------------------===//

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Transforms/Simplify/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "llvm/ADT/SetVector.h"

namespace rvp {
#define GEN_PASS_DEF_HOISTBROADCASTS
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Hoisting must remove this many instructions for each element that it stores.
constexpr int64_t kMinSavingPerElement = 8;

/// A set of loops, a bit for each.
using LoopMask = uint64_t;
constexpr LoopMask kPinned = ~LoopMask{0};

/// Maps each value of the body to the loops that it varies in, or to `kPinned`
/// if it cannot be computed elsewhere.
static DenseMap<Value, LoopMask> findLoops(linalg::GenericOp op) {
  DenseMap<Value, LoopMask> loops;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    LoopMask &varying = loops[op.getMatchingBlockArgument(&operand)];
    if (op.isDpsInit(&operand) || !map.isProjectedPermutation())
      varying = kPinned;
    else
      for (unsigned result : llvm::seq(map.getNumResults()))
        varying |= LoopMask{1} << map.getDimPosition(result);
  }
  for (Operation &inner : op.getBody()->without_terminator()) {
    bool movable = isMemoryEffectFree(&inner) && inner.getNumRegions() == 0 &&
                   !isa<linalg::IndexOp>(inner);
    LoopMask varying = movable ? 0 : kPinned;
    for (Value operand : inner.getOperands())
      varying |= loops.lookup(operand);
    for (Value result : inner.getResults())
      loops[result] = varying;
  }
  return loops;
}

/// Computes `value` in a generic of its own over `dims`, and makes `op` read
/// it.
static void hoist(linalg::GenericOp op, Value value, ArrayRef<unsigned> dims) {
  Block &body = *op.getBody();
  llvm::SetVector<Value> needed;
  needed.insert(value);
  for (size_t next = 0; next < needed.size(); ++next)
    if (Operation *source = needed[next].getDefiningOp())
      if (source->getBlock() == &body)
        needed.insert_range(source->getOperands());

  OpBuilder builder(op);
  AffineMap read = AffineMap::getMultiDimMapWithTargets(op.getNumLoops(), dims,
                                                        op.getContext());
  AffineMap toOuter = inverseAndBroadcastProjectedPermutation(read);
  SmallVector<Value> inputs, arguments;
  SmallVector<AffineMap> maps;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!needed.contains(op.getMatchingBlockArgument(input)))
      continue;
    inputs.push_back(input->get());
    arguments.push_back(op.getMatchingBlockArgument(input));
    maps.push_back(op.getMatchingIndexingMap(input).compose(toOuter));
  }
  maps.push_back(builder.getMultiDimIdentityMap(dims.size()));
  Value empty = tensor::EmptyOp::create(builder, op.getLoc(),
                                        read.compose(op.getStaticLoopRanges()),
                                        value.getType());
  auto hoisted = linalg::GenericOp::create(
      builder, op.getLoc(), empty.getType(), inputs, empty, maps,
      SmallVector<utils::IteratorType>(dims.size(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location loc, ValueRange elements) {
        IRMapping mapping;
        mapping.map(arguments, elements.drop_back());
        for (Operation &inner : body.without_terminator())
          if (llvm::any_of(inner.getResults(), [&](Value result) {
                return needed.contains(result);
              }))
            nested.clone(inner, mapping);
        linalg::YieldOp::create(nested, loc, mapping.lookup(value));
      });

  unsigned position = op.getNumDpsInputs();
  maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position, read);
  op.getInputsMutable().append(hoisted.getResult(0));
  op.setIndexingMapsAttr(builder.getAffineMapArrayAttr(maps));
  value.replaceAllUsesWith(
      body.insertArgument(position, value.getType(), value.getLoc()));
  eraseDeadOps(body);
}

/// Hoists one value, if any is worth it.
static bool hoistOne(linalg::GenericOp op) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  if (sizes.size() < 2 || sizes.size() > 63)
    return false;
  DenseMap<Value, LoopMask> loops = findLoops(op);
  for (Operation &inner : llvm::reverse(op.getBody()->without_terminator())) {
    for (Value value : inner.getResults()) {
      LoopMask varying = loops[value];
      // What is the same throughout the innermost loop needs no memory to leave
      // it.
      if (!(varying >> (sizes.size() - 1) & 1) || value.use_empty() ||
          !ConstantWriter::supports(value.getType()) ||
          value.getType().isIndex())
        continue;
      SmallVector<unsigned> dims;
      double repeats = 1;
      for (auto [dim, size] : llvm::enumerate(sizes)) {
        if (varying >> dim & 1)
          dims.push_back(dim);
        else
          repeats *= size;
      }
      double cost = estimateExclusiveCost(value, {}, getCodegenOptions(op));
      if (cost >= 2 && cost * (repeats - 1) >= kMinSavingPerElement) {
        hoist(op, value, dims);
        return true;
      }
    }
  }
  return false;
}

namespace {
struct HoistBroadcasts : rvp::impl::HoistBroadcastsBase<HoistBroadcasts> {
  void runOnOperation() override {
    getOperation().walk([](linalg::GenericOp op) {
      while (hoistOne(op))
        ;
    });
  }
};
} // namespace
