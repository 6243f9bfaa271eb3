//===- Attention.cpp - Attention and its positions ------------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Reduction.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace rvp::onnx {

/// Imports a standard operator as a step of `node`. If that is refused, or an
/// operand is null, the result is null.
static Tensor importStep(Node &node, StringRef op, ArrayRef<Tensor> operands) {
  if (!llvm::all_of(operands, [](const Tensor &x) { return bool(x); }))
    return {};
  llvm::SaveAndRestore inputs(node.inputs, SmallVector<Tensor, 0>(operands));
  llvm::SaveAndRestore name(node.op, op);
  return succeeded(findOperator(op)->import(node)) ? node.results[0] : Tensor();
}

/// Returns an input by batch, head, position and feature.
static Tensor splitHeads(Node &node, size_t index, StringRef numHeads) {
  if (failed(node.checkRank(index, 3, 4)))
    return {};
  Tensor x = node.decode(node.inputs[index]);
  if (x.getRank() == 4)
    return x;
  int64_t count = node.getInteger(numHeads, 0);
  if (count < 1 || x.getSize(2) % count != 0) {
    (void)node.refuse("its {0}, {1}, does not divide {2} features", numHeads,
                      count, x.getSize(2));
    return {};
  }
  x = node.changeShape(
      x, {x.getSize(0), x.getSize(1), count, x.getSize(2) / count});
  return transposeAxes(x, {0, 2, 1, 3});
}

/// Gives `x` the rank of the first input.
static Tensor joinHeads(Node &node, const Tensor &x) {
  if (node.inputs[0].getRank() == 4)
    return x;
  return node.changeShape(
      transposeAxes(x, {0, 2, 1, 3}),
      {x.getSize(0), x.getSize(2), x.getSize(1) * x.getSize(3)});
}

/// Returns keys or values with those of earlier positions before them.
static Tensor addPast(Node &node, size_t index) {
  Tensor x = splitHeads(node, index, "kv_num_heads"),
         past = node.getInput(index + 3);
  if (!x || !past)
    return x;
  Shape shape = x.getShape();
  shape[2] = past.getRank() == 4 ? past.getSize(2) : 1;
  if (failed(node.checkShape(index + 3, shape)) ||
      failed(node.checkType(index + 3, toSet(x.type))))
    return {};
  Value earlier = node.getPlain(past);
  return {node.concat({earlier, node.getPlain(x)}, 2), x.type};
}

static Tensor applyMasks(Node &node, Tensor scores, int64_t numPast) {
  if (Tensor mask = node.getInput(3)) {
    if (failed(node.checkType(3, toSet(scores.type) | kBool)) ||
        failed(node.checkRank(3, 1, 4)))
      return {};
    // Keys past the end of a mask are hidden.
    Shape low(mask.getRank(), 0), high = low;
    high.back() = std::max<int64_t>(
        scores.getSize(3) - mask.getSize(mask.getRank() - 1), 0);
    mask = {node.pad(node.getPlain(mask), low, high,
                     getExtreme(node, mask.type, false)),
            mask.type};
    if (node.checkBroadcast({scores, mask}) != scores.getShape()) {
      (void)node.checkShape(3, scores.getShape());
      return {};
    }
    scores = applyPlainly(node, {scores, mask}, scores.type, [](Scalars x) {
      return x[1].isFloat() ? x[0] + x[1]
                            : select(x[1], x[0], double(-INFINITY));
    });
  }
  if (!node.getInteger("is_causal", 0))
    return scores;
  return {node.map(node.getPlain(scores),
                   [&](Scalar x) {
                     Scalar last = getLoopIndex(x, 2).toInt(32) + numPast;
                     return select(getLoopIndex(x, 3).toInt(32) <= last, x,
                                   double(-INFINITY));
                   }),
          scores.type};
}

