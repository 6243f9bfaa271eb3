//===- Window.h - Windows that slide over an image --------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_WINDOW_H
#define RVP_LIB_IMPORT_TFLITE_WINDOW_H

#include "Layer.h"

namespace rvp::tflite {

/// The window of a convolution or a pooling along one axis.
struct WindowAxis {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;

  // These follow from the size of the input.
  int64_t outputSize = 0;
  int64_t padBefore = 0;
  int64_t padAfter = 0;

  /// Checks the window, and places it over `inputSize` elements.
  LogicalResult place(Layer &layer, int64_t inputSize, schema::Padding padding);
  /// Returns the index into the padded input.
  AffineExpr getIndex(AffineExpr output, AffineExpr tap) const {
    return output * stride + tap * dilation;
  }
};

struct Window {
  WindowAxis rows;
  WindowAxis columns;

  /// Places the window over `input`, which has the axes N, H, W and C.
  LogicalResult place(Layer &layer, const Operand &input,
                      schema::Padding padding);
  Value pad(TensorBuilder &builder, Value input, mlir::TypedAttr value) const;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_WINDOW_H
