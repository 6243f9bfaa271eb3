//===- Normalization.cpp - Functions of whole rows ------------------------===//

#include "FixedPoint.h"
#include "OperatorTable.h"
#include "Rescaling.h"
#include "gemmlowp/fixedpoint/fixedpoint.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

/// Reduces the last axis of the first input to size 1.
static Value reduceRows(Layer &layer, ArrayRef<Value> inputs, TypedAttr initial,
                        Body body) {
  return layer.reduce(inputs, getRank(inputs.front()) - 1, initial, body);
}

static Value buildRowMax(Layer &layer, const Operand &input) {
  return reduceRows(
      layer, input.value, layer.getLowest(input.getType()),
      [&](Scalars x) { return max(x[1], x[0], isUnsigned(input.getType())); });
}

static Value sumRows(Layer &layer, Value terms,
                     function_ref<Scalar(Scalar)> get) {
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(terms));
  TypedAttr zero = layer.getNumber(
      isFloat ? Type(layer.getF32Type()) : layer.getI32Type(), 0);
  return reduceRows(layer, terms, zero,
                    [&](Scalars x) { return x[1] + get(x[0]); });
}

namespace {
/// What the 8-bit softmax and its logarithm share. An element enters only by
/// its distance below the largest of its row, so a table holds the
/// exponentials.
struct Exponentials {
  Exponentials(Layer &layer, const Operand &input, double beta);

  Scalar getDistance(Scalar x, Scalar largest) const {
    Scalar top = widen(largest, type);
    return (top - widen(x, type)).assumeUnsigned(8);
  }

  TensorType type;
  /// Takes a distance to Q5.26.
  Multiplier multiplier;
  /// Elements further away count as 0.
  int32_t radius;
  /// In Q0.31.
  Value table;
  Value rowMax;
  /// In Q12.19.
  Value rowSum;
};
} // namespace

Exponentials::Exponentials(Layer &layer, const Operand &input, double beta)
    : type(input.getType()) {
  double real = std::ldexp(beta * layer.getQuantization(input).scale, 26);
  if (!(real >= 1))
    layer.reject(
        "beta times the input's scale must be at least 2^-26, but is {0:e}",
        std::ldexp(real, -26));
  multiplier = Multiplier::get(std::fmin(std::fmax(real, 1), INT32_MAX));
  radius = int32_t((int64_t(31) << 26) >> multiplier.exponent);
  SmallVector<int64_t> entries(256);
  for (int32_t distance = 0; distance <= std::min(radius, 255); ++distance)
    entries[distance] = gemmlowp::exp_on_negative_values(
                            gemmlowp::FixedPoint<int32_t, 5>::FromRaw(
                                multiply(-distance, multiplier)))
                            .raw();
  table = layer.constant(entries, 32);

  rowMax = buildRowMax(layer, input);
  constexpr int32_t kOne = 1 << 19;
  bool canOverflow = input.getShape().back() > INT32_MAX / kOne;
  rowSum = reduceRows(
      layer, {input.value, rowMax}, layer.getI32IntegerAttr(0), [&](Scalars x) {
        Scalar term = shiftRightLogical(
            extract(table, getDistance(x[0], x[1])) + (1 << 11), 12);
        return (canOverflow ? min(x[2], INT32_MAX - kOne) : x[2]) + term;
      });
}

static Value buildSoftmax8(Layer &layer, const Operand &input, float beta) {
  Exponentials exps(layer, input, beta);
  TensorType type = layer.getOutput().type;
  int bits = int(getBitWidth(type));
  Value inverses = layer.map(exps.rowSum, reciprocal);
  // One less than the shift, so that the last bit can round.
  Value shifts = layer.map(exps.rowSum, [&](Scalar sum) {
    return min(-countLeadingZeros(sum) + (12 + 30 - bits), 31);
  });
  return layer.map(
      {input.value, exps.rowMax, inverses, shifts}, [&](Scalars x) {
        Scalar halves =
            multiplyQ31(extract(exps.table, exps.getDistance(x[0], x[1])),
                        x[2]) >>
            x[3];
        Range range = getRange(type);
        return (min((halves + 1) >> 1, range.high - range.low) + range.low)
            .toInt(bits);
      });
}

