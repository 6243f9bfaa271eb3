//===- Math.cpp - Mathematical functions of one tensor --------------------===//

#include "mlir/Dialect/Math/IR/Math.h"
#include "FixedPoint.h"
#include "OperatorTable.h"
#include "Unary.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

template <typename Op>
static LogicalResult importFloat(Layer &layer) {
  return yieldUnary(layer, [](Scalar x) { return x.apply<Op>(); });
}

static LogicalResult importExp(Layer &layer) {
  if (layer.getInput(0).isFloat())
    return importFloat<math::ExpOp>(layer);
  return yieldSampled(layer, [](float x) { return std::exp(x); });
}

static LogicalResult importLog(Layer &layer) {
  if (layer.getInput(0).isFloat())
    return importFloat<math::LogOp>(layer);
  Quantization out = layer.getOutputQuantization();
  float lowest = float(getRange(out.type).low - out.zeroPoint) * out.scale;
  return yieldSampled(layer,
                      [&](float x) { return x <= 0 ? lowest : std::log(x); });
}

static LogicalResult importAbs(Layer &layer) {
  Operand input = layer.getInput(0);
  if (!isNarrow(input.getType()) || input.tensor->scales.empty())
    return yieldUnary(layer, [](Scalar x) { return abs(x); });
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  Multiplier multiplier = layer.getMultiplier(double(in.scale) / out.scale);
  return yieldUnary(layer, [&](Scalar x) {
    return out.store(multiply(abs(in.center(x)), multiplier, in.getBound()));
  });
}

static LogicalResult importRsqrt(Layer &layer) {
  Operand input = layer.getInput(0);
  if (input.isFloat())
    return yieldUnary(layer, [](Scalar x) {
      Scalar root = x.apply<math::SqrtOp>();
      return x.like(1) / root;
    });
  // The inverse root of the stored value has this many fraction bits.
  constexpr int kShift = 20;
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  Multiplier multiplier = layer.getMultiplier(
      std::ldexp(1.0 / (std::sqrt(double(in.scale)) * out.scale), -kShift));
  return yieldUnary(layer, [&](Scalar x) {
    Scalar value = in.center(x);
    Scalar positive = max(value, 1);
    Scalar unit = value.like(1 << kShift);
    unit = unit >> inverseRootShift(positive);
    Scalar inverse = multiplyQ31(unit, inverseRootSignificand(positive));
    Scalar result = out.store(multiply(inverse, multiplier, 1 << kShift));
    return select(value > 0, result, getRange(out.type).high);
  });
}

static LogicalResult importNeg(Layer &layer) {
  return yieldUnary(layer, [](Scalar x) { return -x; });
}

static LogicalResult importSquare(Layer &layer) {
  return yieldUnary(layer, [](Scalar x) { return x * x; });
}

static LogicalResult importSign(Layer &layer) {
  return yieldUnary(layer, [](Scalar x) {
    Scalar isNegative = x < 0;
    Scalar rest = select(isNegative, x.like(-1), 0);
    Scalar isPositive = x > 0;
    return select(isPositive, x.like(1), rest);
  });
}

ArrayRef<OperatorInfo> getMathOperators() {
  constexpr TypeSet kSigned = kInt8 | kInt16 | kFloat;
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::ABS, importAbs, {}, kSigned | kInt32, Code::Table},
      {Opcode::CEIL, importFloat<math::CeilOp>, {}, kFloat, Code::Scalar},
      {Opcode::COS, importFloat<math::CosOp>, {}, kFloat, Code::Scalar},
      {Opcode::EXP, importExp, {}, kSigned, Code::Table},
      {Opcode::FLOOR, importFloat<math::FloorOp>, {}, kFloat, Code::Scalar},
      {Opcode::LOG, importLog, {}, kSigned, Code::Table},
      {Opcode::NEG, importNeg, {}, kIndex | kFloat, Code::Scalar},
      {Opcode::ROUND, importFloat<math::RoundEvenOp>, {}, kFloat, Code::Scalar},
      {Opcode::RSQRT,
       importRsqrt,
       {},
       kSigned,
       Code::Table,
       "A negative quantised input gives the largest value"},
      {Opcode::SIGN, importSign, {}, kInt32 | kFloat, Code::Scalar},
      {Opcode::SIN, importFloat<math::SinOp>, {}, kFloat, Code::Scalar},
      {Opcode::SQRT, importFloat<math::SqrtOp>, {}, kFloat, Code::Scalar},
      {Opcode::SQUARE, importSquare, {}, kInt32 | kFloat, Code::Scalar},
  };
  return kOperators;
}

} // namespace rvp::tflite
