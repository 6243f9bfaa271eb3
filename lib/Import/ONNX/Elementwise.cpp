//===- Elementwise.cpp - Functions of elements ----------------------------===//

#include "Elementwise.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace rvp::onnx {

//===----------------------------------------------------------------------===//
// Any function
//===----------------------------------------------------------------------===//

std::optional<Tensor> getAsTable(const Tensor &tensor) {
  if (!tensor.encoding || !tensor.encoding->isUniform() ||
      getStoredBits(tensor.encoding->stored) != 8)
    return std::nullopt;
  const Encoding &encoding = *tensor.encoding;
  Encoding result{encoding.stored, encoding.range, {Line()}};
  for (int byte : llvm::seq(256))
    result.table.push_back(
        encoding.decode(isUnsigned(encoding.stored) ? byte : int8_t(byte)));
  Value source = tensor.value;
  while (auto lookup = source.getDefiningOp<tosa::TableOp>()) {
    auto entries = getConstant(lookup.getTable()).getValues<uint8_t>();
    result.table = llvm::map_to_vector<0>(llvm::seq(256), [&](int byte) {
      return result.table[entries[byte ^ 128]];
    });
    source = lookup.getInput1();
  }
  // A lookup of the table takes any byte.
  result.stored =
      isUnsigned(encoding.stored) ? ElementType::UInt8 : ElementType::Int8;
  result.range = getRange(result.stored);
  return tensor.with(source, result);
}

static bool isNumber(const Tensor &tensor) {
  return tensor.isConstant() && tensor.getNumElements() == 1;
}

static Tensor tabulate(Node &node, ArrayRef<Tensor> operands,
                       const Function &function) {
  Tensor result;
  SmallVector<SmallVector<double, 0>> tables;
  for (const Tensor &operand : operands) {
    if (isNumber(operand)) {
      tables.emplace_back(256, node.readReals(operand).front());
      continue;
    }
    std::optional<Tensor> table = getAsTable(operand);
    if (!table || (result && result.value != table->value))
      return {};
    result = *table;
    tables.push_back(table->getEncoding().table);
  }
  if (!result.encoding)
    return {};
  for (int byte : llvm::seq(256))
    result.encoding->table[byte] = function.compute(llvm::map_to_vector(
        tables, [&](ArrayRef<double> table) { return table[byte]; }));
  return result;
}

Tensor applyPlainly(Builder &builder, ArrayRef<Tensor> operands,
                    ElementType type, importer::Body body) {
  SmallVector<Tensor, 3> aligned = builder.align(operands);
  auto values = llvm::map_to_vector(
      aligned, [&](const Tensor &x) { return builder.decode(x).value; });
  return aligned.front().with(builder.map(values, body), type);
}

Tensor apply(Node &node, ArrayRef<Tensor> operands, const Function &function) {
  SmallVector<Tensor, 3> aligned = node.align(operands);
  ElementType type = operands.front().type;
  if (Tensor table = tabulate(node, aligned, function))
    return table;

  // From quantised values to bytes, float64 stands in for real arithmetic.
  bool isExact = node.quantizer && type == ElementType::Float &&
                 getStoredBits(node.quantizer->type) == 8 &&
                 llvm::all_of(aligned, [](const Tensor &x) {
                   return x.encoding || x.isConstant();
                 });
  if (isExact) {
    for (Tensor &operand : aligned)
      operand = node.decode(operand, ElementType::Double);
    return node.quantizeEarly(
        applyPlainly(node, aligned, type, function.build));
  }
  return applyPlainly(node, aligned, type, [&](Scalars x) {
    if (isIn(type, kFloats))
      return function.build(x);
    SmallVector<Scalar> wide;
    for (auto [element, operand] : llvm::zip_equal(x, aligned))
      wide.push_back(widen(element, operand.type));
    return function.build(wide).toInt(getStoredBits(type));
  });
}

//===----------------------------------------------------------------------===//
// Lines
//===----------------------------------------------------------------------===//

/// Returns a null tensor unless the lines of `x` can take in the others.
static Tensor composeLines(const Tensor &x, int64_t axis,
                           ArrayRef<double> factors, ArrayRef<double> addends) {
  if (!x.encoding || !x.encoding->isLinear())
    return {};
  Encoding encoding = *x.encoding;
  size_t count = std::max(factors.size(), addends.size());
  if (count > 1) {
    if (encoding.lines.size() > 1 && encoding.axis != x.getStoredAxis(axis))
      return {};
    encoding.axis = x.getStoredAxis(axis);
    encoding.lines.resize(count, Line(encoding.lines.front()));
  }
  for (auto [i, line] : llvm::enumerate(encoding.lines)) {
    double factor = factors[i % factors.size()];
    line.scale *= factor;
    line.offset = line.offset * factor +
                  addends[i % addends.size()] * double(line.divisor);
    if (!std::isfinite(line.scale) || !std::isfinite(line.offset))
      return {};
    // A bias in the units of the sums is exact as a zero point.
    double steps = std::round(line.offset / line.scale);
    if (std::abs(steps - double(line.zeroPoint)) < 1 << 24 &&
        steps * line.scale == line.offset &&
        !isIn(encoding.stored, kQuantized)) {
      line.zeroPoint -= int64_t(steps);
      line.offset = 0;
    }
  }
  Tensor result = x;
  result.encoding = encoding;
  return result;
}

