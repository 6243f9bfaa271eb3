//===- Node.cpp - One node while it is imported ---------------------------===//

#include "Node.h"

#include "Importer.h"
#include "Quantize.h"
#include "mlir/Dialect/Traits.h"
#include "rvp/Import/Limits.h"

using namespace mlir;

namespace rvp::onnx {

Node::Node(Importer &importer, const schema::Node &proto, int64_t opset,
           Location loc, Block *block)
    : Builder(loc, loc.getContext()), importer(importer), proto(proto),
      op(proto.op()), opset(opset) {
  setInsertionPointToEnd(block);
}

bool Node::isUsed(int64_t output) const {
  return output < getNumOutputs() &&
         importer.isUsed(proto.outputs(int(output)));
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

namespace {
enum Kind : uint8_t { kFloat = 1, kInt, kText, kFloatList = 6, kIntList };
} // namespace

static int64_t saturate(int64_t value) {
  return std::clamp<int64_t>(value, -INT32_MAX, INT32_MAX);
}

const schema::Attribute *Node::find(StringRef name) const {
  for (const schema::Attribute &attribute : proto.attributes())
    if (attribute.name() == name)
      return &attribute;
  return nullptr;
}

const schema::Attribute *Node::find(StringRef name, int kind,
                                    StringRef expected) {
  const schema::Attribute *attribute = find(name);
  if (!attribute || attribute->kind() == kind)
    return attribute;
  (void)refuse("its attribute '{0}' must be {1}", name, expected);
  return nullptr;
}

int64_t Node::getInteger(StringRef name, int64_t fallback) {
  const schema::Attribute *attribute = find(name, kInt, "an integer");
  return attribute ? saturate(attribute->integer()) : fallback;
}

Shape Node::getIntegers(StringRef name, ArrayRef<int64_t> fallback) {
  const schema::Attribute *list = find(name, kIntList, "a list of integers");
  return list ? llvm::map_to_vector(list->integers(), saturate)
              : Shape(fallback);
}

double Node::getReal(StringRef name, float fallback) {
  const schema::Attribute *attribute = find(name, kFloat, "a float");
  return attribute ? attribute->real() : fallback;
}

SmallVector<double> Node::getReals(StringRef name) {
  const schema::Attribute *list = find(name, kFloatList, "a list of floats");
  return list ? llvm::to_vector_of<double>(list->reals())
              : SmallVector<double>();
}

StringRef Node::getChoice(StringRef name, ArrayRef<StringRef> choices) {
  const schema::Attribute *attribute = find(name, kText, "a string");
  if (attribute && llvm::is_contained(choices, attribute->text()))
    return attribute->text();
  if (attribute)
    (void)refuse("its {0} is '{1}', but must be one of {2}", name,
                 attribute->text(), llvm::join(choices, ", "));
  return choices.front();
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

StringRef Node::getInputName(size_t index) const {
  return int64_t(index) < proto.inputs_size()
             ? StringRef(proto.inputs(int(index)))
             : "";
}

LogicalResult Node::checkType(size_t index, TypeSet types) {
  Tensor input = getInput(index);
  if (!input || isIn(input.type, types))
    return success();
  return refuse("'{0}' is {1}, but must be {2}; export the model with one of "
                "those types",
                getInputName(index), toString(input.type), toString(types));
}

LogicalResult Node::checkRank(size_t index, int64_t least, int64_t most) {
  Tensor input = getInput(index);
  if (!input || (input.getRank() >= least && input.getRank() <= most))
    return success();
  bool isShort = input.getRank() < least;
  return refuse("input {0} has shape {1}, but its rank must be at {2} {3}",
                index, toString(input.getShape()), isShort ? "least" : "most",
                isShort ? least : most);
}

LogicalResult Node::checkShape(size_t index, ArrayRef<int64_t> shape) {
  Tensor input = getInput(index);
  if (!input || ArrayRef<int64_t>(input.getShape()) == shape)
    return success();
  return refuse("input {0} has shape {1}, but must have {2}", index,
                toString(input.getShape()), toString(shape));
}

LogicalResult Node::checkConstant(size_t index) {
  Tensor input = getInput(index);
  if (!input || input.isConstant())
    return success();
  return refuse("'{0}' is computed at run time, but must be a constant; export "
                "the model with it fixed",
                getInputName(index));
}

LogicalResult Node::checkSameType(size_t first, size_t end) {
  for (size_t i = first; i < std::min(end, inputs.size()); ++i)
    if (failed(checkType(i, toSet(inputs[first].type))))
      return failure();
  return success();
}

std::optional<Shape> Node::checkBroadcast(ArrayRef<Tensor> tensors) {
  Shape shape;
  for (const Tensor &tensor : tensors) {
    Shape wider;
    if (!OpTrait::util::getBroadcastedShape(shape, tensor.getShape(), wider)) {
      (void)refuse("the shapes {0} and {1} do not broadcast", toString(shape),
                   toString(tensor.getShape()));
      return std::nullopt;
    }
    shape = wider;
  }
  return failed(checkNewShape(shape)) ? std::nullopt : std::optional(shape);
}

LogicalResult Node::checkNewShape(ArrayRef<int64_t> shape) {
  if (int64_t(shape.size()) > kMaxModelRank)
    return refuse("it needs a tensor of rank {0}, over the limit of {1}",
                  shape.size(), kMaxModelRank);
  if (llvm::any_of(shape, [](int64_t size) { return size < 1; }))
    return refuse("it would give the shape {0}, which has no elements",
                  toString(shape));
  std::string excess = importer::checkLimits(shape, 8);
  return excess.empty() ? mlir::failure(isRefused()) : refuse("{0}", excess);
}

Shape Node::getList(size_t index, StringRef name) {
  Tensor input = getInput(index);
  if (!input)
    return name.empty() ? Shape() : getIntegers(name);
  if (failed(checkType(index, kIndex)) || failed(checkRank(index, 0, 1)) ||
      failed(checkConstant(index)))
    return {};
  return llvm::map_to_vector(readIntegers(input), saturate);
}

int64_t Node::resolveAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  (void)refuse("a tensor of rank {0} has no axis {1}", rank, axis);
  return 0;
}

Shape Node::resolveAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Shape resolved;
  for (int64_t axis : axes) {
    int64_t positive = resolveAxis(axis, rank);
    if (llvm::is_contained(resolved, positive))
      (void)refuse("it lists axis {0} twice", positive);
    if (isRefused())
      return {};
    resolved.push_back(positive);
  }
  return resolved;
}

Tensor Node::quantizeEarly(const Tensor &tensor) {
  if (!quantizer || tensor.type != ElementType::Float)
    return tensor;
  return dequantize(quantize(*this, tensor, *quantizer), *quantizer);
}

Tensor Node::makeMovable(const Tensor &tensor) {
  if (!tensor.encoding || tensor.isQuantized())
    return tensor;
  if (quantizer)
    return quantizeEarly(tensor);
  return tensor.encoding->isUniform() ? tensor : decode(tensor);
}

} // namespace rvp::onnx
