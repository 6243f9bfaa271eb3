//===- Unary.cpp - Functions of one tensor --------------------------------===//

#include "Unary.h"

#include "FixedPoint.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

namespace rvp::tflite {

Scalar logistic(Scalar x) {
  Scalar divisor = (-x).apply<mlir::math::ExpOp>() + 1;
  return x.like(1) / divisor;
}

LogicalResult yieldUnary(Layer &layer,
                         llvm::function_ref<Scalar(Scalar)> body) {
  return layer.yield(layer.map(layer.getInput(0).value, body));
}

LogicalResult yieldSampled(Layer &layer,
                           llvm::function_ref<float(float)> function) {
  Operand input = layer.getInput(0);
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  if (in.type == TensorType::INT16) {
    if (failed(layer.checkSymmetricInt16()))
      return failure();
    InterpolatedTable table(layer, in.scale, in.zeroPoint, out.scale, function);
    return yieldUnary(layer,
                      [&](Scalar x) { return table(x.toInt(32)).toInt(16); });
  }
  Range range = getRange(out.type);
  float gain = 1 / out.scale;
  return layer.yield(
      layer.lookUp(input.value, isUnsigned(in.type), [&](int32_t x) {
        float y =
            std::round(function(in.scale * float(x - in.zeroPoint)) * gain) +
            float(out.zeroPoint);
        return int32_t(
            std::fmin(std::fmax(y, float(range.low)), float(range.high)));
      }));
}

} // namespace rvp::tflite
