//===- ConstantFolding.cpp - Evaluates shape arithmetic -------------------===//

#include "ConstantFolding.h"

#include "TensorBuilder.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp::importer;

namespace {
/// Finds one element at a time, by following it back to the constants.
class ElementFolder {
public:
  explicit ElementFolder(int64_t &budget) : budget(budget) {}
  Attribute getElement(Value tensor, Shape at);

private:
  using Values = llvm::SmallDenseMap<Value, Attribute>;
  Attribute getElement(linalg::GenericOp op, const Shape &at);
  Attribute runBody(Block &body, ArrayRef<int64_t> loops, Values &values);
  Attribute fold(Operation &op, ArrayRef<int64_t> loops, Values &values);

  int64_t &budget;
};
} // namespace

static Shape toIndices(int64_t position, ArrayRef<int64_t> shape) {
  return shape.empty() ? Shape() : delinearize(position, computeStrides(shape));
}

static int64_t toPosition(ArrayRef<int64_t> at, Value tensor) {
  return linearize(at, computeStrides(getShape(tensor)));
}

static Attribute getScalarConstant(Value value) {
  Attribute attr;
  matchPattern(value, m_Constant(&attr));
  return attr;
}

Attribute ElementFolder::fold(Operation &op, ArrayRef<int64_t> loops,
                              Values &values) {
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return IntegerAttr::get(index.getType(), loops[index.getDim()]);
  if (auto read = dyn_cast<tensor::ExtractOp>(op))
    return getElement(read.getTensor(),
                      llvm::map_to_vector(read.getIndices(), [&](Value index) {
                        return cast<IntegerAttr>(values[index]).getInt();
                      }));
  SmallVector<OpFoldResult> results;
  // A folder may first simplify the operation in place.
  while (results.empty()) {
    auto operands = llvm::map_to_vector(
        op.getOperands(), [&](Value operand) { return values[operand]; });
    if (--budget < 0 || failed(op.fold(operands, results)))
      return nullptr;
  }
  if (auto value = dyn_cast<Value>(results.front()))
    return values[value];
  auto attr = cast<Attribute>(results.front());
  return isa<IntegerAttr, FloatAttr>(attr) ? attr : nullptr;
}

Attribute ElementFolder::runBody(Block &body, ArrayRef<int64_t> loops,
                                 Values &values) {
  for (Operation &op : body.without_terminator()) {
    Attribute result = fold(op, loops, values);
    if (!result)
      return nullptr;
    values[op.getResult(0)] = result;
  }
  return values[body.getTerminator()->getOperand(0)];
}

Attribute ElementFolder::getElement(linalg::GenericOp op, const Shape &at) {
  if (op.getNumResults() != 1)
    return nullptr;
  Block &body = *op.getBody();
  Attribute result;
  if (!body.getArguments().back().use_empty() &&
      !(result = getElement(op.getOutputs().front(), at)))
    return nullptr;
  Shape ranges = op.getStaticLoopRanges();
  ArrayRef<int64_t> reductions = ArrayRef(ranges).drop_front(at.size());
  for (int64_t step = 0; step < countElements(reductions); ++step) {
    Shape loops = at;
    loops.append(toIndices(step, reductions));
    Values values;
    values[body.getArguments().back()] = result;
    for (OpOperand *input : op.getDpsInputOperands()) {
      AffineMap map = op.getMatchingIndexingMap(input);
      Attribute element =
          getElement(input->get(),
                     map.getNumResults() ? Shape(map.compose(loops)) : Shape());
      if (!element)
        return nullptr;
      values[op.getMatchingBlockArgument(input)] = element;
    }
    if (!(result = runBody(body, loops, values)))
      return nullptr;
  }
  return result;
}

Attribute ElementFolder::getElement(Value tensor, Shape at) {
  if (--budget < 0 || !tensor.getDefiningOp())
    return nullptr;
  if (DenseElementsAttr values = getConstant(tensor))
    return values.getValues<Attribute>()[toPosition(at, tensor)];
  return llvm::TypeSwitch<Operation *, Attribute>(tensor.getDefiningOp())
      .Case([&](linalg::GenericOp op) { return getElement(op, at); })
      .Case([&](linalg::FillOp op) { return getScalarConstant(op.value()); })
      .Case([&](tosa::ReshapeOp op) {
        return getElement(op.getInput1(), toIndices(toPosition(at, tensor),
                                                    getShape(op.getInput1())));
      })
      .Case([&](tosa::TransposeOp op) {
        Shape source(at.size());
        for (auto [index, axis] : llvm::zip_equal(at, op.getPerms()))
          source[axis] = index;
        return getElement(op.getInput1(), source);
      })
      .Case([&](tosa::ReverseOp op) {
        at[op.getAxis()] =
            getShape(tensor)[op.getAxis()] - 1 - at[op.getAxis()];
        return getElement(op.getInput1(), at);
      })
      .Case([&](tosa::ConcatOp op) {
        auto part = op.getInput1().begin();
        for (int64_t &index = at[op.getAxis()];
             index >= getShape(*part)[op.getAxis()]; --budget)
          index -= getShape(*part++)[op.getAxis()];
        return getElement(*part, at);
      })
      .Case([&](tensor::ExtractSliceOp op) -> Attribute {
        if (!op.getOffsets().empty())
          return nullptr;
        for (auto [axis, index] : llvm::enumerate(at))
          index = op.getStaticOffset(axis) + index * op.getStaticStride(axis);
        return getElement(op.getSource(), at);
      })
      .Case([&](tensor::PadOp op) {
        for (auto [axis, index] : llvm::enumerate(at)) {
          index -= op.getStaticLow()[axis];
          if (index < 0 || index >= getShape(op.getSource())[axis])
            return getScalarConstant(op.getConstantPaddingValue());
        }
        return getElement(op.getSource(), at);
      })
      .Default([](Operation *) { return nullptr; });
}

DenseElementsAttr rvp::importer::evaluateTensor(Value tensor, int64_t &budget) {
  if (DenseElementsAttr values = getConstant(tensor))
    return values;
  int64_t count = countElements(getShape(tensor));
  if (count > budget)
    return nullptr;
  ElementFolder folder(budget);
  SmallVector<Attribute> elements;
  for (int64_t position = 0; position < count; ++position) {
    elements.push_back(
        folder.getElement(tensor, toIndices(position, getShape(tensor))));
    if (!elements.back())
      return nullptr;
  }
  return DenseElementsAttr::get(cast<ShapedType>(tensor.getType()), elements);
}
