//===- MatMul.cpp - Matrix products ---------------------------------------===//

#include "../Contraction.h"
#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace rvp::onnx {

/// An image that is flattened for a dense layer would be copied to put its
/// channels first. Reordering the weights instead costs nothing at run time.
static void skipFlatteningCopy(Node &node, Tensor &x, Tensor &weights) {
  auto reshape = x.value.getDefiningOp<tosa::ReshapeOp>();
  auto copy = reshape ? reshape.getInput1().getDefiningOp<tosa::TransposeOp>()
                      : nullptr;
  if (!copy || x.order != Shape{0, 1} || weights.getRank() != 2 ||
      !weights.isConstant() || (x.encoding && !x.encoding->isUniform()) ||
      copy.getPerms().front() != 0 || getShape(copy).front() != x.getSize(0))
    return;
  weights = node.arrangePlainly(weights);
  if (weights.encoding && !weights.encoding->isUniform() &&
      weights.encoding->axis == 0)
    return;
  Shape split(getShape(copy)), permutation;
  split[0] = weights.getSize(1);
  for (int64_t axis : invertPermutationVector(Shape(copy.getPerms())))
    permutation.push_back(axis);
  weights = node.arrange(weights, {1, 0});
  Value moved = node.permute(node.reshape(weights.value, split), permutation);
  weights.value = node.reshape(moved, getShape(weights.value));
  x.value = node.reshape(copy.getInput1(), getShape(x.value));
}

/// Multiplies as NumPy's matmul does. Returns a null tensor if it refuses.
static Tensor multiplyMatrices(Node &node, Tensor x, Tensor y) {
  bool hasRows = x.getRank() > 1, hasColumns = y.getRank() > 1;
  int64_t depth = x.getSize(x.getRank() - 1);
  if (depth != y.getSize(y.getRank() - 1 - hasColumns)) {
    (void)node.refuse("matrices of shapes {0} and {1} cannot be multiplied",
                      toString(x.getShape()), toString(y.getShape()));
    return {};
  }
  auto getBatch = [](const Tensor &tensor) {
    Shape shape = tensor.getShape();
    shape.truncate(std::max<int64_t>(tensor.getRank() - 2, 0));
    return shape;
  };
  Shape shape;
  if (!OpTrait::util::getBroadcastedShape(getBatch(x), getBatch(y), shape)) {
    (void)node.refuse("the batches of shapes {0} and {1} do not broadcast",
                      toString(x.getShape()), toString(y.getShape()));
    return {};
  }
  auto numBatchAxes = int64_t(shape.size());
  if (hasRows)
    shape.push_back(x.getSize(x.getRank() - 2));
  if (hasColumns)
    shape.push_back(y.getSize(y.getRank() - 1));
  if (failed(node.checkNewShape(shape)))
    return {};
  skipFlatteningCopy(node, x, y);

  // Sums run fastest along the innermost axis. Other axes stay as they are.
  auto rank = int64_t(shape.size());
  Contraction product(node, x, y, hasColumns ? y.getRank() - 1 : -1);
  auto access = [&](Tensor tensor, bool isLeft) {
    Shape batch = getBatch(tensor), order = tensor.order;
    SmallVector<AffineExpr> byAxis =
        node.loops(int64_t(batch.size()), numBatchAxes - int64_t(batch.size()));
    for (auto [index, size] : llvm::zip_equal(byAxis, batch))
      index = size == 1 ? node.getAffineConstantExpr(0) : index;
    if (isLeft && hasRows)
      byAxis.push_back(node.getAffineDimExpr(numBatchAxes));
    auto summed = int64_t(byAxis.size());
    byAxis.push_back(node.getAffineDimExpr(rank));
    if (!isLeft && hasColumns)
      byAxis.push_back(node.getAffineDimExpr(rank - 1));
    if (tensor.isConstant() || (isLeft && tensor.encoding)) {
      llvm::erase(order, summed);
      order.push_back(summed);
    }
    return Access{node.arrange(tensor, order).value,
                  applyPermutation(byAxis, order)};
  };
  Access lhs = access(product.input, true);
  Value sums = product.sum(shape, 1, lhs, access(product.weights, false));
  return product.getResult(sums, Tensor::getPlainOrder(rank), rank - 1);
}

static LogicalResult importMatMul(Node &node) {
  if (failed(node.checkSameType()) || failed(node.checkRank(0, 1, 8)) ||
      failed(node.checkRank(1, 1, 8)))
    return failure();
  return node.yield(multiplyMatrices(node, node.inputs[0], node.inputs[1]));
}

