//===- Shape.cpp - Constants, shapes and views ----------------------------===//

#include "../Importer.h"

using namespace mlir;

namespace rvp::onnx {

static LogicalResult importConstant(Node &node) {
  if (node.proto.attributes_size() != 1)
    return node.refuse("it must have one value, but has {0}",
                       node.proto.attributes_size());
  const schema::Attribute &value = node.proto.attributes(0);
  if (value.name() == "value")
    return node.yield(node.importer.decode(node, value.constant()));
  if (value.name() == "value_int")
    return node.yield(node.getIntegerTensor(value.integer(), {}));
  if (value.name() == "value_ints")
    return node.yield(node.getIntegerTensor(llvm::to_vector(value.integers()),
                                            value.integers_size()));
  if (value.name() == "value_float")
    return node.yield(node.getRealTensor(value.real(), {}, ElementType::Float));
  return node.yield(node.getRealTensor(node.getReals("value_floats"),
                                       value.reals_size(), ElementType::Float));
}

static LogicalResult importConstantOfShape(Node &node) {
  Shape shape = node.getList(0);
  const schema::Attribute *attribute = node.find("value");
  Tensor value = attribute ? node.importer.decode(node, attribute->constant())
                           : node.getRealTensor(0.0, {}, ElementType::Float);
  if (!value || value.getNumElements() != 1)
    return node.refuse("its value must be one number");
  // The older exporter joins an empty list to its paddings.
  bool isEmptyList = shape == Shape{0};
  if (!isEmptyList && failed(node.checkNewShape(shape)))
    return failure();
  auto type = RankedTensorType::get(shape, node.getType(value.type));
  DenseElementsAttr elements =
      isEmptyList ? DenseElementsAttr::get(type, ArrayRef<Attribute>())
                  : getConstant(value.value).resizeSplat(type);
  return node.yield(Tensor(node.constant(elements), value.type));
}

static LogicalResult importEyeLike(Node &node) {
  int64_t number = node.getInteger("dtype", int64_t(node.inputs[0].type));
  std::optional<ElementType> type = toElementType(number);
  if (!type || isIn(*type, kNibbles))
    return node.refuse("{0}", explainUnsupportedType(number));
  if (failed(node.checkRank(0, 2, 2)))
    return failure();
  int64_t shift = node.getInteger("k", 0);
  Value eye = node.generate(node.inputs[0].getShape(), {}, [&](Scalars) {
    Scalar any(node, node.inputs[0].value);
    Scalar row = getLoopIndex(any, 0).toInt(32);
    return convert(getLoopIndex(any, 1).toInt(32) - row == shift,
                   ElementType::Bool, *type);
  });
  return node.yield(Tensor(eye, *type));
}

static LogicalResult importShape(Node &node) {
  Shape shape = node.inputs[0].getShape();
  auto rank = int64_t(shape.size());
  auto resolve = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = resolve(node.getInteger("start", 0));
  int64_t size =
      std::max<int64_t>(resolve(node.getInteger("end", rank)) - start, 0);
  return node.yield(
      node.getIntegerTensor(ArrayRef(shape).slice(start, size), size));
}

static LogicalResult importSize(Node &node) {
  return node.yield(node.getIntegerTensor(node.inputs[0].getNumElements(), {}));
}

static LogicalResult importRange(Node &node) {
  SmallVector<double> numbers;
  for (auto [index, input] : llvm::enumerate(node.inputs)) {
    if (failed(node.checkSameType()) || failed(node.checkConstant(index)))
      return failure();
    if (input.getNumElements() != 1)
      return node.checkShape(index, {});
    numbers.push_back(node.readReals(input).front());
  }
  ElementType type = node.inputs[0].type;
  double start = numbers[0], step = numbers[2];
  double count = std::ceil((numbers[1] - start) / step);
  // Up to here a float64 holds every integer.
  constexpr double kLargest = 1e15, kMostElements = 1 << 24;
  if (!(count >= 1 && count <= kMostElements && std::abs(start) < kLargest &&
        std::abs(step) * count < kLargest))
    return node.refuse(
        "from {0:e} to {1:e} by {2:e} must be 1 to 2^24 numbers, "
        "each below 1e15",
        start, numbers[1], step);
  auto values = llvm::map_to_vector(llvm::seq(int(count)),
                                    [&](int i) { return start + i * step; });
  if (isIn(type, kReal))
    return node.yield(node.getRealTensor(values, int64_t(count), type));
  return node.yield(node.getIntegerTensor(llvm::to_vector_of<int64_t>(values),
                                          int64_t(count), type));
}

static LogicalResult yieldReshaped(Node &node, ArrayRef<int64_t> shape) {
  Tensor x = node.inputs[0];
  if (failed(node.checkNewShape(shape)))
    return failure();
  if (countElements(shape) != x.getNumElements())
    return node.refuse("it cannot give the shape {0} to a tensor of shape {1}; "
                       "a symbolic batch is taken as 1",
                       toString(shape), toString(x.getShape()));
  return node.yield(node.changeShape(node.makeMovable(x), shape));
}

static LogicalResult importReshape(Node &node) {
  Tensor x = node.inputs[0];
  Shape shape = node.getList(1);
  for (auto [axis, size] : llvm::enumerate(shape))
    if (size == 0 && int64_t(axis) < x.getRank() &&
        !node.getInteger("allowzero", 0))
      size = x.getSize(int64_t(axis));
  if (int64_t *open = llvm::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = std::max<int64_t>(
        x.getNumElements() / std::max<int64_t>(countElements(shape), 1), 1);
  }
  return yieldReshaped(node, shape);
}

static LogicalResult importFlatten(Node &node) {
  Shape shape = node.inputs[0].getShape();
  int64_t axis = node.getInteger("axis", 1), rank = int64_t(shape.size());
  if (axis != rank)
    axis = node.resolveAxis(axis, rank);
  return yieldReshaped(node, {countElements(ArrayRef(shape).take_front(axis)),
                              countElements(ArrayRef(shape).drop_front(axis))});
}

static LogicalResult importSqueeze(Node &node) {
  Tensor x = node.inputs[0];
  Shape axes = node.resolveAxes(node.getList(1, "axes"), x.getRank()), shape;
  for (auto [axis, size] : llvm::enumerate(x.getShape()))
    if (axes.empty() ? size != 1 : !llvm::is_contained(axes, axis))
      shape.push_back(size);
  return yieldReshaped(node, shape);
}

static LogicalResult importUnsqueeze(Node &node) {
  Shape shape = node.inputs[0].getShape(), axes = node.getList(1, "axes");
  if (failed(node.checkNewShape(Shape(shape.size() + axes.size(), 1))))
    return failure();
  axes = node.resolveAxes(axes, int64_t(shape.size() + axes.size()));
  llvm::sort(axes);
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return yieldReshaped(node, shape);
}

static LogicalResult importTranspose(Node &node) {
  Tensor x = node.inputs[0];
  Shape reversed(llvm::reverse(Tensor::getPlainOrder(x.getRank())));
  Shape permutation =
      node.resolveAxes(node.getIntegers("perm", reversed), x.getRank());
  if (int64_t(permutation.size()) != x.getRank())
    return node.refuse("its perm has {0} axes, but its input has {1}",
                       permutation.size(), x.getRank());
  return node.yield(transposeAxes(x, permutation));
}

static LogicalResult importIdentity(Node &node) {
  return node.yield(node.inputs[0]);
}

static LogicalResult importDropout(Node &node) {
  Tensor isTraining = node.getInput(2);
  if (failed(node.checkType(2, kBool)) || failed(node.checkConstant(2)))
    return failure();
  if (isTraining && node.readIntegers(isTraining).front())
    return node.refuse("it is in training mode; call eval() before the export");
  Shape shape = node.inputs[0].getShape();
  Tensor mask(node.constant(DenseElementsAttr::get(
                  RankedTensorType::get(shape, node.getI1Type()), true)),
              ElementType::Bool);
  return node.yield({node.inputs[0], mask});
}

/// The older exporter asks whether an axis has size 1 before it squeezes it.
static LogicalResult importIf(Node &node) {
  Tensor condition = node.inputs[0];
  if (failed(node.checkConstant(0)))
    return failure();
  if (condition.getNumElements() != 1)
    return node.checkShape(0, {});
  StringRef name =
      node.readIntegers(condition)[0] ? "then_branch" : "else_branch";
  const schema::Attribute *branch = node.find(name);
  if (!branch)
    return node.refuse("it has no {0}", name);
  return node.importer.inlineBranch(node, branch->graph());
}

ArrayRef<OperatorInfo> getShapeOperators() {
  constexpr Effect kMoves = Effect::Moves, kNone = Effect::None;
  static constexpr OperatorInfo kOperators[] = {
      {"Constant", importConstant, 0, 0, kAny, kNone,
       "value value_float value_floats value_int value_ints"},
      {"ConstantOfShape", importConstantOfShape, 1, 1, kIndex, kNone, "value"},
      {"Dropout", importDropout, 1, 3, kFloats, kMoves, "ratio seed",
       "For inference"},
      {"EyeLike", importEyeLike, 1, 1, kAny, kNone, "dtype k"},
      {"Flatten", importFlatten, 1, 1, kAny, kMoves, "axis"},
      {"Identity", importIdentity, 1, 1, kAny, kMoves},
      {"If", importIf, 1, 1, kBool, kNone, "else_branch then_branch",
       "A condition that follows from constants and shapes"},
      {"Range", importRange, 3, 3, kNumbers, kNone, "stash_type"},
      {"Reshape", importReshape, 2, 2, kAny, kMoves, "allowzero"},
      {"Shape", importShape, 1, 1, kAny, kNone, "end start"},
      {"Size", importSize, 1, 1, kAny, kNone},
      {"Squeeze", importSqueeze, 1, 2, kAny, kMoves, "axes"},
      {"Transpose", importTranspose, 1, 1, kAny, kMoves, "perm"},
      {"Unsqueeze", importUnsqueeze, 1, 2, kAny, kMoves, "axes"},
  };
  return kOperators;
}

} // namespace rvp::onnx
