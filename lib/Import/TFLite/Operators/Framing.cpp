//===- Framing.cpp - Buffers for streams of samples -----------------------===//

#include "CustomOperator.h"
#include "OperatorTable.h"
#include "Rescaling.h"
#include "ScalarLoops.h"

using namespace mlir;

namespace rvp::tflite {

/// Returns the first input as a matrix, with a row for each of its streams.
static FailureOr<Value> getStreams(Layer &layer) {
  Operand input = layer.getInput(0);
  if (input.getRank() == 0)
    return layer.checkRank(input, 1);
  ArrayRef<int64_t> shape = input.getShape();
  return layer.reshape(input.value,
                       {countElements(shape.drop_back()), shape.back()});
}

/// Returns each row of `streams` with the `count` samples before it in front.
static FailureOr<Value> prependHistory(Layer &layer, Value streams,
                                       int64_t count) {
  int64_t rows = getShape(streams)[0], size = getShape(streams)[1];
  if (failed(layer.checkNewShape({rows, count + size})))
    return failure();
  if (count == 0)
    return streams;
  HiddenState history(layer, 0, {rows, count}, getElementTypeOrSelf(streams));
  Value all = layer.concat({history.read(), streams}, 1);
  history.write(layer.sliceAxis(all, 1, size, count));
  return all;
}

static LogicalResult importDelay(Layer &layer) {
  int64_t delay = CustomOptions(layer).getInteger("delay_length", 0);
  FailureOr<Value> all = getStreams(layer);
  if (failed(all) || failed(all = prependHistory(layer, *all, delay)))
    return failure();
  ArrayRef<int64_t> shape = layer.getInput(0).getShape();
  return layer.yield(
      layer.reshape(layer.sliceAxis(*all, 1, 0, shape.back()), shape));
}

/// Gives a frame for each step of samples, and whether all of them are whole.
static LogicalResult importFramer(Layer &layer) {
  CustomOptions options(layer);
  int64_t size = options.getInteger("frame_size", 1);
  bool isPrefilled = options.getFlag("prefill");
  int64_t step =
      options.getInteger("frame_step", 1, isPrefilled ? size : INT32_MAX);
  FailureOr<Value> all = getStreams(layer);
  if (failed(all))
    return failure();
  Shape shape(layer.getInput(0).getShape());
  if (shape.back() % step != 0)
    return layer.refuse("{0} samples do not divide into steps of {1}",
                        shape.back(), step);
  int64_t frames = shape.back() /= step;
  shape.push_back(size);
  // The frames after a reset that lack samples.
  int64_t missing = isPrefilled ? 0 : (size - 1) / step;
  if (failed(layer.checkNewShape(shape)) ||
      failed(all = prependHistory(layer, *all,
                                  isPrefilled ? size - step : missing * step)))
    return failure();

  SmallVector<AffineExpr> loop = layer.loops(3);
  Access samples{*all, {loop[0], loop[1] * step + loop[2]}};
  Shape byStream = {getShape(*all)[0], frames, size};
  if (missing == 0)
    return layer.yield(
        {layer.reshape(
             layer.generate(byStream, samples, [](Scalars x) { return x[0]; }),
             shape),
         layer.fill({}, layer.getBoolAttr(true))});
  HiddenState waiting(layer, 1, {}, layer.getI32Type(), missing);
  Value result =
      layer.generate(byStream, {samples, {waiting.read(), {}}}, [](Scalars x) {
        return select(getLoopIndex(x[0], 1).toInt(32) >= x[1], x[0], 0);
      });
  Value isValid = layer.map(waiting.read(), [](Scalar x) { return x == 0; });
  waiting.write(
      layer.map(waiting.read(), [&](Scalar x) { return max(x - frames, 0); }));
  return layer.yield({layer.reshape(result, shape), isValid});
}

/// Gives a frame with its neighbours in every `step`-th inference, and whether
/// this is one. The first frame stands in for those before it.
static LogicalResult importStacker(Layer &layer) {
  constexpr int64_t kMaxContext = 1 << 20;
  Operand input = layer.getInput(0);
  CustomOptions options(layer);
  int64_t channels = options.getInteger("num_channels", 1);
  int64_t left = options.getInteger("stacker_left_context", 0, kMaxContext);
  int64_t right = options.getInteger("stacker_right_context", 0, kMaxContext);
  int64_t context = left + right;
  int64_t step = options.getInteger("stacker_step", 1, context + 1);
  if (failed(layer.checkShape(input, channels)) ||
      failed(layer.checkNewShape({context + 1, channels})))
    return failure();

  // Counts the frames, but goes back to where the first stack was whole.
  HiddenState counter(layer, 1, {}, layer.getI32Type());
  Value stack = layer.reshape(input.value, {1, channels});
  if (context > 0) {
    HiddenState history(layer, 0, {context, channels}, layer.getI16Type());
    Value earlier =
        layer.map({counter.read(), input.value, history.read()},
                  [](Scalars x) { return select(x[0] == 0, x[1], x[2]); });
    stack = layer.concat({earlier, stack}, 0);
    history.write(layer.sliceAxis(stack, 0, 1, context));
  }
  Value count = layer.map(counter.read(), [&](Scalar x) {
    Scalar next = x + 1, isLast = x == right + step;
    return select(isLast, x.like(right + 1), next);
  });
  counter.write(count);
  Value isValid = layer.map(count, [&](Scalar x) { return x == right + 1; });
  stack = layer.map({isValid, stack},
                    [](Scalars x) { return select(x[0], x[1], 0); });
  return layer.yield({layer.reshape(stack, (context + 1) * channels), isValid});
}

/// Adds each frame to the ends of those before it, and gives one step of that.
static LogicalResult importOverlapAdd(Layer &layer) {
  Operand input = layer.getInput(0);
  if (input.getRank() < 2)
    return layer.checkRank(input, 2);
  Shape shape(input.getShape());
  int64_t size = shape.pop_back_val(), frames = shape.back();
  int64_t step = CustomOptions(layer).getInteger("frame_step", 1, size);
  int64_t rows = countElements(shape) / frames;
  shape.back() *= step;
  if (step == size)
    return layer.yield(layer.reshape(input.value, shape));

  Type type = getElementTypeOrSelf(input.value);
  HiddenState tails(layer, 0, {rows, 1, size - step}, type);
  Value all = layer.reshape(input.value, {rows, frames, size});
  auto turn = [&](Value frame, ArrayRef<Value> last) {
    auto offsets = layer.getOffsets(all, 1, frame);
    Value sums = layer.map(
        {layer.pad(last[0], {0, 0, 0}, {0, 0, step}, layer.getNumber(type, 0)),
         layer.sliceAt(all, offsets, {rows, 1, size})},
        [](Scalars x) {
          if (x[0].isFloat())
            return x[0] + x[1];
          Scalar tail = x[0].toInt(32);
          return clamp(tail + x[1].toInt(32), INT16_MIN, INT16_MAX).toInt(16);
        });
    return SmallVector<Value>{
        layer.sliceAxis(sums, 2, step, size - step),
        layer.insertAt(layer.sliceAxis(sums, 2, 0, step), last[1], offsets)};
  };
  SmallVector<Value> last = *repeatInPlace(
      layer, frames, {tails.read(), layer.empty({rows, frames, step}, type)},
      turn);
  tails.write(last[0]);
  return layer.yield(layer.reshape(last[1], shape));
}

/// Gives the last inputs, the oldest first.
static LogicalResult importCircularBuffer(Layer &layer) {
  Operand input = layer.getInput(0);
  const Tensor &output = layer.getOutput();
  Shape shape = output.shape;
  if (shape.size() != 4 || shape[0] != 1 || failed(layer.checkNewShape(shape)))
    return layer.refuse("its output must have shape [1, T, W, C], but has {0}",
                        toString(shape));
  if (failed(layer.checkShape(input, {1, 1, shape[2], shape[3]})))
    return failure();
  CustomOptions options(layer);
  int64_t cycles =
      options.has("cycles_max") ? options.getInteger("cycles_max", 0) : 0;
  if (cycles != 1)
    return layer.refuse(
        "its option 'cycles_max' must be 1, but is {0}, with which TFLite "
        "Micro "
        "gives up inferences halfway; export the streaming model with resource "
        "variables, and with a whole stride in each input",
        cycles);
  HiddenState buffer(layer, 0, shape, layer.getI8Type(),
                     layer.getZeroPoint(output));
  Value result = input.value;
  if (shape[1] > 1)
    result = layer.concat(
        {layer.sliceAxis(buffer.read(), 1, 1, shape[1] - 1), result}, 1);
  buffer.write(result);
  return layer.yield(result);
}

ArrayRef<OperatorInfo> getFramingOperators() {
  constexpr Signature kWithFlag = {1, 0, kInt16 | kBool, 2};
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::CUSTOM,
       inOutputScale<importCircularBuffer>,
       {},
       kInt8,
       Code::Copy,
       "`cycles_max` is 1",
       "CIRCULAR_BUFFER"},
      {Opcode::CUSTOM, importDelay, {}, kInt16, Code::Copy, "", "SignalDelay"},
      {Opcode::CUSTOM, importFramer, kWithFlag, kInt16, Code::Copy,
       "A frame that is not valid is zero", "SignalFramer"},
      {Opcode::CUSTOM,
       importOverlapAdd,
       {},
       kInt16 | kFloat,
       Code::Packed,
       "",
       "SignalOverlapAdd"},
      {Opcode::CUSTOM, importStacker, kWithFlag, kInt16, Code::Copy,
       "A stack that is not valid is zero", "SignalStacker"},
  };
  return kOperators;
}

} // namespace rvp::tflite
