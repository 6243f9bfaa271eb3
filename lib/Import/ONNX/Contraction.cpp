//===- Contraction.cpp - Sums of products ---------------------------------===//

#include "Contraction.h"

using namespace mlir;

namespace rvp::onnx {

static bool suitsIntegers(const Tensor &weights, int64_t channelAxis) {
  if (!weights.encoding || !weights.encoding->isLinear())
    return false;
  const Encoding &encoding = *weights.encoding;
  if (!isIn(encoding.stored, kQuantized) ||
      (!encoding.isUniform() && weights.order[encoding.axis] != channelAxis))
    return false;
  return llvm::all_of(encoding.lines, [&](const Line &line) {
    return line.offset == 0 && line.divisor == 1 &&
           encoding.range.contains({line.zeroPoint, line.zeroPoint}) &&
           (line.zeroPoint == encoding.lines.front().zeroPoint ||
            (weights.isConstant() && getStoredBits(encoding.stored) == 8));
  });
}

/// Also sets `weightBound`. Weights with no zero point are the fastest.
void Contraction::centerWeights(int64_t channelAxis) {
  Encoding encoding = weights.getEncoding();
  Shape shape = weights.getShape();
  int64_t numChannels = channelAxis < 0 ? 1 : shape[channelAxis];
  if (!weights.isConstant()) {
    weightBound = weights.getNumElements() / numChannels *
                  (encoding.range - weights.getLine().zeroPoint).getMagnitude();
    return;
  }
  SmallVector<int64_t> values = node.readIntegers(weights), sums(numChannels);
  size_t run = countElements(ArrayRef(shape).drop_front(channelAxis + 1));
  for (auto [i, value] : llvm::enumerate(values)) {
    size_t channel = i / run % numChannels;
    value -= encoding.lines[channel % encoding.lines.size()].zeroPoint;
    sums[channel] += std::abs(value);
  }
  weightBound = *llvm::max_element(sums);

  bool fitsBytes = llvm::all_of(values, llvm::isInt<8>);
  bool sharesZeroPoint = llvm::all_equal(llvm::map_range(
      encoding.lines, [](const Line &line) { return line.zeroPoint; }));
  if (!fitsBytes && sharesZeroPoint)
    return;
  encoding.stored = fitsBytes ? ElementType::Int8 : ElementType::Int16;
  encoding.range = getRange(encoding.stored);
  encoding.axis = channelAxis;
  for (Line &line : encoding.lines)
    line.zeroPoint = 0;
  weights = node.getIntegerTensor(values, shape, encoding.stored);
  weights = weights.with(weights.value, encoding);
}

Contraction::Contraction(Node &node, const Tensor &lhs, const Tensor &rhs,
                         int64_t channelAxis)
    : input(lhs), weights(rhs), node(node), sumType(lhs.type) {
  if (!input.isQuantized() || !suitsIntegers(weights, channelAxis)) {
    input = node.decode(input);
    weights = node.decode(weights);
    return;
  }
  centerWeights(channelAxis);
  bound =
      weightBound *
      (input.getEncoding().range - input.getLine().zeroPoint).getMagnitude();
  // There must be room for a bias too.
  sumType = bound < INT32_MAX / 4 * 3 ? ElementType::Int32 : ElementType::Int64;
}

static TypedAttr getZero(Node &node, const Tensor &tensor) {
  return node.getNumber(getElementTypeOrSelf(tensor.value),
                        tensor.encoding ? tensor.getLine().zeroPoint : 0);
}

TypedAttr Contraction::getPadding() const { return getZero(node, input); }
TypedAttr Contraction::getZeroWeight() const { return getZero(node, weights); }

Value Contraction::sum(ArrayRef<int64_t> shape, int64_t numReductions,
                       const Access &lhs, const Access &rhs) const {
  auto center = [&](Scalar x, const Tensor &tensor) {
    if (!tensor.encoding)
      return x;
    return x.toInt(getStoredBits(sumType), isUnsigned(tensor.getStoredType())) -
           tensor.getLine().zeroPoint;
  };
  return node.accumulate(
      node.fill(shape, node.getNumber(node.getType(sumType), 0)), numReductions,
      {lhs, rhs}, [&](Scalars x) {
        Scalar left = center(x[0], input);
        return x[2] + left * center(x[1], weights);
      });
}

Tensor Contraction::getResult(Value sums, ArrayRef<int64_t> order,
                              int64_t axis) const {
  Tensor result(sums, sumType);
  result.order = Shape(order);
  if (!weights.encoding)
    return result;
  ArrayRef<Line> lines = weights.encoding->lines;
  Encoding encoding{sumType, {-bound, bound}, {}, axis};
  for (size_t i : llvm::seq(lines.size() == 1 ? 1 : getShape(sums)[axis]))
    encoding.lines.push_back(
        {input.getLine().scale * lines[i % lines.size()].scale});
  return result.with(sums, encoding);
}

} // namespace rvp::onnx