static Value buildSoftmax16(Layer &layer, const Operand &input, float beta) {
  // The table of exponentials covers [-10, 0], and that of inverses [1, 2].
  constexpr float kSteps = UINT16_MAX;
  InterpolatedTable exponential(layer, 10 / kSteps, INT16_MAX, 2 / kSteps,
                                [](float x) { return std::exp(x); });
  InterpolatedTable inverse(layer, 1 / kSteps, INT16_MIN, 2 / kSteps,
                            [](float x) { return 1 / (1 + x); });
  Multiplier multiplier = layer.getMultiplier(
      double(layer.getQuantization(input).scale) * beta / (10.0 / kSteps));
  auto saturate = [](Scalar x) { return clamp(x, INT16_MIN, INT16_MAX); };

  Value exps =
      layer.map({input.value, buildRowMax(layer, input)}, [&](Scalars x) {
        Scalar value = x[0].toInt(32);
        return exponential(saturate(multiply(value - x[1].toInt(32), multiplier,
                                             UINT16_MAX) +
                                    INT16_MAX))
            .toInt(16);
      });
  Value sums = sumRows(layer, exps, [](Scalar x) { return x.toInt(32); });
  Value shifts = layer.map(sums, [](Scalar sum) {
    return clamp(-countLeadingZeros(sum) + 30, 0, 30);
  });
  Value inverses = layer.map({sums, shifts}, [&](Scalars x) {
    Scalar normal = shiftRightLogical((x[0] << (-x[1] + 29)) + (1 << 13), 14);
    return inverse(saturate(normal - (3 << 15)));
  });
  return layer.map({exps, inverses, shifts}, [&](Scalars x) {
    Scalar halves = (x[0].toInt(32) * x[1]) >> x[2];
    return clamp((halves + 1) >> 1, 0, INT16_MAX).toInt(16);
  });
}

static LogicalResult checkRows(Layer &layer, const Operand &input) {
  return input.getRank() > 0
             ? success()
             : layer.refuse("'{0}' is a scalar, and has no rows",
                            input.tensor->name);
}

/// Checks the output's quantisation, which the kernel takes for granted.
static LogicalResult checkOutput(Layer &layer, float scale, int64_t zeroPoint) {
  Quantization out = layer.getOutputQuantization();
  if (std::abs(out.scale / scale - 1) <= 1e-3 && out.zeroPoint == zeroPoint)
    return success();
  return layer.refuse("its output must have scale {0:e} and zero point {1}, "
                      "but has {2:e} and {3}",
                      scale, zeroPoint, out.scale, out.zeroPoint);
}

static LogicalResult importSoftmax(Layer &layer) {
  float beta = layer.getOptions<schema::SoftmaxOptions>().beta();
  Operand input = layer.getInput(0);
  TensorType type = layer.getOutput().type;
  bool widens =
      input.getType() == TensorType::INT8 && type == TensorType::INT16;
  if (failed(checkRows(layer, input)) ||
      (!widens && failed(layer.checkType(input, type))))
    return failure();
  if (input.getType() == TensorType::INT16) {
    (void)checkOutput(layer, 0x1p-15F, 0);
    // The integer kernel sums in 32 bits.
    if (input.getShape().back() > INT32_MAX / INT16_MAX)
      return importInFloat(layer, importSoftmax);
    return layer.yield(buildSoftmax16(layer, input, beta));
  }
  if (!input.isFloat()) {
    (void)checkOutput(layer, widens ? 0x1p-16F : 0x1p-8F, getRange(type).low);
    return layer.yield(buildSoftmax8(layer, input, beta));
  }
  Value exps =
      layer.map({input.value, buildRowMax(layer, input)}, [&](Scalars x) {
        return ((x[0] - x[1]) * beta).apply<math::ExpOp>();
      });
  Value sums = sumRows(layer, exps, [](Scalar x) { return x; });
  return layer.yield(
      layer.map({exps, sums}, [](Scalars x) { return x[0] / x[1]; }));
}

