//===- Transfers.cpp - Vector transfers as slices -------------------------===//

#include "Transfers.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

namespace {
/// The box of a tensor that a transfer covers.
struct Box {
  explicit Box(VectorTransferOpInterface op, Value mask = nullptr);

  /// Returns the tensor with `value` wherever the box may pass its end.
  Value pad(ImplicitLocOpBuilder &b, Value tensor, Value value) const;
  Value extract(ImplicitLocOpBuilder &b, Value tensor) const {
    return tensor::ExtractSliceOp::create(
        b, RankedTensorType::get(shape, getElementTypeOrSelf(tensor)), tensor,
        offsets, sizes, ones);
  }

  SmallVector<OpFoldResult> offsets, sizes, ones;
  /// For each dimension of the tensor, how far the box may pass its end.
  SmallVector<int64_t> excess;
  /// The dimensions that the vector runs along, in the order of the tensor, and
  /// the part of them that is known to be needed.
  SmallVector<int64_t> full, shape;
  /// What is left to mask in that part, or null.
  Value mask;
  /// From those dimensions to the vector's.
  AffineMap toVector;
};
} // namespace

Value rvp::padTo(ImplicitLocOpBuilder &b, Value tensor, Value value,
                 ArrayRef<int64_t> shape) {
  if (getShapeOf(tensor) == shape)
    return tensor;
  SmallVector<OpFoldResult> zeros(shape.size(), b.getIndexAttr(0)), high;
  for (auto [have, want] : llvm::zip_equal(getShapeOf(tensor), shape))
    high.push_back(b.getIndexAttr(want - have));
  return tensor::PadOp::create(b, Type(), tensor, zeros, high, value);
}

Value rvp::createBoxMask(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                         ArrayRef<int64_t> sizes) {
  Value set = arith::ConstantOp::create(
      b, DenseElementsAttr::get(RankedTensorType::get(sizes, b.getI1Type()),
                                true));
  return padTo(b, set, arith::ConstantOp::create(b, b.getBoolAttr(false)),
               shape);
}

ArrayRef<int64_t> rvp::getMaskedBox(Value mask) {
  if (!mask)
    return {};
  auto pad = mask.getDefiningOp<tensor::PadOp>();
  if (pad && llvm::all_of(pad.getMixedLowPad(), isZeroInteger) &&
      pad.getConstantPaddingValue() &&
      matchPattern(pad.getConstantPaddingValue(), m_Zero()))
    mask = pad.getSource();
  return matchPattern(mask, m_One()) ? getShapeOf(mask) : ArrayRef<int64_t>();
}

Value rvp::createPrefix(ImplicitLocOpBuilder &b, Value tensor,
                        ArrayRef<int64_t> sizes) {
  SmallVector<OpFoldResult> zeros(sizes.size(), b.getIndexAttr(0)),
      ones(sizes.size(), b.getIndexAttr(1));
  return b.createOrFold<tensor::ExtractSliceOp>(
      tensor, zeros, getAsIndexOpFoldResult(b.getContext(), sizes), ones);
}

Box::Box(VectorTransferOpInterface op, Value given) {
  Builder b(op.getContext());
  AffineMap map = op.getPermutationMap();
  ArrayRef<int64_t> limits = getMaskedBox(given);
  mask = limits.empty() ? given : nullptr;
  IntegerRanges ranges;
  for (auto [dim, index] : llvm::enumerate(op.getIndices())) {
    std::optional<unsigned> axis =
        map.getResultPosition(b.getAffineDimExpr(dim));
    int64_t size = 1, extent = op.getShapedType().getDimSize(dim);
    offsets.push_back(getAsOpFoldResult(index));
    excess.push_back(0);
    if (axis) {
      full.push_back(op.getVectorType().getDimSize(*axis));
      size = limits.empty() ? full.back() : limits[shape.size()];
    }
    if (axis && (mask || !op.isDimInBounds(*axis))) {
      // A start past the end is clamped to it, and still finds only padding.
      int64_t end = std::max<int64_t>(extent, 0);
      int64_t start = std::clamp<int64_t>(ranges.get(index).max, 0, end);
      if (getConstantIntValue(index) && ShapedType::isStatic(extent)) {
        offsets.back() = b.getIndexAttr(start);
        if (!mask && start < end)
          size = std::min(size, end - start);
      }
      excess.back() = std::max<int64_t>(start + size - end, 0);
    }
    if (axis)
      shape.push_back(size);
    sizes.push_back(b.getIndexAttr(size));
    ones.push_back(b.getIndexAttr(1));
  }
  toVector = compressUnusedDims(map);
}

