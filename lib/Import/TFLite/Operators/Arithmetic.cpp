//===- Arithmetic.cpp - Arithmetic on several tensors ---------------------===//

#include "FixedPoint.h"
#include "OperatorTable.h"
#include "Rescaling.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace rvp::tflite {

using BinaryBody = function_ref<Scalar(Scalar, Scalar)>;

static LogicalResult yieldBinary(Layer &layer, BinaryBody body) {
  Operand a = layer.getInput(0), b = layer.getInput(1);
  if (failed(layer.checkElementwise({a, b})))
    return failure();
  return layer.yield(layer.map({a.value, b.value},
                               [&](Scalars x) { return body(x[0], x[1]); }));
}

namespace {
/// The quantisation of a layer with two inputs.
struct Binary {
  Binary(Layer &layer, Activation activation)
      : a(layer.getQuantization(layer.getInput(0))),
        b(layer.getQuantization(layer.getInput(1))),
        out(layer.getOutputQuantization()),
        range(out.getActivationRange(activation)) {}

  Quantization a, b, out;
  Range range;
};
} // namespace

/// Brings `x` to a scale that both operands share, with `shift` more bits.
static Scalar toCommonScale(Scalar x, const Quantization &from, int shift,
                            double ratio) {
  return multiply(from.center(x) << shift, Multiplier::get(ratio), INT32_MAX);
}

static LogicalResult importAddOrSub(Layer &layer) {
  bool isSub = layer.getOpcode() == Opcode::SUB;
  Activation activation = layer.getActivation(
      isSub ? layer.getOptions<schema::SubOptions>().activation()
            : layer.getOptions<schema::AddOptions>().activation());
  auto combine = [&](Scalar x, Scalar y) { return isSub ? x - y : x + y; };
  TensorType type = layer.getOutput().type;
  if (!isNarrow(type))
    return yieldBinary(layer, [&](Scalar x, Scalar y) {
      return activate(combine(x, y), activation);
    });

  Binary q(layer, activation);
  int shift = type == TensorType::INT16 ? 15 : 20;
  double common = 2.0 * std::max(q.a.scale, q.b.scale);
  double ratioA = q.a.scale / common, ratioB = q.b.scale / common;
  Multiplier multiplier =
      layer.getMultiplier(common / std::ldexp(double(q.out.scale), shift));
  return yieldBinary(layer, [&](Scalar x, Scalar y) {
    Scalar left = toCommonScale(x, q.a, shift, ratioA);
    Scalar sum = combine(left, toCommonScale(y, q.b, shift, ratioB));
    return q.out.store(multiply(sum, multiplier, INT32_MAX), q.range);
  });
}

static LogicalResult importMul(Layer &layer) {
  Activation activation =
      layer.getActivation(layer.getOptions<schema::MulOptions>().activation());
  TensorType type = layer.getOutput().type;
  if (!isNarrow(type))
    return yieldBinary(
        layer, [&](Scalar x, Scalar y) { return activate(x * y, activation); });
  if (failed(layer.checkSymmetricInt16()))
    return failure();
  Binary q(layer, activation);
  // Only LiteRT has uint8, and it works in float32.
  Multiplier multiplier = layer.getMultiplier(
      type == TensorType::UINT8 ? q.a.scale * q.b.scale / q.out.scale
                                : double(q.a.scale) * q.b.scale / q.out.scale);
  return yieldBinary(layer, [&](Scalar x, Scalar y) {
    Scalar left = q.a.center(x);
    return q.out.store(multiply(left * q.b.center(y), multiplier,
                                q.a.getBound() * q.b.getBound()),
                       q.range);
  });
}

/// Returns an integer divisor by which `x` can be divided without a trap or
/// undefined behaviour: 1 in place of 0, and of -1 where that overflows.
static Scalar getSafeDivisor(Scalar x, Scalar y) {
  Scalar overflows = x == llvm::minIntN(x.getType().getIntOrFloatBitWidth());
  overflows = overflows & (y == -1);
  Scalar isUnsafe = overflows | (y == 0);
  return select(isUnsafe, y.like(1), y);
}

