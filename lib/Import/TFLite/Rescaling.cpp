//===- Rescaling.cpp - Operands whose scales differ -----------------------===//

#include "Rescaling.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

/// To TFLite a scale of 0 is none.
static bool hasScale(const Tensor &tensor) {
  return llvm::any_of(tensor.scales, [](float scale) { return scale != 0; });
}

static int64_t getFirstZeroPoint(const Tensor &tensor) {
  return tensor.zeroPoints.empty() ? 0 : int64_t(tensor.zeroPoints.front());
}

bool sharesScale(const Tensor &from, const Tensor &to) {
  if (!isInteger(from.type) || !hasScale(from) || !hasScale(to) ||
      (from.scales == to.scales && from.zeroPoints == to.zeroPoints))
    return true;
  if (from.scales.size() != 1 || to.scales.size() != 1)
    return false;
  double ratio = double(from.scales.front()) / to.scales.front();
  auto isKept = [&](double stored) {
    double meant = (stored - double(getFirstZeroPoint(from))) * ratio;
    return std::abs(meant + double(getFirstZeroPoint(to)) - stored) < 1;
  };
  Range range = getRange(from.type);
  return isKept(double(range.low)) && isKept(double(range.high));
}

Value rescale(Layer &layer, const Operand &operand, const Tensor &to) {
  if (operand.getType() != to.type || sharesScale(*operand.tensor, to))
    return operand.value;
  if (!isNarrow(to.type)) {
    layer.reject("'{0}' is {1} and must have the scale and zero point of "
                 "'{2}'; put a QUANTIZE between them",
                 operand.tensor->name, toString(to.type), to.name);
    return operand.value;
  }
  Quantization out = layer.getQuantization(to);
  if (operand.tensor->scales.size() != 1)
    return layer.map(layer.dequantize(operand),
                     [&](Scalar x) { return out.quantize(x); });

  Quantization in = layer.getQuantization(operand);
  double ratio = double(in.scale) / out.scale;
  // Weights and first values of variables have to stay constants.
  if (DenseElementsAttr values = getConstant(operand.value))
    return layer.constant(
        values.mapValues(values.getElementType(), [&](const APInt &value) {
          double stored = value.roundToDouble(!isUnsigned(in.type));
          Range range = getRange(out.type);
          double result = std::clamp(
              std::round((stored - in.zeroPoint) * ratio) + out.zeroPoint,
              double(range.low), double(range.high));
          return APInt(64, int64_t(result)).trunc(value.getBitWidth());
        }));
  Multiplier multiplier = layer.getMultiplier(ratio);
  return layer.map(operand.value, [&](Scalar x) {
    return out.store(multiply(in.center(x), multiplier, in.getBound()));
  });
}

LogicalResult importInOutputScale(Layer &layer, ImportFunction import) {
  if (layer.getNumOutputs() == 1) {
    for (auto [index, input] : llvm::enumerate(layer.getInputs()))
      if (input)
        layer.setInput(
            index, {input.tensor, rescale(layer, input, layer.getOutput())});
    return import(layer);
  }

  // The outputs are parts of the one input that has a scale.
  if (failed(import(layer)))
    return failure();
  const Operand *whole = llvm::find_if(layer.getInputs(), [](Operand input) {
    return input && hasScale(*input.tensor);
  });
  if (whole == layer.getInputs().end())
    return success();
  SmallVector<Value> parts;
  for (auto [index, part] : llvm::enumerate(layer.getResults()))
    parts.push_back(
        rescale(layer, {whole->tensor, part}, layer.getOutput(index)));
  return layer.yield(parts);
}

LogicalResult importInFloat(Layer &layer, ImportFunction import) {
  auto asFloat = [](Tensor tensor) {
    tensor.type = TensorType::FLOAT32;
    tensor.scales = {};
    tensor.zeroPoints = {};
    return tensor;
  };
  Operand input = layer.getInput(0);
  const Tensor &output = layer.getOutput();
  Tensor realInput = asFloat(*input.tensor), realOutput = asFloat(output);
  layer.setInput(0, {&realInput, layer.dequantize(input)});
  layer.setOutput(realOutput);
  LogicalResult imported = import(layer);
  layer.setInput(0, input);
  layer.setOutput(output);
  if (failed(imported))
    return failure();
  Quantization out = layer.getOutputQuantization();
  return layer.yield(layer.map(layer.getResults().front(),
                               [&](Scalar x) { return out.quantize(x); }));
}

LogicalResult checkWideScales(Layer &layer) {
  SmallVector<const Tensor *> scaled;
  auto add = [&](const Tensor &tensor) {
    if (isInteger(tensor.type) && getBitWidth(tensor.type) >= 32 &&
        hasScale(tensor))
      scaled.push_back(&tensor);
  };
  for (const Operand &input : layer.getInputs())
    if (input)
      add(*input.tensor);
  for (int64_t i = 0; i < layer.getNumOutputs(); ++i)
    add(layer.getOutput(i));

  // All other operators give the same in any one scale.
  bool needsUnits = llvm::is_contained(
      {Opcode::DIV, Opcode::FLOOR_DIV, Opcode::MUL, Opcode::REDUCE_PROD,
       Opcode::SIGN, Opcode::SQUARE, Opcode::SQUARED_DIFFERENCE},
      layer.getOpcode());
  for (const Tensor *tensor : scaled) {
    float scale = needsUnits ? 1 : scaled.front()->scales.front();
    if (tensor->scales != ArrayRef(scale) || getFirstZeroPoint(*tensor) != 0)
      return layer.refuse(
          "'{0}' is {1} and must have scale {2:e} and zero point 0, but has "
          "{3:e} and {4}; compute on int16 or float32",
          tensor->name, toString(tensor->type), scale, tensor->scales.front(),
          getFirstZeroPoint(*tensor));
  }
  return success();
}

} // namespace rvp::tflite
