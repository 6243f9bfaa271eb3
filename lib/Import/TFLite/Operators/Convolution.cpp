//===- Convolution.cpp - Convolutions -------------------------------------===//

#include "DynamicRange.h"
#include "OperatorTable.h"
#include "Weights.h"
#include "Window.h"

using namespace mlir;

namespace rvp::tflite {

/// Like `setUpWeights`, for operands of rank 4.
static LogicalResult setUpFilter(Layer &layer, Contraction &conv,
                                 const Operand &input, Operand &filter,
                                 const Operand &bias, int64_t channelAxis) {
  if (failed(layer.checkRank(input, 4)) || failed(layer.checkRank(filter, 4)))
    return failure();
  return setUpWeights(layer, conv, input, filter, bias, channelAxis);
}

/// Pads with what stands for a real zero.
static Value padInput(Layer &layer, Contraction &conv, Value input,
                      const Window &window) {
  input = quantizeInput(layer, conv, input, {1, 2, 3});
  if (!conv.dynamicRange || !conv.dynamicRange->zeroPoints)
    return window.pad(layer, input,
                      layer.getNumber(getElementTypeOrSelf(input),
                                      conv.inputQuantization.zeroPoint));
  Shape shape(getShape(input));
  shape[1] += window.rows.padBefore + window.rows.padAfter;
  shape[2] += window.columns.padBefore + window.columns.padAfter;
  return layer.insert(input,
                      layer.broadcastTo(conv.dynamicRange->zeroPoints, shape),
                      {0, window.rows.padBefore, window.columns.padBefore, 0});
}

/// Fills in the loops N, H, W, the channels, then the rows and columns of the
/// window. The caller adds the channel to the indices of the input.
static void slide(Layer &layer, Contraction &conv, Value input,
                  const Window &window, ArrayRef<int64_t> channels) {
  conv.shape = {getShape(input)[0], window.rows.outputSize,
                window.columns.outputSize};
  conv.shape.append(channels.begin(), channels.end());
  conv.numChannelDims = int64_t(channels.size());
  SmallVector<AffineExpr> pixel = layer.loops(3),
                          tap = layer.loops(2, int64_t(conv.shape.size()));
  conv.input = {padInput(layer, conv, input, window),
                {pixel[0], window.rows.getIndex(pixel[1], tap[0]),
                 window.columns.getIndex(pixel[2], tap[1])}};
}

/// Convolves with a `filter` whose axes are the output channel, the row, the
/// column and the input channel within a group.
static Value convolve(Layer &layer, Contraction &conv, Value input,
                      Value filter, const Window &window,
                      Activation activation) {
  Shape filterShape(getShape(filter));
  int64_t depth = filterShape[3], groups = getShape(input)[3] / depth;
  Shape channels = {filterShape[0] / groups};
  if (groups > 1)
    channels.insert(channels.begin(), groups);
  slide(layer, conv, input, window, channels);
  conv.numReductions = 3;
  SmallVector<AffineExpr> inner = layer.loops(conv.numChannelDims + 3, 3);
  conv.input.indices.push_back(groups > 1 ? inner.front() * depth + inner.back()
                                          : inner.back());
  channels.append(filterShape.begin() + 1, filterShape.end());
  conv.weights = {layer.reshape(filter, channels), inner};
  return buildContraction(layer, conv, activation);
}

template <typename Options>
static Window getWindow(const Options &options, const Operand &filter) {
  return {{filter.getShape()[1], options.stride_h(), options.dilation_h()},
          {filter.getShape()[2], options.stride_w(), options.dilation_w()}};
}

static LogicalResult importConv(Layer &layer) {
  const auto &options = layer.getOptions<schema::Conv2DOptions>();
  Operand input = layer.getInput(0), filter = layer.getInput(1);
  Contraction conv;
  if (failed(setUpFilter(layer, conv, input, filter, layer.getInput(2), 0)))
    return failure();
  if (!conv.bias && options.bias_type() == TensorType::INT32)
    conv.isWide = false;
  int64_t channels = input.getShape()[3], depth = filter.getShape()[3];
  if (channels % depth != 0 || filter.getShape()[0] % (channels / depth) != 0)
    return layer.refuse(
        "a filter of shape {0} does not divide {1} input channels into groups",
        toString(filter.getShape()), channels);
  // LiteRT has a kernel of its own for one group with one scale.
  if (conv.dynamicRange)
    conv.dynamicRange->isAsymmetric =
        channels != depth || !llvm::all_equal(conv.dynamicRange->weightScales);
  Window window = getWindow(options, filter);
  if (failed(window.place(layer, input, options.padding())))
    return failure();
  return layer.yield(convolve(layer, conv, input.value, filter.value, window,
                              options.activation()));
}

static LogicalResult importDepthwiseConv(Layer &layer) {
  const auto &options = layer.getOptions<schema::DepthwiseConv2DOptions>();
  Operand input = layer.getInput(0), filter = layer.getInput(1);
  Contraction conv;
  if (failed(setUpFilter(layer, conv, input, filter, layer.getInput(2), 3)))
    return failure();
  conv.isWide = input.getType() == TensorType::INT16;
  // The option that holds the multiplier is redundant, and converters leave it
  // 0.
  ArrayRef<int64_t> filterShape = filter.getShape();
  Shape channels = {input.getShape()[3]};
  if (filterShape[0] != 1 || filterShape[3] % channels[0] != 0)
    return layer.refuse(
        "the filter must have shape [1, H, W, a multiple of {0}], but has {1}",
        channels[0], toString(filterShape));
  if (filterShape[3] != channels[0])
    channels.push_back(filterShape[3] / channels[0]);
  Window window = getWindow(options, filter);
  if (failed(window.place(layer, input, options.padding())))
    return failure();

  slide(layer, conv, input.value, window, channels);
  conv.numReductions = 2;
  conv.input.indices.push_back(layer.getAffineDimExpr(3));
  channels.insert(channels.begin(), {filterShape[1], filterShape[2]});
  conv.weights = {layer.reshape(filter.value, channels),
                  layer.loops(2, int64_t(conv.shape.size()))};
  conv.weights.indices.append(layer.loops(conv.numChannelDims, 3));
  return layer.yield(buildContraction(layer, conv, options.activation()));
}

/// The filter has the axes D, H, W, the input channel and the output channel.
static LogicalResult importConv3D(Layer &layer) {
  const auto &options = layer.getOptions<schema::Conv3DOptions>();
  Operand input = layer.getInput(0), filter = layer.getInput(1);
  Contraction conv;
  if (failed(layer.checkRank(input, 5)) || failed(layer.checkRank(filter, 5)) ||
      failed(layer.checkType(filter, TensorType::FLOAT32)) ||
      failed(setUpWeights(layer, conv, input, filter, layer.getInput(2), 4)))
    return failure();
  Shape taps(filter.getShape()), padded(input.getShape());
  taps[3] = padded[4];
  if (failed(layer.checkShape(filter, taps)))
    return failure();

  WindowAxis axes[] = {{taps[0], options.stride_d(), options.dilation_d()},
                       {taps[1], options.stride_h(), options.dilation_h()},
                       {taps[2], options.stride_w(), options.dilation_w()}};
  SmallVector<AffineExpr> loop = layer.loops(9);
  Shape low(5, 0), high(5, 0);
  conv.shape = {padded[0]};
  conv.input.indices = {loop[0]};
  for (auto [index, window] : llvm::enumerate(axes)) {
    size_t axis = index + 1;
    if (failed(window.place(layer, padded[axis], options.padding())))
      return failure();
    low[axis] = window.padBefore;
    high[axis] = window.padAfter;
    padded[axis] += window.padBefore + window.padAfter;
    conv.shape.push_back(window.outputSize);
    conv.input.indices.push_back(window.getIndex(loop[axis], loop[axis + 4]));
  }
  if (failed(layer.checkNewShape(padded)))
    return failure();
  conv.shape.push_back(taps[4]);
  conv.numReductions = 4;
  conv.input.tensor =
      layer.pad(input.value, low, high, layer.getF32FloatAttr(0));
  conv.input.indices.push_back(loop[8]);
  conv.weights = {filter.value, {loop[5], loop[6], loop[7], loop[8], loop[4]}};
  return layer.yield(buildContraction(layer, conv, options.activation()));
}

namespace {
/// One axis of a transposed convolution. The outputs whose position leaves the
/// same remainder by the stride, a phase, are a plain convolution of the input
/// with every stride-th tap, in reverse.
struct Phases {
  LogicalResult place(Layer &layer, int64_t filterSize, int64_t stride,
                      int64_t inputSize, int64_t outputSize,
                      schema::Padding padding) {
    WindowAxis forward{filterSize, stride};
    if (failed(forward.place(layer, outputSize, padding)))
      return failure();
    count = this->stride = stride;
    offset = forward.padBefore % stride;
    window.size = llvm::divideCeilSigned(filterSize, stride);
    window.outputSize = llvm::divideCeilSigned(offset + outputSize, stride);
    window.padBefore = window.size - 1 - forward.padBefore / stride;
    int64_t rest = window.outputSize + window.size - 1 - window.padBefore;
    usedInput = std::min(inputSize, rest);
    window.padAfter = rest - usedInput;
    return success();
  }

