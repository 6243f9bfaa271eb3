//===- Builder.cpp - Layouts and meanings of tensors ----------------------===//

#include "Builder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace rvp::onnx {

Scalar widen(Scalar x, ElementType type) {
  if (x.isFloat() || type == ElementType::Bool)
    return x;
  bool isLong = isIn(type, toSet(ElementType::Int64, ElementType::UInt32));
  return x.toInt(isLong ? 64 : 32, isUnsigned(type));
}

Scalar convert(Scalar x, ElementType from, ElementType to) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  if (from == to)
    return x;
  if (to == ElementType::Bool)
    return x.isFloat() ? (x == 0) ^ 1 : x != 0;
  // A narrow integer wraps, as it does in onnxruntime.
  if (x.isFloat() && !isIn(to, kFloats))
    return x.floatToInt(getRange(to).fits(32) ? 32 : 64)
        .toInt(getStoredBits(to));
  return {b, convertScalarToDtype(b, b.getLoc(), x.getValue(),
                                  getStoredType(b.getContext(), to),
                                  isUnsigned(from))};
}

Scalar extractAlong(Value tensor, int64_t axis, Scalar place) {
  SmallVector<Scalar> at;
  for (int64_t loop : llvm::seq(getRank(tensor)))
    at.push_back(loop == axis ? place : getLoopIndex(place, loop));
  return extract(tensor, at);
}

Shape getAxisShape(int64_t rank, int64_t axis, int64_t size) {
  Shape shape(rank, 1);
  if (size != 1)
    shape[axis] = size;
  return shape;
}

//===----------------------------------------------------------------------===//
// Constants
//===----------------------------------------------------------------------===//

Tensor Builder::getIntegerTensor(ArrayRef<int64_t> values,
                                 ArrayRef<int64_t> shape, ElementType type) {
  return {reshape(constant(values, getStoredBits(type)), shape), type};
}

Tensor Builder::getRealTensor(ArrayRef<double> values, ArrayRef<int64_t> shape,
                              ElementType type) {
  auto element = cast<FloatType>(getType(type));
  auto elements = llvm::map_to_vector(values, [&](double value) {
    APFloat number(value);
    bool isLossy = false;
    number.convert(element.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &isLossy);
    return number;
  });
  return {constant(DenseElementsAttr::get(RankedTensorType::get(shape, element),
                                          elements)),
          type};
}

SmallVector<int64_t> Builder::readIntegers(const Tensor &constant) {
  bool isSigned = !isUnsigned(constant.getStoredType());
  SmallVector<int64_t> values;
  for (const APInt &value :
       getConstant(arrangePlainly(constant).value).getValues<APInt>())
    values.push_back(isSigned ? value.getSExtValue()
                              : int64_t(value.getZExtValue()));
  return values;
}

