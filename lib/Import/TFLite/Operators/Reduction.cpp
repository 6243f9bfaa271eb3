//===- Reduction.cpp - Reductions and running sums ------------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;

namespace rvp::tflite {

static Shape dropAxes(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  Shape kept;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (!llvm::is_contained(axes, axis))
      kept.push_back(size);
  return kept;
}

static Value buildSumOrMean(Layer &layer, const Operand &input,
                            ArrayRef<int64_t> axes, bool isMean) {
  TensorType type = input.getType();
  int64_t count = 1;
  for (int64_t axis : axes)
    count *= input.getShape()[axis];
  // The reference's sums of 32 bits would wrap.
  bool isLong = isNarrow(type) ? (count << getBitWidth(type)) > INT32_MAX
                               : isMean && type == TensorType::INT32;
  Type sumType = isLong           ? layer.getI64Type()
                 : isNarrow(type) ? layer.getI32Type()
                                  : layer.getOutputElementType();
  Value sums = layer.reduce(input.value, axes, layer.getNumber(sumType, 0),
                            [&](Scalars x) {
                              Scalar term = widen(x[0], type);
                              return x[1] + (isLong ? term.toInt(64) : term);
                            });
  if (!isNarrow(type))
    return !isMean ? sums : layer.map(sums, [&](Scalar sum) {
      return isLong ? (sum / count).toInt(32) : sum / count;
    });

  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  Multiplier multiplier = layer.getMultiplier(double(in.scale) / out.scale);
  if (isMean) {
    int shift = std::min(int(llvm::Log2_64(count)), 31 + multiplier.exponent);
    multiplier = {int32_t((int64_t(multiplier.significand) << shift) / count),
                  multiplier.exponent - shift};
  }
  return layer.map(sums, [&](Scalar sum) {
    sum = sum - in.zeroPoint * count;
    Scalar result = out.store(
        multiply(sum.toInt(32), multiplier,
                 std::min<int64_t>(in.getBound() * count, INT32_MAX)));
    if (!isLong)
      return result;
    Scalar real =
        sum.toFloat() * (double(in.scale) / double(isMean ? count : 1));
    Scalar quantized = out.quantize(real);
    return select(sum.toInt(32).toInt(64) == sum, result, quantized);
  });
}

static Value buildReduction(Layer &layer, const Operand &input,
                            ArrayRef<int64_t> axes) {
  TensorType type = input.getType();
  auto reduce = [&](TypedAttr initial, Body body) {
    return layer.reduce(input.value, axes, initial, body);
  };
  switch (layer.getOpcode()) {
  case Opcode::REDUCE_MAX:
  case Opcode::REDUCE_ANY:
    (void)layer.checkSameQuantization(input);
    return reduce(layer.getLowest(type),
                  [&](Scalars x) { return max(x[1], x[0], isUnsigned(type)); });
  case Opcode::REDUCE_MIN:
  case Opcode::REDUCE_ALL:
    (void)layer.checkSameQuantization(input);
    return reduce(layer.getHighest(type),
                  [&](Scalars x) { return min(x[1], x[0], isUnsigned(type)); });
  case Opcode::REDUCE_PROD:
    return reduce(layer.getNumber(layer.getOutputElementType(), 1),
                  [](Scalars x) { return x[1] * x[0]; });
  default:
    return buildSumOrMean(layer, input, axes,
                          layer.getOpcode() == Opcode::MEAN);
  }
}

static LogicalResult importReduction(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> axes =
      input.getRank() == 0 ? Shape() : layer.getAxes(1, input.getRank());
  if (failed(axes))
    return failure();
  Value result = buildReduction(layer, input, *axes);
  if (layer.getOpcode() != Opcode::MEAN && layer.getOpcode() != Opcode::SUM)
    result = rescale(layer, {input.tensor, result}, layer.getOutput());
  if (!layer.getOptions<schema::ReducerOptions>().keep_dims())
    result = layer.reshape(result, dropAxes(input.getShape(), *axes));
  return layer.yield(result);
}

/// Returns the first index of the extreme. Each value and its index become one
/// key, whose order is that of the values and then the reverse of the indices.
static LogicalResult importArgExtreme(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<int64_t> axis = layer.getAxis(1, input.getRank());
  if (failed(axis))
    return failure();
  TensorType type = input.getType();
  bool isMin = layer.getOpcode() == Opcode::ARG_MIN;
  // The order of stored values is that of real ones only under one scale.
  if (isNarrow(type) && !input.tensor->scales.empty())
    (void)layer.getQuantization(input);
  unsigned indexBits = llvm::Log2_64_Ceil(input.getShape()[*axis]);
  bool isShort = getBitWidth(type) + indexBits < 32;
  int64_t mask = (int64_t(1) << indexBits) - 1;
  TypedAttr lowest =
      layer.getLowest(isShort ? TensorType::INT32 : TensorType::INT64);
  Value keys = layer.reduce(input.value, *axis, lowest, [&](Scalars x) {
    Scalar rank = widen(x[0], type);
    Scalar index =
        getLoopIndex(rank, input.getRank() - 1).toInt(isShort ? 32 : 64);
    if (rank.isFloat()) {
      // Sign and magnitude to two's complement, which makes both zeros equal.
      Scalar bits = rank.toBits();
      Scalar magnitude = bits & INT32_MAX;
      rank = select(bits < 0, -magnitude, magnitude) ^ (isMin ? -1 : 0);
      // Nothing compares better than a NaN that comes first, nor a later NaN
      // better than anything.
      Scalar ofNaN = select(index == 0, rank.like(INT32_MAX), -INT32_MAX);
      rank = select(magnitude > kInfinityBits, ofNaN, rank);
    } else if (isMin) {
      rank = rank ^ -1;
    }
    rank = rank.toInt(isShort ? 32 : 64) << int(indexBits);
    return max(x[1], rank - index);
  });
  Value indices = layer.map(keys, [&](Scalar key) {
    return (-key & mask).toInt(getBitWidth(layer.getOutput().type));
  });
  return layer.yield(layer.reshape(indices, dropAxes(input.getShape(), *axis)));
}

static LogicalResult importCumulativeSum(Layer &layer) {
  const auto &options = layer.getOptions<schema::CumsumOptions>();
  Operand input = layer.getInput(0);
  FailureOr<int64_t> axis = layer.getAxis(1, input.getRank());
  if (failed(axis))
    return failure();
  bool isQuantized = input.getType() == TensorType::INT8;
  Quantization in = isQuantized ? layer.getQuantization(input) : Quantization{};
  Value sums = isQuantized ? layer.map(input.value,
                                       [&](Scalar x) { return in.center(x); })
                           : input.value;

  int64_t size = input.getShape()[*axis];
  auto delay = [&](Value tensor, int64_t steps) {
    TypedAttr zero = layer.getNumber(getElementTypeOrSelf(tensor), 0);
    if (steps == size)
      return layer.fill(input.getShape(), zero);
    Shape low(input.getRank(), 0), high = low;
    (options.reverse() ? high : low)[*axis] = steps;
    return layer.pad(layer.sliceAxis(tensor, *axis,
                                     options.reverse() ? steps : 0,
                                     size - steps),
                     low, high, zero);
  };
  if (options.exclusive())
    sums = delay(sums, 1);
  // Each round doubles the number of terms in every sum.
  for (int64_t steps = 1; steps < size; steps *= 2)
    sums = layer.map({sums, delay(sums, steps)},
                     [](Scalars x) { return x[0] + x[1]; });
  if (!isQuantized)
    return layer.yield(sums);
  Quantization out = layer.getOutputQuantization();
  return layer.yield(layer.map(sums, [&](Scalar sum) {
    return layer.storeSumOfTerms(sum, size, in, out);
  }));
}

ArrayRef<OperatorInfo> getReductionOperators() {
  constexpr TypeSet kOrdered = kQuantized | kInt32 | kFloat;
  constexpr const char *kOneScale = "Input and output have one scale";
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::ARG_MAX,
       importArgExtreme,
       {2, 0, kIndex},
       kOrdered,
       Code::Scalar},
      {Opcode::ARG_MIN,
       importArgExtreme,
       {2, 0, kIndex},
       kOrdered,
       Code::Scalar},
      {Opcode::CUMSUM,
       importCumulativeSum,
       {2},
       kInt8 | kIndex | kFloat,
       Code::Scalar},
      {Opcode::MEAN, importReduction, {2}, kOrdered, Code::Packed},
      {Opcode::REDUCE_ALL, importReduction, {2}, kBool, Code::Scalar},
      {Opcode::REDUCE_ANY, importReduction, {2}, kBool, Code::Scalar},
      {Opcode::REDUCE_MAX,
       importReduction,
       {2},
       kNumber,
       Code::Packed,
       kOneScale},
      {Opcode::REDUCE_MIN,
       importReduction,
       {2},
       kNumber,
       Code::Packed,
       kOneScale},
      {Opcode::REDUCE_PROD,
       importReduction,
       {2},
       kIndex | kFloat,
       Code::Scalar},
      {Opcode::SUM, importReduction, {2}, kNumber, Code::Packed},
  };
  return kOperators;
}

} // namespace rvp::tflite
