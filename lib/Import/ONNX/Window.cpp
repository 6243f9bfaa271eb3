//===- Window.cpp - Windows that slide over an image ----------------------===//

#include "Window.h"

using namespace mlir;

namespace rvp::onnx {

LogicalResult Window::read(Node &node, const Tensor &input,
                           ArrayRef<int64_t> kernel) {
  size_t rank = input.getRank() - 2;
  auto get = [&](StringRef name, ArrayRef<int64_t> fallback, size_t count,
                 int64_t least) {
    Shape list = node.getIntegers(name, fallback);
    if (list.size() != count || *llvm::min_element(list) < least)
      (void)node.refuse("its {0} must be {1} numbers from {2} up, but are {3}",
                        name, count, least, toString(list));
    return list;
  };
  Shape sizes = get("kernel_shape", kernel, rank, 1);
  Shape strides = get("strides", Shape(rank, 1), rank, 1);
  Shape dilations = get("dilations", Shape(rank, 1), rank, 1);
  Shape pads = get("pads", Shape(2 * rank, 0), 2 * rank, 0);
  automaticPadding = node.getChoice(
      "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (node.isRefused() || failed(node.checkNewShape(sizes)))
    return failure();
  if (automaticPadding != "NOTSET")
    pads.assign(2 * rank, 0);
  for (size_t i : llvm::seq(rank))
    axes.push_back({sizes[i], strides[i], dilations[i], pads[i], pads[rank + i],
                    input.getSize(int64_t(i) + 2)});
  return success();
}

LogicalResult Window::place(Node &node, const Tensor &input) {
  bool roundsUp = node.getInteger("ceil_mode", 0);
  Shape padded{input.getSize(0), input.getSize(1)};
  for (WindowAxis &axis : axes) {
    if (automaticPadding.starts_with("SAME")) {
      int64_t last = (axis.inputSize - 1) / axis.stride * axis.stride;
      int64_t total =
          std::max<int64_t>(last + axis.getSpan() - axis.inputSize, 0);
      axis.padBefore = (total + (automaticPadding == "SAME_LOWER")) / 2;
      axis.padAfter = total - axis.padBefore;
    }
    int64_t room = axis.padBefore + axis.inputSize + axis.padAfter;
    int64_t steps = llvm::divideFloorSigned(room - axis.getSpan(), axis.stride);
    // A last window may hang over the end, but not start in the padding.
    if (roundsUp && automaticPadding == "NOTSET") {
      steps = llvm::divideCeilSigned(room - axis.getSpan(), axis.stride);
      steps -= steps * axis.stride >= axis.padBefore + axis.inputSize;
    }
    if (steps < 0)
      return node.refuse("its window spans {0} elements, but the padded input "
                         "has only {1}",
                         axis.getSpan(), room);
    axis.outputSize = steps + 1;
    padded.push_back(std::max(room, steps * axis.stride + axis.getSpan()));
  }
  return node.checkNewShape(padded);
}

Shape Window::getSizes() const {
  return llvm::map_to_vector(axes,
                             [](const WindowAxis &axis) { return axis.size; });
}

Shape Window::getOutputShape(int64_t batch, ArrayRef<int64_t> channels) const {
  Shape shape{batch};
  for (const WindowAxis &axis : axes)
    shape.push_back(axis.outputSize);
  llvm::append_range(shape, channels);
  return shape;
}

Access Window::slide(Builder &builder, Value input, TypedAttr padding,
                     int64_t firstTap, AffineExpr channel) const {
  Shape low{0}, high{0};
  SmallVector<AffineExpr> indices{builder.getAffineDimExpr(0)};
  for (auto [i, axis] : llvm::enumerate(axes)) {
    int64_t end = (axis.outputSize - 1) * axis.stride + axis.getSpan();
    low.push_back(axis.padBefore);
    high.push_back(std::max<int64_t>(end - axis.padBefore - axis.inputSize, 0));
    indices.push_back(builder.getAffineDimExpr(i + 1) * axis.stride +
                      builder.getAffineDimExpr(firstTap + i) * axis.dilation);
  }
  low.push_back(0);
  high.push_back(0);
  indices.push_back(channel);
  return {builder.pad(input, low, high, padding), indices};
}

} // namespace rvp::onnx
