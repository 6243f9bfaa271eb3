//===- Activation.cpp - Activation functions ------------------------------===//

#include "FixedPoint.h"
#include "OperatorTable.h"
#include "Unary.h"
#include "gemmlowp/fixedpoint/fixedpoint.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

static LogicalResult importRelu(Layer &layer) {
  Opcode opcode = layer.getOpcode();
  float low = opcode == Opcode::RELU_N1_TO_1 ? -1 : 0;
  float high = opcode == Opcode::RELU    ? INFINITY
               : opcode == Opcode::RELU6 ? 6
                                         : 1;
  Operand input = layer.getInput(0);
  if (input.isFloat())
    return yieldUnary(layer, [&](Scalar x) {
      return std::isinf(high) ? max(x, low) : clamp(x, low, high);
    });
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  // The other forms are LiteRT's, which divides in float32.
  bool isMicro = opcode == Opcode::RELU && in.type != TensorType::UINT8;
  Multiplier multiplier = layer.getMultiplier(
      isMicro ? double(in.scale) / out.scale : in.scale / out.scale);
  return yieldUnary(layer, [&](Scalar x) {
    return out.store(multiply(in.center(x), multiplier, in.getBound()),
                     out.getRange(low, high));
  });
}

static LogicalResult importLeakyRelu(Layer &layer) {
  float alpha = layer.getOptions<schema::LeakyReluOptions>().alpha();
  Operand input = layer.getInput(0);
  if (input.isFloat())
    return yieldUnary(layer, [&](Scalar x) {
      Scalar scaled = x * alpha;
      return select(x > 0, x, scaled);
    });
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  auto getMultiplier = [&](float slope) {
    // Only LiteRT has uint8, and it works in float32.
    return layer.getMultiplier(in.type == TensorType::UINT8
                                   ? in.scale * slope / out.scale
                                   : double(in.scale) * slope / out.scale);
  };
  Multiplier positive = getMultiplier(1),
             negative = getMultiplier(std::abs(alpha));
  return yieldUnary(layer, [&](Scalar x) {
    Scalar value = in.center(x);
    Scalar above = multiply(value, positive, in.getBound());
    Scalar below = multiply(value, negative, in.getBound());
    if (alpha < 0)
      below = -below;
    return out.store(select(value >= 0, above, below));
  });
}

/// The int8 logistic function or tanh, by gemmlowp on an argument in Q4.27.
static Value buildSigmoid8(Layer &layer, const Operand &input, bool isTanh) {
  Quantization in = layer.getQuantization(input);
  Multiplier multiplier = Multiplier::get(std::ldexp(double(in.scale), 27));
  double radius = std::floor(std::ldexp(15.0, 27 - multiplier.exponent));
  return layer.lookUp(
      input.value, /*isUnsigned=*/false, [&](int32_t stored) -> int32_t {
        int32_t x = stored - in.zeroPoint;
        if (x != 0 && std::abs(x) >= radius)
          return x < 0 ? INT8_MIN : INT8_MAX;
        auto argument =
            gemmlowp::FixedPoint<int32_t, 4>::FromRaw(multiply(x, multiplier));
        int32_t y = isTanh ? gemmlowp::RoundingDivideByPOT(
                                 gemmlowp::tanh(argument).raw(), 24)
                           : gemmlowp::RoundingDivideByPOT(
                                 gemmlowp::logistic(argument).raw(), 23) +
                                 INT8_MIN;
        return std::clamp(y, INT8_MIN, INT8_MAX);
      });
}

static LogicalResult yieldSigmoid16(Layer &layer, const Operand &input,
                                    bool isTanh) {
  if (failed(layer.checkSymmetricInt16()))
    return failure();
  if (float given = layer.getOutputQuantization().scale;
      std::abs(given / 0x1p-15F - 1) > 1e-3)
    return layer.refuse("its int16 output must have scale {0:e}, but has {1:e}",
                        0x1p-15, given);
  float scale = layer.getQuantization(input).scale;
  int32_t multiplier = 0;
  int shift = 0;
  // Scales near 2^-12, and for tanh 2^-11, count as exactly that.
  float power = std::log(scale) * (1 / std::log(2.0F)),
        nearest = std::round(power);
  if (std::abs(power - nearest) < 1e-3F &&
      (nearest == -12 || (isTanh && nearest == -11))) {
    multiplier = nearest == -12 ? 3 : 6;
  } else {
    double real = scale * 12288.0;
    for (; real <= INT16_MAX / 2.0 && shift <= 30; real *= 2)
      ++shift;
    if (real >= 65536 || real < 1)
      return layer.refuse(
          "the scale of '{0}', {1:e}, is out of range for the int16 kernel",
          input.tensor->name, scale);
    multiplier = int32_t(real);
  }
  Sigmoid sigmoid(layer);
  return yieldUnary(layer, [&](Scalar x) {
    x = x.toInt(32);
    return (isTanh ? sigmoid.tanh(x, multiplier, shift)
                   : sigmoid.logistic(x, multiplier, shift))
        .toInt(16);
  });
}

