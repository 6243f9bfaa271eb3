//===- Shape.cpp - Shapes, and tensors made from them ---------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"
#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace rvp::tflite {

static Value buildIntegers(Layer &layer, ArrayRef<int64_t> values) {
  return layer.constant(values, getBitWidth(layer.getOutput().type));
}

static LogicalResult importShape(Layer &layer) {
  return layer.yield(buildIntegers(layer, layer.getInput(0).getShape()));
}

static LogicalResult importRank(Layer &layer) {
  return layer.yield(
      layer.reshape(buildIntegers(layer, layer.getInput(0).getRank()), {}));
}

static LogicalResult importBroadcastArgs(Layer &layer) {
  FailureOr<Shape> a = layer.getIntegers(0), b = layer.getIntegers(1);
  if (failed(a) || failed(b))
    return failure();
  Shape shape;
  if (!OpTrait::util::getBroadcastedShape(*a, *b, shape))
    return layer.refuse("shapes {0} and {1} do not broadcast together",
                        toString(*a), toString(*b));
  return layer.yield(buildIntegers(layer, shape));
}

static LogicalResult importRange(Layer &layer) {
  FailureOr<Shape> first = layer.getIntegers(0, 1),
                   limit = layer.getIntegers(1, 1),
                   step = layer.getIntegers(2, 1);
  if (failed(first) || failed(limit) || failed(step))
    return failure();
  if (step->front() == 0)
    return layer.refuse("its step is 0");
  int64_t count =
      llvm::divideCeilSigned(limit->front() - first->front(), step->front());
  if (failed(layer.checkNewShape(count)))
    return failure();
  Value start = layer.reshape(layer.getInput(0).value, {});
  return layer.yield(
      layer.generate(count, layer.broadcast(start, count), [&](Scalars x) {
        return x[0] + getLoopIndex(x[0], 0).toInt(32) * step->front();
      }));
}

/// Returns `shape` with its -1 worked out, if it then has `count` elements.
static std::optional<Shape> completeShape(Shape shape, int64_t count) {
  if (auto *unknown = llvm::find(shape, -1); unknown != shape.end()) {
    *unknown = 1;
    *unknown = count / std::max<int64_t>(countElements(shape), 1);
  }
  if (countElements(shape) != count ||
      llvm::any_of(shape, [](int64_t size) { return size < 0; }))
    return std::nullopt;
  return shape;
}

static LogicalResult importReshape(Layer &layer) {
  Operand input = layer.getInput(0), sizes = layer.getInput(1);
  // Converters disagree on where the new shape is; the stored one can be stale.
  SmallVector<Shape> candidates;
  const Tensor &output = layer.getOutput();
  if (sizes && sizes.getRank() == 1 &&
      (getConstant(sizes.value) || output.hasUnknownSize)) {
    FailureOr<Shape> given = layer.getIntegers(1);
    if (failed(given))
      return failure();
    candidates.push_back(*given);
  } else if (const auto *given =
                 layer.getOptions<schema::ReshapeOptions>().new_shape()) {
    candidates.emplace_back(given->begin(), given->end());
  }
  candidates.push_back(output.shape);
  for (const Shape &candidate : candidates)
    if (std::optional<Shape> shape =
            completeShape(candidate, countElements(input.getShape())))
      return failed(layer.checkNewShape(*shape))
                 ? failure()
                 : layer.yield(layer.reshape(input.value, *shape));
  return layer.refuse("shape {0} cannot become {1}", toString(input.getShape()),
                      toString(candidates.front()));
}

static LogicalResult importSqueeze(Layer &layer) {
  Operand input = layer.getInput(0);
  const auto *given = layer.getOptions<schema::SqueezeOptions>().axes();
  SmallVector<bool> isDropped(input.getRank(), !given || given->size() == 0);
  for (unsigned i = 0; given && i < given->size(); ++i) {
    FailureOr<int64_t> axis = layer.resolveAxis(given->Get(i), input.getRank());
    if (failed(axis))
      return failure();
    if (input.getShape()[*axis] != 1)
      return layer.refuse("axis {0} of shape {1} is not of size 1", *axis,
                          toString(input.getShape()));
    isDropped[*axis] = true;
  }
  Shape shape;
  for (auto [size, dropped] : llvm::zip_equal(input.getShape(), isDropped))
    if (size != 1 || !dropped)
      shape.push_back(size);
  return layer.yield(layer.reshape(input.value, shape));
}

static LogicalResult importExpandDims(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<int64_t> axis = layer.getAxis(1, input.getRank() + 1);
  if (failed(axis))
    return failure();
  Shape shape(input.getShape());
  shape.insert(shape.begin() + *axis, 1);
  return failed(layer.checkNewShape(shape))
             ? failure()
             : layer.yield(layer.reshape(input.value, shape));
}

static LogicalResult yieldBroadcast(Layer &layer, Value input,
                                    size_t shapeInput) {
  FailureOr<Shape> shape = layer.getIntegers(shapeInput);
  if (failed(shape) || failed(layer.checkNewShape(*shape)))
    return failure();
  Shape joint;
  if (!OpTrait::util::getBroadcastedShape(getShape(input), *shape, joint) ||
      joint != *shape)
    return layer.refuse("shape {0} does not broadcast to {1}",
                        toString(getShape(input)), toString(*shape));
  return layer.yield(layer.broadcastTo(input, *shape));
}

static LogicalResult importBroadcastTo(Layer &layer) {
  return yieldBroadcast(layer, layer.getInput(0).value, 1);
}

static LogicalResult importFill(Layer &layer) {
  Operand value = layer.getInput(1);
  if (countElements(value.getShape()) != 1)
    return layer.checkShape(value, {});
  return yieldBroadcast(layer, layer.reshape(value.value, {}), 0);
}

static LogicalResult importZerosLike(Layer &layer) {
  TypedAttr zero = layer.getNumber(layer.getOutputElementType(),
                                   layer.getZeroPoint(layer.getOutput()));
  return layer.yield(layer.fill(layer.getInput(0).getShape(), zero));
}

ArrayRef<OperatorInfo> getShapeOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::BROADCAST_ARGS, importBroadcastArgs, {2}, kIndex, Code::None},
      {Opcode::BROADCAST_TO,
       inOutputScale<importBroadcastTo>,
       {2},
       kAny,
       Code::Copy},
      {Opcode::EXPAND_DIMS,
       inOutputScale<importExpandDims>,
       {2},
       kAny,
       Code::None},
      {Opcode::FILL, inOutputScale<importFill>, {2, 1}, kAny, Code::Copy},
      {Opcode::RANGE, importRange, {3}, kInt32, Code::None},
      {Opcode::RANK, importRank, {1, 0, kInt32}, kAny, Code::None},
      {Opcode::RESHAPE, inOutputScale<importReshape>, {}, kAny, Code::None},
      {Opcode::SHAPE, importShape, {1, 0, kIndex}, kAny, Code::None},
      {Opcode::SQUEEZE, inOutputScale<importSqueeze>, {}, kAny, Code::None},
      {Opcode::ZEROS_LIKE, importZerosLike, {}, kAny, Code::Copy},
  };
  return kOperators;
}

} // namespace rvp::tflite
