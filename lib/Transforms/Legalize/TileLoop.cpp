//===- TileLoop.cpp - A loop that walks over tiles ------------------------===//

#include "TileLoop.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Transforms/Utils/Generics.h"

using namespace mlir;
using namespace rvp;

/// The sizes of uneven tiles are worked out for each trip.
constexpr int64_t kMaxUnevenTrips = 1 << 16;
/// Steps and trips stay so small that their products cannot overflow.
constexpr unsigned kStepBits = 31;

Value rvp::skipCasts(Value value) {
  while (auto cast = value.getDefiningOp<tensor::CastOp>())
    value = cast.getSource();
  return value;
}

OpFoldResult rvp::getSize(Value tile, unsigned dim) {
  if (int64_t size = getShapeOf(tile)[dim]; ShapedType::isStatic(size))
    return getAsIndexOpFoldResult(tile.getContext(), size);
  Operation *op = tile.getDefiningOp();
  if (auto cast = dyn_cast_if_present<tensor::CastOp>(op))
    return getSize(cast.getSource(), dim);
  if (auto empty = dyn_cast_if_present<tensor::EmptyOp>(op))
    return getAsOpFoldResult(empty.getDynamicSize(dim));
  if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op))
    return getAsOpFoldResult(
        slice.getSizes()[slice.getType().getDynamicDimIndex(dim)]);
  if (auto generic = dyn_cast_if_present<linalg::GenericOp>(op))
    return getSize(generic.getTiedOpOperand(cast<OpResult>(tile))->get(), dim);
  return {};
}

bool rvp::isCommutative(linalg::GenericOp op) {
  Value partial = op.getRegionOutputArgs().front();
  Operation *last =
      op.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  return partial.hasOneUse() && *partial.user_begin() == last &&
         isa<arith::AddIOp, arith::MulIOp, arith::MinSIOp, arith::MinUIOp,
             arith::MaxSIOp, arith::MaxUIOp, arith::AndIOp, arith::OrIOp,
             arith::XOrIOp>(last);
}

static SetVector<Value> getUsedValues(Operation *op) {
  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  return used;
}

TileLoop::TileLoop(scf::ForOp loop)
    : loop(loop), builder(loop), trips(getTripCount(loop)) {
  first.map(loop.getInductionVar(), loop.getLowerBound());
  first.map(loop.getRegionIterArgs(), loop.getInits());
  for (Operation &op : loop.getBody()->without_terminator()) {
    bool isFixed = llvm::all_of(getUsedValues(&op),
                                [&](Value used) { return isInvariant(used); });
    for (Value result : op.getResults())
      invariant[result] = isFixed;
  }
}

bool TileLoop::isInvariant(Value value) {
  return loop.isDefinedOutsideOfLoop(value) || invariant.lookup(value);
}

bool TileLoop::isInvariant(OpFoldResult size) {
  return size && (isa<Attribute>(size) || isInvariant(cast<Value>(size)));
}

bool TileLoop::hasFixedBody(linalg::GenericOp op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op.getRegion(), captured);
  return op.getNumResults() == 1 && !op.hasIndexSemantics() &&
         op.getIndexingMapsArray().back().isProjectedPermutation() &&
         llvm::all_of(captured, [&](Value used) {
           return loop.isDefinedOutsideOfLoop(used);
         });
}

/// Returns what `expr` gains if the operands of `map` gain `steps`.
static std::optional<int64_t> getGain(AffineMap map, AffineExpr expr,
                                      ArrayRef<int64_t> steps) {
  // What does not change may enter in any way.
  SmallVector<AffineExpr> operands;
  MLIRContext *context = map.getContext();
  for (auto [index, step] : llvm::enumerate(steps))
    operands.push_back(getAffineSymbolExpr(index, context) +
                       getAffineDimExpr(0, context) * step);
  expr = expr.replaceDimsAndSymbols(
      ArrayRef(operands).take_front(map.getNumDims()),
      ArrayRef(operands).drop_front(map.getNumDims()));
  AffineExpr next = expr.replaceDims(getAffineDimExpr(0, context) + 1);
  auto gain = dyn_cast<AffineConstantExpr>(
      simplifyAffineExpr(next - expr, 1, steps.size()));
  return gain ? std::optional(gain.getValue()) : std::nullopt;
}

