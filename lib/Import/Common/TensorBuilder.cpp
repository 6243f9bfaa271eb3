//===- TensorBuilder.cpp - Builds operations on static tensors ------------===//

#include "TensorBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Utils/ConversionUtils.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace rvp::importer {

ArrayRef<int64_t> getShape(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

int64_t getRank(Value tensor) { return int64_t(getShape(tensor).size()); }

DenseElementsAttr getConstant(Value tensor) {
  auto op = tensor.getDefiningOp<arith::ConstantOp>();
  return op ? dyn_cast<DenseElementsAttr>(op.getValue()) : nullptr;
}

std::optional<Shape> getBroadcastShape(ArrayRef<Value> tensors) {
  Shape shape;
  for (Value tensor : tensors) {
    Shape wider;
    if (!OpTrait::util::getBroadcastedShape(shape, getShape(tensor), wider))
      return std::nullopt;
    shape = wider;
  }
  return shape;
}

static RankedTensorType withShape(Value tensor, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(tensor));
}

Value TensorBuilder::constant(DenseElementsAttr value) {
  // Layers share constants, so none of them owns one.
  return arith::ConstantOp::create(*this, getUnknownLoc(), value);
}

Value TensorBuilder::constant(ArrayRef<int64_t> values, unsigned bits) {
  auto elements = llvm::map_to_vector(values, [&](int64_t value) {
    return APInt(bits, value, /*isSigned=*/true, /*implicitTrunc=*/true);
  });
  return constant(DenseElementsAttr::get(
      RankedTensorType::get(int64_t(values.size()), getIntegerType(bits)),
      elements));
}

Value TensorBuilder::constant(ArrayRef<float> values) {
  return constant(DenseElementsAttr::get(
      RankedTensorType::get(int64_t(values.size()), getF32Type()), values));
}

Value TensorBuilder::empty(ArrayRef<int64_t> shape, Type type) {
  return tensor::EmptyOp::create(*this, shape, type);
}

Value TensorBuilder::fill(ArrayRef<int64_t> shape, TypedAttr value) {
  Value scalar = arith::ConstantOp::create(*this, value);
  return linalg::FillOp::create(*this, scalar, empty(shape, value.getType()))
      .getResult(0);
}

TypedAttr TensorBuilder::getNumber(Type type, int64_t number) {
  if (isa<FloatType>(type))
    return getFloatAttr(type, double(number));
  return getIntegerAttr(type, APInt(type.getIntOrFloatBitWidth(), number,
                                    /*isSigned=*/true, /*implicitTrunc=*/true));
}

SmallVector<AffineExpr> TensorBuilder::loops(int64_t count, int64_t first) {
  SmallVector<AffineExpr> indices;
  for (int64_t i = 0; i < count; ++i)
    indices.push_back(getAffineDimExpr(first + i));
  return indices;
}

Access TensorBuilder::broadcast(Value tensor, ArrayRef<int64_t> shape) {
  int64_t first = int64_t(shape.size()) - getRank(tensor);
  Access access{tensor, loops(getRank(tensor), first)};
  for (auto [axis, size] : llvm::enumerate(getShape(tensor)))
    if (size != shape[first + axis])
      access.indices[axis] = getAffineConstantExpr(0);
  return access;
}

Value TensorBuilder::createGeneric(ArrayRef<int64_t> shape, Value initial,
                                   int64_t numReductions,
                                   ArrayRef<Access> inputs, Body body) {
  int64_t rank = int64_t(shape.size()), numLoops = rank + numReductions;
  SmallVector<Value> operands;
  SmallVector<AffineMap> maps;
  auto block = std::make_unique<Block>();
  SmallVector<Scalar> arguments;
  auto addArgument = [&](Value tensor) {
    arguments.emplace_back(
        *this, block->addArgument(getElementTypeOrSelf(tensor), getLoc()));
  };
  for (const Access &input : inputs) {
    operands.push_back(input.tensor);
    maps.push_back(AffineMap::get(numLoops, 0, input.indices, getContext()));
    addArgument(input.tensor);
  }
  maps.push_back(AffineMap::get(numLoops, 0, loops(rank), getContext()));
  if (initial)
    addArgument(initial);

  // The body comes first, because it decides the type of the result.
  Value element;
  {
    InsertionGuard guard(*this);
    setInsertionPointToStart(block.get());
    element = body(arguments).getValue();
    linalg::YieldOp::create(*this, element);
  }
  if (!initial) {
    initial = empty(shape, element.getType());
    addArgument(initial);
  }
  SmallVector<utils::IteratorType> iterators(rank,
                                             utils::IteratorType::parallel);
  iterators.append(numReductions, utils::IteratorType::reduction);
  auto op = linalg::GenericOp::create(*this, initial.getType(), operands,
                                      initial, maps, iterators);
  op.getRegion().push_back(block.release());
  return op.getResult(0);
}

