//===- Movement.cpp - Joining, padding and reordering ---------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"

#include "Importer.h"
#include <cmath>

using namespace mlir;

namespace rvp::tflite {

/// Returns an input of a concatenation in the output's scale.
static Value toOutputScale(Layer &layer, const Operand &input) {
  if (input.getType() == TensorType::INT8)
    (void)layer.checkSameQuantization(input);
  if (input.getType() != TensorType::UINT8 || layer.getOutput().scales.empty())
    return rescale(layer, input, layer.getOutput());
  Quantization in = layer.getQuantization(input),
               out = layer.getOutputQuantization();
  if (in.scale == out.scale && in.zeroPoint == out.zeroPoint)
    return input.value;
  float gain = in.scale * (1 / out.scale), offset = float(-in.zeroPoint) * gain;
  return layer.lookUp(input.value, /*isUnsigned=*/true, [&](int32_t x) {
    return int32_t(std::fmin(
        std::fmax(std::round(float(x) * gain + offset) + float(out.zeroPoint),
                  0),
        UINT8_MAX));
  });
}

/// Keras writes step `i` of a sequence as `concat(all[:i], step, all[i + 1:])`.
static LogicalResult importReplacement(Layer &layer, int64_t axis) {
  Importer &importer = layer.getImporter();
  Operand middle = layer.getInput(1);
  const OpenSlice *front = importer.findOpenSlice(layer.getInput(0).value),
                  *back = importer.findOpenSlice(layer.getInput(2).value);
  if (layer.getInputs().size() != 3 || !front || !back ||
      importer.findOpenSlice(middle.value) || !front->isFront ||
      back->isFront || front->whole != back->whole || front->axis != axis ||
      back->axis != axis ||
      middle.getShape()[axis] > getShape(front->whole)[axis] ||
      back->bound.getDistanceFrom(front->bound) != middle.getShape()[axis])
    return layer.refuse(
        "the sizes of its inputs are computed at run time, which makes shapes "
        "dynamic; export the model with fixed sizes");
  Value whole = toOutputScale(layer, {layer.getInput(0).tensor, front->whole});
  if (middle.getShape()[axis] == 0)
    return layer.yield(whole);
  return layer.yield(
      layer.insertAt(toOutputScale(layer, middle), whole,
                     layer.getOffsets(whole, axis, front->bound.build(layer))));
}

static LogicalResult importConcatenation(Layer &layer) {
  const auto &options = layer.getOptions<schema::ConcatenationOptions>();
  if (options.activation() != Activation::NONE)
    return layer.refuse(
        "a fused activation is not supported; make it a layer of its own");
  Operand first = layer.getInput(0);
  FailureOr<int64_t> axis = layer.resolveAxis(options.axis(), first.getRank());
  if (failed(axis))
    return failure();
  bool hasOpenSlice = false;
  for (const Operand &input : layer.getInputs()) {
    if (failed(layer.checkType(input, first.getType())) ||
        failed(layer.checkRank(input, first.getRank())))
      return failure();
    Shape shape(first.getShape());
    shape[*axis] = input.getShape()[*axis];
    if (failed(layer.checkShape(input, shape)))
      return failure();
    hasOpenSlice |= layer.getImporter().findOpenSlice(input.value) != nullptr;
  }
  if (hasOpenSlice)
    return importReplacement(layer, *axis);
  SmallVector<Value> parts;
  for (const Operand &input : layer.getInputs())
    if (countElements(input.getShape()) != 0)
      parts.push_back(toOutputScale(layer, input));
  return layer.yield(parts.empty() ? first.value : layer.concat(parts, *axis));
}

static LogicalResult importPack(Layer &layer) {
  Operand first = layer.getInput(0);
  FailureOr<int64_t> axis = layer.resolveAxis(
      layer.getOptions<schema::PackOptions>().axis(), first.getRank() + 1);
  if (failed(axis))
    return failure();
  Shape shape(first.getShape());
  shape.insert(shape.begin() + *axis, 1);
  SmallVector<Value> parts;
  for (const Operand &input : layer.getInputs()) {
    if (failed(layer.checkType(input, first.getType())) ||
        failed(layer.checkShape(input, first.getShape())))
      return failure();
    parts.push_back(layer.reshape(input.value, shape));
  }
  return failed(layer.checkNewShape(shape))
             ? failure()
             : layer.yield(layer.concat(parts, *axis));
}

static LogicalResult importTile(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> times = layer.getIntegers(1, input.getRank());
  if (failed(times))
    return failure();
  Shape spread, repeated, shape;
  for (auto [count, size] : llvm::zip_equal(*times, input.getShape())) {
    spread.append({1, size});
    repeated.append({count, size});
    shape.push_back(count * size);
  }
  if (failed(layer.checkNewShape(shape)))
    return failure();
  return layer.yield(layer.reshape(
      layer.broadcastTo(layer.reshape(input.value, spread), repeated), shape));
}

static TypedAttr getZeroPadding(Layer &layer) {
  return layer.getNumber(layer.getOutputElementType(),
                         layer.getZeroPoint(layer.getOutput()));
}

static LogicalResult importPad(Layer &layer) {
  Operand input = layer.getInput(0), value = layer.getInput(2);
  FailureOr<Margins> margins = layer.getMargins(1, input.getShape());
  if (failed(margins) ||
      (value && failed(layer.checkType(value, input.getType()))))
    return failure();
  if (!value)
    return layer.yield(layer.pad(input.value, margins->low, margins->high,
                                 getZeroPadding(layer)));
  if (countElements(value.getShape()) != 1)
    return layer.checkShape(value, {});
  if (DenseElementsAttr known = getConstant(value.value))
    return layer.yield(layer.pad(input.value, margins->low, margins->high,
                                 known.getSplatValue<TypedAttr>()));
  Value background =
      layer.broadcastTo(layer.reshape(value.value, {}), margins->paddedShape);
  return layer.yield(layer.insert(input.value, background, margins->low));
}

static LogicalResult importTranspose(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> order = layer.getIntegers(1, input.getRank()),
                   axes = layer.getAxes(1, input.getRank());
  if (failed(order) || failed(axes))
    return failure();
  if (axes->size() != order->size())
    return layer.refuse("{0} is not a permutation", toString(*order));
  for (int64_t &axis : *order)
    axis += axis < 0 ? input.getRank() : 0;
  return layer.yield(layer.transpose(input.value, *order));
}

static LogicalResult importReverse(Layer &layer) {
  Value result = layer.getInput(0).value;
  FailureOr<Shape> axes = layer.getAxes(1, getRank(result));
  if (failed(axes))
    return failure();
  for (int64_t axis : *axes)
    result = layer.reverse(result, axis);
  return layer.yield(result);
}

/// Splits the axes of `tensor` as `split`, reorders them, and merges them to
/// `shape`.
static Value shuffle(Layer &layer, Value tensor, ArrayRef<int64_t> split,
                     ArrayRef<int64_t> order, ArrayRef<int64_t> shape) {
  return layer.reshape(layer.transpose(layer.reshape(tensor, split), order),
                       shape);
}

static LogicalResult importDepthShuffle(Layer &layer) {
  bool toDepth = layer.getOpcode() == Opcode::SPACE_TO_DEPTH;
  int64_t block =
      toDepth ? layer.getOptions<schema::SpaceToDepthOptions>().block_size()
              : layer.getOptions<schema::DepthToSpaceOptions>().block_size();
  Operand input = layer.getInput(0);
  if (failed(layer.checkRank(input, 4)))
    return failure();
  ArrayRef<int64_t> in = input.getShape();
  int64_t n = in[0], h = in[1], w = in[2], c = in[3], area = block * block;
  if (block < 1 || (toDepth ? h % block || w % block : c % area != 0))
    return layer.refuse("shape {0} does not divide into blocks of {1}",
                        toString(in), block);
  constexpr int64_t kOrder[] = {0, 1, 3, 2, 4, 5};
  if (toDepth)
    return layer.yield(shuffle(layer, input.value,
                               {n, h / block, block, w / block, block, c},
                               kOrder, {n, h / block, w / block, c * area}));
  return layer.yield(shuffle(layer, input.value,
                             {n, h, w, block, block, c / area}, kOrder,
                             {n, h * block, w * block, c / area}));
}

/// Returns the block's size along each spatial axis of an input of rank 3 or 4.
static FailureOr<Shape> getBlock(Layer &layer, const Operand &input) {
  if (input.getRank() != 3 && failed(layer.checkRank(input, 4)))
    return failure();
  FailureOr<Shape> block = layer.getIntegers(1, input.getRank() - 2);
  if (failed(block) || failed(layer.checkNewShape(*block)))
    return failure();
  return block;
}

/// Returns the margins of the spatial axes as those of all axes.
static FailureOr<Margins> getSpatialMargins(Layer &layer,
                                            ArrayRef<int64_t> shape) {
  FailureOr<Margins> margins =
      layer.getMargins(2, shape.drop_front().drop_back());
  if (failed(margins))
    return failure();
  for (Shape *side : {&margins->low, &margins->high}) {
    side->insert(side->begin(), 0);
    side->push_back(0);
  }
  return margins;
}

static LogicalResult importSpaceToBatch(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> block = getBlock(layer, input);
  if (failed(block))
    return failure();
  FailureOr<Margins> margins = getSpatialMargins(layer, input.getShape());
  if (failed(margins))
    return failure();
  Value padded = layer.pad(input.value, margins->low, margins->high,
                           getZeroPadding(layer));
  Shape shape(getShape(padded));
  for (auto [axis, size] : llvm::enumerate(*block)) {
    if (shape[axis + 1] % size != 0)
      return layer.refuse(
          "the padded shape, {0}, does not divide into blocks of {1}",
          toString(getShape(padded)), toString(*block));
    shape[axis + 1] /= size;
  }
  bool hasWidth = block->size() == 2;
  Shape split = {shape[0],
                 shape[1],
                 block->front(),
                 hasWidth ? shape[2] : 1,
                 hasWidth ? block->back() : 1,
                 shape.back()};
  shape[0] *= countElements(*block);
  if (failed(layer.checkNewShape(shape)))
    return failure();
  return layer.yield(shuffle(layer, padded, split, {2, 4, 0, 1, 3, 5}, shape));
}

static LogicalResult importBatchToSpace(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> block = getBlock(layer, input);
  if (failed(block))
    return failure();
  Shape shape(input.getShape());
  if (shape[0] % countElements(*block) != 0)
    return layer.refuse("a batch of {0} does not divide into blocks of {1}",
                        shape[0], toString(*block));
  shape[0] /= countElements(*block);
  bool hasWidth = block->size() == 2;
  Shape split = {block->front(), hasWidth ? block->back() : 1, shape[0],
                 shape[1],       hasWidth ? shape[2] : 1,      shape.back()};
  for (auto [axis, size] : llvm::enumerate(*block))
    shape[axis + 1] *= size;
  Value whole = shuffle(layer, input.value, split, {2, 3, 0, 4, 1, 5}, shape);

  FailureOr<Margins> crops = getSpatialMargins(layer, shape);
  if (failed(crops))
    return failure();
  for (auto [size, before, after] :
       llvm::zip_equal(shape, crops->low, crops->high))
    size -= before + after;
  return failed(layer.checkNewShape(shape))
             ? failure()
             : layer.yield(layer.slice(whole, crops->low, shape));
}

ArrayRef<OperatorInfo> getMovementOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::BATCH_TO_SPACE_ND,
       inOutputScale<importBatchToSpace>,
       {3},
       kAny,
       Code::Copy,
       "Rank 3 or 4"},
      {Opcode::CONCATENATION,
       importConcatenation,
       {Signature::kMany},
       kAny,
       Code::Copy,
       "int8 inputs have the output's scale"},
      {Opcode::DEPTH_TO_SPACE,
       inOutputScale<importDepthShuffle>,
       {},
       kAny,
       Code::Copy},
      {Opcode::PACK,
       inOutputScale<importPack>,
       {Signature::kMany},
       kAny,
       Code::Copy},
      {Opcode::PAD, inOutputScale<importPad>, {2}, kAny, Code::Copy},
      {Opcode::PADV2, inOutputScale<importPad>, {2}, kAny, Code::Copy},
      {Opcode::REVERSE_V2, inOutputScale<importReverse>, {2}, kAny, Code::Copy},
      {Opcode::SPACE_TO_BATCH_ND,
       inOutputScale<importSpaceToBatch>,
       {3},
       kAny,
       Code::Copy,
       "Rank 3 or 4"},
      {Opcode::SPACE_TO_DEPTH,
       inOutputScale<importDepthShuffle>,
       {},
       kAny,
       Code::Copy},
      {Opcode::TILE, inOutputScale<importTile>, {2}, kAny, Code::Copy},
      {Opcode::TRANSPOSE,
       inOutputScale<importTranspose>,
       {2},
       kAny,
       Code::Copy},
  };
  return kOperators;
}

} // namespace rvp::tflite
