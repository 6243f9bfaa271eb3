//===- State.cpp - Resource variables -------------------------------------===//

#include "Importer.h"
#include "OperatorTable.h"
#include "Rescaling.h"

using namespace mlir;

namespace rvp::tflite {

static LogicalResult importVarHandle(Layer &layer) {
  const auto &options = layer.getOptions<schema::VarHandleOptions>();
  auto view = [](const flatbuffers::String *string) {
    return string ? StringRef(string->c_str(), string->size()) : "";
  };
  layer.getImporter().getVariables().bind(layer.getOutput(),
                                          view(options.container()),
                                          view(options.shared_name()));
  return layer.yield(Value());
}

static LogicalResult checkVariableType(Layer &layer,
                                       const Variables::Variable &variable,
                                       Type type) {
  Type known = variable.current   ? variable.current.getType()
               : variable.initial ? variable.initial.getType()
                                  : type;
  if (known == type)
    return success();
  return layer.refuse("the resource variable holds {0}, but is used as {1}; "
                      "its size cannot be dynamic",
                      known, type);
}

static LogicalResult importReadVariable(Layer &layer) {
  Variables &variables = layer.getImporter().getVariables();
  Variables::Variable &variable = variables.get(*layer.getInput(0).tensor);
  const Tensor &output = layer.getOutput();
  DenseElementsAttr zero;
  if (!variable.current && !variable.initial) {
    if (failed(layer.checkNewShape(output.shape)))
      return failure();
    Type element = layer.getOutputElementType();
    zero = DenseElementsAttr::get(
        RankedTensorType::get(output.shape, element),
        layer.getNumber(element, layer.getZeroPoint(output)));
  }
  if (!variable.current && !variable.symbol) {
    // From here on the variable has the scale in which it is first read.
    if (variable.initial)
      variable.initial = getConstant(rescale(
          layer, {variable.like, layer.constant(variable.initial)}, output));
    variable.like = &output;
  }
  return layer.yield(rescale(
      layer, {variable.like, variables.read(layer, variable, zero)}, output));
}

static LogicalResult importAssignVariable(Layer &layer) {
  Variables &variables = layer.getImporter().getVariables();
  Variables::Variable &variable = variables.get(*layer.getInput(0).tensor);
  Operand value = layer.getInput(1);
  if (failed(layer.checkNewShape(value.getShape())) ||
      failed(checkVariableType(layer, variable, value.value.getType())))
    return failure();
  if (!variable.symbol) {
    // A branch that does not assign it would still read the first value.
    if (variable.initial && !variable.current)
      variable.initial = getConstant(
          rescale(layer, {variable.like, layer.constant(variable.initial)},
                  *value.tensor));
    variable.like = value.tensor;
  }
  if (!variables.isInitializing()) {
    variables.write(layer, variable, rescale(layer, value, *variable.like));
    return layer.yield({});
  }
  if (variable.current || variable.symbol)
    return layer.refuse(
        "CALL_ONCE sets a resource variable that is already in use");
  variable.initial = getConstant(value.value);
  return failed(layer.checkConstant(value)) ? failure() : layer.yield({});
}

/// The subgraph runs in the compiler, and gives the state after a reset.
static LogicalResult importCallOnce(Layer &layer) {
  Variables &variables = layer.getImporter().getVariables();
  bool wasInitializing = variables.isInitializing();
  int64_t numWrites = variables.getNumWrites();
  variables.setInitializing(true);
  auto results = layer.getImporter().call(
      layer, layer.getOptions<schema::CallOnceOptions>().subgraph(), {});
  variables.setInitializing(wasInitializing);
  if (numWrites != variables.getNumWrites())
    return layer.refuse("its subgraph may set resource variables, but changes "
                        "a variable tensor");
  return failed(results) ? failure() : layer.yield({});
}

ArrayRef<OperatorInfo> getStateOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::ASSIGN_VARIABLE,
       importAssignVariable,
       {2, 1, 0, 0},
       kAny,
       Code::Copy},
      {Opcode::CALL_ONCE,
       importCallOnce,
       {0, 0, 0, 0},
       0,
       Code::None,
       "Sets variables to constants, which a reset restores"},
      {Opcode::READ_VARIABLE,
       importReadVariable,
       {1, 0, kAny},
       kResource,
       Code::None},
      {Opcode::VAR_HANDLE, importVarHandle, {0, 0, kResource}, 0, Code::None},
  };
  return kOperators;
}

} // namespace rvp::tflite
