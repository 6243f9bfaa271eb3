//===- Variables.cpp - State that outlasts an inference -------------------===//

#include "Variables.h"

#include "Quantization.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

using namespace mlir;
using namespace rvp::tflite;

Variables::Variable &Variables::get(const Tensor &tensor) {
  Variable *&variable = byTensor[&tensor];
  if (!variable) {
    variable = &variables.emplace_back();
    variable->like = &tensor;
  }
  return *variable;
}

void Variables::bind(const Tensor &handle, StringRef container,
                     StringRef name) {
  Variable *&variable = byName[{container, name}];
  if (!variable)
    variable = &variables.emplace_back();
  byTensor[&handle] = variable;
}

void Variables::createGlobal(TensorBuilder &builder, Variable &variable) {
  std::string name = "state" + std::to_string(numGlobals++);
  OpBuilder globals(&module.getBody()->back());
  ml_program::GlobalOp::create(
      globals, builder.getLoc(), name, variable.initial.getType(),
      /*is_mutable=*/true, variable.initial, globals.getStringAttr("private"));
  variable.symbol = FlatSymbolRefAttr::get(builder.getContext(), name);
}

Value Variables::read(TensorBuilder &builder, Variable &variable,
                      DenseElementsAttr zero) {
  if (variable.current)
    return variable.current;
  if (!variable.initial)
    variable.initial = zero;
  if (initializing)
    return builder.constant(variable.initial);

  if (!variable.symbol)
    createGlobal(builder, variable);
  variable.current = ml_program::GlobalLoadOp::create(
      builder, variable.initial.getType(), variable.symbol);
  return variable.current;
}

void Variables::write(TensorBuilder &builder, Variable &variable, Value value) {
  variable.current = value;
  variable.writer = builder.getLoc();
  ++numWrites;
}

void Variables::flush(TensorBuilder &builder) {
  for (Variable &variable : variables) {
    if (!variable.writer || variable.symbol)
      continue;
    if (!variable.initial) {
      auto type = cast<ShapedType>(variable.current.getType());
      const Tensor &like = *variable.like;
      int64_t zero = isNarrow(like.type) && !like.zeroPoints.empty()
                         ? int64_t(like.zeroPoints.front())
                         : 0;
      variable.initial = DenseElementsAttr::get(
          type, builder.getNumber(type.getElementType(), zero));
    }
    createGlobal(builder, variable);
  }
  storeAll(builder);
  forget();
}

void Variables::forget() {
  for (Variable &variable : variables) {
    variable.current = nullptr;
    variable.writer = nullptr;
  }
}

void Variables::storeAll(TensorBuilder &builder) {
  // A variable that is always written before it is read carries nothing over.
  for (const Variable &variable : variables)
    if (variable.symbol && variable.writer)
      ml_program::GlobalStoreOp::create(builder, variable.writer,
                                        variable.symbol, variable.current);
}