static LogicalResult importDiv(Layer &layer) {
  Activation activation =
      layer.getActivation(layer.getOptions<schema::DivOptions>().activation());
  if (!isNarrow(layer.getOutput().type))
    return yieldBinary(layer, [&](Scalar x, Scalar y) {
      return activate(x / (y.isFloat() ? y : getSafeDivisor(x, y)), activation);
    });
  Binary q(layer, activation);
  Multiplier multiplier =
      layer.getMultiplier(q.a.scale / (q.b.scale * q.out.scale));
  return yieldBinary(layer, [&](Scalar x, Scalar y) {
    Scalar divisor = q.b.center(y);
    Scalar dividend = q.a.center(x);
    Scalar negated = -dividend;
    dividend = select(divisor < 0, negated, dividend);
    divisor = max(abs(divisor), 1);
    Scalar headroom = countLeadingZeros(dividend ^ (dividend >> 31)) - 1;
    Scalar inverse = reciprocal(divisor);
    Scalar quotient = multiplyQ31(multiplyQ31(dividend << headroom, inverse),
                                  multiplier.significand);
    Scalar shift =
        headroom - countLeadingZeros(divisor) + (31 - multiplier.exponent);
    // The reference is undefined past 31, where the result rounds to 0, and
    // below 0, where it saturates.
    Scalar result = divideByPowerOfTwo(quotient, clamp(shift, 0, 31));
    return q.out.store(select(shift <= 31, result, 0), q.range);
  });
}

static LogicalResult importSquaredDifference(Layer &layer) {
  TensorType type = layer.getOutput().type;
  auto square = [](Scalar x) { return x * x; };
  if (!isNarrow(type))
    return yieldBinary(layer,
                       [&](Scalar x, Scalar y) { return square(x - y); });
  if (failed(layer.checkSymmetricInt16()))
    return failure();
  Binary q(layer, Activation::NONE);
  int shift = type == TensorType::INT16 ? 0 : 7;
  double common = 2.0 * std::max(q.a.scale, q.b.scale);
  Multiplier multiplier =
      layer.getMultiplier(common * common / std::ldexp(q.out.scale, 2 * shift));
  return yieldBinary(layer, [&](Scalar x, Scalar y) {
    Scalar left = toCommonScale(x, q.a, shift, q.a.scale / common);
    Scalar difference = left - toCommonScale(y, q.b, shift, q.b.scale / common);
    return q.out.store(multiply(square(difference), multiplier, INT32_MAX));
  });
}

static LogicalResult importExtreme(Layer &layer) {
  bool isMax = layer.getOpcode() == Opcode::MAXIMUM,
       asUnsigned = isUnsigned(layer.getOutput().type);
  // With a NaN the reference gives its second operand.
  return yieldBinary(layer, [&](Scalar x, Scalar y) {
    return isMax ? max(y, x, asUnsigned) : min(y, x, asUnsigned);
  });
}

static LogicalResult importFloorDiv(Layer &layer) {
  return yieldBinary(layer, [](Scalar x, Scalar y) {
    if (!x.isFloat())
      return x.apply<arith::FloorDivSIOp>(getSafeDivisor(x, y).getValue());
    // A quotient just under an integer can round up to it in float32.
    Scalar dividend = x.toFloat(64);
    return (dividend / y.toFloat(64)).apply<math::FloorOp>().toFloat();
  });
}

static LogicalResult importFloorMod(Layer &layer) {
  return yieldBinary(layer, [](Scalar x, Scalar y) {
    Scalar rest =
        x.isFloat() ? x.apply<arith::RemFOp>(y.getValue())
                    : x.apply<arith::RemSIOp>(getSafeDivisor(x, y).getValue());
    Scalar isNegative = rest < 0;
    Scalar signsDiffer = isNegative ^ (y < 0);
    Scalar wraps = signsDiffer & (rest != 0);
    return select(wraps, rest + y, rest);
  });
}

static LogicalResult importPow(Layer &layer) {
  return yieldBinary(layer, [](Scalar x, Scalar y) {
    return x.apply<math::PowFOp>(y.getValue());
  });
}