static LogicalResult importGemm(Node &node) {
  if (failed(node.checkSameType()) || failed(node.checkRank(0, 1, 8)) ||
      failed(node.checkRank(1, 2, 2)) ||
      failed(node.checkRank(2, 0, node.inputs[0].getRank())))
    return failure();
  auto get = [&](size_t index, StringRef flag) {
    Tensor matrix = node.inputs[index];
    Shape axes = Tensor::getPlainOrder(matrix.getRank());
    if (axes.size() > 1 && node.getInteger(flag, 0))
      std::swap(axes.back(), axes[axes.size() - 2]);
    return transposeAxes(matrix, axes);
  };
  Tensor result = multiplyMatrices(node, get(0, "transA"), get(1, "transB"));
  Tensor bias = node.getReal("beta", 1) == 0 ? Tensor() : node.getInput(2);
  if (!result || (bias && !node.checkBroadcast({result, bias})))
    return failure();
  auto scale = [&](const Tensor &x, StringRef name) {
    double factor = node.getReal(name, 1);
    return factor == 1
               ? x
               : multiply(node, x, node.getRealTensor(factor, {}, x.type),
                          /*isLast=*/false);
  };
  result = scale(result, "alpha");
  if (bias)
    result = add(node, result, scale(bias, "beta"), /*isLast=*/true);
  return node.yield(result);
}

/// Stand for the axes of an ellipsis, which line up from the right.
constexpr llvm::StringLiteral kSpareLetters = "01234567";

static std::string spellOut(StringRef term, int64_t rank) {
  auto [before, after] = term.split("...");
  int64_t count = rank - int64_t(before.size() + after.size());
  if (!term.contains("...") || count < 0)
    return term.str();
  return (before + kSpareLetters.take_back(count) + after).str();
}

/// With no arrow, the result has the letters that come once, in their order.
static std::string getImplicitOutput(StringRef inputs) {
  std::string output = "...";
  for (char letter = 'A'; letter <= 'z'; ++letter)
    if (inputs.count(letter) == 1)
      output += letter;
  return output;
}

static LogicalResult importEinsum(Node &node) {
  const schema::Attribute *attribute = node.find("equation");
  std::string equation = attribute ? attribute->text() : "";
  llvm::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<std::string> terms;
  for (StringRef term : llvm::split(left, ','))
    terms.push_back(term.str());
  auto refuse = [&] {
    return node.refuse("its equation '{0}' must have one letter for each axis "
                       "of each input, and one size for each letter",
                       equation);
  };
  if (terms.size() != node.inputs.size() ||
      llvm::any_of(equation, llvm::isDigit))
    return refuse();
  if (failed(node.checkSameType()))
    return failure();

  std::array<int64_t, 256> sizes{};
  for (auto [term, input] : llvm::zip_equal(terms, node.inputs)) {
    term = spellOut(term, input.getRank());
    if (int64_t(term.size()) != input.getRank())
      return refuse();
    for (auto [letter, size] : llvm::zip_equal(term, input.getShape())) {
      int64_t &known = sizes[uint8_t(letter)];
      if (!llvm::isAlnum(letter) || (known > 1 && size > 1 && known != size))
        return refuse();
      known = std::max(known, size);
    }
  }
  std::string output = StringRef(equation).contains("->")
                           ? right.str()
                           : getImplicitOutput(left);
  int64_t numSpare = llvm::count_if(
      kSpareLetters, [&](char letter) { return sizes[uint8_t(letter)] != 0; });
  output = spellOut(output, int64_t(output.size()) - 3 + numSpare);
  std::string letters = output;
  for (char letter : llvm::join(terms, ""))
    if (!llvm::is_contained(letters, letter))
      letters += letter;
  Shape shape;
  for (char letter : output) {
    if (!sizes[uint8_t(letter)] || llvm::count(output, letter) > 1)
      return refuse();
    shape.push_back(sizes[uint8_t(letter)]);
  }
  if (failed(node.checkNewShape(shape)))
    return failure();
  if (terms.size() == 1) {
    terms.emplace_back();
    node.inputs.push_back(node.getRealTensor(1.0, {}, node.inputs[0].type));
  }
  Contraction product(node, node.inputs[0], node.inputs[1], -1);
  auto access = [&](const Tensor &tensor, StringRef term) {
    Access result{tensor.value, {}};
    for (int64_t axis : tensor.order)
      result.indices.push_back(
          tensor.getSize(axis) == sizes[uint8_t(term[axis])]
              ? node.getAffineDimExpr(letters.find(term[axis]))
              : node.getAffineConstantExpr(0));
    return result;
  };
  Value sums = product.sum(shape, int64_t(letters.size() - shape.size()),
                           access(product.input, terms[0]),
                           access(product.weights, terms[1]));
  return node.yield(
      product.getResult(sums, Tensor::getPlainOrder(int64_t(shape.size())), 0));
}