static LogicalResult importAttention(Node &node) {
  if (failed(node.checkSameType(0, 3)))
    return failure();
  node.quantizer.reset();
  Tensor query = splitHeads(node, 0, "q_num_heads");
  Tensor keys = addPast(node, 1), values = addPast(node, 2);
  if (node.isRefused())
    return failure();
  Shape shape = query.getShape();
  int64_t numShared = keys.getSize(1);
  if (shape[1] % numShared != 0 || values.getSize(1) != numShared ||
      keys.getSize(0) != shape[0] || values.getSize(0) != shape[0])
    return node.refuse(
        "queries {0}, keys {1} and values {2} do not go together",
        toString(shape), toString(keys.getShape()),
        toString(values.getShape()));
  // The heads that share their keys are as one head with more queries.
  auto multiplyByHead = [&](const Tensor &x, const Tensor &shared) {
    Tensor product = importStep(
        node, "MatMul",
        {node.changeShape(x, {shape[0], numShared,
                              shape[1] / numShared * shape[2], x.getSize(3)}),
         shared});
    return product ? node.changeShape(product, {shape[0], shape[1], shape[2],
                                                product.getSize(3)})
                   : product;
  };

  std::array<Tensor, 4> stages;
  Tensor scores = multiplyByHead(query, transposeAxes(keys, {0, 1, 3, 2}));
  if (!scores)
    return failure();
  double scale = node.getReal("scale", 1 / std::sqrt(float(shape[3])));
  stages[0] = stages[1] =
      apply(node, scores, [=](auto x) { return x[0] * scale; });
  if (double cap = node.getReal("softcap", 0); cap > 0)
    stages[1] = apply(node, stages[0], [=](auto x) {
      return call<math::TanhOp>(x[0] / cap, std::tanh) * cap;
    });
  stages[2] = applyMasks(node, stages[1],
                         node.getInput(4) ? node.inputs[4].getSize(2) : 0);
  stages[3] = importStep(node, "Softmax", stages[2]);
  if (!stages[3])
    return failure();
  // A query that sees no key gives zeros.
  if (node.getInput(3)) {
    Tensor best = stages[2].with(
        findExtremes(node, stages[2], stages[2].getStoredAxis(3), true));
    stages[3] = apply(node, {stages[3], best}, [](auto x) {
      return select(x[1] == double(-INFINITY), like(x[0], 0), x[0]);
    });
  }
  Tensor result = multiplyByHead(stages[3], values);
  auto shown = size_t(node.getInteger("qk_matmul_output_mode", 0));
  if (!result || shown >= stages.size())
    return node.refuse("its qk_matmul_output_mode must be from 0 to 3");
  return node.yield({joinHeads(node, result), keys, values, stages[shown]});
}

static LogicalResult importRotaryEmbedding(Node &node) {
  Tensor x = splitHeads(node, 0, "num_heads");
  if (!x || failed(node.checkSameType(0, 3)))
    return failure();
  node.quantizer.reset();
  Shape shape = x.getShape();
  int64_t turned = node.getInteger("rotary_embedding_dim", 0);
  turned = turned == 0 ? shape[3] : turned;
  SmallVector<Value> operands;
  for (size_t index : {1, 2}) {
    Tensor table = node.inputs[index];
    if (Tensor positions = node.getInput(3))
      table = importStep(node, "Gather", {table, positions});
    if (!table || turned > shape[3] || turned % 2 != 0 ||
        table.getShape() != Shape{shape[0], shape[2], turned / 2})
      return node.refuse(
          "input {0} has shape {1}, which does not turn {2} features of {3}",
          index, toString(node.inputs[index].getShape()), turned,
          toString(shape));
    operands.push_back(node.reshape(node.getPlain(table),
                                    {shape[0], 1, shape[2], turned / 2}));
  }

  Value whole = node.getPlain(x);
  bool isInterleaved = node.getInteger("interleaved", 0);
  Shape half = shape;
  half[3] = turned / 2;
  for (int64_t first : {int64_t(0), isInterleaved ? 1 : half[3]})
    operands.push_back(node.slice(whole, {0, 0, 0, first}, half,
                                  {1, 1, 1, 1 + isInterleaved}));
  if (isInterleaved)
    half.push_back(1);
  SmallVector<Value> parts;
  for (bool isReal : {true, false}) {
    auto turn = [&](Scalars y) {
      Scalar along = y[0] * y[isReal ? 2 : 3],
             across = y[1] * y[isReal ? 3 : 2];
      return isReal ? along - across : along + across;
    };
    parts.push_back(
        node.reshape(node.map(operands, importer::Body(turn)), half));
  }
  parts = {node.reshape(node.concat(parts, int64_t(half.size()) - 1),
                        {shape[0], shape[1], shape[2], turned})};
  if (turned < shape[3])
    parts.push_back(node.sliceAxis(whole, 3, turned, shape[3] - turned));
  return node.yield(joinHeads(node, {node.concat(parts, 3), x.type}));
}

ArrayRef<OperatorInfo> getAttentionOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {"Attention", importAttention, 3, 6, kReal, Effect::Float,
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap "
       "softmax_precision",
       "No lengths of keys, and no windows"},
      {"RotaryEmbedding", importRotaryEmbedding, 3, 4, kReal, Effect::Float,
       "interleaved num_heads rotary_embedding_dim"},
  };
  return kOperators;
}

} // namespace rvp::onnx
