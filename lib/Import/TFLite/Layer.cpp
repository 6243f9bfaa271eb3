//===- Layer.cpp - One operator while it is imported ----------------------===//

#include "Layer.h"

#include "rvp/Import/Limits.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

Type getElementType(MLIRContext *context, TensorType type) {
  switch (type) {
  case TensorType::FLOAT32:
    return Float32Type::get(context);
  case TensorType::FLOAT16:
    return Float16Type::get(context);
  case TensorType::BOOL:
    return IntegerType::get(context, 1);
  default:
    // Weights of four bits are unpacked.
    return IntegerType::get(context, std::max(getBitWidth(type), 8U));
  }
}

TypedAttr Layer::getLowest(TensorType type) {
  if (type == TensorType::FLOAT32)
    return getF32FloatAttr(std::numeric_limits<float>::lowest());
  return getNumber(getElementType(getContext(), type), getRange(type).low);
}

TypedAttr Layer::getHighest(TensorType type) {
  if (type == TensorType::FLOAT32)
    return getF32FloatAttr(std::numeric_limits<float>::max());
  return getNumber(getElementType(getContext(), type), getRange(type).high);
}

const void *Layer::getOptionsTable(schema::Options kind) {
  if (op.table->options() && op.table->options_type() == kind)
    return op.table->options();
  if (op.table->options() && op.table->options_type() != schema::Options::NONE)
    reject("its options are of kind {0}, not {1}",
           int(op.table->options_type()), schema::EnumNameOptions(kind));
  // A table with no field: a list of no offsets, then the distance back to it.
  alignas(4) static constexpr uint16_t kEmptyTable[] = {4, 4, 4, 0};
  return &kEmptyTable[2];
}

LogicalResult Layer::yield(ArrayRef<Value> values) {
  if (values.size() != op.outputs.size())
    return refuse("it has {0} outputs, but gives {1} results",
                  op.outputs.size(), values.size());
  results.assign(values);
  return success(refusal.empty());
}

LogicalResult Layer::checkRank(const Operand &operand, int64_t rank) {
  if (operand.getRank() == rank)
    return success();
  return refuse("'{0}' must have rank {1}, but has shape {2}",
                operand.tensor->name, rank, toString(operand.getShape()));
}

LogicalResult Layer::checkShape(const Operand &operand,
                                ArrayRef<int64_t> shape) {
  if (operand.getShape() == shape)
    return success();
  return refuse("'{0}' must have shape {1}, but has {2}", operand.tensor->name,
                toString(shape), toString(operand.getShape()));
}

LogicalResult Layer::checkType(const Operand &operand,
                               ArrayRef<TensorType> types) {
  if (llvm::is_contained(types, operand.getType()))
    return success();
  auto names = llvm::map_to_vector(
      types, [](TensorType type) { return toString(type); });
  return refuse("'{0}' must be {1}, but is {2}", operand.tensor->name,
                llvm::join(names, " or "), toString(operand.getType()));
}

LogicalResult Layer::checkConstant(const Operand &operand) {
  if (getConstant(operand.value))
    return success();
  return refuse("'{0}' must be a constant, but is computed at run time",
                operand.tensor->name);
}

LogicalResult Layer::checkNewShape(ArrayRef<int64_t> shape) {
  if (int64_t(shape.size()) > kMaxModelRank)
    return refuse("a result of rank {0} is over the limit of {1}", shape.size(),
                  kMaxModelRank);
  if (llvm::any_of(shape, [](int64_t size) { return size <= 0; }))
    return refuse(
        "a result would have shape {0}, but every size must be positive",
        toString(shape));
  std::string excess = checkLimits(shape, 8);
  return excess.empty() ? success() : refuse("{0}", excess);
}

LogicalResult Layer::checkElementwise(ArrayRef<Operand> operands) {
  SmallVector<Value> values;
  for (const Operand &operand : operands) {
    if (failed(checkType(operand, operands.front().getType())))
      return failure();
    values.push_back(operand.value);
  }
  return checkBroadcast(values);
}

