//===- Generics.cpp - Building generics from their maps -------------------===//

#include "rvp/Transforms/Utils/Generics.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

ArrayRef<int64_t> rvp::getShapeOf(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

Value rvp::createGeneric(OpBuilder &builder, Location loc,
                         ArrayRef<Indexed> inputs, Indexed output, BodyFn body,
                         ArrayRef<int64_t> extents) {
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (const Indexed &input : inputs) {
    values.push_back(input.value);
    maps.push_back(input.map);
  }
  SmallVector<utils::IteratorType> iterators;
  SmallVector<AffineExpr> unsized;
  SmallVector<int64_t> sizes;
  for (unsigned loop : llvm::seq(output.map.getNumDims())) {
    bool isParallel = output.map.isFunctionOfDim(loop);
    iterators.push_back(isParallel ? utils::IteratorType::parallel
                                   : utils::IteratorType::reduction);
    AffineExpr dim = builder.getAffineDimExpr(loop);
    if (!isParallel && llvm::none_of(maps, [&](AffineMap map) {
          return llvm::is_contained(map.getResults(), dim);
        })) {
      unsized.push_back(dim);
      sizes.push_back(extents[loop]);
    }
  }
  // As in a pooling op, an operand that is never read gives the window's size.
  if (!unsized.empty()) {
    values.push_back(
        tensor::EmptyOp::create(builder, loc, sizes, builder.getI8Type()));
    maps.push_back(
        AffineMap::get(iterators.size(), 0, unsized, builder.getContext()));
  }
  maps.push_back(output.map);
  auto buildBody = [&](OpBuilder &nested, Location, ValueRange arguments) {
    SmallVector<Value> elements(arguments.take_front(inputs.size()));
    elements.push_back(arguments.back());
    linalg::YieldOp::create(nested, loc, body(nested, elements));
  };
  return linalg::GenericOp::create(builder, loc, output.value.getType(), values,
                                   output.value, maps, iterators, buildBody)
      .getResult(0);
}

Value rvp::createGather(OpBuilder &builder, Location loc, Indexed source,
                        ArrayRef<int64_t> shape) {
  if (source.map.isIdentity() && getShapeOf(source.value) == shape)
    return source.value;
  Value empty = tensor::EmptyOp::create(builder, loc, shape,
                                        getElementTypeOrSelf(source.value));
  return createGeneric(
      builder, loc, source,
      {empty, builder.getMultiDimIdentityMap(shape.size())},
      [](OpBuilder &, ValueRange elements) { return elements.front(); });
}

Value rvp::cloneBody(OpBuilder &builder, linalg::GenericOp op,
                     ValueRange elements) {
  IRMapping mapping;
  mapping.map(op.getBody()->getArguments(), elements);
  for (Operation &inner : op.getBody()->without_terminator())
    builder.clone(inner, mapping);
  return mapping.lookupOrDefault(op.getBody()->getTerminator()->getOperand(0));
}

bool rvp::isGather(linalg::GenericOp op) {
  return isElementwise(op) && op.getNumDpsInputs() == 1 &&
         isa<TensorType>(op.getInputs().front().getType()) &&
         op.getBody()->getTerminator()->getOperand(0) ==
             op.getBody()->getArgument(0);
}

Value rvp::createBox(OpBuilder &builder, Location loc, Value scalar) {
  return tensor::FromElementsOp::create(
      builder, loc, RankedTensorType::get({}, scalar.getType()), scalar);
}
