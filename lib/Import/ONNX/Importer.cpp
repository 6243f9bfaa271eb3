//===- Importer.cpp - Walks the graph of a model --------------------------===//

#include "Importer.h"

#include "Common/ConstantFolding.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Iterators.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Import/Limits.h"

using namespace mlir;
using llvm::formatv;

namespace rvp::onnx {

/// Older models are read too, where their attributes have not become inputs.
constexpr int64_t kAdvisedOpset = 11;
/// Before this, operators broadcast in another way.
constexpr int64_t kOldestOpset = 7;

Importer::Importer(const schema::Model &model, StringRef path, ModuleOp module)
    : model(model), module(module), decoder(module.getContext(), path) {}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

int64_t Importer::index(const schema::Graph &graph) {
  int64_t count = graph.nodes_size();
  for (const schema::Constant &constant : graph.constants())
    constants[constant.name()] = &constant;
  for (const schema::Port &output : graph.outputs())
    readers[output.name()].push_back(nullptr);
  for (const schema::Node &node : graph.nodes()) {
    // A node with very many operands counts as several.
    count += (node.inputs_size() + node.outputs_size()) / 32;
    for (const std::string &input : node.inputs())
      if (!input.empty())
        readers[input].push_back(&node);
    for (const schema::Attribute &attribute : node.attributes())
      if (attribute.has_graph())
        count += index(attribute.graph());
  }
  return count;
}

Tensor Importer::decode(Node &node, const schema::Constant &constant) {
  llvm::Expected<DenseElementsAttr> value = decoder.decode(constant);
  if (value)
    return {node.constant(*value), ElementType(constant.type())};
  (void)node.refuse("constant '{0}': {1}", constant.name(),
                    toString(value.takeError()));
  return {};
}

bool Importer::isAvailable(StringRef name) const {
  return name.empty() || values.contains(name) || constants.contains(name);
}

Tensor Importer::read(Node &node, StringRef name) {
  if (auto found = values.find(name); found != values.end())
    return found->second;
  if (const schema::Constant *constant = constants.lookup(name)) {
    // Whichever node reads a damaged constant names it.
    Tensor tensor = decode(node, *constant);
    return tensor ? values[name] = tensor : tensor;
  }
  (void)node.refuse("no input, constant or earlier node gives '{0}'", name);
  return {};
}

LogicalResult Importer::readInputs(Node &node, size_t first) {
  bool isComplete = true;
  for (auto [i, name] : llvm::enumerate(node.proto.inputs())) {
    bool isAbsent = name.empty() || i < first;
    node.inputs.push_back(isAbsent ? Tensor() : read(node, name));
    isComplete &= isAbsent || node.inputs.back();
  }
  return success(isComplete);
}

void Importer::define(Node &node, StringRef name, const Tensor &tensor) {
  if (name.empty())
    return;
  if (!values.try_emplace(name, tensor).second)
    (void)node.refuse("its output '{0}' is written twice", name);
  // The last copy belongs to the layer that makes the output.
  if (auto output = outputs.find(name); output != outputs.end() && tensor)
    output->second = node.getPlain(tensor);
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

static bool isQuantizeLinear(const schema::Node *node) {
  return node && node->op() == "QuantizeLinear" && node->inputs_size() > 1;
}

std::optional<Quantizer>
Importer::findQuantizerAhead(const schema::Node &proto) {
  constexpr int kFarthest = 16;
  const schema::Node *at = &proto;
  for (int step = 0; step < kFarthest && at->outputs_size() == 1; ++step) {
    auto found = readers.find(at->outputs(0));
    if (found == readers.end() || found->second.size() != 1)
      break;
    at = found->second.front();
    if (!at || (at->inputs(0) != found->first() && at->op() != "Concat"))
      break;
    if (isQuantizeLinear(at)) {
      Node node(*this, *at, opset, module.getLoc(), block);
      return succeeded(readInputs(node, 1)) ? findQuantizer(node)
                                            : std::nullopt;
    }
    const OperatorInfo *info = findOperator(getQualifiedName(*at));
    if (!info || info->effect != Effect::Moves)
      break;
  }
  return std::nullopt;
}

static std::string explainUnsupported(const schema::Model &model,
                                      const schema::Node &node) {
  StringRef op = node.op();
  if (op.starts_with("DynamicQuantize") || op == "MatMulIntegerToFloat")
    return "dynamic quantisation finds its scales at run time; quantise the "
           "float model with quantize_static";
  if (llvm::is_contained({"NonZero", "Compress", "Unique", "NonMaxSuppression"},
                         op))
    return "the shape of its result is dynamic; use a mask of fixed size, or "
           "cut the model before it and do the rest in C";
  if (op == "ZipMap")
    return "its result is not a tensor; convert with the option zipmap=False";
  if (op == "Loop" || op == "Scan")
    return "loops are not supported; export by tracing, which unrolls them, or "
           "use LSTM, GRU or RNN";
  if (op.starts_with("Sequence") || op.starts_with("Optional") ||
      op == "SplitToSequence" || op == "ConcatFromSequence")
    return "sequences and optional values are not supported; use Split and "
           "Concat, which work on tensors";
  for (const schema::Function &function : model.functions())
    if (function.name() == op && function.domain() == node.domain())
      return "it calls a function of the model; inline those with "
             "onnx.inliner.inline_local_functions";
  return "the operator is not supported; replace it with those that "
         "`rvp-translate --list-onnx-operators` prints";
}

LogicalResult Importer::check(Node &node, const OperatorInfo *info) {
  if (!info)
    return node.refuse("{0}", explainUnsupported(model, node.proto));
  for (const schema::Attribute &attribute : node.proto.attributes())
    if (!llvm::is_contained(llvm::split(info->attributes, ' '),
                            attribute.name()))
      return node.refuse("its attribute '{0}' is not supported; export the "
                         "model for {1} opset",
                         attribute.name(),
                         opset < kAdvisedOpset ? "a newer" : "an older");
  // For an input from a refused node, the cause is already on the list.
  if (failed(readInputs(node)))
    return failure();
  if (int64_t(node.inputs.size()) > info->mostInputs)
    return node.refuse("it has {0} inputs, but takes at most {1}",
                       node.inputs.size(), info->mostInputs);
  int64_t numNeeded = info->leastInputs;
  if (info->mostInputs == kManyInputs &&
      getQualifiedName(node.proto) == node.getOp())
    numNeeded = std::max(numNeeded, int64_t(node.inputs.size()));
  for (int64_t i : llvm::seq(numNeeded))
    if (!node.getInput(i))
      return node.refuse("it needs {0} inputs, but input {1} is absent",
                         numNeeded, i);
  // A list may be empty, and so may what is joined to one.
  bool takesEmpty =
      llvm::is_contained({"Cast", "CastLike", "Concat", "ConstantOfShape",
                          "Identity", "Shape", "Size"},
                         node.getOp());
  for (int64_t i : llvm::seq(int64_t(node.inputs.size()))) {
    const Tensor &input = node.inputs[i];
    bool isList =
        i > 0 && (isIn(input.type, kIndex) || node.getOp() == "Resize");
    if (input && input.getNumElements() == 0 && !takesEmpty &&
        !(isList && input.getRank() == 1))
      return node.refuse("'{0}' has no elements", node.getInputName(i));
  }
  return node.checkType(0, info->types);
}

/// Checks the limits, and folds arithmetic on constants and shapes.
void Importer::finishResult(Node &node, Tensor &result) {
  if (result.getNumElements() == 0)
    return;
  std::string excess = importer::checkLimits(
      getShape(result.value), getStoredBits(result.getStoredType()));
  if (!excess.empty())
    (void)node.refuse("{0}", excess);
  if (failed(node.checkNewShape(result.getShape())))
    return;
  if (result.encoding && !result.layer && node.getOp() != "DequantizeLinear")
    result.layer = node.getLoc();
  constexpr int64_t kLargestFolded = 1 << 16;
  if (getConstant(result.value) || result.getNumElements() > kLargestFolded ||
      llvm::any_of(node.inputs, [](const Tensor &input) {
        return input && !input.isConstant();
      }))
    return;
  if (DenseElementsAttr value =
          importer::evaluateTensor(result.value, foldingBudget))
    result.value = node.constant(value);
}

void Importer::importNode(const schema::Node &proto) {
  if (!imported.insert(&proto).second)
    return;
  StringRef name = proto.name();
  if (name.empty())
    name = proto.outputs().empty() ? proto.op() : proto.outputs(0);
  Node node(*this, proto, opset, getLayerLoc(name, proto.op(), module.getLoc()),
            block);
  const OperatorInfo *info = findOperator(getQualifiedName(proto));
  bool isImported = succeeded(check(node, info));
  if (isImported) {
    node.quantizer = findQuantizerAhead(proto);
    isImported = succeeded(info->import(node));
  }
  for (auto [i, output] : llvm::enumerate(proto.outputs())) {
    Tensor result;
    if (isImported && i < node.results.size() && node.results[i])
      finishResult(node, result = node.results[i]);
    else if (isImported && isUsed(output))
      (void)node.refuse("its output {0}, '{1}', is not supported; export the "
                        "model for inference, without that result",
                        i, output);
    define(node, output, node.isRefused() ? Tensor() : result);
  }
  if (node.isRefused())
    refusals.insert(formatv("node '{0}' ({1}): {2}", name,
                            getQualifiedName(proto), node.getRefusal()));
}

void Importer::importNodes(const schema::Graph &graph) {
  auto isConstant = [&](const std::string &name) {
    auto found = values.find(name);
    return found == values.end() ? isAvailable(name)
                                 : found->second && found->second.isConstant();
  };
  // Constants come first, so that a node can look at the scales after it.
  for (const schema::Node &node : graph.nodes())
    if (node.op() != "If" && llvm::all_of(node.inputs(), isConstant))
      importNode(node);
  for (const schema::Node &node : graph.nodes()) {
    importNode(node);
    // Its rounding is part of a layer, so no other layer may come between.
    for (const std::string &output : node.outputs())
      for (const schema::Node *reader : readers.lookup(output))
        if (isQuantizeLinear(reader) && node.op() != "If" &&
            llvm::all_of(llvm::drop_begin(reader->inputs()), isConstant) &&
            reader->inputs(0) == output)
          importNode(*reader);
  }
}

LogicalResult Importer::inlineBranch(Node &node, const schema::Graph &branch) {
  // The other branch may use the same names.
  for (const schema::Constant &constant : branch.constants())
    constants[constant.name()] = &constant;
  importNodes(branch);
  SmallVector<Tensor, 0> results;
  for (const schema::Port &output : branch.outputs())
    if (!results.emplace_back(read(node, output.name())))
      return failure();
  for (const schema::Node &inner : branch.nodes())
    for (const std::string &output : inner.outputs())
      values.erase(output);
  return node.yield(results);
}

//===----------------------------------------------------------------------===//
// The model
//===----------------------------------------------------------------------===//

LogicalResult Importer::checkModel() {
  for (const schema::OperatorSet &set : model.operator_sets())
    if (set.domain().empty() || set.domain() == "ai.onnx")
      opset = set.version();
  const schema::Graph &graph = model.graph();
  if (opset != 0 && opset < kOldestOpset)
    refusals.insert(
        formatv("its opset is {0}, but must be {1} or later; export "
                "it again, or use onnx.version_converter",
                opset, kAdvisedOpset));
  if (index(graph) > kMaxModelOperators)
    refusals.insert(formatv("the model is over the limit of {0} operators",
                            kMaxModelOperators));
  if (int64_t(readers.size() + constants.size()) + graph.inputs_size() +
          graph.outputs_size() >
      kMaxModelTensors)
    refusals.insert(formatv("the model is over the limit of {0} tensors",
                            kMaxModelTensors));
  if (!graph.sparse_constants().empty())
    refusals.insert("it has sparse constants; store them as dense ones");
  if (graph.outputs().empty())
    refusals.insert("the model has no output");
  if (opset == 0 && llvm::any_of(graph.nodes(), [](const schema::Node &node) {
        return getQualifiedName(node) == node.op();
      }))
    refusals.insert("it names no opset; the file is damaged or cut short");
  return success(refusals.empty());
}

Tensor Importer::addInput(const schema::Port &port) {
  auto refuse = [&](const Twine &cause) {
    refusals.insert(formatv("input '{0}': {1}", port.name(), cause));
    return Tensor();
  };
  const schema::Port::Array &array = port.type().array();
  if (!array.has_shape())
    return refuse("it is not a tensor of known rank");
  std::optional<ElementType> type = toElementType(array.type());
  if (!type)
    return refuse(explainUnsupportedType(array.type()));
  if (isIn(*type, kNibbles))
    return refuse("an input cannot be " + toString(*type) + "; use bytes");

  // The batch is the first axis, or one that says so, as after time in an RNN.
  Shape shape;
  SmallVector<std::string> open;
  for (auto [axis, dimension] : llvm::enumerate(array.shape().dimensions())) {
    bool isFixed = dimension.has_size() && dimension.size() >= 0;
    StringRef symbol = dimension.symbol();
    if (!isFixed && axis != 0 && !symbol.contains_insensitive("batch"))
      open.push_back(formatv("axis {0} ('{1}')", axis, symbol));
    shape.push_back(isFixed ? dimension.size() : 1);
  }
  if (!open.empty())
    return refuse("the size of " + llvm::join(open, " and ") +
                  " is dynamic; export the model with fixed sizes");
  if (int64_t(shape.size()) > kMaxModelRank)
    return refuse("its rank, " + Twine(shape.size()) +
                  ", is over the limit of " + Twine(kMaxModelRank));
  if (llvm::is_contained(shape, 0))
    return refuse("its shape, " + toString(shape) + ", has no elements");
  if (std::string excess = importer::checkLimits(shape, getStoredBits(*type));
      !excess.empty())
    return refuse(excess);
  auto stored =
      RankedTensorType::get(shape, getStoredType(module.getContext(), *type));
  return {block->addArgument(stored, module.getLoc()), *type};
}

Value Importer::getOutput(const schema::Port &port) {
  Node node(*this, schema::Node::default_instance(), opset, module.getLoc(),
            block);
  Tensor tensor = read(node, port.name());
  int32_t declared = port.type().array().type();
  if (tensor && tensor.getNumElements() == 0)
    (void)node.refuse("it has no elements");
  if (tensor && isIn(tensor.type, kNibbles))
    (void)node.refuse("an output cannot be {0}; use bytes",
                      toString(tensor.type));
  if (tensor && declared != 0 && declared != int32_t(tensor.type))
    (void)node.refuse("its node gives {0}, but it is declared as another type",
                      toString(tensor.type));
  if (node.isRefused())
    refusals.insert(
        formatv("output '{0}': {1}", port.name(), node.getRefusal()));
  Value made = outputs.lookup(port.name());
  return made || !tensor ? made : tensor.value;
}

DictionaryAttr Importer::describe(const schema::Port &port, bool isInput) {
  mlir::Builder builder(module.getContext());
  NamedAttrList attrs;
  attrs.set(kNameAttr, builder.getStringAttr(port.name()));
  ElementType type = values.lookup(port.name()).type;
  if (isUnsigned(type) && type != ElementType::Bool)
    attrs.set(kUnsignedAttr, builder.getUnitAttr());

  // Integers at an edge mean what the node next to them says.
  for (const schema::Node &proto : model.graph().nodes()) {
    const auto &names = isInput ? proto.inputs() : proto.outputs();
    if (!isIn(type, kQuantized) || names.empty() || names[0] != port.name() ||
        proto.op() != (isInput ? "DequantizeLinear" : "QuantizeLinear"))
      continue;
    Node node(*this, proto, opset, module.getLoc(), block);
    (void)readInputs(node);
    if (std::optional<Quantizer> quantizer = findQuantizer(node)) {
      attrs.set(kScaleAttr, builder.getF64FloatAttr(quantizer->scale));
      attrs.set(kZeroPointAttr,
                builder.getI64IntegerAttr(quantizer->zeroPoint));
    }
  }
  return attrs.getDictionary(builder.getContext());
}

LogicalResult Importer::run() {
  if (failed(checkModel()))
    return failure();
  const schema::Graph &graph = model.graph();
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  auto function = func::FuncOp::create(builder, module.getLoc(), "main",
                                       builder.getFunctionType({}, {}));
  block = function.addEntryBlock();

  // Older exporters list the weights as inputs too.
  SmallVector<const schema::Port *> inputs;
  for (const schema::Port &port : graph.inputs()) {
    if (constants.contains(port.name()))
      continue;
    inputs.push_back(&port);
    if (!values.try_emplace(port.name(), addInput(port)).second)
      refusals.insert(formatv("input '{0}' is listed twice", port.name()));
  }
  for (const schema::Port &port : graph.outputs())
    outputs[port.name()] = nullptr;
  importNodes(graph);
  SmallVector<Value> results;
  for (const schema::Port &port : graph.outputs())
    results.push_back(getOutput(port));
  if (!refusals.empty() || llvm::is_contained(results, Value()))
    return failure();

  function.setType(builder.getFunctionType(block->getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  for (auto [i, port] : llvm::enumerate(inputs))
    function.setArgAttrs(i, describe(*port, /*isInput=*/true));
  for (auto [i, port] : llvm::enumerate(graph.outputs()))
    function.setResultAttrs(i, describe(port, /*isInput=*/false));
  if (llvm::any_of(graph.constants(), [](const auto &tensor) {
        return isIn(ElementType(tensor.type()),
                    kNibbles | toSet(ElementType::Half));
      }))
    function->setAttr(kNarrowWeightsAttr, builder.getUnitAttr());
  builder.setInsertionPointToEnd(block);
  func::ReturnOp::create(builder, module.getLoc(), results);
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != function && isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

} // namespace rvp::onnx