std::optional<int64_t> TileLoop::getStep(OpFoldResult index) {
  if (isInvariant(index))
    return 0;
  auto value = cast<Value>(index);
  if (auto known = steps.find(value); known != steps.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  std::optional<int64_t> step;
  if (value == loop.getInductionVar())
    step = getConstantIntValue(loop.getStep());
  if (isa_and_present<affine::AffineApplyOp, arith::AddIOp, arith::SubIOp,
                      arith::MulIOp>(op)) {
    SmallVector<int64_t> in;
    for (Value operand : op->getOperands())
      if (std::optional<int64_t> own = getStep(operand))
        in.push_back(*own);
    std::optional<int64_t> factor =
        getConstantIntValue(op->getOperands().back());
    if (in.size() != op->getNumOperands())
      step = std::nullopt;
    else if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      step = getGain(apply.getMap(), apply.getMap().getResult(0), in);
    else if (!isa<arith::MulIOp>(op))
      step = isa<arith::AddIOp>(op) ? in[0] + in[1] : in[0] - in[1];
    else if (factor && llvm::isIntN(kStepBits, *factor))
      step = in[0] * *factor;
  }
  if (step && !llvm::isIntN(kStepBits, *step))
    step.reset();
  return steps[value] = step;
}

std::optional<int64_t> TileLoop::evaluate(Value index, int64_t trip) {
  if (index == loop.getInductionVar()) {
    std::optional<int64_t> start = getConstantIntValue(loop.getLowerBound());
    return start ? std::optional(*start + trip * *getStep(index)) : start;
  }
  Operation *op = index.getDefiningOp();
  if (isInvariant(index) ||
      !isa_and_present<affine::AffineDialect, arith::ArithDialect>(
          op ? op->getDialect() : nullptr))
    return getConstantIntValue(index);
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> known =
        operand.getType().isIndex() ? evaluate(operand, trip) : std::nullopt;
    if (!known)
      return std::nullopt;
    operands.push_back(builder.getIndexAttr(*known));
  }
  SmallVector<OpFoldResult> results;
  if (failed(op->fold(operands, results)) || results.size() != 1)
    return std::nullopt;
  if (auto same = dyn_cast<Value>(results.front()))
    return evaluate(same, trip);
  return getConstantIntValue(results.front());
}

OpFoldResult TileLoop::getExtent(OpFoldResult size, int64_t step) {
  if (!size || step <= 0)
    return {};
  if (trips && isConstantIntValue(size, step))
    return builder.getIndexAttr(*trips * step);
  auto value = dyn_cast<Value>(size);
  if (!value)
    return {};
  if (trips) {
    int64_t total = 0;
    for (int64_t trip = 0; trip < std::min(*trips, kMaxUnevenTrips); ++trip) {
      std::optional<int64_t> part = evaluate(value, trip);
      if (!part || *part < 0 || *part > step || total != trip * step)
        break;
      total += *part;
      if (trip + 1 == *trips)
        return builder.getIndexAttr(total);
    }
  }

  // Inside an uneven tile, the size is min(step, end - i).
  auto least = value.getDefiningOp<affine::AffineMinOp>();
  if (!least || !isZeroInteger(loop.getLowerBound()) ||
      getStep(loop.getInductionVar()) != step)
    return {};
  SmallVector<AffineExpr> operands;
  for (Value operand : least.getOperands()) {
    if (operand != loop.getInductionVar() && operand != loop.getUpperBound())
      return {};
    operands.push_back(
        builder.getAffineDimExpr(operand == loop.getUpperBound()));
  }
  AffineMap map = least.getMap();
  map = simplifyAffineMap(map.replaceDimsAndSymbols(
      ArrayRef(operands).take_front(map.getNumDims()),
      ArrayRef(operands).drop_front(map.getNumDims()), 2, 0));
  AffineExpr rest = simplifyAffineExpr(
      builder.getAffineDimExpr(1) - builder.getAffineDimExpr(0), 2, 0);
  if (map.getNumResults() != 2 || !llvm::is_contained(map.getResults(), rest) ||
      !llvm::is_contained(map.getResults(),
                          builder.getAffineConstantExpr(step)))
    return {};
  return loop.getUpperBound();
}

Value TileLoop::getFirst(Value value) {
  if (loop.isDefinedOutsideOfLoop(value) || first.contains(value))
    return first.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  for (Value used : getUsedValues(op))
    getFirst(used);
  builder.clone(*op, first);
  return first.lookup(value);
}

OpFoldResult TileLoop::getFirst(OpFoldResult index) {
  auto value = dyn_cast<Value>(index);
  if (!value)
    return index;
  if (std::optional<int64_t> known = evaluate(value, 0))
    return builder.getIndexAttr(*known);
  return getFirst(value);
}

static bool isSameBox(OffsetSizeAndStrideOpInterface a,
                      OffsetSizeAndStrideOpInterface b) {
  return a.isSameAs(b, isEqualConstantIntOrValue);
}

