//===- ScalarLoops.cpp - Loops that update tensors ------------------------===//

#include "ScalarLoops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace rvp::tflite {

Scalar getIndex(TensorBuilder &builder, const Term &index) {
  return Scalar::get(builder, builder.getIndexType(), index).toIndex();
}

Scalar getInt32(TensorBuilder &builder, const Term &number) {
  return Scalar::get(builder, builder.getI32Type(), number).toInt(32);
}

Value store(Value tensor, ArrayRef<Scalar> indices, Scalar element) {
  auto values = llvm::map_to_vector(
      indices, [](Scalar index) { return index.toIndex().getValue(); });
  return tensor::InsertOp::create(element.getBuilder(), element.getValue(),
                                  tensor, values);
}

Carried forEach(TensorBuilder &builder, const Term &begin, const Term &end,
                const Carried &initial,
                function_ref<Carried(Scalar, Carried)> body) {
  Value first = getIndex(builder, begin).getValue();
  Value last = getIndex(builder, end).getValue();
  auto loop = scf::ForOp::create(
      builder, first, last, getIndex(builder, 1).getValue(), initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBody());
  scf::YieldOp::create(
      builder, body({builder, loop.getInductionVar()},
                    llvm::to_vector_of<Value>(loop.getRegionIterArgs())));
  return llvm::to_vector_of<Value>(loop.getResults());
}

Value forEach(TensorBuilder &builder, const Term &end, Value initial,
              function_ref<Value(Scalar, Value)> body) {
  return forEach(builder, 0, end, {initial},
                 [&](Scalar index, const Carried &last) {
                   return Carried{body(index, last.front())};
                 })
      .front();
}

FailureOr<Carried> repeatInPlace(TensorBuilder &builder, int64_t count,
                                 ArrayRef<Value> initial,
                                 TensorBuilder::Turn turn) {
  auto squeeze = [&](ArrayRef<Value> tensors) {
    Carried squeezed;
    for (Value tensor : tensors) {
      Shape shape(getShape(tensor));
      if (countElements(shape) != 0)
        llvm::erase(shape, 1);
      squeezed.push_back(
          tensor.getDefiningOp<tensor::EmptyOp>()
              ? builder.empty(shape, getElementTypeOrSelf(tensor))
              : builder.reshape(tensor, shape));
    }
    return squeezed;
  };
  auto restore = [&](ArrayRef<Value> tensors) {
    Carried restored;
    for (auto [tensor, like] : llvm::zip_equal(tensors, initial))
      restored.push_back(builder.reshape(tensor, getShape(like)));
    return restored;
  };
  FailureOr<Carried> results = builder.repeat(
      count, squeeze(initial),
      [&](Value index, ArrayRef<Value> last) -> FailureOr<Carried> {
        FailureOr<Carried> next = turn(index, restore(last));
        if (failed(next))
          return failure();
        return squeeze(*next);
      });
  if (failed(results))
    return failure();
  return restore(*results);
}

Carried whileTrue(TensorBuilder &builder, const Carried &initial,
                  function_ref<Scalar(Carried)> condition,
                  function_ref<Carried(Carried)> body) {
  auto loop = scf::WhileOp::create(builder, TypeRange(ValueRange(initial)),
                                   initial, nullptr, nullptr);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(loop.getBeforeBody());
  Scalar goesOn =
      condition(llvm::to_vector_of<Value>(loop.getBeforeArguments()));
  scf::ConditionOp::create(builder, goesOn.getValue(),
                           loop.getBeforeArguments());
  builder.setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(
      builder, body(llvm::to_vector_of<Value>(loop.getAfterArguments())));
  return llvm::to_vector_of<Value>(loop.getResults());
}

Carried when(Scalar condition, const Carried &unchanged,
             function_ref<Carried()> body) {
  ImplicitLocOpBuilder &builder = condition.getBuilder();
  auto branch = scf::IfOp::create(builder, ValueRange(unchanged).getTypes(),
                                  condition.getValue(), /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(branch.thenBlock());
  scf::YieldOp::create(builder, body());
  builder.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(builder, unchanged);
  return llvm::to_vector_of<Value>(branch.getResults());
}

} // namespace rvp::tflite