  /// The tap of the model's filter, which may be past its end.
  int64_t getTap(int64_t phase, int64_t tap) const {
    return first + phase + (window.size - 1 - tap) * stride;
  }

  /// Returns the phases in runs that each have no tap past the filter's end.
  SmallVector<Phases, 2> splitByTaps(int64_t filterSize) const {
    if (filterSize % stride == 0)
      return {*this};
    Phases longer = *this, shorter = *this;
    shorter.first = longer.count = filterSize % stride;
    shorter.count -= longer.count;
    shorter.hasTaps = window.size > 1;
    if (shorter.hasTaps) {
      --shorter.window.size;
      --shorter.window.padBefore;
    }
    return {longer, shorter};
  }

  WindowAxis window;
  int64_t stride = 1;
  int64_t first = 0;
  int64_t count = 0;
  bool hasTaps = true;
  /// The phase of the first output.
  int64_t offset = 0;
  int64_t usedInput = 0;
};
} // namespace

/// Returns the filters of all phases, as more output channels.
static Value splitFilter(Layer &layer, DenseElementsAttr filter,
                         const Phases &rows, const Phases &columns,
                         int32_t zeroPoint) {
  ArrayRef<int64_t> shape = filter.getType().getShape();
  int64_t elementBytes = filter.getElementType().getIntOrFloatBitWidth() / 8;
  int64_t tapBytes = shape[3] * elementBytes;
  ArrayRef<char> source = filter.getRawData();
  SmallVector<char> bytes;
  auto appendTap = [&](int64_t channel, int64_t y, int64_t x) {
    if (y >= shape[1] || x >= shape[2])
      return bytes.append(tapBytes, char(zeroPoint));
    int64_t first = ((channel * shape[1] + y) * shape[2] + x) * tapBytes;
    for (int64_t i = 0; i < tapBytes; ++i)
      bytes.push_back(source[filter.isSplat() ? i % elementBytes : first + i]);
  };
  for (int64_t phase = 0; phase < rows.count * columns.count; ++phase)
    for (int64_t channel = 0; channel < shape[0]; ++channel)
      for (int64_t y = 0; y < rows.window.size; ++y)
        for (int64_t x = 0; x < columns.window.size; ++x)
          appendTap(channel, rows.getTap(phase / columns.count, y),
                    columns.getTap(phase % columns.count, x));
  auto type =
      filter.getType().clone({rows.count * columns.count * shape[0],
                              rows.window.size, columns.window.size, shape[3]});
  return layer.constant(DenseElementsAttr::getFromRawBuffer(type, bytes));
}

/// Repeats what `conv` has for each channel, once for each phase.
static void repeatChannels(Layer &layer, Contraction &conv, int64_t times) {
  auto repeat = [&](auto &list) {
    auto once = list;
    for (int64_t i = 1; i < times; ++i)
      list.append(once);
  };
  if (conv.multipliers.size() > 1)
    repeat(conv.multipliers);
  if (conv.dynamicRange)
    repeat(conv.dynamicRange->weightScales);
  if (!conv.bias)
    return;
  DenseElementsAttr bias = getConstant(conv.bias);
  SmallVector<Attribute> elements;
  for (int64_t i = 0; i < times; ++i)
    llvm::append_range(elements, bias.getValues<Attribute>());
  conv.bias = layer.constant(DenseElementsAttr::get(
      bias.getType().clone({int64_t(elements.size())}), elements));
}

/// Returns the outputs of some phases, with the axes N, H, W, the phase of the
/// row, that of the column, and C.
static Value convolvePhases(Layer &layer, Contraction conv, Value input,
                            DenseElementsAttr filter, const Phases &rows,
                            const Phases &columns, Activation activation) {
  repeatChannels(layer, conv, rows.count * columns.count);
  if (!rows.hasTaps || !columns.hasTaps) {
    auto type = cast<ShapedType>(input.getType());
    input = layer.constant(cast<DenseElementsAttr>(layer.getZeroAttr(type)));
  }
  Value result = convolve(layer, conv, input,
                          splitFilter(layer, filter, rows, columns,
                                      conv.weightQuantization.zeroPoint),
                          {rows.window, columns.window}, activation);
  return layer.reshape(result, {getShape(input)[0], rows.window.outputSize,
                                columns.window.outputSize, rows.count,
                                columns.count, filter.getType().getDimSize(0)});
}

static LogicalResult importTransposeConv(Layer &layer) {
  const auto &options = layer.getOptions<schema::TransposeConvOptions>();
  Operand filter = layer.getInput(1), input = layer.getInput(2),
          bias = layer.getInput(3);
  Contraction conv;
  if (failed(setUpFilter(layer, conv, input, filter, bias, 0)) ||
      failed(layer.checkConstant(filter)) ||
      (bias && failed(layer.checkConstant(bias))))
    return failure();
  conv.isWide = input.getType() == TensorType::INT16;
  ArrayRef<int64_t> in = input.getShape(), taps = filter.getShape();
  // TFLite Micro goes by the stored shape, and its test models rely on that.
  FailureOr<Shape> out = layer.getOutput().shape;
  if (layer.getOutput().hasUnknownSize || out->size() != 4)
    out = layer.getIntegers(0, 4);
  if (failed(out) ||
      failed(layer.checkShape(filter, {(*out)[3], taps[1], taps[2], in[3]})))
    return failure();
  out->front() = in[0];

  Phases rows, columns;
  if (failed(layer.checkNewShape(*out)) ||
      failed(rows.place(layer, taps[1], options.stride_h(), in[1], (*out)[1],
                        options.padding())) ||
      failed(columns.place(layer, taps[2], options.stride_w(), in[2], (*out)[2],
                           options.padding())))
    return failure();
  Window window{rows.window, columns.window};
  int64_t height = window.rows.outputSize, width = window.columns.outputSize;
  Shape byPhase = {in[0], height, width, rows.count, columns.count, taps[0]};
  // A channel also takes a bias and a multiplier, which are allowed for here.
  constexpr int64_t kChannelBytes = 64;
  if (failed(layer.checkNewShape(byPhase)) ||
      failed(layer.checkNewShape(
          {rows.count, columns.count, taps[0],
           window.rows.size * window.columns.size * in[3] + kChannelBytes})))
    return failure();

  Value used = layer.slice(quantizeInput(layer, conv, input.value, {1, 2, 3}),
                           {0, 0, 0, 0},
                           {in[0], rows.usedInput, columns.usedInput, in[3]});
  // A tap of zero that meets an infinity gives NaN, so floats get none.
  auto split = [&](const Phases &phases, int64_t filterSize) {
    return filter.isFloat() ? phases.splitByTaps(filterSize)
                            : SmallVector<Phases, 2>{phases};
  };
  SmallVector<Value> byRow;
  for (const Phases &rowRun : split(rows, taps[1])) {
    SmallVector<Value> byColumn;
    for (const Phases &columnRun : split(columns, taps[2]))
      byColumn.push_back(convolvePhases(layer, conv, used,
                                        getConstant(filter.value), rowRun,
                                        columnRun, options.activation()));
    byRow.push_back(layer.concat(byColumn, 4));
  }
  Value result = layer.transpose(layer.concat(byRow, 3), {0, 1, 3, 2, 4, 5});
  result = layer.reshape(
      result, {in[0], height * rows.count, width * columns.count, taps[0]});
  return layer.yield(
      layer.slice(result, {0, rows.offset, columns.offset, 0}, *out));
}

ArrayRef<OperatorInfo> getConvolutionOperators() {
  constexpr TypeSet kTypes = kQuantized | kFloat;
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::CONV_2D,
       importConv,
       {2},
       kTypes,
       Code::Packed,
       "Any groups; weights may be int4"},
      {Opcode::CONV_3D, importConv3D, {2}, kFloat, Code::Scalar},
      {Opcode::DEPTHWISE_CONV_2D,
       importDepthwiseConv,
       {2},
       kTypes,
       Code::Packed,
       "Any depth multiplier; weights may be int4"},
      {Opcode::TRANSPOSE_CONV,
       importTransposeConv,
       {3, 2},
       kTypes,
       Code::Packed,
       "Constant weights and bias"},
  };
  return kOperators;
}

} // namespace rvp::tflite
