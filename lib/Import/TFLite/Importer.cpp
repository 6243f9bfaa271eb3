//===- Importer.cpp - Walks the subgraphs of a model ----------------------===//

#include "Importer.h"

#include "Advice.h"
#include "Common/ConstantFolding.h"
#include "Constants.h"
#include "OperatorTable.h"
#include "Rescaling.h"
#include "Sparsity.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Import/Limits.h"

#include "llvm/Support/SaveAndRestore.h"
#include <cmath>

using namespace mlir;
using llvm::formatv;

namespace rvp::tflite {

Importer::Importer(ArrayRef<Subgraph> graphs, ModuleOp module)
    : graphs(graphs), module(module),
      builder(module.getLoc(), module.getContext()), variables(module) {}

static RankedTensorType getStoredType(MLIRContext *context,
                                      const Tensor &tensor) {
  return RankedTensorType::get(tensor.shape,
                               getElementType(context, tensor.type));
}

/// Returns why the stored shape of `tensor` cannot be taken as it is.
static std::string checkStoredShape(const Tensor &tensor) {
  if (!tensor.defect.empty())
    return tensor.defect;
  if (tensor.type == TensorType::RESOURCE)
    return "it is a resource, not an array of numbers";
  if (llvm::is_contained(tensor.shape, -1))
    return "its shape, " + toString(tensor.shape) +
           ", is dynamic; export the model with fixed sizes";
  if (llvm::is_contained(tensor.shape, 0))
    return "its shape, " + toString(tensor.shape) + ", has no elements";
  return checkLimits(tensor.shape, getBitWidth(tensor.type));
}

static bool hasNoElements(const Tensor &tensor) {
  return llvm::is_contained(tensor.shape, 0) &&
         tensor.type != TensorType::RESOURCE &&
         llvm::all_of(tensor.shape, [](int64_t size) { return size >= 0; });
}

Value Importer::read(const Subgraph &graph, int32_t index, Frame &frame,
                     std::string &defect) {
  const Tensor &tensor = graph.tensors[index];
  auto refuse = [&](const Twine &cause) {
    if (defect.empty())
      defect = formatv("tensor '{0}': {1}", tensor.name, cause);
    return nullptr;
  };
  if (!tensor.defect.empty())
    return refuse(tensor.defect);
  if (auto found = frame.find(index); found != frame.end())
    return found->second;
  if (Value known = constants.lookup(&tensor))
    return known;

  // Such as the shape of a scalar, a list of no axes, or an empty cache.
  bool isEmpty = hasNoElements(tensor) && !tensor.isVariable;
  if (std::string cause = checkStoredShape(tensor); !isEmpty && !cause.empty())
    return refuse(cause);
  if (tensor.isVariable) {
    RankedTensorType type = getStoredType(builder.getContext(), tensor);
    bool hasZeroPoint = isNarrow(tensor.type) && !tensor.zeroPoints.empty();
    TypedAttr zero = builder.getNumber(
        type.getElementType(),
        hasZeroPoint ? int64_t(tensor.zeroPoints.front()) : 0);
    return variables.read(builder, variables.get(tensor),
                          DenseElementsAttr::get(type, zero));
  }
  if (tensor.data.empty() && !tensor.sparsity && !isEmpty)
    return refuse("it has no value: its buffer is empty, and no earlier "
                  "operator writes it");
  // Tensors can share a buffer, so the file's size does not bound this.
  constantBytes += countElements(tensor.shape) * getBitWidth(tensor.type) / 8;
  if (constantBytes > kMaxModelFileBytes)
    return refuse("the constants are over the limit of " +
                  Twine(kMaxModelFileBytes >> 20) + " MiB");
  std::vector<uint8_t> dense;
  if (tensor.sparsity && !isEmpty)
    if (llvm::Error error = densify(tensor).moveInto(dense))
      return refuse(toString(std::move(error)));
  // The next call of this subgraph may come from another loop or branch.
  OpBuilder::InsertionGuard guard(builder);
  if (builder.getInsertionBlock() != entryBlock)
    builder.setInsertionPointToStart(entryBlock);
  return constants[&tensor] = builder.constant(
             readConstant(builder.getContext(), tensor,
                          tensor.sparsity ? ArrayRef(dense) : tensor.data));
}

/// Stands for the result of a refused layer, so that later ones are checked.
/// Null makes them be skipped.
Value Importer::createPlaceholder(const Tensor &tensor) {
  if (!checkStoredShape(tensor).empty() || (toSet(tensor.type) & kIndex))
    return nullptr;
  return builder.empty(tensor.shape,
                       getElementType(builder.getContext(), tensor.type));
}

/// An operator with very many operands counts as several against the limit.
static int64_t getWeight(size_t numOperands) {
  return 1 + int64_t(numOperands / 32);
}

LogicalResult Importer::checkSizes(Layer &layer) {
  Opcode opcode = layer.getOpcode();
  if (opcode == Opcode::CONCATENATION)
    return success();
  const OperatorInfo &info = *findOperator(layer.getOperator());
  for (auto [i, input] : llvm::enumerate(layer.getInputs())) {
    if (!input.value)
      continue;
    if (findOpenSlice(input.value))
      return layer.refuse(
          "the size of '{0}' is computed at run time, which makes shapes "
          "dynamic; export the model with fixed sizes",
          input.tensor->name);
    bool isList = (toSet(input.getType()) & kIndex) && input.getRank() == 1 &&
                  int(i) != info.signature.mainInput;
    if (countElements(input.getShape()) == 0 && !isList &&
        opcode != Opcode::BROADCAST_ARGS && opcode != Opcode::SHAPE)
      return layer.refuse("'{0}' has no elements", input.tensor->name);
  }
  return success();
}

LogicalResult Importer::checkSignature(Layer &layer, const OperatorInfo &info) {
  const Signature &signature = info.signature;
  int64_t numInputs = signature.numInputs;
  if (numInputs == Signature::kMany)
    numInputs = std::max<int64_t>(int64_t(layer.getInputs().size()),
                                  info.types ? 1 : 0);
  for (int64_t i = 0; i < numInputs; ++i)
    if (!layer.getInput(i))
      return layer.refuse("it needs {0} inputs, but input {1} is absent",
                          numInputs, i);
  if (signature.numOutputs != Signature::kMany &&
      layer.getNumOutputs() != signature.numOutputs)
    return layer.refuse("it must have {0} outputs, but has {1}",
                        signature.numOutputs, layer.getNumOutputs());
  for (auto [i, input] : llvm::enumerate(layer.getInputs()))
    if (input && !input.value &&
        !(i == 0 && (info.opcode == Opcode::READ_VARIABLE ||
                     info.opcode == Opcode::ASSIGN_VARIABLE)))
      return layer.refuse("'{0}' is a resource, not an array of numbers",
                          input.tensor->name);

  TypeSet outputTypes = signature.outputTypes;
  if (info.types) {
    Operand main = layer.getInput(signature.mainInput);
    // Operators that only move elements take those that nothing computes on.
    bool moves = info.types == kAny &&
                 (info.code == Code::Copy || info.code == Code::None);
    if (!((info.types | (moves ? kComplex | kUInt64 : 0)) &
          toSet(main.getType())))
      return layer.refuse("'{0}' is {1}, but the operator takes {2}; convert "
                          "the model to one of those",
                          main.tensor->name, toString(main.getType()),
                          toString(info.types));
    bool computes = info.code == Code::Packed || info.code == Code::Scalar ||
                    info.opcode == Opcode::ABS;
    if ((toSet(main.getType()) & kIndex) && computes &&
        info.opcode != Opcode::CAST && failed(checkWideScales(layer)))
      return failure();
    if (!outputTypes)
      outputTypes = toSet(main.getType());
  }
  for (int64_t i = 0; i < layer.getNumOutputs(); ++i)
    if (const Tensor &output = layer.getOutput(i);
        !(outputTypes & toSet(output.type)))
      return layer.refuse("its output '{0}' must be {1}, but is {2}",
                          output.name, toString(outputTypes),
                          toString(output.type));
  return success();
}

LogicalResult Importer::importLayer(Layer &layer, const Operator &op,
                                    StringRef inputDefect) {
  if (failed(countOperators(layer,
                            getWeight(op.inputs.size() + op.outputs.size()))))
    return failure();
  const OperatorInfo *info = findOperator(op);
  if (!info)
    return layer.refuse("{0}", explainUnsupported(op));
  if (!inputDefect.empty())
    return layer.refuse("{0}", inputDefect);
  for (int64_t i = 0; i < layer.getNumOutputs(); ++i) {
    const Tensor &output = layer.getOutput(i);
    if (!output.defect.empty())
      return layer.refuse("tensor '{0}': {1}", output.name, output.defect);
  }
  // An input from a refused layer: the cause is already on the list.
  for (const Operand &input : layer.getInputs())
    if (input && !input.value && input.getType() != TensorType::RESOURCE)
      return failure();
  if (failed(checkSignature(layer, *info)))
    return failure();
  // Nothing is left to do for a part with no elements.
  auto isEmpty = [](const Operand &input) {
    return input.value && countElements(input.getShape()) == 0;
  };
  if (layer.getNumOutputs() == 1 && hasNoElements(layer.getOutput()) &&
      llvm::any_of(layer.getInputs(), isEmpty))
    return layer.yield(layer.constant(
        readConstant(layer.getContext(), layer.getOutput(), {})));
  return failed(checkSizes(layer)) ? failure() : info->import(layer);
}

/// Folds shape arithmetic, and settles between the stored and the inferred
/// shape.
Value Importer::finishResult(Layer &layer, const Tensor &tensor, Value result) {
  if (!result || findOpenSlice(result))
    return result;
  ArrayRef<int64_t> shape = getShape(result);
  std::string excess = checkLimits(shape, getBitWidth(tensor.type));
  if (!excess.empty())
    layer.reject("{0}", excess);
  if (getElementTypeOrSelf(result) !=
      getElementType(layer.getContext(), tensor.type))
    layer.reject("its output '{0}' cannot be {1}", tensor.name,
                 toString(tensor.type));
  if (!layer.getRefusal().empty())
    return nullptr;

  constexpr int64_t kLargestFolded = 4096;
  auto isConstant = [](const Operand &input) {
    return !input.value || getConstant(input.value);
  };
  bool isShapeArithmetic = (toSet(tensor.type) & (kIndex | kBool)) &&
                           countElements(shape) <= kLargestFolded;
  if ((isShapeArithmetic || variables.isInitializing()) &&
      !getConstant(result) && llvm::all_of(layer.getInputs(), isConstant))
    if (DenseElementsAttr value = evaluate(result))
      result = layer.constant(value);

  // TFLite Micro goes by the stored shape, which may differ in its dimensions
  // of 1 or be flattened. One with another number of elements is stale.
  bool isStale = !checkStoredShape(tensor).empty() ||
                 countElements(tensor.shape) != countElements(shape) ||
                 tensor.hasUnknownSize;
  return isStale ? result : layer.reshape(result, tensor.shape);
}

void Importer::importOperator(const Subgraph &graph, const Operator &op,
                              Frame &frame) {
  std::string name = op.getName();
  if (!op.outputs.empty())
    name = graph.tensors[op.outputs.front()].name;
  else if (!op.inputs.empty() && op.inputs.front() >= 0)
    name = graph.tensors[op.inputs.front()].name;
  builder.setLoc(getLayerLoc(name, op.getName(), builder.getUnknownLoc()));

  std::string defect;
  SmallVector<Operand> inputs;
  for (int32_t index : op.inputs)
    inputs.push_back(index < 0 ? Operand()
                               : Operand{&graph.tensors[index],
                                         read(graph, index, frame, defect)});
  auto outputs = llvm::map_to_vector<6>(
      op.outputs, [&](int32_t index) { return &graph.tensors[index]; });
  Layer layer(*this, builder, op, std::move(inputs), std::move(outputs));
  bool isImported = succeeded(importLayer(layer, op, defect));
  for (auto [i, index] : llvm::enumerate(op.outputs)) {
    const Tensor &tensor = graph.tensors[index];
    Value result = isImported
                       ? finishResult(layer, tensor, layer.getResults()[i])
                       : nullptr;
    if (result && tensor.isVariable) {
      if (getShape(result) != ArrayRef(tensor.shape) || findOpenSlice(result))
        layer.reject("it changes the shape of the variable '{0}'", tensor.name);
      variables.write(layer, variables.get(tensor), result);
      continue;
    }
    if (!result)
      result = createPlaceholder(tensor);
    if (!frame.try_emplace(index, result).second)
      layer.reject("its output '{0}' is written twice", tensor.name);
  }
  if (!layer.getRefusal().empty())
    refusals.insert(formatv("layer '{0}' ({1}): {2}", name, op.getName(),
                            layer.getRefusal()));
}

SmallVector<Value> Importer::importSubgraph(const Subgraph &graph,
                                            ArrayRef<Value> arguments) {
  Frame frame;
  llvm::SaveAndRestore outerSlices(openSlices, decltype(openSlices)());
  for (auto [index, value] : llvm::zip_equal(graph.inputs, arguments))
    if (!frame.try_emplace(index, value).second)
      refusals.insert(
          formatv("input '{0}' is listed twice", graph.tensors[index].name));
  for (const Operator &op : graph.operators) {
    importOperator(graph, op, frame);
    if (isOverLimit())
      return SmallVector<Value>(graph.outputs.size());
  }

  SmallVector<Value> results;
  for (int32_t index : graph.outputs) {
    std::string defect;
    results.push_back(read(graph, index, frame, defect));
    if (findOpenSlice(results.back()))
      refusals.insert(formatv("output '{0}': its size is computed at run time, "
                              "which makes shapes dynamic",
                              graph.tensors[index].name));
    if (!results.back() && refusals.empty())
      refusals.insert(defect.empty() ? "output '" + graph.tensors[index].name +
                                           "' is a resource"
                                     : "output " + defect);
  }
  return results;
}

FailureOr<SmallVector<Operand>> Importer::call(Layer &caller, int64_t index,
                                               ArrayRef<Operand> arguments) {
  if (index < 0 || index >= int64_t(graphs.size()))
    return caller.refuse("it calls subgraph {0}, but there are {1}", index,
                         graphs.size());
  const Subgraph &graph = graphs[index];
  if (graph.inputs.size() != arguments.size())
    return caller.refuse("it passes {0} inputs to a subgraph that takes {1}",
                         arguments.size(), graph.inputs.size());
  SmallVector<Value> values;
  for (auto [input, argument] : llvm::zip_equal(graph.inputs, arguments)) {
    const Tensor &tensor = graph.tensors[input];
    if (argument.getType() != tensor.type)
      return caller.refuse("it passes another type than {0} as '{1}'",
                           toString(tensor.type), tensor.name);
    values.push_back(rescale(caller, argument, tensor));
  }
  if (depth == kMaxModelNesting)
    return caller.refuse(
        "subgraphs call one another past the nesting limit of {0}",
        kMaxModelNesting);
  if (failed(countOperators(
          caller, getWeight(arguments.size() + graph.outputs.size()))))
    return failure();
  size_t numRefusals = refusals.size();
  OpBuilder::InsertionGuard guard(builder);
  builder.restoreInsertionPoint(caller.saveInsertionPoint());
  ++depth;
  SmallVector<Value> results = importSubgraph(graph, values);
  --depth;
  if (refusals.size() != numRefusals || llvm::is_contained(results, Value()))
    return failure();
  SmallVector<Operand> outputs;
  for (auto [output, result] : llvm::zip_equal(graph.outputs, results))
    outputs.push_back({&graph.tensors[output], result});
  return outputs;
}

LogicalResult Importer::attempt(Layer &layer,
                                function_ref<LogicalResult(Layer &)> import) {
  size_t numRefusals = refusals.size();
  if (succeeded(import(layer)))
    return success();
  while (refusals.size() > numRefusals)
    refusals.pop_back();
  layer.clearRefusal();
  return failure();
}

Value Importer::createOpenSlice(Layer &layer, const OpenSlice &slice) {
  Value value =
      layer.empty(getShape(slice.whole), getElementTypeOrSelf(slice.whole));
  openSlices[value] = slice;
  return value;
}

const OpenSlice *Importer::findOpenSlice(Value value) const {
  auto found = openSlices.find(value);
  return found == openSlices.end() ? nullptr : &found->second;
}

bool Importer::isOverLimit() const { return numOperators > kMaxModelOperators; }

LogicalResult Importer::countOperators(Layer &layer, int64_t count) {
  numOperators += count;
  if (!isOverLimit())
    return success();
  return layer.refuse(
      "with its loops unrolled, the model is over the limit of {0} operators",
      kMaxModelOperators);
}

DenseElementsAttr Importer::evaluate(Value tensor) {
  return evaluateTensor(tensor, foldingBudget);
}

DictionaryAttr Importer::describe(const Tensor &tensor, StringRef name) {
  NamedAttrList attrs;
  attrs.set(kNameAttr,
            builder.getStringAttr(name.empty() ? tensor.name : name));
  if (isUnsigned(tensor.type) && tensor.type != TensorType::BOOL)
    attrs.set(kUnsignedAttr, builder.getUnitAttr());
  if ((toSet(tensor.type) & (kQuantized | kInt32)) &&
      tensor.scales.size() == 1 && std::isfinite(tensor.scales.front()) &&
      tensor.scales.front() > 0) {
    attrs.set(kScaleAttr, builder.getF64FloatAttr(tensor.scales.front()));
    attrs.set(kZeroPointAttr, builder.getI64IntegerAttr(
                                  tensor.zeroPoints.empty()
                                      ? 0
                                      : int64_t(tensor.zeroPoints.front())));
  }
  return attrs.getDictionary(builder.getContext());
}

static bool hasNarrowWeights(const Subgraph &graph) {
  return llvm::any_of(graph.tensors,
                      [](const Tensor &tensor) {
                        return (tensor.type == TensorType::INT4 ||
                                tensor.type == TensorType::FLOAT16) &&
                               (!tensor.data.empty() || tensor.sparsity);
                      }) ||
         llvm::any_of(graph.operators, [](const Operator &op) {
           return op.customCode == "TFLM_DECODE";
         });
}

LogicalResult Importer::importEntry(const EntryPoint &entry,
                                    StringRef functionName) {
  const Subgraph &graph = graphs[entry.subgraph];
  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(builder, functionName,
                                       builder.getFunctionType({}, {}));
  Block *body = entryBlock = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  SmallVector<Value> arguments;
  for (int32_t index : graph.inputs) {
    const Tensor &tensor = graph.tensors[index];
    std::string defect = checkStoredShape(tensor);
    if (defect.empty() && tensor.type == TensorType::INT4)
      defect = "only constants can be int4";
    if (defect.empty() && tensor.type == TensorType::COMPLEX64)
      defect = "it is complex; take its two parts as float32";
    if (!defect.empty())
      refusals.insert(formatv("input '{0}': {1}", tensor.name, defect));
    arguments.push_back(
        defect.empty()
            ? body->addArgument(getStoredType(builder.getContext(), tensor),
                                builder.getUnknownLoc())
            : Value());
  }
  SmallVector<Value> results = importSubgraph(graph, arguments);
  if (results.empty())
    refusals.insert("the model has no output");
  for (auto [index, result] : llvm::zip_equal(graph.outputs, results))
    if (result && countElements(getShape(result)) == 0)
      refusals.insert(
          formatv("output '{0}' has no elements", graph.tensors[index].name));
  for (int32_t index : graph.outputs)
    if (graph.tensors[index].type == TensorType::COMPLEX64)
      refusals.insert(formatv("output '{0}' is complex; end the model with "
                              "REAL and IMAG, or with COMPLEX_ABS",
                              graph.tensors[index].name));
  if (!refusals.empty())
    return failure();

  variables.storeAll(builder);
  func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  auto describeAll = [&](ArrayRef<int32_t> indices,
                         const EntryPoint::Names &names) {
    return llvm::map_to_vector(indices, [&](int32_t index) {
      return describe(graph.tensors[index], names.lookup(index));
    });
  };
  function.setAllArgAttrs(describeAll(graph.inputs, entry.inputNames));
  function.setAllResultAttrs(describeAll(graph.outputs, entry.outputNames));
  if (llvm::any_of(graphs, hasNarrowWeights))
    function->setAttr(kNarrowWeightsAttr, builder.getUnitAttr());

  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != function && isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

} // namespace rvp::tflite
