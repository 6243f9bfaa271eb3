//===- Unary.h - Functions of one tensor ------------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_UNARY_H
#define RVP_LIB_IMPORT_TFLITE_UNARY_H

#include "Layer.h"

namespace rvp::tflite {

/// The logistic function of a float.
Scalar logistic(Scalar x);

/// Ends `layer` with `body` applied to each element of its first input.
LogicalResult yieldUnary(Layer &layer, llvm::function_ref<Scalar(Scalar)> body);

/// Ends a quantised layer with a table of `function`, sampled in float32 as
/// TFLite does: of every value for 8 bits, and interpolated for 16.
LogicalResult yieldSampled(Layer &layer,
                           llvm::function_ref<float(float)> function);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_UNARY_H
