//===- Weights.cpp - The scales of weights and biases ---------------------===//

#include "Weights.h"

#include "DynamicRange.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

LogicalResult checkWeightType(Layer &layer, const Operand &input,
                              const Operand &weights,
                              ArrayRef<TensorType> integerTypes) {
  if (!input.isFloat())
    return layer.checkType(weights, integerTypes);
  using T = TensorType;
  return layer.checkType(weights, {T::FLOAT32, T::INT8, T::UINT8, T::INT4});
}

/// Returns the entry for `channel` of a list that may have one for all.
template <typename T>
static T getFor(ArrayRef<T> values, size_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

Value getBiasInScale(Layer &layer, const Operand &bias,
                     ArrayRef<double> sumScales, double outputScale) {
  const Tensor &tensor = *bias.tensor;
  size_t channels = countElements(bias.getShape());
  Value vector = layer.reshape(bias.value, int64_t(channels));
  if (tensor.scales.empty())
    return vector;
  for (size_t count : {tensor.scales.size(), tensor.zeroPoints.size()})
    if (count > 1 && count != channels) {
      layer.reject("the bias '{0}' must have one scale and zero point, or one "
                   "for each of its {1} channels, but has {2}",
                   tensor.name, channels, count);
      return vector;
    }

  DenseElementsAttr stored = getConstant(vector);
  Range range = getRange(tensor.type);
  SmallVector<int64_t> values;
  bool isOff = false;
  for (size_t channel = 0; channel < channels; ++channel) {
    double wanted = getFor(sumScales, channel);
    double scale = getFor(tensor.scales, channel);
    // Converters round the product of the scales to float32, or leave it 0.
    double ratio =
        scale == 0 || std::abs(scale / wanted - 1) < 1e-6 ? 1 : scale / wanted;
    double zeroPoint = tensor.zeroPoints.empty()
                           ? 0
                           : double(getFor(tensor.zeroPoints, channel));
    double value =
        stored ? stored.getValues<APInt>()[channel].signedRoundToDouble()
               : double(range.high);
    double meant = (value - zeroPoint) * ratio;
    isOff |= !(std::abs(meant - value) * wanted < outputScale / 2);
    if (isOff && (!stored || !(std::abs(meant) < 0x1p62))) {
      layer.reject("the bias '{0}' must have zero point 0 and the product of "
                   "the input's and the weights' scales, {1:e}, but has {2:e}",
                   tensor.name, wanted, scale);
      return vector;
    }
    values.push_back(std::llround(meant));
  }
  return isOff ? layer.constant(values, 64) : vector;
}

/// Takes the zero point of `weights` if they have one, and else subtracts that
/// of each channel from them.
static void takeZeroPoints(Layer &layer, Quantization &quantization,
                           Operand &weights, int64_t channelAxis) {
  ArrayRef<llvm::support::little64_t> zeroPoints = weights.tensor->zeroPoints;
  if (llvm::all_equal(zeroPoints)) {
    quantization.zeroPoint = layer.getZeroPoint(*weights.tensor);
    return;
  }
  ArrayRef<int64_t> shape = weights.getShape();
  if (int64_t(zeroPoints.size()) != shape[channelAxis] ||
      weights.tensor->quantizedAxis != channelAxis ||
      isUnsigned(weights.getType()) ||
      !llvm::all_of(zeroPoints, llvm::isInt<8>))
    return layer.reject("'{0}' must have one zero point, or an int8 for each "
                        "of the {1} channels along axis {2}",
                        weights.tensor->name, shape[channelAxis], channelAxis);
  if (failed(layer.checkConstant(weights)))
    return;

  int64_t run = countElements(shape.drop_front(channelAxis + 1));
  SmallVector<int64_t> centered;
  for (auto [index, weight] :
       llvm::enumerate(getConstant(weights.value).getValues<int8_t>()))
    centered.push_back(weight - zeroPoints[index / run % zeroPoints.size()]);
  if (!llvm::all_of(centered, llvm::isInt<8>))
    quantization.type = TensorType::INT16;
  weights.value = layer.reshape(
      layer.constant(centered, getBitWidth(quantization.type)), shape);
}

LogicalResult setUpWeights(Layer &layer, Contraction &contraction,
                           const Operand &input, Operand &weights,
                           const Operand &bias, int64_t channelAxis) {
  using T = TensorType;
  SmallVector<T> weightTypes = {T::INT8, T::INT4}, biasTypes = {T::INT32};
  if (input.getType() == T::UINT8)
    weightTypes = {T::UINT8};
  else if (input.getType() == T::INT16)
    biasTypes = {T::INT64, T::INT32, T::INT16};
  else if (input.isFloat())
    biasTypes = {T::FLOAT32};
  if (failed(checkWeightType(layer, input, weights, weightTypes)))
    return failure();

  int64_t channels = weights.getShape()[channelAxis];
  if (bias) {
    if (failed(layer.checkType(bias, biasTypes)))
      return failure();
    if (countElements(bias.getShape()) != channels)
      return layer.checkShape(bias, channels);
    contraction.bias = layer.reshape(bias.value, channels);
  }
  if (input.isFloat())
    return setUpDynamicRange(layer, contraction, weights, channelAxis);

  Quantization in = contraction.inputQuantization =
      layer.getQuantization(input);
  Quantization out = contraction.outputQuantization =
      layer.getOutputQuantization();
  contraction.isWide =
      input.getType() == T::INT16 && (!bias || bias.getType() != T::INT32);

  ArrayRef<float> scales = weights.tensor->scales;
  if (scales.size() != 1 && (int64_t(scales.size()) != channels ||
                             weights.tensor->quantizedAxis != channelAxis ||
                             input.getType() == T::UINT8))
    return layer.refuse("'{0}' must have one scale, or if it is int8 one for "
                        "each of the {1} channels "
                        "along axis {2}, but has {3} along axis {4}",
                        weights.tensor->name, channels, channelAxis,
                        scales.size(), weights.tensor->quantizedAxis);
  contraction.weightQuantization = {weightTypes.front()};
  takeZeroPoints(layer, contraction.weightQuantization, weights, channelAxis);

  SmallVector<double> sumScales;
  for (float scale : scales) {
    // Only LiteRT has uint8, and it multiplies the scales in float32.
    sumScales.push_back(input.getType() == T::UINT8 ? in.scale * scale
                                                    : double(in.scale) * scale);
    contraction.multipliers.push_back(
        layer.getMultiplier(sumScales.back() / out.scale));
  }
  if (bias)
    contraction.bias = getBiasInScale(layer, bias, sumScales, out.scale);
  return success(layer.getRefusal().empty());
}

} // namespace rvp::tflite
