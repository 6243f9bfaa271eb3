//===- Variables.cpp - State that outlasts an inference -------------------===//

#include "Variables.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"

using namespace mlir;
using namespace rvp::tflite;

Variables::Variable &Variables::get(const Tensor &tensor) {
  Variable *&variable = byTensor[&tensor];
  if (!variable)
    variable = &variables.emplace_back();
  return *variable;
}

void Variables::bind(const Tensor &handle, StringRef container,
                     StringRef name) {
  Variable *&variable = byName[{container, name}];
  if (!variable)
    variable = &variables.emplace_back();
  byTensor[&handle] = variable;
}

Value Variables::read(TensorBuilder &builder, Variable &variable,
                      DenseElementsAttr zero) {
  if (variable.current)
    return variable.current;
  if (!variable.initial)
    variable.initial = zero;
  if (initializing)
    return builder.constant(variable.initial);

  std::string name = "state" + std::to_string(numGlobals++);
  OpBuilder globals(&module.getBody()->back());
  ml_program::GlobalOp::create(
      globals, builder.getLoc(), name, variable.initial.getType(),
      /*is_mutable=*/true, variable.initial, globals.getStringAttr("private"));
  variable.symbol = FlatSymbolRefAttr::get(builder.getContext(), name);
  variable.current = ml_program::GlobalLoadOp::create(
      builder, variable.initial.getType(), variable.symbol);
  return variable.current;
}

void Variables::write(TensorBuilder &builder, Variable &variable, Value value) {
  variable.current = value;
  variable.writer = builder.getLoc();
  ++numWrites;
}

void Variables::storeAll(TensorBuilder &builder) {
  // A variable that is always written before it is read carries nothing over.
  for (const Variable &variable : variables)
    if (variable.symbol && variable.writer)
      ml_program::GlobalStoreOp::create(builder, variable.writer,
                                        variable.symbol, variable.current);
}
