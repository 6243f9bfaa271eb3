//===- Control.cpp - Loops and branches -----------------------------------===//

#include "CountedLoop.h"
#include "Importer.h"
#include "OperatorTable.h"
#include "Rescaling.h"
#include "ScalarLoops.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace rvp::tflite {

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

namespace {
/// Calls subgraphs from inside a loop or a branch.
class NestedCalls {
public:
  NestedCalls(Layer &layer, ArrayRef<int64_t> subgraphs)
      : layer(layer), variables(layer.getImporter().getVariables()),
        usesState(llvm::any_of(subgraphs, [&](int64_t index) {
          return mayUseState(layer.getImporter().getSubgraph(index));
        })) {
    if (usesState)
      variables.flush(layer);
  }

  /// `finish` turns the outputs into what the block yields.
  FailureOr<SmallVector<Value>>
  call(int64_t subgraph, ArrayRef<Operand> arguments,
       function_ref<FailureOr<SmallVector<Value>>(const SmallVector<Operand> &)>
           finish) {
    auto outputs = layer.getImporter().call(layer, subgraph, arguments);
    FailureOr<SmallVector<Value>> results = failure();
    if (succeeded(outputs))
      results = finish(*outputs);
    if (usesState && succeeded(results))
      variables.flush(layer);
    else if (usesState)
      variables.forget();
    return results;
  }

private:
  static bool mayUseState(const Subgraph *graph) {
    auto mayReachState = [](const Operator &op) {
      return llvm::is_contained({Opcode::ASSIGN_VARIABLE, Opcode::READ_VARIABLE,
                                 Opcode::IF, Opcode::WHILE, Opcode::CUSTOM,
                                 Opcode::STABLEHLO_COMPOSITE},
                                op.opcode);
    };
    return graph && (llvm::any_of(graph->operators, mayReachState) ||
                     llvm::any_of(graph->tensors, [](const Tensor &tensor) {
                       return tensor.isVariable;
                     }));
  }

  Layer &layer;
  Variables &variables;
  bool usesState;
};
} // namespace

static bool haveSameTypes(ValueRange a, ValueRange b) {
  return llvm::equal(a.getTypes(), b.getTypes());
}

