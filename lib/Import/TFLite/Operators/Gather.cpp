//===- Gather.cpp - Reads and writes at run-time indices ------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"

using namespace mlir;

namespace rvp::tflite {

static LogicalResult checkIndices(Layer &layer, const Operand &indices) {
  return layer.checkType(
      indices, {TensorType::INT32, TensorType::INT64, TensorType::INT16});
}

/// There is no way to report a bad index at run time, so it is clamped.
static Scalar clampIndex(Scalar index, int64_t size) {
  return clamp(index.getType().isInteger(64) ? index : index.toInt(32), 0,
               size - 1);
}

static void appendLoopIndices(SmallVector<Scalar> &indices, Scalar any,
                              int64_t first, int64_t end) {
  for (int64_t loop = first; loop < end; ++loop)
    indices.push_back(getLoopIndex(any, loop));
}

static LogicalResult yieldGather(Layer &layer, Value table,
                                 const Operand &indices, int64_t axis,
                                 int64_t numBatchDims) {
  ArrayRef<int64_t> whole = getShape(table), picks = indices.getShape();
  if (failed(checkIndices(layer, indices)))
    return failure();
  if (numBatchDims < 0 || numBatchDims > axis ||
      numBatchDims > indices.getRank() ||
      whole.take_front(numBatchDims) != picks.take_front(numBatchDims))
    return layer.refuse(
        "shapes {0} and {1} do not share {2} batch dimensions before axis {3}",
        toString(whole), toString(picks), numBatchDims, axis);
  if (DenseElementsAttr known = getConstant(indices.value))
    for (const APInt &index : known.getValues<APInt>())
      if (index.isNegative() || index.getSExtValue() >= whole[axis])
        return layer.refuse("index {0} is out of range for an axis of {1}",
                            index.getSExtValue(), whole[axis]);
  Shape shape(whole.take_front(axis));
  llvm::append_range(shape, picks.drop_front(numBatchDims));
  auto firstInner = int64_t(shape.size());
  llvm::append_range(shape, whole.drop_front(axis + 1));
  if (failed(layer.checkNewShape(shape)))
    return failure();

  // One index picks a slice, which needs no copy.
  if (countElements(picks) == 1) {
    Shape sizes(whole);
    sizes[axis] = 1;
    auto offsets =
        layer.getOffsets(table, axis, Index::trace(indices.value).build(layer));
    return layer.yield(
        layer.reshape(layer.sliceAt(table, offsets, sizes), shape));
  }

  Access access{indices.value, layer.loops(numBatchDims)};
  access.indices.append(layer.loops(firstInner - axis, axis));
  return layer.yield(layer.generate(shape, access, [&](Scalars x) {
    SmallVector<Scalar> at;
    appendLoopIndices(at, x[0], 0, axis);
    at.push_back(clampIndex(x[0], whole[axis]));
    appendLoopIndices(at, x[0], firstInner, int64_t(shape.size()));
    return extract(table, at);
  }));
}

static LogicalResult importGather(Layer &layer) {
  const auto &options = layer.getOptions<schema::GatherOptions>();
  Operand table = layer.getInput(0), indices = layer.getInput(1);
  FailureOr<int64_t> axis = layer.resolveAxis(options.axis(), table.getRank());
  if (failed(axis))
    return failure();
  int64_t numBatchDims =
      options.batch_dims() + (options.batch_dims() < 0 ? indices.getRank() : 0);
  return yieldGather(layer, table.value, indices, *axis, numBatchDims);
}

static LogicalResult importEmbeddingLookup(Layer &layer) {
  Operand table = layer.getInput(1);
  bool dequantizes =
      !table.isFloat() && layer.getOutput().type == TensorType::FLOAT32;
  if (failed(layer.resolveAxis(0, table.getRank())))
    return failure();
  // Rows with scales of their own are dequantised before they are picked.
  bool perRow = dequantizes && table.tensor->scales.size() > 1;
  if (failed(yieldGather(layer, perRow ? layer.dequantize(table) : table.value,
                         layer.getInput(0), 0, 0)))
    return failure();
  if (!dequantizes || perRow)
    return success();
  return layer.yield(
      layer.dequantize({table.tensor, layer.getResults().front()}));
}

static LogicalResult importGatherNd(Layer &layer) {
  Operand table = layer.getInput(0), indices = layer.getInput(1);
  if (failed(checkIndices(layer, indices)))
    return failure();
  int64_t depth = indices.getRank() == 0 ? 0 : indices.getShape().back();
  if (depth < 1 || depth > table.getRank())
    return layer.refuse("indices of shape {0} do not fit shape {1}",
                        toString(indices.getShape()),
                        toString(table.getShape()));
  Shape shape(indices.getShape().drop_back());
  auto numOuter = int64_t(shape.size());
  llvm::append_range(shape, table.getShape().drop_front(depth));
  if (failed(layer.checkNewShape(shape)))
    return failure();

  SmallVector<Access> coordinates;
  for (int64_t axis = 0; axis < depth; ++axis) {
    Value column = layer.sliceAxis(indices.value, numOuter, axis, 1);
    coordinates.push_back(
        {layer.reshape(column, indices.getShape().drop_back()),
         layer.loops(numOuter)});
  }
  return layer.yield(layer.generate(shape, coordinates, [&](Scalars x) {
    SmallVector<Scalar> at;
    for (auto [coordinate, size] : llvm::zip(x, table.getShape()))
      at.push_back(clampIndex(coordinate, size));
    appendLoopIndices(at, x[0], numOuter, int64_t(shape.size()));
    return extract(table.value, at);
  }));
}

static LogicalResult importDynamicUpdateSlice(Layer &layer) {
  Operand whole = layer.getInput(0), update = layer.getInput(1),
          starts = layer.getInput(2);
  ArrayRef<int64_t> shape = whole.getShape(), sizes = update.getShape();
  if (failed(layer.checkType(update, whole.getType())) ||
      failed(layer.checkRank(update, whole.getRank())) ||
      failed(layer.checkNewShape(sizes)) ||
      failed(checkIndices(layer, starts)) ||
      failed(layer.checkShape(starts, whole.getRank())))
    return failure();
  if (!llvm::equal(sizes, shape, std::less_equal<>()))
    return layer.refuse("an update of shape {0} does not fit shape {1}",
                        toString(sizes), toString(shape));
  SmallVector<OpFoldResult> offsets;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    Index start = Index::trace(starts.value, int64_t(axis));
    if (!start.base)
      start.offset = std::clamp<int64_t>(start.offset, 0, shape[axis] - size);
    offsets.push_back((size == shape[axis] ? Index() : start).build(layer));
  }
  return layer.yield(layer.insertAt(update.value, whole.value, offsets));
}

ArrayRef<OperatorInfo> getGatherOperators() {
  constexpr const char *kClamped = "A run-time index out of range is clamped";
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::DYNAMIC_UPDATE_SLICE,
       inOutputScale<importDynamicUpdateSlice>,
       {3},
       kAny,
       Code::Copy},
      {Opcode::EMBEDDING_LOOKUP,
       inOutputScale<importEmbeddingLookup>,
       {2, 1, kQuantized | kFloat},
       kQuantized | kInt4 | kFloat,
       Code::Scalar,
       kClamped},
      {Opcode::GATHER,
       inOutputScale<importGather>,
       {2},
       kAny,
       Code::Scalar,
       kClamped},
      {Opcode::GATHER_ND,
       inOutputScale<importGatherNd>,
       {2},
       kAny,
       Code::Scalar,
       kClamped},
  };
  return kOperators;
}

} // namespace rvp::tflite
