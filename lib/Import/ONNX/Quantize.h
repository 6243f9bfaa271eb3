//===- Quantize.h - From real numbers to integers and back ------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_QUANTIZE_H
#define RVP_LIB_IMPORT_ONNX_QUANTIZE_H

#include "Builder.h"

namespace rvp::onnx {

/// Returns what `integers` mean. It builds nothing.
Tensor dequantize(const Tensor &integers, const Quantizer &quantizer);

/// Rounds the meaning of `reals` once, with ties to even.
Tensor quantize(Builder &builder, const Tensor &reals,
                const Quantizer &quantizer);

/// Quantises one float by dividing in float64, which decides every float32
/// right. `scale` is a float64 and `zeroPoint` an i32.
Scalar quantizeByDivision(Scalar x, Scalar scale, Scalar zeroPoint,
                          ElementType type);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_QUANTIZE_H