static LogicalResult importIf(Layer &layer) {
  const auto &options = layer.getOptions<schema::IfOptions>();
  Operand condition = layer.getInput(0);
  if (failed(checkCondition(layer, condition)))
    return failure();
  int64_t subgraphs[] = {options.then_subgraph(), options.else_subgraph()};
  ArrayRef<Operand> arguments = layer.getInputs().drop_front();
  if (DenseElementsAttr known = getConstant(condition.value)) {
    auto results = toOutputs(
        layer, layer.getImporter().call(
                   layer, subgraphs[!known.getSplatValue<bool>()], arguments));
    return failed(results) ? failure() : layer.yield(*results);
  }

  // The branches come first, because they decide the types of the results.
  NestedCalls calls(layer, subgraphs);
  Region regions[2];
  SmallVector<Value> yielded[2];
  for (auto [subgraph, region, values] :
       llvm::zip_equal(subgraphs, regions, yielded)) {
    OpBuilder::InsertionGuard guard(layer);
    layer.createBlock(&region);
    auto results = calls.call(subgraph, arguments, [&](const auto &outputs) {
      return toOutputs(layer, outputs);
    });
    if (failed(results))
      return failure();
    values = *results;
    scf::YieldOp::create(layer, values);
  }
  if (!haveSameTypes(yielded[0], yielded[1]))
    return layer.refuse(
        "its branches differ in their results, which makes shapes dynamic");
  auto branch =
      scf::IfOp::create(layer, ValueRange(yielded[0]).getTypes(),
                        layer.getElement(condition.value).getValue(),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  branch.getThenRegion().takeBody(regions[0]);
  branch.getElseRegion().takeBody(regions[1]);
  return layer.yield(llvm::to_vector_of<Value>(branch.getResults()));
}

namespace {
/// A WHILE as one copy of its body. Its values have the scales of the body's
/// inputs, and it carries only those that change and that are not counters.
class RolledLoop {
public:
  RolledLoop(Layer &layer, const schema::WhileOptions &options,
             const Subgraph &condition, const Subgraph &body);
  FailureOr<SmallVector<Operand>> build();

private:
  FailureOr<SmallVector<Value>> buildFor(const CountedLoop &loop);
  FailureOr<SmallVector<Value>> buildWhile();
  FailureOr<SmallVector<Value>> buildBody(ArrayRef<Value> current);
  SmallVector<Value> getCarried() const;
  void setCarried(ValueRange current);

  Layer &layer;
  const schema::WhileOptions &options;
  NestedCalls calls;
  SmallVector<Operand> values;
  std::optional<CountedLoop> counted;
  /// Indices into `values`.
  SmallVector<size_t> carried;
};
} // namespace

RolledLoop::RolledLoop(Layer &layer, const schema::WhileOptions &options,
                       const Subgraph &condition, const Subgraph &body)
    : layer(layer), options(options),
      calls(layer, {options.condition_subgraph(), options.body_subgraph()}) {
  for (auto [input, index] : llvm::zip_equal(layer.getInputs(), body.inputs)) {
    const Tensor &tensor = body.tensors[index];
    values.push_back({input.getType() == tensor.type ? &tensor : input.tensor,
                      rescale(layer, input, tensor)});
  }
  counted = findCountedLoop(condition, body, values);
  for (size_t i = 0; i < values.size(); ++i)
    if (body.inputs[i] != body.outputs[i] &&
        !(counted && counted->counters.contains(i)))
      carried.push_back(i);
}

SmallVector<Value> RolledLoop::getCarried() const {
  return llvm::map_to_vector(carried,
                             [&](size_t i) { return values[i].value; });
}

void RolledLoop::setCarried(ValueRange current) {
  for (auto [i, value] : llvm::zip_equal(carried, current))
    values[i].value = value;
}

FailureOr<SmallVector<Value>> RolledLoop::buildBody(ArrayRef<Value> current) {
  setCarried(current);
  return calls.call(
      options.body_subgraph(), values,
      [&](ArrayRef<Operand> outputs) -> FailureOr<SmallVector<Value>> {
        SmallVector<Value> next;
        for (size_t i : carried) {
          if (outputs[i].value.getType() != values[i].value.getType())
            return layer.refuse("a turn changes '{0}' from {1} to {2}, which "
                                "makes shapes dynamic",
                                values[i].tensor->name,
                                values[i].value.getType(),
                                outputs[i].value.getType());
          next.push_back(rescale(layer, outputs[i], *values[i].tensor));
        }
        return next;
      });
}

FailureOr<SmallVector<Value>> RolledLoop::buildFor(const CountedLoop &loop) {
  SmallVector<Operand> initial = values;
  auto results = repeatInPlace(
      layer, loop.numTurns, getCarried(),
      [&](Value turn, ArrayRef<Value> current) {
        for (auto [i, counter] : loop.counters) {
          Scalar value =
              Scalar(layer, turn).toInt(32) * counter.step + counter.first;
          values[i].value = tensor::FromElementsOp::create(
              layer, initial[i].value.getType(), value.getValue());
        }
        return buildBody(current);
      });
  for (auto [i, counter] : loop.counters)
    values[i].value = layer.reshape(
        layer.constant(counter.first + loop.numTurns * counter.step, 32),
        initial[i].getShape());
  return results;
}

FailureOr<SmallVector<Value>> RolledLoop::buildWhile() {
  SmallVector<Value> initial = getCarried();
  auto loop = scf::WhileOp::create(layer, TypeRange(ValueRange(initial)),
                                   initial, nullptr, nullptr);
  auto eraseLoop = [&] {
    loop.erase();
    return failure();
  };
  OpBuilder::InsertionGuard guard(layer);
  layer.setInsertionPointToEnd(loop.getBeforeBody());
  setCarried(loop.getBeforeArguments());
  auto goesOn = calls.call(
      options.condition_subgraph(), values,
      [&](ArrayRef<Operand> outputs) -> FailureOr<SmallVector<Value>> {
        if (failed(checkCondition(layer, outputs)))
          return failure();
        if (DenseElementsAttr known = getConstant(outputs[0].value);
            known && known.getSplatValue<bool>())
          return layer.refuse("its condition is always true, so it never ends");
        return SmallVector<Value>{
            layer.getElement(outputs[0].value).getValue()};
      });
  if (failed(goesOn))
    return eraseLoop();
  scf::ConditionOp::create(layer, goesOn->front(), loop.getBeforeArguments());

  layer.setInsertionPointToEnd(loop.getAfterBody());
  auto next = buildBody(llvm::to_vector_of<Value>(loop.getAfterArguments()));
  if (failed(next))
    return eraseLoop();
  scf::YieldOp::create(layer, *next);
  return llvm::to_vector_of<Value>(loop.getResults());
}

FailureOr<SmallVector<Operand>> RolledLoop::build() {
  auto results = counted ? buildFor(*counted) : buildWhile();
  if (failed(results))
    return failure();
  setCarried(*results);
  return values;
}

/// For a body whose shapes depend on the turn. Fails with no refusal if the
/// number of turns is not a constant.
static FailureOr<SmallVector<Operand>>
unroll(Layer &layer, const schema::WhileOptions &options) {
  Importer &importer = layer.getImporter();
  FailureOr<SmallVector<Operand>> values = llvm::to_vector(layer.getInputs());
  while (succeeded(values)) {
    auto condition =
        importer.call(layer, options.condition_subgraph(), *values);
    if (failed(condition) || failed(checkCondition(layer, *condition)))
      return failure();
    DenseElementsAttr known = getConstant(condition->front().value);
    if (!known)
      return failure();
    if (!known.getSplatValue<bool>())
      break;
    values = importer.call(layer, options.body_subgraph(), *values);
  }
  return values;
}

static LogicalResult importWhile(Layer &layer) {
  const auto &options = layer.getOptions<schema::WhileOptions>();
  Importer &importer = layer.getImporter();
  const Subgraph *condition =
                     importer.getSubgraph(options.condition_subgraph()),
                 *body = importer.getSubgraph(options.body_subgraph());
  size_t count = layer.getInputs().size();
  if (!condition || !body)
    return layer.refuse("it calls subgraph {0}, which the file lacks",
                        condition ? options.body_subgraph()
                                  : options.condition_subgraph());
  if (condition->inputs.size() != count || body->inputs.size() != count ||
      body->outputs.size() != count)
    return layer.refuse("it has {0} inputs, but its condition takes {1}, and "
                        "its body takes {2} and gives {3}",
                        count, condition->inputs.size(), body->inputs.size(),
                        body->outputs.size());
  auto finish = [&](const FailureOr<SmallVector<Operand>> &values) {
    auto results = toOutputs(layer, values);
    return failed(results) ? failure() : layer.yield(*results);
  };
  auto roll = [&](Layer &builder) {
    return finish(RolledLoop(builder, options, *condition, *body).build());
  };
  auto copyOut = [&](Layer &builder) {
    return finish(unroll(builder, options));
  };

  // What CALL_ONCE computes has to fold to constants.
  if (!importer.getVariables().isInitializing() &&
      succeeded(importer.attempt(layer, roll)))
    return success();
  size_t numRefusals = importer.getRefusals().size();
  if (succeeded(copyOut(layer)))
    return success();
  if (importer.getRefusals().size() != numRefusals ||
      !layer.getRefusal().empty())
    return failure();
  // Only a loop could do, so say what is in the way of one.
  return roll(layer);
}

/// A composite names a function, and has a subgraph that spells it out.
static LogicalResult importComposite(Layer &layer) {
  const auto *options =
      layer.getOperator().table->more_options_as_CompositeOptions();
  if (!options)
    return layer.refuse("it has no options to name its subgraph");
  auto results =
      toOutputs(layer, layer.getImporter().call(layer, options->subgraph(),
                                                layer.getInputs()));
  return failed(results) ? failure() : layer.yield(*results);
}

ArrayRef<OperatorInfo> getControlOperators() {
  constexpr int kMany = Signature::kMany;
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::IF,
       importIf,
       {kMany, 0, kAny, kMany},
       kBool,
       Code::Copy,
       "Both branches give the same shapes"},
      {Opcode::STABLEHLO_COMPOSITE,
       importComposite,
       {kMany, 0, kAny, kMany},
       kAny,
       Code::None,
       "Replaced by the layers of its body"},
      {Opcode::WHILE,
       importWhile,
       {kMany, 0, kAny, kMany},
       kAny,
       Code::Copy,
       "Unrolled only if shapes depend on the turn; the number of turns must "
       "then be constant"},
  };
  return kOperators;
}

} // namespace rvp::tflite