LogicalResult Layer::checkBroadcast(ArrayRef<Value> values) {
  if (std::optional<Shape> shape = getBroadcastShape(values))
    return checkNewShape(*shape);
  auto shapes = llvm::map_to_vector(
      values, [](Value value) { return toString(getShape(value)); });
  return refuse("shapes {0} do not broadcast together",
                llvm::join(shapes, " and "));
}

LogicalResult Layer::checkSameQuantization(const Operand &operand) {
  if (!isNarrow(operand.getType()) || operand.tensor->scales.empty() ||
      getOutput().scales.empty())
    return success();
  Quantization in = getQuantization(operand), out = getOutputQuantization();
  if (std::abs(in.scale - out.scale) <= 1e-6 && in.zeroPoint == out.zeroPoint)
    return success();
  return refuse("'{0}' must have the output's scale and zero point, {1:e} and "
                "{2}, but has {3:e} and {4}; put a QUANTIZE between them",
                operand.tensor->name, out.scale, out.zeroPoint, in.scale,
                in.zeroPoint);
}

LogicalResult Layer::checkSymmetricInt16() {
  SmallVector<const Tensor *> tensors = outputs;
  for (const Operand &input : inputs)
    tensors.push_back(input.tensor);
  for (const Tensor *tensor : tensors)
    if (tensor && tensor->type == TensorType::INT16 && getZeroPoint(*tensor))
      return refuse("'{0}' is int16 and must have zero point 0, but has {1}",
                    tensor->name, getZeroPoint(*tensor));
  return success();
}

FailureOr<Shape> Layer::getIntegers(size_t index,
                                    std::optional<int64_t> count) {
  Operand operand = getInput(index);
  if (failed(checkType(operand, {TensorType::INT32, TensorType::INT64})))
    return failure();
  DenseElementsAttr values = getConstant(operand.value);
  if (!values)
    return refuse("'{0}' is computed at run time, which makes shapes dynamic; "
                  "export the model with fixed sizes",
                  operand.tensor->name);
  if (count && values.size() != *count)
    return refuse("'{0}' must have {1} elements, but has {2}",
                  operand.tensor->name, *count, values.size());
  if (values.size() > kMaxModelTensors)
    return refuse("'{0}' has {1} elements, over the limit of {2}",
                  operand.tensor->name, values.size(), kMaxModelTensors);
  return llvm::map_to_vector(
      values.getValues<APInt>(), [](const APInt &value) -> int64_t {
        return std::clamp<int64_t>(value.getSExtValue(), INT32_MIN, INT32_MAX);
      });
}

FailureOr<SmallVector<Index>> Layer::getIndices(size_t index, int64_t count) {
  Operand operand = getInput(index);
  if (failed(checkType(operand, {TensorType::INT32, TensorType::INT64})))
    return failure();
  if (countElements(operand.getShape()) != count)
    return refuse("'{0}' must have {1} elements, but has {2}",
                  operand.tensor->name, count,
                  countElements(operand.getShape()));
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t position) {
    return Index::trace(operand.value, position);
  });
}

FailureOr<Margins> Layer::getMargins(size_t index, ArrayRef<int64_t> shape) {
  FailureOr<Shape> pairs = getIntegers(index, 2 * shape.size());
  if (failed(pairs))
    return failure();
  if (llvm::any_of(*pairs, [](int64_t margin) { return margin < 0; }))
    return refuse("margins cannot be negative, but are {0}", toString(*pairs));
  Margins margins;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    margins.low.push_back((*pairs)[2 * axis]);
    margins.high.push_back((*pairs)[2 * axis + 1]);
    margins.paddedShape.push_back(margins.low.back() + size +
                                  margins.high.back());
  }
  if (failed(checkNewShape(margins.paddedShape)))
    return failure();
  return margins;
}

