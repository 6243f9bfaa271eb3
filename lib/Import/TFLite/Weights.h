//===- Weights.h - The scales of weights and biases -------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_WEIGHTS_H
#define RVP_LIB_IMPORT_TFLITE_WEIGHTS_H

#include "Contraction.h"

namespace rvp::tflite {

/// Checks that `weights` have the type of a float `input`, or else one of
/// `integerTypes`. Those of a dynamic-range layer pass too.
LogicalResult checkWeightType(Layer &layer, const Operand &input,
                              const Operand &weights,
                              ArrayRef<TensorType> integerTypes);

/// Checks the types of a layer with weights and fills in the bias and the
/// quantisation. `weights` has its channels along `channelAxis`, and gets
/// another value if they differ in their zero points.
LogicalResult setUpWeights(Layer &layer, Contraction &contraction,
                           const Operand &input, Operand &weights,
                           const Operand &bias, int64_t channelAxis);

/// Returns `bias` in the scale of the sums, which is one of `sumScales` for
/// each channel or one for all. It stays as it is unless that would move an
/// output, whose scale is `outputScale`, by half a step.
Value getBiasInScale(Layer &layer, const Operand &bias,
                     ArrayRef<double> sumScales, double outputScale);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_WEIGHTS_H
