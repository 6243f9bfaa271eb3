//===- MatMul.cpp - Matrix products ---------------------------------------===//

#include "Contraction.h"
#include "OperatorTable.h"
#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace rvp::tflite {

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
  if (failed(setUpWeights(layer, product, input, weights, layer.getInput(2), 0,
                          PerTensor::InFloat)))
    return failure();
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
  if (failed(checkWeightType(layer, left, right, rightTypes)))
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
  if (!left.isFloat()) {
    product.inputQuantization = layer.getQuantization(left);
    product.weightQuantization = layer.getQuantization(right);
    product.outputQuantization = layer.getOutputQuantization();
    float scale =
        product.inputQuantization.scale * product.weightQuantization.scale;
    product.multipliers = {
        layer.getMultiplier(double(scale) / product.outputQuantization.scale)};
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
       "One scale for each operand"},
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