static LogicalResult importLogSoftmax(Layer &layer) {
  Operand input = layer.getInput(0);
  if (failed(checkRows(layer, input)))
    return failure();
  if (input.isFloat()) {
    Value shifted = layer.map({input.value, buildRowMax(layer, input)},
                              [](Scalars x) { return x[0] - x[1]; });
    Value sums = sumRows(layer, shifted,
                         [](Scalar x) { return x.apply<math::ExpOp>(); });
    Value logs =
        layer.map(sums, [](Scalar sum) { return sum.apply<math::LogOp>(); });
    return layer.yield(
        layer.map({shifted, logs}, [](Scalars x) { return x[0] - x[1]; }));
  }

  (void)checkOutput(layer, 0x1p-4F, INT8_MAX);
  Exponentials exps(layer, input, 1);
  Multiplier backwards =
      Multiplier::get(std::ldexp(1.0, 31 - exps.multiplier.exponent) /
                      exps.multiplier.significand);
  Value logs = layer.map(exps.rowSum, logarithm);
  // The difference at which the result would pass the range of Q5.26.
  Value limits = layer.map(logs, [&](Scalar log) {
    return max(multiply(log + INT32_MIN, backwards, INT32_MAX),
               -exps.radius - 1);
  });
  return layer.yield(
      layer.map({input.value, exps.rowMax, logs, limits}, [&](Scalars x) {
        Scalar difference = -exps.getDistance(x[0], x[1]);
        Scalar exact = multiply(difference, exps.multiplier, INT32_MAX) - x[2];
        Scalar result = Quantization{TensorType::INT8, 1, INT8_MAX}.store(
            divideByPowerOfTwo(exact, 22));
        return select(difference > x[3], result, INT8_MIN);
      }));
}

static LogicalResult importL2Normalization(Layer &layer) {
  Operand input = layer.getInput(0);
  if (failed(checkRows(layer, input)))
    return failure();
  if (layer.getOptions<schema::L2NormOptions>().activation() !=
      Activation::NONE)
    return layer.refuse(
        "a fused activation is not supported; make it a layer of its own");
  Quantization in =
      input.isFloat() ? Quantization{} : layer.getQuantization(input);
  if (!input.isFloat()) {
    // The integer kernels know one output scale, and sum in 32 bits.
    Quantization out = layer.getOutputQuantization();
    if (out.scale != 0x1p-7 ||
        out.zeroPoint != (isUnsigned(out.type) ? 128 : 0) ||
        input.getShape().back() * in.getBound() * in.getBound() > INT32_MAX)
      return importInFloat(layer, importL2Normalization);
  }
  Value sums = sumRows(layer, input.value, [&](Scalar x) {
    Scalar value = input.isFloat() ? x : in.center(x);
    return value * value;
  });
  if (input.isFloat()) {
    Value norms = layer.map(
        sums, [](Scalar sum) { return max(sum.apply<math::SqrtOp>(), 1e-6F); });
    return layer.yield(
        layer.map({input.value, norms}, [](Scalars x) { return x[0] / x[1]; }));
  }

  // The output has 7 fraction bits. The int8 kernel takes them off the shift.
  bool isSigned = in.type == TensorType::INT8;
  Value significands = layer.map(sums, inverseRootSignificand);
  Value shifts = layer.map(sums, [&](Scalar sum) {
    return inverseRootShift(sum) - (isSigned ? 7 : 0);
  });
  return layer.yield(
      layer.map({input.value, significands, shifts}, [&](Scalars x) {
        Scalar value = in.center(x[0]);
        value = isSigned ? value << max(-x[2], 0) : value << 7;
        value = multiplyQ31(value, x[1]);
        return Quantization{in.type, 1, isSigned ? 0 : 128}.store(
            divideByPowerOfTwo(value, max(x[2], 0)));
      }));
}

ArrayRef<OperatorInfo> getNormalizationOperators() {
  constexpr TypeSet kTypes = kQuantized | kFloat;
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::L2_NORMALIZATION,
       importL2Normalization,
       {},
       kInt8 | kUInt8 | kFloat,
       Code::Scalar},
      {Opcode::LOG_SOFTMAX, importLogSoftmax, {}, kInt8 | kFloat, Code::Scalar},
      {Opcode::SOFTMAX,
       importSoftmax,
       {1, 0, kTypes},
       kTypes,
       Code::Scalar,
       "int8 may give int16"},
  };
  return kOperators;
}

} // namespace rvp::tflite
