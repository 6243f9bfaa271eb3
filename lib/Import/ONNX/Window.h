//===- Window.h - Windows that slide over an image --------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_WINDOW_H
#define RVP_LIB_IMPORT_ONNX_WINDOW_H

#include "Node.h"

namespace rvp::onnx {

/// The window of a convolution or a pooling along one axis.
struct WindowAxis {
  int64_t size = 1, stride = 1, dilation = 1;
  int64_t padBefore = 0, padAfter = 0;
  int64_t inputSize = 0, outputSize = 0;

  int64_t getSpan() const { return (size - 1) * dilation + 1; }
};

/// It slides over a tensor whose channels are stored last.
struct Window {
  /// Reads the attributes, for an input that has N and C as its first axes.
  /// `kernel` is the size if no attribute gives it.
  LogicalResult read(Node &node, const Tensor &input, ArrayRef<int64_t> kernel);
  /// Finds the size of the output, and any automatic padding.
  LogicalResult place(Node &node, const Tensor &input);

  int64_t getRank() const { return int64_t(axes.size()); }
  Shape getSizes() const;
  /// Returns the loops of a result: the batch, the pixels, then `channels`.
  Shape getOutputShape(int64_t batch, ArrayRef<int64_t> channels) const;
  /// Reads the padded `input`, with the taps in the loops from `firstTap` on.
  Access slide(Builder &builder, Value input, mlir::TypedAttr padding,
               int64_t firstTap, AffineExpr channel) const;

  SmallVector<WindowAxis, 2> axes;
  StringRef automaticPadding;
};

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_WINDOW_H