std::optional<TileLoop::Update> TileLoop::getUpdate(unsigned index) {
  Value carried = loop.getRegionIterArg(index);
  Update update;
  update.tile = loop.getYieldedValues()[index];
  auto insert = update.tile.getDefiningOp<tensor::InsertSliceOp>();
  SmallVector<Value> reads{carried};
  if (insert && insert.getDest() == carried) {
    update.insert = insert;
    update.tile = skipCasts(insert.getSource());
    reads.clear();
    for (OpOperand &use : carried.getUses()) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(use.getOwner());
      if (slice && isSameBox(slice, insert))
        reads.push_back(slice);
      else if (&use != &insert.getDestMutable())
        return std::nullopt;
    }
    if (!insert.hasUnitStride() || !insert->hasOneUse())
      return std::nullopt;
    for (auto [dim, offset] : llvm::enumerate(insert.getMixedOffsets())) {
      std::optional<int64_t> step = getStep(offset);
      if (!step || *step < 0 || (*step && update.dim) ||
          (!*step && !isInvariant(insert.getMixedSizes()[dim])))
        return std::nullopt;
      if (*step) {
        update.dim = dim;
        update.step = *step;
      }
    }
    if (update.dim)
      return update;
  }

  if (reads.size() != 1)
    return std::nullopt;
  SetVector<Value> partials;
  partials.insert(reads.front());
  for (Operation &op : *loop.getBody())
    if (llvm::any_of(op.getOperands(),
                     [&](Value operand) { return partials.contains(operand); }))
      partials.insert_range(op.getResults());
  for (Value tile = update.tile; tile != reads.front();) {
    auto sum = tile.getDefiningOp<linalg::GenericOp>();
    if (!sum || !partials.contains(tile) || !hasFixedBody(sum) ||
        !sum->hasOneUse())
      return std::nullopt;
    // The partial result may come in as an input.
    OpOperand *init = sum.getDpsInitOperand(0);
    for (OpOperand *input : sum.getDpsInputOperands()) {
      if (!partials.contains(input->get()) ||
          input->get().getType() != init->get().getType() ||
          sum.getMatchingIndexingMap(input) !=
              sum.getMatchingIndexingMap(init) ||
          sum.getNumReductionLoops() || sum.payloadUsesValueFromOperand(init))
        continue;
      sum.getMatchingBlockArgument(input).replaceAllUsesWith(
          sum.getMatchingBlockArgument(init));
      init->set(input->get());
      input->set(getFirst(reads.front()));
    }
    tile = skipCasts(init->get());
    if (!tile.hasOneUse() || !init->get().hasOneUse())
      return std::nullopt;
    update.sums.insert(update.sums.begin(), sum);
  }
  // Each of several ops is to run for all trips before the next.
  auto getCombiner = [](linalg::GenericOp sum) {
    return sum.getRegionOutputArgs().front().user_begin()->getName();
  };
  if (update.sums.empty() ||
      (update.sums.size() > 1 &&
       (!llvm::all_of(update.sums, isCommutative) ||
        !llvm::all_equal(llvm::map_range(update.sums, getCombiner)))))
    return std::nullopt;
  return update;
}

Value TileLoop::place(unsigned index, const Update &update, Value whole,
                      ArrayRef<OpFoldResult> sizes) {
  Value init = loop.getInits()[index];
  tensor::InsertSliceOp insert = update.insert;
  SmallVector<OpFoldResult> offsets;
  if (insert)
    for (OpFoldResult offset : insert.getMixedOffsets())
      offsets.push_back(getFirst(offset));
  bool coversAll = getShapeOf(whole).size() == sizes.size() &&
                   llvm::all_of(llvm::seq(sizes.size()), [&](size_t dim) {
                     OpFoldResult size = getSize(init, dim);
                     return size && isZeroInteger(offsets[dim]) &&
                            isEqualConstantIntOrValue(sizes[dim], size);
                   });
  if (!insert || coversAll)
    return builder.createOrFold<tensor::CastOp>(whole.getLoc(), init.getType(),
                                                whole);
  if (!isInside(init, offsets, sizes))
    return nullptr;
  return tensor::InsertSliceOp::create(builder, insert.getLoc(), whole, init,
                                       offsets, sizes,
                                       insert.getMixedStrides());
}

bool TileLoop::readsFixedTensor(tensor::ExtractSliceOp slice) {
  auto carried = dyn_cast<BlockArgument>(slice.getSource());
  if (!carried || carried.getOwner() != loop.getBody())
    return isInvariant(slice.getSource());
  // getUpdate has checked that the slice is the tile that this trip writes.
  return llvm::any_of(slice.getMixedOffsets(), [&](OpFoldResult offset) {
    return getStep(offset).value_or(0) != 0;
  });
}

bool TileLoop::isInside(Value tensor, ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes) {
  IntegerRanges ranges;
  for (auto [extent, offset, size] :
       llvm::zip_equal(getShapeOf(tensor), offsets, sizes)) {
    std::optional<int64_t> count = getConstantIntValue(size);
    if (!count || ShapedType::isDynamic(extent))
      continue;
    std::optional<int64_t> start = getConstantIntValue(offset);
    Interval range =
        start ? Interval{*start, *start} : ranges.get(cast<Value>(offset));
    if (!Interval{0, extent - *count}.contains(range))
      return false;
  }
  return true;
}
