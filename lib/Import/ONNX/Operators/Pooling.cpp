//===- Pooling.cpp - Pooling ----------------------------------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Reduction.h"
#include "../Window.h"

#include <numeric>

using namespace mlir;

namespace rvp::onnx {

static Value reduceWindows(Node &node, const Window &window, Value input,
                           TypedAttr padding, TypedAttr initial,
                           function_ref<Scalar(Scalar, Scalar)> combine) {
  auto body = [&](Scalars x) { return combine(x.back(), x.front()); };
  int64_t rank = window.getRank();
  Access taps = window.slide(node, input, padding, rank + 2,
                             node.getAffineDimExpr(rank + 1));
  ArrayRef<int64_t> shape = getShape(taps.tensor);
  if (ArrayRef<int64_t>(window.getSizes()) == shape.slice(1, rank))
    return node.reduce(taps.tensor,
                       llvm::to_vector(llvm::seq<int64_t>(1, rank + 1)),
                       initial, body);
  // As in linalg's own pooling, an operand that is never read sizes the window.
  Access extent{node.empty(window.getSizes(), padding.getType()),
                node.loops(rank, rank + 2)};
  return node.accumulate(
      node.fill(window.getOutputShape(shape.front(), shape.back()), initial),
      rank, {taps, extent}, body);
}

static LogicalResult readWindow(Node &node, Window &window) {
  Tensor x = node.inputs[0];
  if (failed(node.checkRank(0, 3, 5)))
    return failure();
  Shape whole;
  if (node.getOp().starts_with("Global"))
    llvm::append_range(whole, llvm::drop_begin(x.getShape(), 2));
  return success(succeeded(window.read(node, x, whole)) &&
                 succeeded(window.place(node, x)));
}

static LogicalResult importMaxPool(Node &node) {
  Window window;
  if (failed(readWindow(node, window)))
    return failure();
  Tensor x = node.arrangeChannelsLast(makeOrdered(node, node.inputs[0]));
  ElementType type = x.getStoredType();
  TypedAttr lowest = getExtreme(node, type, /*isHighest=*/false);
  return node.yield(x.with(reduceWindows(
      node, window, x.value, lowest, lowest,
      [&](Scalar best, Scalar y) { return max(best, y, isUnsigned(type)); })));
}

/// Returns, for each output along an axis, how many of its taps count.
static SmallVector<int64_t> countTaps(const WindowAxis &axis,
                                      bool withPadding) {
  int64_t begin = withPadding ? 0 : axis.padBefore;
  int64_t end = axis.padBefore + axis.inputSize + withPadding * axis.padAfter;
  return llvm::map_to_vector(llvm::seq(axis.outputSize), [&](int64_t i) {
    auto getTapsBefore = [&](int64_t place) {
      return std::clamp<int64_t>(
          llvm::divideCeilSigned(place - i * axis.stride, axis.dilation), 0,
          axis.size);
    };
    return std::max<int64_t>(getTapsBefore(end) - getTapsBefore(begin), 1);
  });
}

static LogicalResult importAveragePool(Node &node) {
  Window window;
  if (failed(readWindow(node, window)))
    return failure();
  Tensor x = node.arrangeChannelsLast(node.inputs[0]);

  // Where the counts differ, integer sums are scaled to a common divisor.
  constexpr int64_t kLargest = 1 << 30;
  SmallVector<SmallVector<int64_t>> counts;
  Shape multiples;
  for (const WindowAxis &axis : window.axes) {
    counts.push_back(countTaps(axis, node.getInteger("count_include_pad", 0)));
    int64_t &multiple = multiples.emplace_back(1);
    for (int64_t count : counts.back())
      multiple = std::min(std::lcm(multiple, count), kLargest);
  }
  int64_t divisor = countElements(multiples);
  int64_t numTaps = countElements(window.getSizes());
  bool isInteger =
      x.isQuantized() && std::max(divisor, numTaps) < kLargest >>
                             (getStoredBits(x.getStoredType()) + 1);
  if (!isInteger)
    x = node.decode(x);
  int64_t zeroPoint = isInteger ? x.getLine().zeroPoint : 0;
  Type element = getElementTypeOrSelf(x.value);
  Value sums = reduceWindows(
      node, window, x.value, node.getNumber(element, zeroPoint),
      node.getNumber(isInteger ? node.getI32Type() : element, 0),
      [&](Scalar sum, Scalar y) { return sum + widen(y, x.getStoredType()); });

  SmallVector<Value> operands{sums};
  for (auto [i, list] : llvm::enumerate(counts)) {
    if (llvm::all_equal(list))
      continue;
    for (int64_t &count : list)
      count = isInteger ? multiples[i] / count : count;
    operands.push_back(node.reshape(
        node.constant(list, 32),
        getAxisShape(x.getRank(), int64_t(i) + 1, int64_t(list.size()))));
    multiples[i] = 1;
  }
  auto finish = [&](Scalars y) {
    Scalar factor = Scalar::get(node, node.getI32Type(),
                                isInteger ? 1 : countElements(multiples));
    for (Scalar other : y.drop_front())
      factor = factor * other;
    return isInteger ? (y[0] - zeroPoint * numTaps) * factor
                     : y[0] / factor.toFloat(getStoredBits(x.type));
  };
  if (!isInteger)
    return node.yield(x.with(node.map(operands, importer::Body(finish))));
  int64_t bound = (x.getEncoding().range - zeroPoint).getMagnitude() * divisor;
  Encoding mean{ElementType::Int32,
                {-bound, bound},
                {{x.getLine().scale, 0, 0, divisor}}};
  if (operands.size() > 1)
    return node.yield(x.with(node.map(operands, importer::Body(finish)), mean));
  mean.lines[0].zeroPoint = zeroPoint * numTaps;
  mean.range = mean.range - -mean.lines[0].zeroPoint;
  return node.yield(x.with(sums, mean));
}

ArrayRef<OperatorInfo> getPoolingOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {"AveragePool", importAveragePool, 1, 1, kReal, Effect::Exact,
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads "
       "strides",
       "1 to 3 axes"},
      {"GlobalAveragePool", importAveragePool, 1, 1, kReal, Effect::Exact, "",
       "1 to 3 axes"},
      {"GlobalMaxPool", importMaxPool, 1, 1, kReal | kBytes, Effect::Moves, "",
       "1 to 3 axes"},
      {"MaxPool", importMaxPool, 1, 1, kReal | kBytes, Effect::Moves,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides",
       "1 to 3 axes; no indices"},
  };
  return kOperators;
}

} // namespace rvp::onnx
