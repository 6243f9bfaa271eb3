//===- DynamicRange.cpp - Float layers with integer weights ---------------===//

#include "DynamicRange.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

SmallVector<float> getWeightScales(Layer &layer, const Operand &weights,
                                   int64_t channelAxis) {
  const Tensor &tensor = *weights.tensor;
  int64_t channels = weights.getShape()[channelAxis];
  auto isScale = [](float scale) { return std::isfinite(scale) && scale >= 0; };
  if (tensor.scales.size() != 1 && (int64_t(tensor.scales.size()) != channels ||
                                    tensor.quantizedAxis != channelAxis))
    layer.reject("'{0}' must have one scale, or one for each of the {1} "
                 "channels along axis {2}, but has {3} along axis {4}",
                 tensor.name, channels, channelAxis, tensor.scales.size(),
                 tensor.quantizedAxis);
  else if (!llvm::all_of(tensor.scales, isScale))
    layer.reject("the scales of '{0}' must be finite and not negative",
                 tensor.name);
  // Old converters call these weights uint8, but they are signed all the same.
  for (int64_t zeroPoint : tensor.zeroPoints)
    if (zeroPoint != 0)
      layer.reject("the weights of a float32 layer must have zero point 0, but "
                   "'{0}' has {1}; put a DEQUANTIZE before it",
                   tensor.name, zeroPoint);
  if (failed(layer.checkConstant(weights)) || !layer.getRefusal().empty())
    return SmallVector<float>(channels, 1);
  return tensor.scales.size() == 1
             ? SmallVector<float>(channels, tensor.scales.front())
             : SmallVector<float>(tensor.scales);
}

Value dequantizeWeights(Layer &layer, const Operand &weights) {
  Value scales = layer.constant(getWeightScales(layer, weights, 0));
  return layer.generate(weights.getShape(),
                        {{weights.value, layer.loops(weights.getRank())},
                         {scales, layer.loops(1)}},
                        [](Scalars x) { return x[0].toFloat() * x[1]; });
}

LogicalResult setUpDynamicRange(Layer &layer, Contraction &contraction,
                                const Operand &weights, int64_t channelAxis,
                                bool isAsymmetric) {
  if (weights.isFloat())
    return success();
  DynamicRange &range = contraction.dynamicRange.emplace();
  range.weightScales = getWeightScales(layer, weights, channelAxis);
  range.isAsymmetric = isAsymmetric;
  return success(layer.getRefusal().empty());
}

/// Rounds ties away from zero. NaN gives `low`.
static Scalar roundToByte(Scalar x, int low) {
  x = min(max(x.like(low), x), INT8_MAX);
  // The sum of a half and the float below it would round up to 1.
  Scalar nudge =
      x.like(std::nextafter(0.5F, 0.0F)).apply<math::CopySignOp>(x.getValue());
  return (x + nudge).floatToInt().toInt(8);
}

Value quantizeInput(Layer &layer, Contraction &contraction, Value input,
                    ArrayRef<int64_t> axes) {
  if (!contraction.dynamicRange || !getElementTypeOrSelf(input).isF32())
    return input;
  DynamicRange &range = *contraction.dynamicRange;
  // Floats of one sign are ordered as their bits, which needs no FPU. A NaN
  // comes out as the extreme, and so reaches the results.
  auto findExtreme = [&](int32_t first, Body step) {
    return layer.reduce(input, axes, layer.getI32IntegerAttr(first), step);
  };
  // The inverse of a smaller step would be infinite. An infinite one becomes
  // NaN, so that no activation can hide it.
  auto toStep = [](Scalar x) {
    return max(x + x * 0, double(std::numeric_limits<float>::min()));
  };
  auto invert = [&](Value steps) {
    return layer.map(steps, [](Scalar step) { return step.like(1) / step; });
  };

  if (!range.isAsymmetric) {
    Value largest = findExtreme(
        0, [](Scalars x) { return max(x[1], x[0].toBits() & INT32_MAX); });
    range.steps = layer.map(
        largest, [&](Scalar x) { return toStep(x.fromBits() / INT8_MAX); });
    return layer.map({input, invert(range.steps)}, [](Scalars x) {
      return roundToByte(x[0] * x[1], -INT8_MAX);
    });
  }
  Value high =
      findExtreme(0, [](Scalars x) { return max(x[1], x[0].toBits()); });
  Value low = findExtreme(INT32_MIN, [](Scalars x) {
    return max(x[1], x[0].toBits(), /*isUnsigned=*/true);
  });
  range.steps = layer.map({high, low}, [&](Scalars x) {
    return toStep(x[0].fromBits() / UINT8_MAX - x[1].fromBits() / UINT8_MAX);
  });
  range.zeroPoints = layer.map({low, range.steps}, [](Scalars x) {
    return roundToByte(x[1].like(INT8_MIN) - x[0].fromBits() / x[1], INT8_MIN);
  });
  return layer.map({input, invert(range.steps), range.zeroPoints},
                   [](Scalars x) {
                     Scalar steps = x[0] * x[1];
                     return roundToByte(steps + x[2].toFloat(), INT8_MIN);
                   });
}

