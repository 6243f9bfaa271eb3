//===- Convolution.cpp - Convolutions -------------------------------------===//

#include "../Contraction.h"
#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Window.h"

using namespace mlir;

namespace rvp::onnx {

/// Convolves with a `filter` whose axes are the output channel, the taps, and
/// the input channel within a group. The result has its channels last.
static Value convolve(Node &node, const Contraction &conv, Value input,
                      Value filter, const Window &window) {
  int64_t numOutputs = getShape(filter).front(),
          depth = getShape(filter).back();
  int64_t groups = getShape(input).back() / depth, rank = window.getRank();
  // Loops of one turn are left out, but one always numbers the channels.
  Shape channels;
  if (groups > 1)
    channels.push_back(groups);
  if (groups == 1 || numOutputs > groups)
    channels.push_back(numOutputs / groups);
  Shape shape = window.getOutputShape(getShape(input)[0], channels);
  int64_t numReductions = rank + (groups == 1 || depth > 1);
  SmallVector<AffineExpr> inner =
      node.loops(int64_t(channels.size()) + numReductions, rank + 1);
  AffineExpr channel = groups == 1 ? inner.back() : inner.front();
  if (groups > 1 && depth > 1)
    channel = channel * depth + inner.back();

  llvm::append_range(channels, getShape(filter).slice(1, numReductions));
  Value sums = conv.sum(shape, numReductions,
                        window.slide(node, input, conv.getPadding(),
                                     int64_t(shape.size()), channel),
                        {node.reshape(filter, channels), inner});
  return node.reshape(sums, window.getOutputShape(shape[0], numOutputs));
}

static LogicalResult readFilter(Node &node, Window &window) {
  Tensor x = node.inputs[0];
  if (failed(node.checkSameType()) || failed(node.checkRank(0, 3, 5)) ||
      failed(node.checkRank(1, x.getRank(), x.getRank())))
    return failure();
  Shape filter = node.inputs[1].getShape(), taps(llvm::drop_begin(filter, 2));
  if (failed(window.read(node, x, taps)))
    return failure();
  if (window.getSizes() != taps)
    return node.refuse("its kernel_shape is {0}, but its filter has shape {1}",
                       toString(window.getSizes()), toString(filter));
  int64_t groups = node.getInteger("group", 1);
  bool isTransposed = node.getOp() == "ConvTranspose";
  if (groups < 1 || filter[0] % groups != 0 ||
      x.getSize(1) != (isTransposed ? filter[0] : filter[1] * groups))
    return node.refuse("a filter of shape {0} does not divide {1} input "
                       "channels into {2} groups",
                       toString(filter), x.getSize(1), groups);
  return node.checkShape(2, isTransposed ? filter[1] * groups : filter[0]);
}

/// Adds the bias, which repeats along `axis`.
static Tensor addBias(Node &node, const Tensor &sums, int64_t axis) {
  Tensor bias = node.getInput(2);
  if (!bias)
    return sums;
  int64_t size = bias.getNumElements();
  if (sums.encoding && bias.isConstant())
    return applyLines(node, sums, axis, 1.0, node.readReals(bias));
  bias = node.changeShape(node.decode(bias),
                          getAxisShape(sums.getRank(), axis, size));
  return add(node, sums, bias, /*isLast=*/true);
}

static LogicalResult importConv(Node &node) {
  Window window;
  Tensor x = node.inputs[0];
  if (failed(readFilter(node, window)) || failed(window.place(node, x)) ||
      failed(node.checkNewShape(
          window.getOutputShape(x.getSize(0), node.inputs[1].getSize(0)))))
    return failure();
  x = node.arrangeChannelsLast(x);
  Contraction conv(node, x, node.inputs[1], 0);
  Value sums = convolve(node, conv, conv.input.value,
                        node.arrangeChannelsLast(conv.weights).value, window);
  return node.yield(
      addBias(node, conv.getResult(sums, x.order, x.getRank() - 1), 1));
}

//===----------------------------------------------------------------------===//
// Transposed convolution
//
// The outputs whose position leaves the same remainder by the stride, a phase,
// are a plain convolution of the input with every stride-th tap, in reverse.
//===----------------------------------------------------------------------===//

/// Sets the size of the output, and how much is cut off before it.
static LogicalResult placeTransposed(Node &node, Window &window) {
  size_t rank = window.getRank();
  Shape extra = node.getIntegers("output_padding", Shape(rank, 0));
  Shape wanted = node.getIntegers("output_shape");
  if (wanted.size() == rank + 2)
    wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (extra.size() != rank || (!wanted.empty() && wanted.size() != rank))
    return node.refuse("its output_padding and output_shape must have {0} "
                       "numbers, but are {1} and {2}",
                       rank, toString(extra), toString(wanted));
  for (auto [i, axis] : llvm::enumerate(window.axes)) {
    int64_t full =
        (axis.inputSize - 1) * axis.stride + axis.getSpan() + extra[i];
    axis.outputSize = full - axis.padBefore - axis.padAfter;
    if (wanted.empty() && !window.automaticPadding.starts_with("SAME"))
      continue;
    axis.outputSize = wanted.empty() ? axis.inputSize * axis.stride : wanted[i];
    int64_t total = std::max<int64_t>(full - axis.outputSize, 0);
    axis.padBefore = (total + (window.automaticPadding != "SAME_UPPER")) / 2;
  }
  return node.checkNewShape(window.getOutputShape(1, {}));
}

/// Splits the taps on `axis` of `filter` into the tap and the phase.
static Value splitTaps(Node &node, Value filter, int64_t axis,
                       const WindowAxis &window, TypedAttr zero) {
  auto padTo = [&](Value tensor, int64_t at, int64_t size) {
    Shape low(getRank(tensor), 0), high = low;
    high[at] = size - getShape(tensor)[at];
    return node.pad(tensor, low, high, zero);
  };
  Shape shape(getShape(filter));
  auto split = [&](int64_t outer, int64_t inner) {
    Shape longer = shape;
    longer[axis] = inner;
    longer.insert(longer.begin() + axis, outer);
    return longer;
  };
  filter = padTo(node.reshape(filter, split(window.size, 1)), axis + 1,
                 window.dilation);
  shape[axis] = window.size * window.dilation;
  filter =
      node.sliceAxis(node.reshape(filter, shape), axis, 0, window.getSpan());
  int64_t numTaps = llvm::divideCeilSigned(window.getSpan(), window.stride);
  filter = node.reshape(padTo(filter, axis, numTaps * window.stride),
                        split(numTaps, window.stride));
  return node.reverse(filter, axis);
}

/// Returns a filter whose output channels go by group, phase and channel.
static Value splitFilter(Node &node, const Contraction &conv,
                         const Window &window, int64_t groups) {
  Value filter = node.arrangePlainly(conv.weights).value;
  int64_t depth = getShape(filter)[0] / groups, channels = getShape(filter)[1];
  Shape merged(getShape(filter).drop_front());
  merged[0] *= groups * depth;
  filter = node.reshape(filter, merged);
  int64_t rank = window.getRank();
  for (int64_t i : llvm::reverse(llvm::seq(rank)))
    filter =
        splitTaps(node, filter, i + 1, window.axes[i], conv.getZeroWeight());

  Shape tapsFirst{0}, taps;
  for (int64_t first : {1, 2})
    for (int64_t i : llvm::seq(rank))
      tapsFirst.push_back(first + 2 * i);
  filter = node.transpose(filter, tapsFirst);
  llvm::append_range(taps, getShape(filter).slice(1, rank));
  int64_t numPhases = countElements(getShape(filter).take_back(rank));
  filter = node.reshape(
      filter, {groups, depth, channels, countElements(taps), numPhases});
  taps.insert(taps.begin(), groups * numPhases * channels);
  taps.push_back(depth);
  return node.reshape(node.transpose(filter, {0, 4, 2, 3, 1}), taps);
}

/// Moves each phase of `byPhase` from the channels to its pixels.
static Value interleave(Node &node, Value byPhase, const Window &window,
                        int64_t groups) {
  int64_t rank = window.getRank();
  Shape pixels(getShape(byPhase).drop_back()), phases;
  for (const WindowAxis &axis : window.axes)
    phases.push_back(axis.stride);
  int64_t channels = getShape(byPhase).back() / countElements(phases);
  byPhase = node.transpose(
      node.reshape(byPhase, {countElements(pixels), groups,
                             countElements(phases), channels / groups}),
      {0, 2, 1, 3});
  Shape split = pixels, permutation{0}, joined{pixels[0]};
  llvm::append_range(split, phases);
  split.push_back(channels);
  for (int64_t i : llvm::seq(rank)) {
    permutation.append({i + 1, rank + i + 1});
    joined.push_back(pixels[i + 1] * phases[i]);
  }
  permutation.push_back(2 * rank + 1);
  joined.push_back(channels);
  return node.reshape(node.transpose(node.reshape(byPhase, split), permutation),
                      joined);
}

static LogicalResult importConvTranspose(Node &node) {
  Window window;
  if (failed(readFilter(node, window)) || failed(placeTransposed(node, window)))
    return failure();
  Tensor x = node.arrangeChannelsLast(node.inputs[0]);
  int64_t groups = node.getInteger("group", 1);
  int64_t channels = node.inputs[1].getSize(1) * groups;

  Window plain;
  Shape used(getShape(x.value)), offsets{0};
  Shape filterBound{channels / groups, x.getSize(1)};
  Shape resultBound{x.getSize(0), std::max(channels, x.getSize(1))};
  for (auto [i, axis] : llvm::enumerate(window.axes)) {
    WindowAxis &phase = plain.axes.emplace_back();
    phase.size = llvm::divideCeilSigned(axis.getSpan(), axis.stride);
    // Whole strides of what is cut off need not be computed.
    int64_t skipped = std::min(axis.padBefore / axis.stride, phase.size - 1);
    offsets.push_back(axis.padBefore - skipped * axis.stride);
    phase.padBefore = phase.size - 1 - skipped;
    phase.outputSize =
        llvm::divideCeilSigned(offsets.back() + axis.outputSize, axis.stride);
    phase.inputSize = used[i + 1] =
        std::min(axis.inputSize, phase.outputSize + skipped);
    filterBound.push_back(phase.size * axis.stride + axis.dilation);
    resultBound.push_back((phase.outputSize + phase.size) * axis.stride);
  }
  offsets.push_back(0);
  if (failed(node.checkNewShape(filterBound)) ||
      failed(node.checkNewShape(resultBound)))
    return failure();

  Contraction conv(node, x, node.inputs[1], 1);
  Value input = node.slice(conv.input.value, Shape(used.size(), 0), used);
  Value sums = convolve(node, conv, input,
                        splitFilter(node, conv, window, groups), plain);
  // Each phase has the channels in turn, so they can be rounded before they are
  // moved. Groups come between the phases.
  Tensor bias = node.getInput(2);
  bool isEarly = groups == 1 && conv.input.encoding && node.quantizer &&
                 (!bias || bias.isConstant());
  Tensor result;
  if (isEarly) {
    result = conv.getResult(sums, x.order, x.getRank() - 1);
    SmallVector<double> biases, once;
    once = bias ? node.readReals(bias) : SmallVector<double>{0};
    while (int64_t(biases.size()) < getShape(sums).back())
      biases.append(once);
    result = node.quantizeEarly(applyLines(node, result, 1, 1.0, biases));
    sums = result.value;
  }
  sums = node.slice(interleave(node, sums, window, groups), offsets,
                    window.getOutputShape(x.getSize(0), channels));
  return node.yield(
      isEarly
          ? result.with(sums)
          : addBias(node, conv.getResult(sums, x.order, x.getRank() - 1), 1));
}

ArrayRef<OperatorInfo> getConvolutionOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {"Conv", importConv, 2, 3, kReal, Effect::Exact,
       "auto_pad dilations group kernel_shape pads strides",
       "1 to 3 axes; P for 1 and 2"},
      {"ConvTranspose", importConvTranspose, 2, 3, kReal, Effect::Exact,
       "auto_pad dilations group kernel_shape output_padding output_shape pads "
       "strides",
       "1 to 3 axes; P for 1 and 2"},
  };
  return kOperators;
}

} // namespace rvp::onnx