SmallVector<double> Builder::readReals(const Tensor &constant) {
  Tensor plain = arrangePlainly(constant);
  SmallVector<double> values;
  if (isIn(plain.getStoredType(), kFloats)) {
    for (const APFloat &value : getConstant(plain.value).getValues<APFloat>())
      values.push_back(value.convertToDouble());
    return values;
  }
  SmallVector<int64_t> integers = readIntegers(plain);
  if (!plain.encoding)
    return SmallVector<double>(integers.begin(), integers.end());
  const Encoding &encoding = *plain.encoding;
  size_t run =
      encoding.isUniform()
          ? 1
          : countElements(getShape(plain.value).drop_front(encoding.axis + 1));
  for (auto [i, integer] : llvm::enumerate(integers))
    values.push_back(encoding.decode(integer, i / run % encoding.lines.size()));
  return values;
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

Value Builder::permute(Value tensor, ArrayRef<int64_t> permutation) {
  DenseElementsAttr values = getConstant(tensor);
  if (!values || llvm::is_sorted(permutation))
    return transpose(tensor, permutation);
  ArrayRef<int64_t> from = getShape(tensor);
  Shape shape = applyPermutation(from, permutation);
  ShapedType type = values.getType().clone(shape);
  if (values.isSplat() || values.empty())
    return constant(values.reshape(type));

  Shape strides = applyPermutation(computeStrides(from), permutation);
  auto getSource = [&](int64_t position) {
    int64_t source = 0;
    for (auto [size, stride] : llvm::reverse(llvm::zip_equal(shape, strides))) {
      source += position % size * stride;
      position /= size;
    }
    return source;
  };
  if (type.getElementType().isInteger(1)) {
    SmallVector<bool> bits;
    for (int64_t i : llvm::seq(values.size()))
      bits.push_back(values.getValues<bool>()[getSource(i)]);
    return constant(DenseElementsAttr::get(type, ArrayRef<bool>(bits)));
  }
  size_t width = type.getElementTypeBitWidth() / 8;
  SmallVector<char> bytes;
  for (int64_t i : llvm::seq(values.size()))
    llvm::append_range(bytes,
                       values.getRawData().slice(getSource(i) * width, width));
  return constant(DenseElementsAttr::getFromRawBuffer(type, bytes));
}

Value Builder::repeatAxis(Value tensor, int64_t axis, int64_t times,
                          bool isEach) {
  if (times == 1)
    return tensor;
  Shape joined(getShape(tensor)), split = joined;
  joined[axis] *= times;
  split.insert(split.begin() + axis + isEach, times);
  Access source{tensor, loops(int64_t(split.size()))};
  source.indices.erase(source.indices.begin() + axis + isEach);
  return reshape(generate(split, source, [](Scalars x) { return x[0]; }),
                 joined);
}

Tensor transposeAxes(const Tensor &tensor, ArrayRef<int64_t> permutation) {
  Tensor result = tensor;
  for (auto [axis, source] : llvm::enumerate(permutation))
    result.order[tensor.getStoredAxis(source)] = int64_t(axis);
  return result;
}

Tensor Builder::arrange(const Tensor &tensor, ArrayRef<int64_t> order) {
  if (ArrayRef(tensor.order) == order)
    return tensor;
  Shape permutation = llvm::map_to_vector(
      order, [&](int64_t axis) { return tensor.getStoredAxis(axis); });
  Tensor result = tensor.with(permute(tensor.value, permutation));
  result.order = Shape(order);
  if (result.encoding) {
    Encoding &encoding = *result.encoding;
    if (encoding.lines.size() > 1)
      encoding.axis = result.getStoredAxis(tensor.order[encoding.axis]);
    if (encoding.addend)
      encoding.addend->value = permute(encoding.addend->value, permutation);
  }
  return result;
}

Tensor Builder::arrangeChannelsLast(const Tensor &tensor) {
  Shape order = Tensor::getPlainOrder(tensor.getRank());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return arrange(tensor, order);
}

Tensor Builder::expandRank(const Tensor &tensor, int64_t rank) {
  int64_t added = rank - tensor.getRank();
  auto expand = [&](Value value) {
    Shape shape(added, 1);
    llvm::append_range(shape, getShape(value));
    return reshape(value, shape);
  };
  Tensor result = tensor.with(expand(tensor.value));
  result.order = Tensor::getPlainOrder(added);
  for (int64_t axis : tensor.order)
    result.order.push_back(axis + added);
  if (result.encoding) {
    result.encoding->axis += added;
    if (auto &addend = result.encoding->addend)
      addend->value = expand(addend->value);
  }
  return result;
}

SmallVector<Tensor, 3> Builder::align(ArrayRef<Tensor> tensors) {
  int64_t rank = 0;
  for (const Tensor &tensor : tensors)
    rank = std::max(rank, tensor.getRank());
  SmallVector<Tensor, 3> aligned;
  for (const Tensor &tensor : tensors)
    aligned.push_back(expandRank(tensor, rank));
  // An order that is not plain was chosen by a convolution, for good reason.
  auto getWeight = [](const Tensor &tensor) {
    return std::tuple(!tensor.isConstant(), tensor.getNumElements(),
                      !llvm::is_sorted(tensor.order));
  };
  Shape order = llvm::max_element(aligned, [&](auto &a, auto &b) {
                  return getWeight(a) < getWeight(b);
                })->order;
  for (Tensor &tensor : aligned)
    tensor = arrange(tensor, order);
  return aligned;
}

/// Returns the order in which the stored elements of `tensor` have `shape`.
static std::optional<Shape> findOrder(const Tensor &tensor,
                                      ArrayRef<int64_t> shape) {
  // Where each axis lies among the stored ones, leaving out those of size 1.
  Shape sizes, places;
  for (auto [axis, size] : llvm::enumerate(tensor.getShape())) {
    if (size == 1)
      continue;
    sizes.push_back(size);
    places.push_back(llvm::count_if(
        getShape(tensor.value).take_front(tensor.getStoredAxis(int64_t(axis))),
        [](int64_t other) { return other != 1; }));
  }
  Shape keys;
  size_t next = 0;
  int64_t taken = 1, given = 1, key = -1;
  for (int64_t size : shape) {
    bool startsGroup = taken == given;
    for (given *= size; taken < given; taken *= sizes[next++]) {
      if (std::exchange(startsGroup, false))
        key = places[next];
      else if (places[next] != places[next - 1] + 1)
        return std::nullopt;
    }
    keys.push_back(key);
  }
  Shape order = Tensor::getPlainOrder(int64_t(shape.size()));
  llvm::sort(order, [&](int64_t a, int64_t b) {
    return std::pair(keys[a], a) < std::pair(keys[b], b);
  });
  return order;
}

Tensor Builder::changeShape(const Tensor &tensor, ArrayRef<int64_t> shape) {
  std::optional<Shape> order;
  if (tensor.getNumElements() != 0)
    order = findOrder(tensor, shape);
  Tensor result = order ? tensor : arrangePlainly(tensor);
  result.order = order.value_or(Tensor::getPlainOrder(int64_t(shape.size())));
  return result.with(reshape(result.value, result.toStored(shape)));
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

static Value decodeLines(Builder &b, Value integers, ElementType stored,
                         ArrayRef<Line> lines, int64_t axis, ElementType type) {
  Shape shape = getAxisShape(getRank(integers), axis, int64_t(lines.size()));
  SmallVector<int64_t> zeroPoints;
  SmallVector<double> scales, offsets;
  for (const Line &line : lines) {
    zeroPoints.push_back(line.zeroPoint);
    scales.push_back(line.scale / double(line.divisor));
    offsets.push_back(line.offset / double(line.divisor));
  }
  bool hasOffset = llvm::any_of(offsets, [](double x) { return x != 0; });
  ElementType wide = stored == ElementType::Int64 ? stored : ElementType::Int32;
  return b.map({integers, b.getIntegerTensor(zeroPoints, shape, wide).value,
                b.getRealTensor(scales, shape, type).value,
                b.getRealTensor(offsets, shape, type).value},
               [&](Scalars x) {
                 Scalar real =
                     (widen(x[0], stored) - x[1]).toFloat(getStoredBits(type)) *
                     x[2];
                 return hasOffset ? real + x[3] : real;
               });
}

Tensor Builder::decode(const Tensor &tensor, ElementType type) {
  if (!tensor.encoding && isIn(tensor.type, kFloats) &&
      type == ElementType::Double)
    return tensor.with(
        map(tensor.value, [](Scalar x) { return x.toFloat(64); }), type);
  if (!tensor.encoding)
    return tensor;
  if (tensor.isConstant())
    return arrange(getRealTensor(readReals(tensor), tensor.getShape(), type),
                   tensor.order);
  const Encoding &encoding = *tensor.encoding;
  if (!encoding.table.empty()) {
    Value table = getRealTensor(encoding.table, {256}, type).value;
    auto read = [&](Scalar x) { return extract(table, x.toInt(32, true)); };
    return tensor.with(map(tensor.value, read), type);
  }
  Value reals = decodeLines(*this, tensor.value, encoding.stored,
                            encoding.lines, encoding.axis, type);
  if (const auto &addend = encoding.addend)
    reals = map({reals, decodeLines(*this, addend->value, addend->stored,
                                    addend->line, 0, type)},
                [](Scalars x) { return x[0] + x[1]; });
  if (encoding.isClamped())
    reals = map(reals, [&](Scalar x) {
      x = encoding.low == -INFINITY ? x : max(x, encoding.low);
      return encoding.high == INFINITY ? x : min(x, encoding.high);
    });
  return tensor.with(reals, type);
}

} // namespace rvp::onnx
