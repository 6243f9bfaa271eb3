//===- JoinTiles.cpp - The inverse of tiling ------------------------------===//
//
// Going back from the tile that a trip writes, each tile is asked for as a
// window that moves over one whole tensor. Only the windows' offsets matter, so
// tiles may be uneven, and those of fused producers may overlap.
//
//===----------------------------------------------------------------------===//

#include "TileLoop.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

namespace {
/// How far a window moves in each trip along one dimension. If it does, the
/// whole has the size `extent`, and otherwise that of the window.
struct Motion {
  int64_t step = 0;
  OpFoldResult extent;

  bool operator==(const Motion &other) const {
    return step == other.step && extent == other.extent;
  }
};
using Motions = SmallVector<Motion>;

class Joiner {
public:
  explicit Joiner(TileLoop &loop) : loop(loop), b(loop.builder) {}

  /// Returns the tensor over which `tile` is a window with `motions`, or null.
  Value join(Value tile, const Motions &motions);
  /// Returns `op` for all trips, given the motion of each of its loops.
  Value joinLoops(linalg::GenericOp op, const Motions &loops, Value init = {});

private:
  Value joinSlice(tensor::ExtractSliceOp slice, const Motions &motions);
  /// Returns the scalar that all of `tile` is in every trip, or null.
  Value getUniformElement(Value tile);
  std::optional<Motion> getMotion(linalg::GenericOp op, AffineExpr expr,
                                  const Motions &loops);

  TileLoop &loop;
  OpBuilder &b;
  DenseMap<Value, SmallVector<std::pair<Motions, Value>, 1>> known;
};
} // namespace

static OpFoldResult getLoopSize(linalg::GenericOp op, unsigned index) {
  for (OpOperand &operand : llvm::reverse(op->getOpOperands()))
    if (std::optional<unsigned> dim =
            op.getMatchingIndexingMap(&operand).getResultPosition(
                getAffineDimExpr(index, op.getContext())))
      if (OpFoldResult size = getSize(operand.get(), *dim))
        return size;
  return {};
}

Value Joiner::joinSlice(tensor::ExtractSliceOp slice, const Motions &motions) {
  if (!loop.readsFixedTensor(slice))
    return nullptr;
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets(),
                            sizes = slice.getMixedSizes();
  SmallVector<int64_t> shape;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    Motion motion = dropped[dim] ? Motion() : motions[shape.size()];
    if (loop.getStep(offsets[dim]) != motion.step ||
        !isOneInteger(slice.getMixedStrides()[dim]) ||
        (!motion.step && !loop.isInvariant(sizes[dim])))
      return nullptr;
    offsets[dim] = loop.getFirst(offsets[dim]);
    sizes[dim] = motion.step ? motion.extent : loop.getFirst(sizes[dim]);
    if (!dropped[dim])
      shape.push_back(
          getConstantIntValue(sizes[dim]).value_or(ShapedType::kDynamic));
  }
  Value source = loop.getFirst(Value(slice.getSource()));
  if (!TileLoop::isInside(source, offsets, sizes))
    return nullptr;
  return tensor::ExtractSliceOp::create(
      b, slice.getLoc(), slice.getType().clone(shape), source, offsets, sizes,
      slice.getMixedStrides());
}

std::optional<Motion> Joiner::getMotion(linalg::GenericOp op, AffineExpr expr,
                                        const Motions &loops) {
  if (llvm::none_of(llvm::seq(loops.size()), [&](size_t i) {
        return loops[i].step && expr.isFunctionOfDim(i);
      }))
    return Motion();
  std::optional<LinearForm> form = getLinearForm(expr, loops.size());
  if (!form)
    return std::nullopt;
  Motion motion;
  AffineExpr end = b.getAffineConstantExpr(form->offset + 1);
  SmallVector<OpFoldResult> extents;
  for (auto [index, stride] : llvm::enumerate(form->strides)) {
    if (stride == 0)
      continue;
    OpFoldResult size = getLoopSize(op, index);
    if (stride < 0 || (!loops[index].step && !loop.isInvariant(size)))
      return std::nullopt;
    motion.step += stride * loops[index].step;
    end = end + (b.getAffineDimExpr(extents.size()) - 1) * stride;
    extents.push_back(loops[index].step ? loops[index].extent
                                        : loop.getFirst(size));
  }
  motion.extent =
      affine::makeComposedFoldedAffineApply(b, op.getLoc(), end, extents);
  return motion;
}