FailureOr<int64_t> Layer::resolveAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    return refuse("axis {0} is out of range for rank {1}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

FailureOr<int64_t> Layer::getAxis(size_t index, int64_t rank) {
  FailureOr<Shape> axis = getIntegers(index, 1);
  if (failed(axis))
    return failure();
  return resolveAxis(axis->front(), rank);
}

FailureOr<Shape> Layer::getAxes(size_t index, int64_t rank) {
  FailureOr<Shape> given = getIntegers(index);
  if (failed(given))
    return failure();
  Shape axes;
  for (int64_t axis : *given) {
    FailureOr<int64_t> resolved = resolveAxis(axis, rank);
    if (failed(resolved))
      return failure();
    if (!llvm::is_contained(axes, *resolved))
      axes.push_back(*resolved);
  }
  llvm::sort(axes);
  return axes;
}

int32_t Layer::getZeroPoint(const Tensor &tensor) {
  if (tensor.zeroPoints.empty() ||
      isa<FloatType>(getElementType(getContext(), tensor.type)))
    return 0;
  int64_t zeroPoint = tensor.zeroPoints.front();
  Range range = getRange(tensor.type);
  if (zeroPoint >= range.low && zeroPoint <= range.high)
    return int32_t(zeroPoint);
  reject("the zero point of '{0}', {1}, is out of range for {2}", tensor.name,
         zeroPoint, toString(tensor.type));
  return 0;
}

Quantization Layer::getQuantization(const Tensor &tensor) {
  Quantization quantization{tensor.type, 1, getZeroPoint(tensor)};
  if (tensor.scales.size() != 1)
    reject("'{0}' is {1} and must have one scale, but has {2}", tensor.name,
           toString(tensor.type), tensor.scales.size());
  else if (float scale = tensor.scales.front();
           !std::isfinite(scale) || scale <= 0)
    reject("the scale of '{0}' must be positive and finite, but is {1:e}",
           tensor.name, scale);
  else
    quantization.scale = scale;
  return quantization;
}

Multiplier Layer::getMultiplier(double real) {
  // Above this the reference's left shift is undefined.
  if (real >= 0 && real < 0x1p30 - 1)
    return Multiplier::get(real);
  reject("its scales give a multiplier of {0:e}, outside [0, 2^30); check the "
         "data that the model was calibrated on",
         real);
  return {};
}

Activation Layer::getActivation(Activation activation) {
  if (activation >= Activation::NONE && activation <= Activation::RELU6)
    return activation;
  StringRef name = schema::EnumNameActivation(activation);
  reject(
      "the fused activation {0} is not supported; make it a layer of its own",
      name.empty() ? std::to_string(int(activation)) : name.str());
  return Activation::NONE;
}

Value Layer::dequantize(const Operand &operand) {
  const Tensor &tensor = *operand.tensor;
  int64_t axis = tensor.quantizedAxis;
  // The reference multiplies in float64, where the product is exact.
  if (tensor.scales.size() <= 1 || axis < 0 || axis >= operand.getRank() ||
      int64_t(tensor.scales.size()) != operand.getShape()[axis] ||
      tensor.zeroPoints.size() != tensor.scales.size()) {
    Quantization in = getQuantization(operand);
    return map(operand.value,
               [&](Scalar x) { return in.center(x).toFloat() * in.scale; });
  }
  if (!llvm::all_of(tensor.scales, [](float x) { return std::isfinite(x); }))
    reject("the scales of '{0}' must be finite", tensor.name);
  Value zeroPoints =
      constant(llvm::to_vector_of<int64_t>(tensor.zeroPoints), 32);
  return generate(operand.getShape(),
                  {broadcast(operand.value, operand.getShape()),
                   {zeroPoints, loops(1, axis)},
                   {constant(tensor.scales), loops(1, axis)}},
                  [&](Scalars x) {
                    return (widen(x[0], tensor.type) - x[1]).toFloat() * x[2];
                  });
}

Scalar Layer::storeSumOfTerms(Scalar sum, int64_t count, const Quantization &in,
                              const Quantization &out) {
  constexpr int kShift = 19;
  constexpr int kLargest = INT32_MAX >> kShift;
  double ratio = double(in.scale) / out.scale;
  Scalar result = multiply(
      sum << kShift, getMultiplier(std::ldexp(ratio, -kShift)), INT32_MAX);
  // The reference's shift would wrap a large sum.
  if (int64_t bound = count * in.getBound(); bound > kLargest) {
    Scalar unshifted = multiply(sum, getMultiplier(ratio), bound);
    result = select(abs(sum) <= kLargest, result, unshifted);
  }
  return out.store(result);
}

} // namespace rvp::tflite
