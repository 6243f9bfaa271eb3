//===- Gather.cpp - Operators that read by index --------------------------===//
//
// An index that is known only at run time is clamped by a later pass.
//
//===----------------------------------------------------------------------===//

#include "../OperatorTable.h"

using namespace mlir;

namespace rvp::onnx {

/// Checks input 1. Its elements in turn index axes of the given `sizes`.
static LogicalResult checkIndices(Node &node, ArrayRef<int64_t> sizes) {
  Tensor indices = node.inputs[1];
  if (node.isRefused() || failed(node.checkType(1, kIndex)))
    return failure();
  if (indices.getNumElements() == 0)
    return node.refuse("it has no indices");
  if (!indices.isConstant())
    return success();
  for (auto [i, index] : llvm::enumerate(node.readIntegers(indices)))
    if (int64_t size = sizes[i % sizes.size()]; index < -size || index >= size)
      return node.refuse("index {0} is outside an axis of size {1}", index,
                         size);
  return success();
}

/// Counts a negative index from the end.
static Scalar resolve(Scalar index, int64_t size) {
  index = clamp(index, -size, size - 1).toInt(32);
  Scalar wrapped = index + size;
  return select(index < 0, wrapped, index);
}

static LogicalResult gather(Node &node, const Tensor &input, int64_t axis) {
  if (node.isRefused() || failed(checkIndices(node, input.getSize(axis))))
    return failure();
  Tensor x = node.makeMovable(input), indices = node.inputs[1];
  int64_t size = x.getSize(axis);
  Shape shape = x.getShape(), picked = indices.getShape();
  shape.insert(shape.erase(shape.begin() + axis), picked.begin(), picked.end());
  if (failed(node.checkNewShape(shape)))
    return failure();

  int64_t at = x.getStoredAxis(axis), count = indices.getNumElements();
  if (indices.isConstant() && count == 1) {
    int64_t index = (node.readIntegers(indices).front() + size) % size;
    x.value = node.sliceAxis(x.value, at, index, 1);
    return node.yield(node.changeShape(x, shape));
  }
  Shape stored(getShape(x.value));
  stored[at] = count;
  Value places = node.map(node.reshape(node.getPlain(indices), count),
                          [&](Scalar index) { return resolve(index, size); });
  x.value = node.generate(
      stored, Access{places, {node.getAffineDimExpr(at)}},
      [&](Scalars place) { return extractAlong(x.value, at, place[0]); });
  return node.yield(node.changeShape(x, shape));
}

static LogicalResult importGather(Node &node) {
  Tensor x = node.inputs[0];
  return gather(node, x,
                node.resolveAxis(node.getInteger("axis", 0), x.getRank()));
}

static LogicalResult importFeatureExtractor(Node &node) {
  if (failed(node.checkRank(0, 1, 8)) || failed(node.checkType(1, kIndex)))
    return failure();
  Tensor x = node.inputs[0], &indices = node.inputs[1];
  indices = node.changeShape(indices, indices.getNumElements());
  x = node.expandRank(x, std::max<int64_t>(x.getRank(), 2));
  return gather(node, x, x.getRank() - 1);
}

/// Checks indices that stand for the elements at their own places, but on
/// `axis`.
static LogicalResult checkElementIndices(Node &node, int64_t axis) {
  Tensor x = node.inputs[0], indices = node.inputs[1];
  if (node.isRefused() || failed(checkIndices(node, x.getSize(axis))) ||
      failed(node.checkRank(1, x.getRank(), x.getRank())))
    return failure();
  for (int64_t other : llvm::seq(x.getRank()))
    if (other != axis && indices.getSize(other) > x.getSize(other))
      return node.refuse(
          "indices of shape {0} do not fit an input of shape {1}",
          toString(indices.getShape()), toString(x.getShape()));
  return success();
}

static LogicalResult importGatherElements(Node &node) {
  Tensor x = node.makeMovable(node.inputs[0]);
  int64_t axis = node.resolveAxis(node.getInteger("axis", 0), x.getRank());
  if (failed(checkElementIndices(node, axis)))
    return failure();
  Tensor indices = node.arrange(node.inputs[1], x.order);
  return node.yield(x.with(node.map(indices.value, [&](Scalar index) {
    return extractAlong(x.value, x.getStoredAxis(axis),
                        resolve(index, x.getSize(axis)));
  })));
}

static LogicalResult importGatherND(Node &node) {
  if (failed(node.checkRank(1, 1, 8)))
    return failure();
  Tensor x = node.arrangePlainly(node.makeMovable(node.inputs[0]));
  Shape from = x.getShape(), shape = node.inputs[1].getShape();
  int64_t depth = shape.pop_back_val(), rank = int64_t(shape.size());
  int64_t batch = node.getInteger("batch_dims", 0);
  if (batch < 0 || batch > rank || depth == 0 || batch + depth > x.getRank() ||
      ArrayRef(from).take_front(batch) != ArrayRef(shape).take_front(batch))
    return node.refuse("indices of shape {0} do not fit an input of shape {1} "
                       "with {2} batch axes",
                       toString(node.inputs[1].getShape()), toString(from),
                       batch);
  llvm::append_range(shape, llvm::drop_begin(from, batch + depth));
  if (failed(checkIndices(node, ArrayRef(from).slice(batch, depth))) ||
      failed(node.checkNewShape(shape)))
    return failure();
  SmallVector<Access> parts(depth,
                            {node.getPlain(node.inputs[1]), node.loops(rank)});
  for (auto [i, part] : llvm::enumerate(parts))
    part.indices.push_back(node.getAffineConstantExpr(int64_t(i)));
  x.value = node.generate(shape, parts, [&](Scalars indices) {
    SmallVector<Scalar> at;
    for (int64_t loop : llvm::seq(batch))
      at.push_back(getLoopIndex(indices[0], loop));
    for (Scalar index : indices)
      at.push_back(resolve(index, from[at.size()]));
    for (int64_t loop : llvm::seq(rank, int64_t(shape.size())))
      at.push_back(getLoopIndex(indices[0], loop));
    return extract(x.value, at);
  });
  x.order = Tensor::getPlainOrder(int64_t(shape.size()));
  return node.yield(x);
}

/// This is how PyTorch exports an assignment to a slice.
static LogicalResult importScatterND(Node &node) {
  StringRef reduction =
      node.getChoice("reduction", {"none", "add", "mul", "max", "min"});
  Tensor x = node.inputs[0];
  if (failed(node.checkRank(1, 1, 8)) ||
      failed(node.checkType(2, toSet(x.type))))
    return failure();
  Shape part = x.getShape(), updated = node.inputs[1].getShape();
  int64_t depth = updated.pop_back_val(), count = countElements(updated);
  if (depth == 0 || depth > x.getRank())
    return node.refuse("indices of shape {0} do not fit an input of shape {1}",
                       toString(node.inputs[1].getShape()), toString(part));
  llvm::append_range(updated, llvm::drop_begin(part, depth));
  if (failed(checkIndices(node, ArrayRef(part).take_front(depth))) ||
      failed(node.checkShape(2, updated)))
    return failure();
  std::fill_n(part.begin(), depth, 1);
  int64_t size = countElements(part);
  Value indices = node.reshape(node.getPlain(node.inputs[1]), {count, depth});
  Value updates = node.reshape(node.getPlain(node.inputs[2]), {count, size});

  auto combine = [&](Scalars y) {
    if (reduction == "add" || reduction == "mul")
      return reduction == "add" ? y[0] + y[1] : y[0] * y[1];
    bool isWhole = isUnsigned(x.type);
    Scalar picked = reduction == "max" ? max(y[0], y[1], isWhole)
                                       : min(y[0], y[1], isWhole);
    return select(y[1] == y[1], picked, y[1]);
  };
  auto turn = [&](Value step, ArrayRef<Value> state) {
    SmallVector<OpFoldResult> at(x.getRank(), node.getIndexAttr(0));
    Scalar row(node, step);
    for (int64_t axis : llvm::seq(depth))
      at[axis] = resolve(importer::extract(indices, {row, row.like(axis)}),
                         x.getSize(axis))
                     .toIndex()
                     .getValue();
    Value update = node.reshape(
        node.sliceAt(updates, node.getOffsets(updates, 0, step), {1, size}),
        part);
    if (reduction != "none")
      update = node.map({node.sliceAt(state[0], at, part), update},
                        importer::Body(combine));
    return FailureOr<SmallVector<Value>>(
        SmallVector<Value>{node.insertAt(update, state[0], at)});
  };
  SmallVector<Value> start{node.getPlain(x)};
  return node.yield(
      Tensor(node.repeat(count, start, turn).value_or(start)[0], x.type));
}

/// Spells out the place of each update, as ScatterND has it.
static LogicalResult importScatterElements(Node &node) {
  Tensor x = node.inputs[0], indices = node.inputs[1];
  int64_t rank = x.getRank(), count = indices.getNumElements();
  int64_t axis = node.resolveAxis(node.getInteger("axis", 0), rank);
  if (failed(checkElementIndices(node, axis)) ||
      failed(node.checkShape(2, indices.getShape())) ||
      failed(node.checkNewShape({count, rank})))
    return failure();
  SmallVector<Value> columns;
  for (int64_t loop : llvm::seq(rank)) {
    Value column = node.map(node.getPlain(indices), [&](Scalar index) {
      return loop == axis ? resolve(index, x.getSize(axis))
                          : getLoopIndex(index, loop).toInt(32);
    });
    columns.push_back(node.reshape(column, {count, 1}));
  }
  node.inputs[1] = Tensor(node.concat(columns, 1), ElementType::Int32);
  node.inputs[2] = node.changeShape(node.decode(node.inputs[2]), count);
  return importScatterND(node);
}

static LogicalResult importOneHot(Node &node) {
  Tensor indices = node.inputs[0], values = node.inputs[2];
  if (failed(node.checkConstant(1)) || failed(node.checkType(1, kNumbers)) ||
      failed(node.checkShape(2, 2)))
    return failure();
  if (node.inputs[1].getNumElements() != 1)
    return node.checkShape(1, {});
  auto depth = int64_t(
      std::fmin(std::fmax(node.readReals(node.inputs[1])[0], 0), INT32_MAX));
  Shape shape = indices.getShape();
  int64_t rank = indices.getRank() + 1;
  int64_t axis = node.resolveAxis(node.getInteger("axis", -1), rank);
  shape.insert(shape.begin() + axis, depth);
  if (failed(node.checkNewShape(shape)))
    return failure();
  SmallVector<Access> inputs{{node.getPlain(indices), node.loops(rank)}};
  inputs[0].indices.erase(inputs[0].indices.begin() + axis);
  for (int64_t i : {0, 1})
    inputs.push_back({node.getPlain(values), {node.getAffineConstantExpr(i)}});
  Value result = node.generate(shape, inputs, [&](Scalars y) {
    Scalar index =
        y[0].isFloat()
            ? min(max(y[0].like(-0x1p32), y[0]), 0x1p32).floatToInt(64)
            : widen(y[0], indices.type).toInt(64);
    Scalar place = getLoopIndex(index, axis).toInt(64);
    Scalar isHot = index == place;
    return select(isHot | (index == place - depth), y[2], y[1]);
  });
  return node.yield(Tensor(result, values.type));
}

ArrayRef<OperatorInfo> getGatherOperators() {
  constexpr Effect kMoves = Effect::Moves;
  constexpr const char *kLimits = "An index outside its axis is clamped";
  static constexpr OperatorInfo kOperators[] = {
      {"Gather", importGather, 2, 2, kAny, kMoves, "axis", kLimits},
      {"GatherElements", importGatherElements, 2, 2, kAny, kMoves, "axis",
       kLimits},
      {"GatherND", importGatherND, 2, 2, kAny, kMoves, "batch_dims", kLimits},
      {"OneHot", importOneHot, 3, 3, kNumbers, Effect::None, "axis"},
      {"ScatterElements", importScatterElements, 3, 3, kNumbers | kBool,
       Effect::Float, "axis reduction",
       "An index outside its axis is clamped; no mean"},
      {"ScatterND", importScatterND, 3, 3, kNumbers | kBool, Effect::Float,
       "reduction", kLimits},
      {"ai.onnx.ml.ArrayFeatureExtractor", importFeatureExtractor, 2, 2, kAny,
       kMoves, "", kLimits},
  };
  return kOperators;
}

} // namespace rvp::onnx