static bool isReduced(const Contraction &contraction, AffineExpr index) {
  auto loop = dyn_cast<AffineDimExpr>(index);
  return loop && loop.getPosition() >= contraction.shape.size();
}

namespace {
/// For each channel, the sum of its weights.
struct WeightSums {
  explicit WeightSums(const Contraction &contraction);

  Shape shape;
  SmallVector<AffineExpr> indices;
  SmallVector<int64_t> values;
  /// The largest sum of their sizes.
  int64_t bound = 0;
};
} // namespace

WeightSums::WeightSums(const Contraction &contraction) {
  const Access &weights = contraction.weights;
  // Axis by axis, which sum each element belongs to.
  SmallVector<int32_t> owners = {0};
  for (auto [index, size] :
       llvm::zip_equal(weights.indices, getShape(weights.tensor))) {
    bool isKept = !isReduced(contraction, index);
    if (isKept) {
      shape.push_back(size);
      indices.push_back(index);
    }
    for (int32_t owner : std::exchange(owners, {}))
      for (int64_t i = 0; i < size; ++i)
        owners.push_back(isKept ? int32_t(owner * size + i) : owner);
  }
  values.resize(countElements(shape));
  SmallVector<int64_t> sizes(values.size());
  for (auto [owner, weight] : llvm::zip_equal(
           owners, getConstant(weights.tensor).getValues<int8_t>())) {
    values[owner] += weight;
    bound = std::max(bound, sizes[owner] += std::abs(weight));
  }
}

Value buildDynamicRange(Layer &layer, Contraction contraction,
                        Activation activation) {
  Access &input = contraction.input;
  Shape axes;
  for (auto [axis, index] : llvm::enumerate(input.indices))
    if (isReduced(contraction, index))
      axes.push_back(int64_t(axis));
  input.tensor = quantizeInput(layer, contraction, input.tensor, axes);
  const DynamicRange &range = *contraction.dynamicRange;

  WeightSums weightSums(contraction);
  unsigned bits = weightSums.bound * UINT8_MAX > INT32_MAX ? 64 : 32;
  ArrayRef<int64_t> shape = contraction.shape;
  Value sums = layer.accumulate(
      layer.fill(shape, layer.getNumber(layer.getIntegerType(bits), 0)),
      contraction.numReductions, {input, contraction.weights}, [&](Scalars x) {
        Scalar element = x[0].toInt(bits);
        return x[2] + element * x[1].toInt(bits);
      });

  auto byRow = [&](Value tensor) {
    Access access{tensor, input.indices};
    for (auto [index, size] : llvm::zip_equal(access.indices, getShape(tensor)))
      if (size == 1)
        index = layer.getAffineConstantExpr(0);
    return access;
  };
  auto byChannel = [&](Value vector) {
    return layer.broadcast(
        layer.reshape(vector, shape.take_back(contraction.numChannelDims)),
        shape);
  };
  SmallVector<Access> operands = {layer.broadcast(sums, shape),
                                  byChannel(layer.constant(range.weightScales)),
                                  byRow(range.steps)};
  if (range.zeroPoints)
    operands.append({byRow(range.zeroPoints),
                     {layer.reshape(layer.constant(weightSums.values, bits),
                                    weightSums.shape),
                      weightSums.indices}});
  if (contraction.bias)
    operands.push_back(byChannel(contraction.bias));
  return layer.generate(shape, operands, [&](Scalars x) {
    Scalar sum = range.zeroPoints ? x[0] - x[3].toInt(bits) * x[4] : x[0];
    Scalar real = sum.toFloat() * x[1] * x[2];
    if (contraction.bias)
      real = real + x.back();
    return contraction.isActivated ? activate(real, activation) : real;
  });
}

} // namespace rvp::tflite
