//===- StackTiles.cpp - A loop as one more loop of each op ----------------===//

#include "TileLoop.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// A loop is left alone if some tensor for all of its trips would be larger.
constexpr int64_t kMaxStackedElements = int64_t{1} << 26;

namespace {
class Stacker {
public:
  explicit Stacker(TileLoop &loop) : loop(loop), b(loop.builder) {}

  /// Returns a tensor that has `tile` of all trips, with a map from the trip
  /// and the tile's indices; or null.
  Indexed stack(Value tile);
  /// The same as a tensor that has the trips as dimension `position`.
  Value materialize(Value tile, unsigned position = 0);
  /// Runs `op` for all trips. With `init`, they reduce into that.
  Value stackLoops(linalg::GenericOp op, Value init = {});

private:
  /// A slice that moves over a fixed tensor, and a fixed one of a tile.
  Indexed stackSlice(tensor::ExtractSliceOp slice);
  Value stackPart(tensor::ExtractSliceOp slice);
  SmallVector<int64_t> getStackedShape(Value tile, unsigned position = 0) {
    SmallVector<int64_t> shape(getShapeOf(tile));
    shape.insert(shape.begin() + position, *loop.trips);
    return shape;
  }
  /// Returns `map` with the trip as its first loop and first result.
  AffineMap withTrip(AffineMap map) {
    return map.shiftDims(1).insertResult(b.getAffineDimExpr(0), 0);
  }

  TileLoop &loop;
  OpBuilder &b;
  DenseMap<Value, Indexed> known;
};
} // namespace

Value Stacker::stackPart(tensor::ExtractSliceOp slice) {
  Value source =
      slice->getNumOperands() == 1 ? materialize(slice.getSource()) : nullptr;
  if (!source)
    return nullptr;
  auto prepend = [&](int64_t first, SmallVector<OpFoldResult> rest) {
    rest.insert(rest.begin(), b.getIndexAttr(first));
    return rest;
  };
  return tensor::ExtractSliceOp::create(
      b, slice.getLoc(), slice.getType().clone(getStackedShape(slice)), source,
      prepend(0, slice.getMixedOffsets()),
      prepend(*loop.trips, slice.getMixedSizes()),
      prepend(1, slice.getMixedStrides()));
}

Indexed Stacker::stackSlice(tensor::ExtractSliceOp slice) {
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  SmallVector<OpFoldResult> offsets, sizes;
  SmallVector<AffineExpr> results;
  unsigned next = 1;
  for (auto [dim, offset, size, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getStaticSizes(),
                       slice.getStaticStrides())) {
    std::optional<int64_t> step = loop.getStep(offset);
    if (!step || *step < 0 || stride < 1 || size < 1)
      return {};
    AffineExpr index = b.getAffineDimExpr(0) * *step;
    results.push_back(
        dropped[dim] ? index : index + b.getAffineDimExpr(next++) * stride);
    offsets.push_back(loop.getFirst(offset));
    sizes.push_back(
        b.getIndexAttr(*step * (*loop.trips - 1) + stride * (size - 1) + 1));
  }
  Value source = loop.getFirst(Value(slice.getSource()));
  if (!TileLoop::isInside(source, offsets, sizes))
    return {};
  SmallVector<OpFoldResult> ones(sizes.size(), b.getIndexAttr(1));
  return {b.createOrFold<tensor::ExtractSliceOp>(slice.getLoc(), source,
                                                 offsets, sizes, ones),
          AffineMap::get(next, 0, results, b.getContext())};
}

