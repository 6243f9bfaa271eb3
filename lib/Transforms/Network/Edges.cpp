//===- Edges.cpp - Functions at the edges of a tensor ---------------------===//

#include "Edges.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

static bool isMap(linalg::GenericOp op) {
  return isElementwise(op) && op.getNumDpsInputs() == 1 &&
         isa<TensorType>(op.getInputs()[0].getType()) &&
         llvm::all_of(op.getBody()->without_terminator(),
                      [&](Operation &inner) {
                        return llvm::all_of(
                            inner.getOperands(), [&](Value operand) {
                              return operand.getParentBlock() == op.getBody() ||
                                     matchPattern(operand, m_Constant());
                            });
                      }) &&
         Evaluator::compile(*op.getBody());
}

std::optional<EdgeOp> EdgeOp::after(Value value) {
  EdgeOp edge{nullptr, {value}};
  while (value.hasOneUse() && isReshape(*value.user_begin()))
    edge.values.push_back(value = value.user_begin()->getResult(0));
  edge.op = value.hasOneUse() ? dyn_cast<linalg::GenericOp>(*value.user_begin())
                              : nullptr;
  return isMap(edge.op) && edge.op.getInputs()[0] == value ? std::optional(edge)
                                                           : std::nullopt;
}

std::optional<EdgeOp> EdgeOp::before(Value value) {
  EdgeOp edge{nullptr, {value}};
  while (value.hasOneUse() && isReshape(value.getDefiningOp()))
    edge.values.push_back(value = value.getDefiningOp()->getOperand(0));
  edge.op =
      value.hasOneUse() ? value.getDefiningOp<linalg::GenericOp>() : nullptr;
  return isMap(edge.op) ? std::optional(edge) : std::nullopt;
}

void EdgeOp::bypass(Type element) {
  for (Value value : values)
    value.setType(cast<ShapedType>(value.getType()).clone(element));
  IRRewriter rewriter(op);
  if (llvm::all_equal(op.getIndexingMapsArray()))
    return rewriter.replaceOp(op, op.getInputs());
  Block &body = *op.getBody();
  body.getTerminator()->setOperand(0, body.getArgument(0));
  eraseDeadOps(body);
  for (Value argument : body.getArguments())
    argument.setType(element);
  op.setDpsInitOperand(0, tensor::EmptyOp::create(rewriter, op.getLoc(),
                                                  op.getResult(0).getType(),
                                                  ValueRange()));
}