Value Joiner::joinLoops(linalg::GenericOp op, const Motions &loops,
                        Value init) {
  SmallVector<Value> operands;
  for (OpOperand &operand : op->getOpOperands()) {
    Motions motions;
    for (AffineExpr expr : op.getMatchingIndexingMap(&operand).getResults()) {
      std::optional<Motion> motion = getMotion(op, expr, loops);
      if (!motion)
        return nullptr;
      motions.push_back(*motion);
    }
    Value value = operand.get();
    bool isInit = op.isDpsInit(&operand);
    // An operand that is never read only gives sizes.
    if (!op.payloadUsesValueFromOperand(&operand) && !op.isScalar(&operand) &&
        !(isInit && (init || op.getNumReductionLoops()))) {
      SmallVector<OpFoldResult> sizes;
      for (auto [dim, motion] : llvm::enumerate(motions)) {
        OpFoldResult size = getSize(value, dim);
        if (!motion.step && !loop.isInvariant(size))
          return nullptr;
        sizes.push_back(motion.step ? motion.extent : loop.getFirst(size));
      }
      value = tensor::EmptyOp::create(b, op.getLoc(), sizes,
                                      getElementTypeOrSelf(value));
    } else {
      value = isInit && init ? init : join(value, motions);
    }
    if (!value)
      return nullptr;
    operands.push_back(value);
  }
  return clone(b, op, operands.back().getType(), operands).getResult(0);
}

Value Joiner::getUniformElement(Value tile) {
  SplatElementsAttr splat;
  if (matchPattern(tile, m_Constant(&splat)))
    return arith::ConstantOp::create(b, tile.getLoc(),
                                     splat.getSplatValue<TypedAttr>());
  auto fill = tile.getDefiningOp<linalg::FillOp>();
  return fill && loop.isInvariant(tile) &&
                 fill.value().getType() == getElementTypeOrSelf(tile) &&
                 !ShapedType::isDynamicShape(getShapeOf(tile))
             ? loop.getFirst(fill.value())
             : nullptr;
}

Value Joiner::join(Value tile, const Motions &motions) {
  tile = skipCasts(tile);
  if (llvm::none_of(motions, [](Motion motion) { return motion.step; }))
    return loop.isInvariant(tile) ? loop.getFirst(tile) : nullptr;
  for (const auto &[asked, whole] : known[tile])
    if (asked == motions)
      return whole;

  Value whole;
  if (auto slice = tile.getDefiningOp<tensor::ExtractSliceOp>()) {
    whole = joinSlice(slice, motions);
  } else if (auto op = tile.getDefiningOp<linalg::GenericOp>();
             op && loop.hasFixedBody(op)) {
    Motions loops(op.getNumLoops());
    for (auto [dim, motion] : llvm::enumerate(motions))
      loops[op.getIndexingMapsArray().back().getDimPosition(dim)] = motion;
    whole = joinLoops(op, loops);
  } else if (Value scalar = getUniformElement(tile)) {
    SmallVector<OpFoldResult> sizes;
    for (auto [dim, motion] : llvm::enumerate(motions))
      sizes.push_back(motion.step ? motion.extent : getSize(tile, dim));
    Location loc = tile.getLoc();
    Value empty = tensor::EmptyOp::create(b, loc, sizes, scalar.getType());
    whole = createGeneric(b, loc, {},
                          {empty, b.getMultiDimIdentityMap(sizes.size())},
                          [&](OpBuilder &, ValueRange) { return scalar; });
  }
  known[tile].emplace_back(motions, whole);
  return whole;
}

static Value joinReduction(TileLoop &loop, linalg::GenericOp op) {
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  Value init = loop.getFirst(op.getDpsInits().front());
  for (unsigned index : reductions) {
    OpFoldResult size = getLoopSize(op, index);
    // The first tile is a full one, unless there is just that.
    SmallVector<std::optional<int64_t>> steps{
        loop.getStep(loop.loop.getInductionVar())};
    if (size)
      steps.push_back(getConstantIntValue(loop.getFirst(size)));
    for (std::optional<int64_t> step : steps) {
      Motions loops(op.getNumLoops());
      loops[index] = {step.value_or(0), loop.getExtent(size, step.value_or(0))};
      if (!loops[index].extent)
        continue;
      if (Value whole = Joiner(loop).joinLoops(op, loops, init))
        return whole;
    }
    // Only the outermost keeps the order of the steps.
    if (!isCommutative(op) && op.getStaticLoopRanges()[index] != 1)
      break;
  }
  return nullptr;
}

Value rvp::joinTiles(TileLoop &loop, unsigned index,
                     const TileLoop::Update &update) {
  tensor::InsertSliceOp insert = update.insert;
  SmallVector<OpFoldResult> sizes;
  if (insert)
    for (OpFoldResult size : insert.getMixedSizes())
      sizes.push_back(loop.getFirst(size));
  Value whole;
  if (!update.dim) {
    if (update.sums.size() == 1)
      whole = joinReduction(loop, update.sums.front());
  } else {
    llvm::SmallBitVector dropped = insert.getDroppedDims();
    unsigned dim = *update.dim;
    sizes[dim] = loop.getExtent(insert.getMixedSizes()[dim], update.step);
    if (dropped[dim] || !sizes[dim])
      return nullptr;
    Motions motions;
    for (unsigned i : llvm::seq<unsigned>(sizes.size()))
      if (!dropped[i])
        motions.push_back(i == dim ? Motion{update.step, sizes[dim]}
                                   : Motion());
    whole = Joiner(loop).join(update.tile, motions);
  }
  return whole ? loop.place(index, update, whole, sizes) : nullptr;
}