Value Stacker::stackLoops(linalg::GenericOp op, Value init) {
  SmallVector<Indexed> inputs;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Indexed all = stack(input->get());
    if (!all.value)
      return nullptr;
    inputs.push_back({all.value, all.map.compose(withTrip(
                                     op.getMatchingIndexingMap(input)))});
  }
  OpOperand *output = op.getDpsInitOperand(0);
  AffineMap map = withTrip(op.getMatchingIndexingMap(output));
  if (init)
    map = map.dropResult(0);
  else if (op.payloadUsesValueFromOperand(output))
    init = materialize(output->get());
  else
    init =
        tensor::EmptyOp::create(b, op.getLoc(), getStackedShape(output->get()),
                                getElementTypeOrSelf(output->get()));
  if (!init)
    return nullptr;
  SmallVector<int64_t> extents = op.getStaticLoopRanges();
  extents.insert(extents.begin(), *loop.trips);
  return createGeneric(
      b, op.getLoc(), inputs, {init, map},
      [&](OpBuilder &body, ValueRange in) { return cloneBody(body, op, in); },
      extents);
}

Indexed Stacker::stack(Value tile) {
  if (auto found = known.find(tile); found != known.end())
    return found->second;
  auto type = dyn_cast<RankedTensorType>(tile.getType());
  if (type && (!type.hasStaticShape() ||
               type.getNumElements() > kMaxStackedElements / *loop.trips))
    return {};
  AffineMap all = b.getMultiDimIdentityMap(1 + (type ? type.getRank() : 0));
  Operation *op = tile.getDefiningOp();
  Indexed result{nullptr, all};
  if (loop.isInvariant(tile)) {
    result = {loop.getFirst(tile), all.dropResult(0)};
  } else if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op)) {
    result = loop.readsFixedTensor(slice) ? stackSlice(slice)
                                          : Indexed{stackPart(slice), all};
  } else if (auto generic = dyn_cast_if_present<linalg::GenericOp>(op)) {
    if (loop.hasFixedBody(generic) && !generic.hasDynamicShape())
      result.value = stackLoops(generic);
  } else if (isReshape(op)) {
    if (Value source = materialize(op->getOperand(0)))
      result.value =
          createReshape(b, op->getLoc(), source, getStackedShape(tile));
  }
  return known[tile] = result;
}

Value Stacker::materialize(Value tile, unsigned position) {
  Indexed all = stack(tile);
  if (!all.value)
    return nullptr;
  // Dimensions of size 1 can be passed with no copy.
  ArrayRef<int64_t> passed = getShapeOf(tile).take_front(position);
  if (computeProduct(passed) == 1)
    position = 0;
  AffineMap order = b.getMultiDimIdentityMap(all.map.getNumDims())
                        .dropResult(position)
                        .insertResult(b.getAffineDimExpr(position), 0);
  return createGather(b, tile.getLoc(), {all.value, all.map.compose(order)},
                      getStackedShape(tile, position));
}

Value rvp::stackTiles(TileLoop &loop, unsigned index,
                      const TileLoop::Update &update) {
  tensor::InsertSliceOp insert = update.insert;
  if (!loop.trips || (insert && !insert.getSizes().empty()) ||
      ShapedType::isDynamicShape(getShapeOf(update.tile)))
    return nullptr;
  SmallVector<OpFoldResult> sizes;
  if (insert)
    sizes = insert.getMixedSizes();
  Value whole;
  if (!update.dim) {
    Stacker stacker(loop);
    for (linalg::GenericOp op : update.sums) {
      if (op.hasDynamicShape())
        return nullptr;
      whole = stacker.stackLoops(
          op, whole ? whole : loop.getFirst(op.getDpsInits()[0]));
      if (!whole)
        return nullptr;
    }
  } else {
    unsigned dim = *update.dim, position = 0;
    sizes[dim] = loop.getExtent(sizes[dim], update.step);
    for (unsigned i : llvm::seq(dim))
      position += !insert.getDroppedDims()[i];
    whole =
        sizes[dim] ? Stacker(loop).materialize(update.tile, position) : nullptr;
    SmallVector<int64_t> shape;
    for (OpFoldResult size : sizes)
      if (whole && !isOneInteger(size))
        shape.push_back(*getConstantIntValue(size));
    if (whole)
      whole = createReshape(loop.builder, insert.getLoc(), whole, shape);
  }
  return whole ? loop.place(index, update, whole, sizes) : nullptr;
}
