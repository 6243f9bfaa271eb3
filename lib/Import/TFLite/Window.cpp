//===- Window.cpp - Windows that slide over an image ----------------------===//

#include "Window.h"

using namespace rvp::tflite;

LogicalResult WindowAxis::place(Layer &layer, int64_t inputSize,
                                schema::Padding padding) {
  if (size < 1 || stride < 1 || dilation < 1)
    return layer.refuse("a window's size, stride and dilation must be "
                        "positive, but are {0}, {1} and {2}",
                        size, stride, dilation);
  if (padding != schema::Padding::SAME && padding != schema::Padding::VALID)
    return layer.refuse("the padding must be SAME or VALID, but is {0}",
                        int(padding));
  int64_t extent = (size - 1) * dilation + 1;
  if (padding == schema::Padding::VALID && extent > inputSize)
    return layer.refuse(
        "a window of {0} with VALID padding does not fit an input of {1}",
        extent, inputSize);
  int64_t starts =
      padding == schema::Padding::SAME ? inputSize : inputSize - extent + 1;
  outputSize = llvm::divideCeilSigned(starts, stride);
  // A step that is never taken should not reach index arithmetic.
  if (outputSize == 1)
    stride = 1;
  if (size == 1)
    dilation = 1;
  int64_t total =
      std::max<int64_t>((outputSize - 1) * stride + extent - inputSize, 0);
  padBefore = total / 2;
  padAfter = total - padBefore;
  return success();
}

LogicalResult Window::place(Layer &layer, const Operand &input,
                            schema::Padding padding) {
  if (failed(layer.checkRank(input, 4)))
    return failure();
  Shape shape(input.getShape());
  if (failed(rows.place(layer, shape[1], padding)) ||
      failed(columns.place(layer, shape[2], padding)))
    return failure();
  shape[1] += rows.padBefore + rows.padAfter;
  shape[2] += columns.padBefore + columns.padAfter;
  return layer.checkNewShape(shape);
}

Value Window::pad(TensorBuilder &builder, Value input,
                  mlir::TypedAttr value) const {
  return builder.pad(input, {0, rows.padBefore, columns.padBefore, 0},
                     {0, rows.padAfter, columns.padAfter, 0}, value);
}
