//===- Pooling.cpp - Pooling ----------------------------------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"
#include "Window.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace rvp::tflite {

namespace {
class Pooling {
public:
  explicit Pooling(Layer &layer)
      : layer(layer), input(layer.getInput(0)),
        options(layer.getOptions<schema::Pool2DOptions>()),
        activation(layer.getActivation(options.activation())),
        window{{options.window_h(), options.stride_h()},
               {options.window_w(), options.stride_w()}} {}

  LogicalResult check() {
    return window.place(layer, input, options.padding());
  }
  /// Whether the stored values can be pooled as they are, in 32 bits.
  bool suitsIntegers() const {
    int64_t taps = std::min(window.rows.size, input.getShape()[1]) *
                   std::min(window.columns.size, input.getShape()[2]);
    return sharesScale(*input.tensor, layer.getOutput()) &&
           taps * (Quantization{input.getType()}.getBound() + 1) <= INT32_MAX;
  }
  Value buildMax();
  /// With `ofSquares`, the root of the mean square.
  Value buildAverage(bool ofSquares);

private:
  Value reduceWindows(TypedAttr padding, TypedAttr initial,
                      function_ref<Scalar(Scalar, Scalar)> combine);
  Scalar store(Scalar x);

  Layer &layer;
  Operand input;
  const schema::Pool2DOptions &options;
  Activation activation;
  Window window;
};
} // namespace

Value Pooling::reduceWindows(TypedAttr padding, TypedAttr initial,
                             function_ref<Scalar(Scalar, Scalar)> combine) {
  auto body = [&](Scalars x) { return combine(x.back(), x.front()); };
  Value padded = window.pad(layer, input.value, padding);
  ArrayRef<int64_t> shape = getShape(padded);
  if (window.rows.size == shape[1] && window.columns.size == shape[2])
    return layer.reduce(padded, {1, 2}, initial, body);
  SmallVector<AffineExpr> loop = layer.loops(6);
  Access taps{padded,
              {loop[0], window.rows.getIndex(loop[1], loop[4]),
               window.columns.getIndex(loop[2], loop[5]), loop[3]}};
  // As in linalg's own pooling, an operand that is never read sizes the window.
  Access extent{
      layer.empty({window.rows.size, window.columns.size}, padding.getType()),
      {loop[4], loop[5]}};
  Value start = layer.fill(
      {shape[0], window.rows.outputSize, window.columns.outputSize, shape[3]},
      initial);
  return layer.accumulate(start, 2, {taps, extent}, body);
}

/// Applies the activation. Pooling keeps the zero point in its values.
Scalar Pooling::store(Scalar x) {
  if (x.isFloat())
    return activate(x, activation);
  Range range =
      activation == Activation::NONE
          ? getRange(input.getType())
          : layer.getOutputQuantization().getActivationRange(activation);
  return Quantization{input.getType()}.store(x, range);
}

Value Pooling::buildMax() {
  TypedAttr lowest = layer.getLowest(input.getType());
  Value result = reduceWindows(lowest, lowest, [&](Scalar best, Scalar x) {
    return max(best, x, isUnsigned(input.getType()));
  });
  if (activation == Activation::NONE && !input.isFloat())
    return result;
  return layer.map(result,
                   [&](Scalar x) { return store(widen(x, input.getType())); });
}

/// Returns, for each output along an axis, how many taps are inside the image.
static SmallVector<int64_t> countTaps(const WindowAxis &axis,
                                      int64_t inputSize) {
  SmallVector<int64_t> counts;
  for (int64_t i = 0; i < axis.outputSize; ++i) {
    int64_t first = i * axis.stride - axis.padBefore;
    counts.push_back(std::min(first + axis.size, inputSize) -
                     std::max<int64_t>(first, 0));
  }
  return counts;
}

/// Returns `sum / count`, with ties away from zero.
static Scalar divideRounding(Scalar sum, Scalar count) {
  Scalar half = count >> 1;
  return (sum + select(sum < 0, -half, half)) / count;
}

Value Pooling::buildAverage(bool ofSquares) {
  TensorType type = input.getType();
  TypedAttr zero = layer.getNumber(layer.getOutputElementType(), 0);
  Value sums =
      reduceWindows(zero, input.isFloat() ? zero : layer.getI32IntegerAttr(0),
                    [&](Scalar sum, Scalar x) {
                      return sum + (ofSquares ? x * x : widen(x, type));
                    });
  auto finish = [&](Scalar sum, Scalar count) {
    if (!sum.isFloat())
      return store(divideRounding(sum, count));
    Scalar mean = sum / count.toFloat();
    return store(ofSquares ? mean.apply<math::SqrtOp>() : mean);
  };
  SmallVector<int64_t> rows = countTaps(window.rows, input.getShape()[1]);
  SmallVector<int64_t> columns = countTaps(window.columns, input.getShape()[2]);
  if (!llvm::all_equal(rows) || !llvm::all_equal(columns)) {
    SmallVector<AffineExpr> loop = layer.loops(4);
    return layer.generate(getShape(sums),
                          {{sums, loop},
                           {layer.constant(rows, 32), {loop[1]}},
                           {layer.constant(columns, 32), {loop[2]}}},
                          [&](Scalars x) { return finish(x[0], x[1] * x[2]); });
  }

  int64_t count = rows.front() * columns.front();
  if (input.isFloat() || count * Quantization{type}.getBound() >= 1 << 29)
    return layer.map(sums,
                     [&](Scalar sum) { return finish(sum, sum.like(count)); });
  // A multiplier just above 1/count moves ties away from zero. Below 2^29 it
  // moves a quotient by less than 1/(2 count), so it changes nothing else.
  int shift = 30 + int(llvm::Log2_64_Ceil(count));
  int64_t multiplier = (int64_t(1) << shift) / count + 1;
  return layer.map(sums, [&](Scalar sum) {
    return store(applyScale(sum, multiplier, shift, Rounding::Single));
  });
}

static LogicalResult importPooling(Layer &layer) {
  Pooling pooling(layer);
  Operand input = layer.getInput(0);
  if (failed(layer.checkSameQuantization(input)) || failed(pooling.check()))
    return failure();
  if (!input.isFloat() && !pooling.suitsIntegers())
    return importInFloat(layer, importPooling);
  if (layer.getOpcode() == Opcode::MAX_POOL_2D)
    return layer.yield(pooling.buildMax());
  return layer.yield(
      pooling.buildAverage(layer.getOpcode() == Opcode::L2_POOL_2D));
}

ArrayRef<OperatorInfo> getPoolingOperators() {
  constexpr const char *kLimits = "Input and output have one scale";
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::AVERAGE_POOL_2D,
       importPooling,
       {},
       kQuantized | kFloat,
       Code::Packed,
       kLimits},
      {Opcode::L2_POOL_2D, importPooling, {}, kFloat, Code::Scalar},
      {Opcode::MAX_POOL_2D,
       importPooling,
       {},
       kQuantized | kFloat,
       Code::Packed,
       kLimits},
  };
  return kOperators;
}

} // namespace rvp::tflite
