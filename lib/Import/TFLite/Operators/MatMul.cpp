//===- MatMul.cpp - Matrix products ---------------------------------------===//

#include "DynamicRange.h"
#include "OperatorTable.h"
#include "Weights.h"
#include "mlir/Dialect/Traits.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

/// Both interpreters check this, for weights with one scale.
static LogicalResult checkBiasScale(Layer &layer, const Operand &input,
                                    const Operand &weights,
                                    const Operand &bias) {
  if (input.isFloat() || !bias || bias.tensor->scales.size() != 1 ||
      weights.tensor->scales.size() != 1)
    return success();
  double wanted = double(layer.getQuantization(input).scale) *
                  weights.tensor->scales.front();
  double scale = bias.tensor->scales.front();
  double step = layer.getOutputQuantization().scale;
  // Weights whose scale is not finite are refused for that.
  if (std::abs(scale - wanted) <= 0.02 * step || !std::isfinite(wanted))
    return success();
  return layer.refuse("the bias '{0}' must have the product of the input's and "
                      "the weights' scales, {1:e}, but has {2:e}, which is off "
                      "by over 2% of the output's scale, {3:e}",
                      bias.tensor->name, wanted, scale, step);
}

static LogicalResult importFullyConnected(Layer &layer) {
  const auto &options = layer.getOptions<schema::FullyConnectedOptions>();
  Operand input = layer.getInput(0), weights = layer.getInput(1);
  if (options.weights_format() != 0)
    return layer.refuse("shuffled weights are not supported; convert the model "
                        "with a current converter");
  if (failed(layer.checkRank(weights, 2)))
    return failure();
  int64_t depth = weights.getShape()[1],
          count = countElements(input.getShape());
  if (depth == 0 || count % depth != 0)
    return layer.refuse(
        "an input of shape {0} does not divide into rows of {1}",
        toString(input.getShape()), depth);

  Contraction product = getMatrixProduct(
      layer, layer.reshape(input.value, {count / depth, depth}), weights.value);
  Operand bias = layer.getInput(2);
  if (failed(checkBiasScale(layer, input, weights, bias)) ||
      failed(setUpWeights(layer, product, input, weights, bias, 0)))
    return failure();
  product.weights.tensor = weights.value;
  if (product.dynamicRange)
    product.dynamicRange->isAsymmetric = options.asymmetric_inputs();
  if (!product.bias && options.bias_type() == TensorType::INT32)
    product.isWide = false;
  Shape shape = product.shape;
  if (options.keep_num_dims() && input.getRank() > 0 &&
      input.getShape().back() == depth) {
    shape = Shape(input.getShape());
    shape.back() = weights.getShape()[0];
  }
  return layer.yield(layer.reshape(
      buildContraction(layer, product, options.activation()), shape));
}

static LogicalResult importBatchMatMul(Layer &layer) {
  const auto &options = layer.getOptions<schema::BatchMatMulOptions>();
  Operand left = layer.getInput(0), right = layer.getInput(1);
  SmallVector<TensorType> rightTypes = {left.getType()};
  if (left.getType() == TensorType::INT16)
    rightTypes.push_back(TensorType::INT8);
  if (failed(checkWeightType(layer, left, right, rightTypes)) ||
      failed(layer.checkSymmetricInt16()))
    return failure();
  ArrayRef<int64_t> a = left.getShape(), b = right.getShape();
  Contraction product;
  auto matrixSize = [](ArrayRef<int64_t> shape, bool last) {
    return shape.take_back(2)[last];
  };
  if (a.size() < 2 || b.size() < 2 ||
      matrixSize(a, !options.adj_x()) != matrixSize(b, options.adj_y()) ||
      !OpTrait::util::getBroadcastedShape(a.drop_back(2), b.drop_back(2),
                                          product.shape))
    return layer.refuse("shapes {0} and {1} cannot be multiplied", toString(a),
                        toString(b));
  auto numBatchDims = int64_t(product.shape.size());

  auto access = [&](Value matrix, AffineExpr row, AffineExpr column,
                    bool isTransposed) {
    Shape shape = product.shape;
    llvm::append_range(shape, getShape(matrix).take_back(2));
    Access result = layer.broadcast(matrix, shape);
    result.indices.pop_back_n(2);
    result.indices.append(
        {isTransposed ? column : row, isTransposed ? row : column});
    return result;
  };
  SmallVector<AffineExpr> loop = layer.loops(3, numBatchDims);
  product.input = access(left.value, loop[0], loop[2], options.adj_x());
  product.weights = access(right.value, loop[2], loop[1], options.adj_y());
  product.shape.append(
      {matrixSize(a, options.adj_x()), matrixSize(b, !options.adj_y())});
  product.isActivated = false;
  if (left.isFloat()) {
    if (failed(setUpDynamicRange(layer, product, right,
                                 right.getRank() - 1 - options.adj_y(),
                                 options.asymmetric_inputs())))
      return failure();
  } else {
    product.inputQuantization = layer.getQuantization(left);
    product.weightQuantization = layer.getQuantization(right);
    product.outputQuantization = layer.getOutputQuantization();
    double scale = double(product.inputQuantization.scale) *
                   product.weightQuantization.scale;
    product.multipliers = {
        layer.getMultiplier(scale / product.outputQuantization.scale)};
    product.isWide = left.getType() == TensorType::INT16;
  }
  return layer.yield(buildContraction(layer, product, Activation::NONE));
}

ArrayRef<OperatorInfo> getMatMulOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::BATCH_MATMUL,
       importBatchMatMul,
       {2},
       kInt8 | kInt16 | kFloat,
       Code::Packed,
       "One scale for each integer operand"},
      {Opcode::FULLY_CONNECTED,
       importFullyConnected,
       {2},
       kQuantized | kFloat,
       Code::Packed,
       "Weights may be int4, but not shuffled"},
  };
  return kOperators;
}

} // namespace rvp::tflite