static LogicalResult importSigmoid(Layer &layer) {
  bool isTanh = layer.getOpcode() == Opcode::TANH;
  Operand input = layer.getInput(0);
  if (input.isFloat())
    return yieldUnary(layer, [&](Scalar x) {
      return isTanh ? x.apply<math::TanhOp>() : logistic(x);
    });
  if (input.getType() == TensorType::INT16)
    return yieldSigmoid16(layer, input, isTanh);

  // TFLite Micro's kernels know only the output scale that converters give.
  Quantization out = layer.getOutputQuantization();
  if (out.type == TensorType::INT8 && out.scale == (isTanh ? 0x1p-7 : 0x1p-8) &&
      out.zeroPoint == (isTanh ? 0 : INT8_MIN))
    return layer.yield(buildSigmoid8(layer, input, isTanh));
  return yieldSampled(layer, [&](float x) {
    return isTanh ? std::tanh(x) : 1 / (1 + std::exp(-x));
  });
}

static int16_t saturate16(int64_t x) {
  return int16_t(std::clamp<int64_t>(x, INT16_MIN, INT16_MAX));
}

/// x * relu6(x + 3) / 6, with both factors in 16-bit fixed point.
static LogicalResult importHardSwish(Layer &layer) {
  Operand input = layer.getInput(0);
  if (input.isFloat())
    return yieldUnary(layer,
                      [](Scalar x) { return x * clamp(x + 3, 0, 6) / 6; });
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  float fineScale = in.scale / 128;
  Multiplier toOutput = layer.getMultiplier(fineScale / out.scale);
  Multiplier toGate = layer.getMultiplier(fineScale / (3.0F / 32768));
  if (toOutput.exponent > 0)
    return layer.refuse(
        "the input's scale, {0:e}, must be under 128 times the output's, {1:e}",
        in.scale, out.scale);
  auto multiply16 = [](int16_t x, Multiplier multiplier) {
    return gemmlowp::SaturatingRoundingDoublingHighMul(
        x, int16_t(multiplier.getShortSignificand()));
  };
  Range range = getRange(out.type);
  return layer.yield(
      layer.lookUp(input.value, isUnsigned(in.type), [&](int32_t stored) {
        auto fine = int16_t((stored - in.zeroPoint) * 128);
        // The gate is x / 3, saturated to [-1, 1] and then moved to [0, 1].
        int32_t gate = 0;
        if (toGate.exponent > 0)
          gate = saturate16(
              int64_t(2) *
              multiply16(
                  saturate16(fine * (int64_t(1) << (toGate.exponent - 1))),
                  toGate));
        else
          gate = gemmlowp::RoundingDivideByPOT<int32_t>(
              multiply16(fine, toGate), -toGate.exponent);
        gate = (gate + 32768) >> 1;
        int32_t y = gemmlowp::RoundingDivideByPOT(
            gate * multiply16(fine, toOutput) / 32768, -toOutput.exponent);
        return int32_t(
            std::clamp<int64_t>(y + out.zeroPoint, range.low, range.high));
      }));
}

static LogicalResult importElu(Layer &layer) {
  if (!layer.getInput(0).isFloat())
    return yieldSampled(layer,
                        [](float x) { return x < 0 ? std::exp(x) - 1 : x; });
  return yieldUnary(layer, [](Scalar x) {
    Scalar below = x.apply<math::ExpM1Op>();
    return select(x < 0, below, x);
  });
}

static LogicalResult importGelu(Layer &layer) {
  bool approximate = layer.getOptions<schema::GeluOptions>().approximate();
  constexpr auto kRootOfHalf = float(1 / llvm::numbers::sqrt2);
  constexpr auto kRootOfTwoOverPi =
      float(llvm::numbers::sqrt2 * llvm::numbers::inv_sqrtpi);
  constexpr float kCubic = 0.044715F;
  if (!layer.getInput(0).isFloat())
    return yieldSampled(layer, [&](float x) {
      return 0.5F * x *
             (approximate
                  ? 1 + std::tanh(kRootOfTwoOverPi * (x + kCubic * x * x * x))
                  : std::erfc(x * -kRootOfHalf));
    });
  return yieldUnary(layer, [&](Scalar x) {
    Scalar curve = approximate ? ((x + x * kCubic * x * x) * kRootOfTwoOverPi)
                                     .apply<math::TanhOp>()
                               : (x * kRootOfHalf).apply<math::ErfOp>();
    curve = curve + 1;
    return x * 0.5 * curve;
  });
}

ArrayRef<OperatorInfo> getActivationOperators() {
  constexpr TypeSet kTypes = kQuantized | kFloat;
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::ELU, importElu, {}, kInt8 | kFloat, Code::Table},
      {Opcode::GELU, importGelu, {}, kTypes, Code::Table},
      {Opcode::HARD_SWISH,
       importHardSwish,
       {},
       kInt8 | kUInt8 | kFloat,
       Code::Table},
      {Opcode::LEAKY_RELU, importLeakyRelu, {}, kTypes, Code::Table},
      {Opcode::LOGISTIC, importSigmoid, {}, kTypes, Code::Table},
      {Opcode::RELU, importRelu, {}, kTypes, Code::Packed},
      {Opcode::RELU6, importRelu, {}, kTypes, Code::Packed},
      {Opcode::RELU_0_TO_1, importRelu, {}, kTypes, Code::Packed},
      {Opcode::RELU_N1_TO_1, importRelu, {}, kTypes, Code::Packed},
      {Opcode::TANH, importSigmoid, {}, kTypes, Code::Table},
  };
  return kOperators;
}

} // namespace rvp::tflite