/// Returns `x * constant` or `x + constant` as lines, or a null tensor. Both
/// have one rank.
static Tensor composeWithConstant(Node &node, const Tensor &x,
                                  const Tensor &constant, bool isFactor) {
  if (!x.encoding || !constant.isConstant())
    return {};
  int64_t axis = 0, count = constant.getNumElements();
  while (count > 1 && constant.getSize(axis) == 1)
    ++axis;
  if (count > 1 &&
      (constant.getSize(axis) != count || x.getSize(axis) != count))
    return {};
  SmallVector<double> values = node.readReals(constant);
  return isFactor ? composeLines(x, axis, values, 0.0)
                  : composeLines(x, axis, 1.0, values);
}

Tensor applyLines(Node &node, const Tensor &x, int64_t axis,
                  ArrayRef<double> factors, ArrayRef<double> addends) {
  if (Tensor composed = composeLines(x, axis, factors, addends))
    return composed;
  auto get = [&](ArrayRef<double> values) {
    return node.getRealTensor(
        values, getAxisShape(x.getRank(), axis, int64_t(values.size())),
        x.type);
  };
  return apply(node, {x, get(factors), get(addends)},
               [](auto x) { return x[0] * x[1] + x[2]; });
}

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

static bool isNarrowLine(const Tensor &x) {
  return x.encoding && x.encoding->isLinear() && x.encoding->isUniform() &&
         isIn(x.encoding->stored, kQuantized);
}

static Tensor addIntegers(Node &node, Tensor lhs, Tensor rhs) {
  if (!isNarrowLine(lhs) || !isNarrowLine(rhs))
    return {};
  if (lhs.getNumElements() < rhs.getNumElements())
    std::swap(lhs, rhs);
  Encoding sum = lhs.getEncoding();
  sum.addend = {rhs.value, rhs.getStoredType(), rhs.getLine()};
  Shape shape =
      importer::getBroadcastShape({lhs.value, rhs.value}).value_or(Shape());
  return lhs.with(node.broadcastTo(lhs.value, shape), sum);
}

static Tensor multiplyIntegers(Node &node, const Tensor &lhs,
                               const Tensor &rhs) {
  if (!lhs.isQuantized() || !rhs.isQuantized())
    return {};
  auto getBound = [](const Tensor &x) {
    return (x.getEncoding().range - x.getLine().zeroPoint).getMagnitude();
  };
  int64_t bound = getBound(lhs) * getBound(rhs);
  ElementType type =
      bound < INT32_MAX ? ElementType::Int32 : ElementType::Int64;
  auto center = [&](Scalar element, const Tensor &x) {
    return element.toInt(getStoredBits(type), isUnsigned(x.getStoredType())) -
           x.getLine().zeroPoint;
  };
  Value products = node.map({lhs.value, rhs.value}, [&](Scalars x) {
    Scalar left = center(x[0], lhs);
    return left * center(x[1], rhs);
  });
  return lhs.with(products,
                  Encoding{type,
                           {-bound, bound},
                           {{lhs.getLine().scale * rhs.getLine().scale}}});
}

static Tensor combine(Node &node, const Tensor &first, const Tensor &second,
                      bool isProduct, bool isLast) {
  SmallVector<Tensor, 3> x = node.align({first, second});
  if (x[0].isConstant())
    std::swap(x[0], x[1]);
  Function function = [=](auto x) {
    return isProduct ? x[0] * x[1] : x[0] + x[1];
  };
  // A line stays open to a later sum of products, which a table does not. A
  // constant of zeros has any scale, and so may fit no sum of halfwords.
  Tensor result;
  if (isNumber(x[1]) ||
      (x[1].isConstant() && getConstant(x[1].value).isSplat() &&
       getStoredBits(x[0].getStoredType()) == 16))
    result = composeWithConstant(node, x[0], x[1], isProduct);
  if (!result)
    result = tabulate(node, x, function);
  if (!result)
    result = isProduct ? multiplyIntegers(node, x[0], x[1])
                       : addIntegers(node, x[0], x[1]);
  if (!result)
    result = composeWithConstant(node, x[0], x[1], isProduct);
  if (result)
    return result;
  llvm::SaveAndRestore later(node.quantizer,
                             isLast ? node.quantizer : std::nullopt);
  return apply(node, x, function);
}

Tensor add(Node &node, const Tensor &lhs, const Tensor &rhs, bool isLast) {
  return combine(node, lhs, rhs, /*isProduct=*/false, isLast);
}

Tensor multiply(Node &node, const Tensor &lhs, const Tensor &rhs, bool isLast) {
  return combine(node, lhs, rhs, /*isProduct=*/true, isLast);
}

Tensor subtract(Node &node, const Tensor &lhs, const Tensor &rhs) {
  Tensor negated = composeLines(rhs, 0, -1.0, 0.0);
  if (!negated && lhs.encoding && rhs.isConstant()) {
    SmallVector<double> values = node.readReals(rhs);
    llvm::transform(values, values.begin(), std::negate<>());
    negated = node.getRealTensor(values, rhs.getShape(), rhs.type);
  }
  if (negated)
    return add(node, lhs, negated, /*isLast=*/true);
  return apply(node, {lhs, rhs}, [](auto x) { return x[0] - x[1]; });
}

Tensor clip(Node &node, const Tensor &x, double low, double high) {
  Tensor result = x;
  if (result.encoding && result.encoding->table.empty()) {
    for (double *bound : {&result.encoding->low, &result.encoding->high})
      *bound = min(max(*bound, low), high);
    return result;
  }
  return apply(node, x, [=](auto x) {
    auto y = low == -INFINITY ? x[0] : max(x[0], like(x[0], low));
    return high == INFINITY ? y : min(y, like(y, high));
  });
}

} // namespace rvp::onnx
