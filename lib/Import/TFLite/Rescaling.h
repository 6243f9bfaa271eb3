//===- Rescaling.h - Operands whose scales differ ---------------*- C++ -*-===//
//
// Several kernels of the interpreters take for granted that their operands
// share a scale, and give wrong values where a file says otherwise.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_TFLITE_RESCALING_H
#define RVP_LIB_IMPORT_TFLITE_RESCALING_H

#include "Layer.h"

namespace rvp::tflite {

using ImportFunction = LogicalResult (*)(Layer &);

/// Whether a stored value is less than one step from meaning in `to` what it
/// means in `from`. A tensor without a scale fits any other.
bool sharesScale(const Tensor &from, const Tensor &to);

/// Returns the values of `operand` in the scale of `to`.
Value rescale(Layer &layer, const Operand &operand, const Tensor &to);

/// Imports an operator that only moves or picks stored values, and rescales
/// those whose tensors differ in scale from its outputs.
LogicalResult importInOutputScale(Layer &layer, ImportFunction import);

template <ImportFunction Import>
LogicalResult inOutputScale(Layer &layer) {
  return importInOutputScale(layer, Import);
}

/// Imports the float form of a quantised operator of one input and one output,
/// for scales that its integer form does not take.
LogicalResult importInFloat(Layer &layer, ImportFunction import);

/// Refuses arithmetic on wide integers that would ignore their scales.
LogicalResult checkWideScales(Layer &layer);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_RESCALING_H
