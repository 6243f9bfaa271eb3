//===- DynamicRange.h - Float layers with integer weights -------*- C++ -*-===//
//
// As in LiteRT's hybrid kernels, each row or image of the input is quantised to
// int8 by its own range, and the integer sums are scaled back to floats.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_TFLITE_DYNAMICRANGE_H
#define RVP_LIB_IMPORT_TFLITE_DYNAMICRANGE_H

#include "Contraction.h"

namespace rvp::tflite {

/// Checks the integer weights of a float layer, and returns the scale of each
/// channel along `channelAxis`.
SmallVector<float> getWeightScales(Layer &layer, const Operand &weights,
                                   int64_t channelAxis);

/// Returns the real values of such weights, whose channels are along axis 0.
Value dequantizeWeights(Layer &layer, const Operand &weights);

/// Gives the contraction of a float layer its dynamic range, if `weights` are
/// integers.
LogicalResult setUpDynamicRange(Layer &layer, Contraction &contraction,
                                const Operand &weights, int64_t channelAxis,
                                bool isAsymmetric = true);

/// Quantises a float `input` by its range over `axes`, if `contraction` has a
/// dynamic range. Any other input stays as it is.
Value quantizeInput(Layer &layer, Contraction &contraction, Value input,
                    ArrayRef<int64_t> axes);

/// Returns the floats of a contraction with a dynamic range. An input that is
/// not yet quantised gets a scale for each sum's run of elements.
Value buildDynamicRange(Layer &layer, Contraction contraction,
                        Activation activation);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_DYNAMICRANGE_H