Value TensorBuilder::generate(ArrayRef<int64_t> shape, ArrayRef<Access> inputs,
                              Body body) {
  return createGeneric(shape, nullptr, 0, inputs, body);
}

Value TensorBuilder::map(ArrayRef<Value> inputs, Body body) {
  Shape shape = getBroadcastShape(inputs).value_or(Shape());
  auto accesses = llvm::map_to_vector(
      inputs, [&](Value input) { return broadcast(input, shape); });
  return generate(shape, accesses, body);
}

Value TensorBuilder::map(Value input, function_ref<Scalar(Scalar)> body) {
  return map(ArrayRef(input), Body([&](Scalars x) { return body(x[0]); }));
}

Value TensorBuilder::accumulate(Value initial, int64_t numReductions,
                                ArrayRef<Access> inputs, Body body) {
  return createGeneric(getShape(initial), initial, numReductions, inputs, body);
}

Value TensorBuilder::reduce(ArrayRef<Value> inputs, ArrayRef<int64_t> axes,
                            TypedAttr initial, Body body) {
  ArrayRef<int64_t> shape = getShape(inputs.front());
  Shape kept, resultShape(shape);
  SmallVector<AffineExpr> loopOfAxis;
  size_t nextReduction = shape.size() - axes.size();
  for (auto [axis, size] : llvm::enumerate(shape)) {
    bool isReduced = llvm::is_contained(axes, axis);
    loopOfAxis.push_back(
        getAffineDimExpr(isReduced ? nextReduction++ : kept.size()));
    if (isReduced)
      resultShape[axis] = 1;
    else
      kept.push_back(size);
  }
  SmallVector<Access> accesses;
  for (Value input : inputs)
    for (AffineExpr &index :
         accesses.emplace_back(broadcast(input, shape)).indices)
      index = index.replaceDims(loopOfAxis);
  return reshape(
      accumulate(fill(kept, initial), int64_t(axes.size()), accesses, body),
      resultShape);
}

Value TensorBuilder::reshape(Value tensor, ArrayRef<int64_t> shape) {
  if (auto earlier = tensor.getDefiningOp<tosa::ReshapeOp>();
      earlier && getShape(tensor) != shape)
    tensor = earlier.getInput1();
  if (getShape(tensor) == shape)
    return tensor;
  RankedTensorType type = withShape(tensor, shape);
  if (DenseElementsAttr value = getConstant(tensor))
    return constant(value.reshape(type));
  return tosa::ReshapeOp::create(*this, type, tensor,
                                 tosa::getTosaConstShape(*this, shape));
}

Value TensorBuilder::broadcastTo(Value tensor, ArrayRef<int64_t> shape) {
  if (getShape(tensor) == shape)
    return tensor;
  return generate(shape, broadcast(tensor, shape),
                  [](Scalars x) { return x[0]; });
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  Shape shape, moved;
  for (int64_t axis : permutation) {
    shape.push_back(getShape(tensor)[axis]);
    if (shape.back() != 1)
      moved.push_back(axis);
  }
  if (llvm::is_sorted(moved))
    return reshape(tensor, shape);
  return tosa::TransposeOp::create(*this, withShape(tensor, shape), tensor,
                                   llvm::to_vector_of<int32_t>(permutation));
}

Value TensorBuilder::reverse(Value tensor, int64_t axis) {
  if (getShape(tensor)[axis] == 1)
    return tensor;
  return tosa::ReverseOp::create(*this, tensor.getType(), tensor, axis);
}

Value TensorBuilder::concat(ArrayRef<Value> tensors, int64_t axis) {
  if (tensors.size() == 1)
    return tensors.front();
  Shape shape(getShape(tensors.front()));
  for (Value tensor : tensors.drop_front())
    shape[axis] += getShape(tensor)[axis];
  return tosa::ConcatOp::create(*this, withShape(tensors.front(), shape),
                                tensors, axis);
}

Value TensorBuilder::slice(Value tensor, ArrayRef<int64_t> offsets,
                           ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides) {
  return sliceAt(tensor, getAsIndexOpFoldResult(getContext(), offsets), sizes,
                 strides);
}

