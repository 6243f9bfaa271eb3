//===- Conversion.cpp - Changes of type and of scale ----------------------===//

#include "OperatorTable.h"
#include "Unary.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace rvp::tflite {

static LogicalResult importQuantize(Layer &layer) {
  Operand input = layer.getInput(0);
  Quantization out = layer.getOutputQuantization();
  if (input.isFloat()) {
    if (!isNarrow(out.type))
      return layer.refuse("float32 cannot be quantised to {0}",
                          toString(out.type));
    return yieldUnary(layer, [&](Scalar x) { return out.quantize(x); });
  }
  Quantization in = layer.getQuantization(input);
  if (in.type == out.type && in.scale == out.scale &&
      in.zeroPoint == out.zeroPoint)
    return layer.yield(input.value);
  Multiplier multiplier = layer.getMultiplier(double(in.scale) / out.scale);
  return yieldUnary(layer, [&](Scalar x) {
    // Taking the zero point off an int32 must not wrap.
    if (in.type == TensorType::INT32 && in.zeroPoint != 0)
      x = in.zeroPoint > 0 ? max(x, INT32_MIN + in.zeroPoint)
                           : min(x, INT32_MAX + in.zeroPoint);
    return out.store(multiply(in.center(x), multiplier, in.getBound()));
  });
}

static LogicalResult importDequantize(Layer &layer) {
  Operand input = layer.getInput(0);
  if (input.getType() != TensorType::FLOAT16)
    return layer.yield(layer.dequantize(input));
  DenseElementsAttr weights = getConstant(input.value);
  if (!weights)
    return yieldUnary(layer, [](Scalar x) { return x.toFloat(); });
  // Some layers take only constants as their weights.
  return layer.yield(layer.constant(
      weights.mapValues(layer.getF32Type(), [](const APFloat &weight) {
        return APInt::floatToBits(weight.convertToFloat());
      })));
}

/// Rounds towards zero, and saturates. NaN gives the lowest value.
static Scalar truncate(Scalar x, TensorType type) {
  Range range = getRange(type);
  unsigned bits = getBitWidth(type);
  // This is a power of two, which float32 holds.
  double end = double(range.high) + 1;
  Scalar inRange =
      min(max(x.like(double(range.low)), x), std::nextafter(float(end), 0.0F));
  Scalar result =
      inRange.floatToInt(range.high > INT32_MAX ? 64 : 32).toInt(bits);
  if (bits < 32)
    return result;
  int64_t highest = llvm::SignExtend64(range.high, bits);
  return select(x >= end, result.like(highest), result);
}

static LogicalResult importCast(Layer &layer) {
  TensorType from = layer.getInput(0).getType(), to = layer.getOutput().type;
  if (from == to)
    return layer.yield(layer.getInput(0).value);
  return yieldUnary(layer, [&](Scalar x) {
    if (to == TensorType::BOOL)
      return x != 0;
    if (to == TensorType::FLOAT32)
      return (from == TensorType::UINT32 ? x.toInt(64, /*isUnsigned=*/true)
                                         : widen(x, from))
          .toFloat();
    return x.isFloat() ? truncate(x.toFloat(), to)
                       : x.toInt(getBitWidth(to), isUnsigned(from));
  });
}

ArrayRef<OperatorInfo> getConversionOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::CAST, importCast, {1, 0, kAny}, kAny, Code::Scalar},
      {Opcode::DEQUANTIZE,
       importDequantize,
       {1, 0, kFloat},
       kQuantized | kInt4 | kHalf,
       Code::Scalar,
       "One scale, or one for each channel"},
      {Opcode::QUANTIZE,
       importQuantize,
       {1, 0, kQuantized | kInt32},
       kQuantized | kInt32 | kFloat,
       Code::Table},
  };
  return kOperators;
}

} // namespace rvp::tflite