Value Box::pad(ImplicitLocOpBuilder &b, Value tensor, Value value) const {
  if (llvm::all_of(excess, [](int64_t size) { return size == 0; }))
    return tensor;
  SmallVector<OpFoldResult> zeros(excess.size(), b.getIndexAttr(0));
  return tensor::PadOp::create(b, Type(), tensor, zeros,
                               getAsIndexOpFoldResult(b.getContext(), excess),
                               value);
}

bool rvp::isInsideTensor(VectorTransferOpInterface op) {
  return llvm::all_of(Box(op).excess, [](int64_t size) { return size == 0; });
}

/// Returns `inside` where `mask` is set, and elsewhere `outside`, which may be
/// a scalar.
static Value select(ImplicitLocOpBuilder &b, Value mask, Value inside,
                    Value outside) {
  auto type = cast<RankedTensorType>(inside.getType());
  // The mask of a vector of rank 0 has rank 1.
  SmallVector<Value> inputs{createReshape(b, b.getLoc(), mask, type.getShape()),
                            inside};
  if (isa<TensorType>(outside.getType()))
    inputs.push_back(outside);
  auto body = [&](OpBuilder &nested, ValueRange in) -> Value {
    return arith::SelectOp::create(nested, b.getLoc(), in[0], in[1],
                                   in.size() > 2 ? in[2] : outside);
  };
  return createElementwise(b, b.getLoc(), type, inputs, body).getResult(0);
}

static bool isOnScalars(VectorTransferOpInterface op) {
  return isa<RankedTensorType>(op.getShapedType()) &&
         op.getShapedType().getElementType().isIntOrIndexOrFloat();
}

Value rvp::readTransfer(ImplicitLocOpBuilder &b, vector::TransferReadOp op,
                        Value mask) {
  if (!isOnScalars(op))
    return nullptr;
  Box box(op, mask);
  Value part = box.extract(b, box.pad(b, op.getBase(), op.getPadding()));
  if (box.mask)
    part = select(b, mask, part, op.getPadding());
  part = padTo(b, part, op.getPadding(), box.full);
  ArrayRef<int64_t> shape = op.getVectorType().getShape();
  SmallVector<AffineExpr> results(box.shape.size());
  for (auto [axis, expr] : llvm::enumerate(box.toVector.getResults()))
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      results[dim.getPosition()] = b.getAffineDimExpr(axis);
  return createGather(
      b, b.getLoc(),
      {part, AffineMap::get(shape.size(), 0, results, b.getContext())}, shape);
}

Value rvp::writeTransfer(ImplicitLocOpBuilder &b, vector::TransferWriteOp op,
                         Value value, Value mask) {
  if (!isOnScalars(op))
    return nullptr;
  Box box(op, mask);
  Value part = createPrefix(
      b, createGather(b, b.getLoc(), {value, box.toVector}, box.full),
      box.shape);
  Value zero =
      arith::ConstantOp::create(b, b.getZeroAttr(getElementTypeOrSelf(value)));
  Value padded = box.pad(b, op.getBase(), zero);
  if (box.mask)
    part = select(b, mask, part, box.extract(b, padded));
  Value result = tensor::InsertSliceOp::create(b, part, padded, box.offsets,
                                               box.sizes, box.ones);
  if (padded == op.getBase())
    return result;
  SmallVector<OpFoldResult> zeros(box.ones.size(), b.getIndexAttr(0));
  return tensor::ExtractSliceOp::create(
      b, cast<RankedTensorType>(op.getShapedType()), result, zeros,
      tensor::getMixedSizes(b, b.getLoc(), op.getBase()), box.ones);
}