Value TensorBuilder::sliceAt(Value tensor, ArrayRef<OpFoldResult> offsets,
                             ArrayRef<int64_t> sizes,
                             ArrayRef<int64_t> strides) {
  if (getShape(tensor) == sizes)
    return tensor;
  if (llvm::is_contained(sizes, 0))
    return constant(DenseElementsAttr::get(withShape(tensor, sizes),
                                           ArrayRef<Attribute>()));
  Shape steps = strides.empty() ? Shape(sizes.size(), 1) : Shape(strides);
  return tensor::ExtractSliceOp::create(
      *this, tensor, offsets, getAsIndexOpFoldResult(getContext(), sizes),
      getAsIndexOpFoldResult(getContext(), steps));
}

Value TensorBuilder::sliceAxis(Value tensor, int64_t axis, int64_t offset,
                               int64_t size) {
  Shape offsets(getRank(tensor), 0), sizes(getShape(tensor));
  offsets[axis] = offset;
  sizes[axis] = size;
  return slice(tensor, offsets, sizes);
}

Value TensorBuilder::insert(Value part, Value whole,
                            ArrayRef<int64_t> offsets) {
  return insertAt(part, whole, getAsIndexOpFoldResult(getContext(), offsets));
}

Value TensorBuilder::insertAt(Value part, Value whole,
                              ArrayRef<OpFoldResult> offsets) {
  if (part.getType() == whole.getType())
    return part;
  return tensor::InsertSliceOp::create(
      *this, part, whole, offsets,
      getAsIndexOpFoldResult(getContext(), getShape(part)),
      getAsIndexOpFoldResult(getContext(), Shape(offsets.size(), 1)));
}

SmallVector<OpFoldResult> TensorBuilder::getOffsets(Value tensor, int64_t axis,
                                                    OpFoldResult offset) {
  SmallVector<OpFoldResult> offsets(getRank(tensor), getIndexAttr(0));
  offsets[axis] = offset;
  return offsets;
}

Scalar TensorBuilder::getElement(Value tensor, int64_t position) {
  if (auto list = tensor.getDefiningOp<tensor::FromElementsOp>())
    return {*this, list.getElements()[position]};
  SmallVector<Value> indices(getRank(tensor));
  for (auto [index, size] :
       llvm::reverse(llvm::zip_equal(indices, getShape(tensor)))) {
    index = arith::ConstantIndexOp::create(*this, position % size);
    position /= size;
  }
  return {*this, tensor::ExtractOp::create(*this, tensor, indices)};
}

FailureOr<SmallVector<Value>>
TensorBuilder::repeat(int64_t count, ArrayRef<Value> initial, Turn turn) {
  Value zero = arith::ConstantIndexOp::create(*this, 0);
  if (count == 1)
    return turn(zero, initial);
  Value end = arith::ConstantIndexOp::create(*this, count);
  auto loop = scf::ForOp::create(
      *this, zero, end, arith::ConstantIndexOp::create(*this, 1), initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBody());
  auto next = turn(loop.getInductionVar(),
                   llvm::to_vector_of<Value>(loop.getRegionIterArgs()));
  if (failed(next)) {
    loop.erase();
    return failure();
  }
  scf::YieldOp::create(*this, *next);
  return llvm::to_vector_of<Value>(loop.getResults());
}

Value TensorBuilder::pad(Value tensor, ArrayRef<int64_t> low,
                         ArrayRef<int64_t> high, TypedAttr value) {
  Shape shape(getShape(tensor));
  for (auto [size, before, after] : llvm::zip_equal(shape, low, high))
    size += before + after;
  if (getShape(tensor) == ArrayRef(shape))
    return tensor;
  Value scalar = arith::ConstantOp::create(*this, value);
  return tensor::PadOp::create(*this, withShape(tensor, shape), tensor,
                               getAsIndexOpFoldResult(getContext(), low),
                               getAsIndexOpFoldResult(getContext(), high),
                               scalar);
}

Value TensorBuilder::lookUp(Value tensor, bool isUnsigned,
                            function_ref<int32_t(int32_t)> function) {
  SmallVector<int64_t, 256> table;
  for (int32_t byte = INT8_MIN; byte <= INT8_MAX; ++byte)
    table.push_back(function(isUnsigned ? uint8_t(byte) : byte));
  return tosa::TableOp::create(*this, tensor.getType(), tensor,
                               constant(table, 8));
}

} // namespace rvp::importer