static LogicalResult importAddN(Layer &layer) {
  if (failed(layer.checkElementwise(layer.getInputs())))
    return failure();
  bool isQuantized = isNarrow(layer.getOutput().type);
  Quantization in =
      isQuantized ? layer.getQuantization(layer.getInput(0)) : Quantization{};
  SmallVector<Value> values;
  for (const Operand &input : layer.getInputs()) {
    values.push_back(input.value);
    if (Quantization other = isQuantized ? layer.getQuantization(input) : in;
        other.scale != in.scale || other.zeroPoint != in.zeroPoint)
      return layer.refuse(
          "'{0}' must have the scale and zero point of the first input",
          input.tensor->name);
  }
  return layer.yield(layer.map(values, [&](Scalars terms) {
    auto read = [&](Scalar x) { return isQuantized ? in.center(x) : x; };
    Scalar sum = read(terms.front());
    for (Scalar term : terms.drop_front())
      sum = sum + read(term);
    return isQuantized ? layer.storeSumOfTerms(sum, int64_t(terms.size()), in,
                                               layer.getOutputQuantization())
                       : sum;
  }));
}

static LogicalResult importPrelu(Layer &layer) {
  Operand input = layer.getInput(0), slope = layer.getInput(1);
  if (input.isFloat())
    return yieldBinary(layer, [](Scalar x, Scalar alpha) {
      Scalar scaled = x * alpha;
      return select(x >= 0, x, scaled);
    });
  bool isLiteRT = input.getType() == TensorType::UINT8;
  if (failed(layer.checkType(slope, isLiteRT ? TensorType::UINT8
                                             : TensorType::INT8)) ||
      failed(layer.checkBroadcast({input.value, slope.value})))
    return failure();
  Binary q(layer, Activation::NONE);
  Multiplier positive = layer.getMultiplier(
      isLiteRT ? q.a.scale / q.out.scale : double(q.a.scale) / q.out.scale);
  Multiplier negative = layer.getMultiplier(
      isLiteRT ? q.a.scale * q.b.scale / q.out.scale
               : double(q.a.scale) * q.b.scale / q.out.scale);
  return layer.yield(layer.map({input.value, slope.value}, [&](Scalars x) {
    Scalar value = q.a.center(x[0]);
    Scalar above = multiply(value, positive, q.a.getBound());
    Scalar below = multiply(value * q.b.center(x[1]), negative,
                            q.a.getBound() * q.b.getBound());
    return q.out.store(select(value >= 0, above, below));
  }));
}

ArrayRef<OperatorInfo> getArithmeticOperators() {
  constexpr const char *kByZero = "An integer divisor of 0 counts as 1";
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::ADD, importAddOrSub, {2}, kNumber, Code::Packed},
      {Opcode::ADD_N,
       importAddN,
       {Signature::kMany},
       kInt8 | kInt32 | kFloat,
       Code::Packed,
       "The inputs have one scale"},
      {Opcode::DIV, importDiv, {2}, kNumber, Code::Scalar, kByZero},
      {Opcode::FLOOR_DIV,
       importFloorDiv,
       {2},
       kIndex | kFloat,
       Code::Scalar,
       kByZero},
      {Opcode::FLOOR_MOD,
       importFloorMod,
       {2},
       kIndex | kFloat,
       Code::Scalar,
       kByZero},
      {Opcode::MAXIMUM,
       inOutputScale<importExtreme>,
       {2},
       kNumber,
       Code::Packed},
      {Opcode::MINIMUM,
       inOutputScale<importExtreme>,
       {2},
       kNumber,
       Code::Packed},
      {Opcode::MUL, importMul, {2}, kNumber, Code::Packed},
      {Opcode::POW, importPow, {2}, kFloat, Code::Scalar},
      {Opcode::PRELU,
       importPrelu,
       {2},
       kQuantized | kFloat,
       Code::Packed,
       "With int16, the slopes are int8"},
      {Opcode::SQUARED_DIFFERENCE,
       importSquaredDifference,
       {2},
       kInt8 | kInt16 | kInt32 | kFloat,
       Code::Packed},
      {Opcode::SUB, importAddOrSub, {2}, kNumber, Code::Packed},
  };
  return kOperators;
}

} // namespace rvp::tflite
