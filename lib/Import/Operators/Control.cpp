//===- Control.cpp - Resource variables and control flow ------------------===//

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
  if (!variable.current) {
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
  if (!variable.symbol)
    variable.like = value.tensor;
  if (!variables.isInitializing()) {
    variables.write(layer, variable, rescale(layer, value, *variable.like));
    return layer.yield({});
  }
  if (variable.current)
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

static LogicalResult checkCondition(Layer &layer, ArrayRef<Operand> values) {
  if (values.size() == 1 && values[0].getType() == TensorType::BOOL &&
      countElements(values[0].getShape()) == 1)
    return success();
  return layer.refuse("its condition must be one bool");
}

/// Returns what a subgraph gave, in the scales of the layer's outputs.
static FailureOr<SmallVector<Value>>
toOutputs(Layer &layer, const FailureOr<SmallVector<Operand>> &results) {
  if (failed(results))
    return failure();
  if (int64_t(results->size()) != layer.getNumOutputs())
    return layer.refuse("it has {0} outputs, but gives {1} results",
                        layer.getNumOutputs(), results->size());
  SmallVector<Value> values;
  for (auto [index, result] : llvm::enumerate(*results))
    values.push_back(rescale(layer, result, layer.getOutput(index)));
  return values;
}

/// With a condition that is known only at run time, both branches run.
static LogicalResult importIf(Layer &layer) {
  const auto &options = layer.getOptions<schema::IfOptions>();
  Importer &importer = layer.getImporter();
  Operand condition = layer.getInput(0);
  if (failed(checkCondition(layer, condition)))
    return failure();
  auto importBranch = [&](bool isTrue) {
    return toOutputs(layer, importer.call(layer,
                                          isTrue ? options.then_subgraph()
                                                 : options.else_subgraph(),
                                          layer.getInputs().drop_front()));
  };
  if (DenseElementsAttr known = getConstant(condition.value)) {
    auto results = importBranch(known.getSplatValue<bool>());
    return failed(results) ? failure() : layer.yield(*results);
  }

  int64_t numWrites = importer.getVariables().getNumWrites();
  auto onTrue = importBranch(true);
  auto onFalse = failed(onTrue) ? onTrue : importBranch(false);
  if (failed(onFalse))
    return failure();
  if (numWrites != importer.getVariables().getNumWrites())
    return layer.refuse("control flow that changes state is not supported; "
                        "assign the variable after the IF");
  if (!llvm::equal(ValueRange(*onTrue).getTypes(),
                   ValueRange(*onFalse).getTypes()))
    return layer.refuse(
        "its branches differ in their results, which makes shapes dynamic");
  SmallVector<Value> results;
  for (auto [a, b] : llvm::zip_equal(*onTrue, *onFalse))
    results.push_back(
        layer.map({layer.reshape(condition.value, {}), a, b},
                  [](Scalars x) { return select(x[0], x[1], x[2]); }));
  return layer.yield(results);
}

static LogicalResult importWhile(Layer &layer) {
  const auto &options = layer.getOptions<schema::WhileOptions>();
  Importer &importer = layer.getImporter();
  FailureOr<SmallVector<Operand>> values = llvm::to_vector(layer.getInputs());
  while (succeeded(values)) {
    auto condition =
        importer.call(layer, options.condition_subgraph(), *values);
    if (failed(condition) || failed(checkCondition(layer, *condition)))
      return failure();
    DenseElementsAttr known = getConstant(condition->front().value);
    if (!known)
      return layer.refuse(
          "control flow with a dynamic number of turns is not supported; "
          "export the loop unrolled, or with a fixed count");
    if (!known.getSplatValue<bool>()) {
      auto results = toOutputs(layer, values);
      return failed(results) ? failure() : layer.yield(*results);
    }
    values = importer.call(layer, options.body_subgraph(), *values);
  }
  return failure();
}

ArrayRef<OperatorInfo> getControlOperators() {
  constexpr int kMany = Signature::kMany;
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
      {Opcode::IF,
       importIf,
       {kMany, 0, kAny, kMany},
       kBool,
       Code::Scalar,
       "Both branches run unless the condition is constant; then they cannot "
       "change state"},
      {Opcode::READ_VARIABLE,
       importReadVariable,
       {1, 0, kAny},
       kResource,
       Code::None},
      {Opcode::VAR_HANDLE, importVarHandle, {0, 0, kResource}, 0, Code::None},
      {Opcode::WHILE,
       importWhile,
       {kMany, 0, kAny, kMany},
       kAny,
       Code::None,
       "Unrolled; the number of turns follows from constants"},
  };
  return kOperators;
}

} // namespace rvp::tflite