//===----------------------------------------------------------------------===//
// The linear models of scikit-learn
//===----------------------------------------------------------------------===//

/// Returns what the operator `op` makes of `inputs`, or a null tensor.
static Tensor runAs(Node &node, StringRef op, ArrayRef<Tensor> inputs) {
  node.op = op;
  node.inputs.assign(inputs.begin(), inputs.end());
  node.quantizer.reset();
  return succeeded(findOperator(op)->import(node)) ? node.results[0] : Tensor();
}

/// Returns `count` scores for each row of the input, or a null tensor.
static Tensor getScores(Node &node, int64_t count) {
  constexpr ElementType kFloat = ElementType::Float;
  if (failed(node.checkRank(0, 1, 2)))
    return {};
  Tensor x = node.expandRank(node.decode(node.inputs[0]), 2);
  x = x.with(
      node.map(x.value, [&](Scalar y) { return convert(y, x.type, kFloat); }),
      kFloat);
  SmallVector<double> weights = node.getReals("coefficients");
  SmallVector<double> biases = node.getReals("intercepts");
  int64_t depth = x.getSize(1);
  if (count < 1 || int64_t(weights.size()) != count * depth ||
      (!biases.empty() && int64_t(biases.size()) != count)) {
    (void)node.refuse("it has {0} coefficients and {1} intercepts, for {2} "
                      "features and {3} results",
                      weights.size(), biases.size(), depth, count);
    return {};
  }
  Tensor scores = multiplyMatrices(
      node, x,
      transposeAxes(node.getRealTensor(weights, {count, depth}, kFloat),
                    {1, 0}));
  if (!scores || biases.empty())
    return scores;
  return add(node, scores, node.getRealTensor(biases, count, kFloat),
             /*isLast=*/false);
}

static LogicalResult importLinearRegressor(Node &node) {
  (void)node.getChoice("post_transform", {"NONE"});
  return node.yield(getScores(node, node.getInteger("targets", 1)));
}

static LogicalResult importLinearClassifier(Node &node) {
  StringRef transform =
      node.getChoice("post_transform", {"NONE", "LOGISTIC", "SOFTMAX"});
  const schema::Attribute *classes = node.find("classlabels_ints");
  if (!classes || classes->integers_size() < 2)
    return node.refuse("it needs two or more integers as the labels of its "
                       "classes; fit the model on the classes' numbers");
  Tensor labels = node.getIntegerTensor(llvm::to_vector(classes->integers()),
                                        classes->integers_size());
  Tensor scores = getScores(node, labels.getNumElements());
  if (node.isRefused())
    return failure();
  Tensor best = runAs(node, "ArgMax", transposeAxes(scores, {1, 0}));
  if (!best)
    return failure();
  Tensor label = runAs(node, "Gather",
                       {labels, node.changeShape(best, scores.getSize(0))});
  if (transform != "NONE")
    scores =
        runAs(node, transform == "SOFTMAX" ? "Softmax" : "Sigmoid", scores);
  return node.yield({label, scores});
}

ArrayRef<OperatorInfo> getMatMulOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {"Einsum", importEinsum, 1, 2, kReal, Effect::Exact, "equation",
       "One or two inputs"},
      {"Gemm", importGemm, 2, 3, kReal, Effect::Exact,
       "alpha beta transA transB"},
      {"MatMul", importMatMul, 2, 2, kReal | kIndex, Effect::Exact},
      {"ai.onnx.ml.LinearClassifier", importLinearClassifier, 1, 1,
       kReal | kIndex, Effect::Float,
       "classlabels_ints classlabels_strings coefficients intercepts "
       "multi_class post_transform",
       "Integer labels, each with its coefficients"},
      {"ai.onnx.ml.LinearRegressor", importLinearRegressor, 1, 1,
       kReal | kIndex, Effect::Float,
       "coefficients intercepts post_transform targets", "No post_transform"},
  };
  return kOperators;
}

} // namespace rvp::onnx
