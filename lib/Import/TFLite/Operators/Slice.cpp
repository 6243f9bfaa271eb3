//===- Slice.cpp - Parts of a tensor --------------------------------------===//

#include "Importer.h"
#include "OperatorTable.h"
#include "Rescaling.h"

using namespace mlir;

namespace rvp::tflite {

static LogicalResult importSlice(Layer &layer) {
  Operand input = layer.getInput(0);
  auto starts = layer.getIndices(1, input.getRank()),
       counts = layer.getIndices(2, input.getRank());
  if (failed(starts) || failed(counts))
    return failure();
  Shape sizes;
  std::optional<OpenSlice> open;
  for (auto [axis, start, count, whole] :
       llvm::enumerate(*starts, *counts, input.getShape())) {
    if (!open && (count.base ? start.is(0) : start.base && count.is(-1))) {
      open = {input.value, int64_t(axis), count.base ? count : start,
              bool(count.base)};
      sizes.push_back(whole);
      continue;
    }
    if (count.base || (start.base && count.is(-1)))
      return layer.getIntegers(count.base ? 2 : 1);
    int64_t offset = start.base ? 0 : start.offset;
    sizes.push_back(count.is(-1) ? whole - offset : count.offset);
    if (offset < 0 || sizes.back() < 0 || offset + sizes.back() > whole)
      return layer.refuse("{0} elements from {1} on do not fit an axis of {2}",
                          sizes.back(), offset, whole);
  }
  if (open && ArrayRef(sizes) != input.getShape())
    return layer.getIntegers(open->isFront ? 2 : 1);
  if (open)
    return layer.yield(layer.getImporter().createOpenSlice(layer, *open));
  auto offsets = llvm::map_to_vector(
      *starts, [&](const Index &start) { return start.build(layer); });
  return layer.yield(layer.sliceAt(input.value, offsets, sizes));
}

namespace {
/// The elements that a strided slice takes along one axis, in ascending order.
struct Run {
  int64_t offset;
  int64_t size;
  int64_t stride = 1;
  bool isReversed = false;
  /// Stands for `offset` if that is known only at run time.
  std::optional<Index> start = std::nullopt;
};
} // namespace

/// Resolves `begin:end:stride` as Python does; an absent bound is the axis's
/// end.
static Run resolveRun(int64_t size, std::optional<int64_t> begin,
                      std::optional<int64_t> end, int64_t stride,
                      bool endIsLength) {
  int64_t low = stride > 0 ? 0 : -1, high = stride > 0 ? size : size - 1;
  auto resolve = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, low, high);
  };
  int64_t first = begin ? resolve(*begin) : stride > 0 ? low : high;
  int64_t stop = end          ? resolve(*end + (endIsLength ? first : 0))
                 : stride > 0 ? high
                              : low;
  int64_t count =
      std::max<int64_t>(llvm::divideCeilSigned(stop - first, stride), 0);
  if (count <= 1)
    return {first, count};
  return {stride > 0 ? first : first + (count - 1) * stride, count,
          std::abs(stride), stride < 0};
}

static LogicalResult importStridedSlice(Layer &layer) {
  const auto &options = layer.getOptions<schema::StridedSliceOptions>();
  Operand input = layer.getInput(0);
  FailureOr<Shape> strides = layer.getIntegers(3);
  if (failed(strides))
    return failure();
  auto count = int64_t(strides->size());
  auto begin = layer.getIndices(1, count), end = layer.getIndices(2, count);
  if (failed(begin) || failed(end))
    return failure();
  if (count > 31 || llvm::is_contained(*strides, 0))
    return layer.refuse(
        "it needs at most 31 strides, none of them 0, but has {0}",
        toString(*strides));

  ArrayRef<int64_t> whole = input.getShape();
  SmallVector<Run> runs;
  Shape shape;
  auto takeWholeAxes = [&](int64_t until) {
    while (int64_t(runs.size()) < until) {
      shape.push_back(whole[runs.size()]);
      runs.push_back({0, shape.back()});
    }
  };
  for (int64_t i = 0; i < count; ++i) {
    auto has = [&](uint32_t mask) { return (mask >> i & 1) != 0; };
    if (has(options.ellipsis_mask())) {
      uint32_t later = llvm::maskTrailingOnes<uint32_t>(count) &
                       ~llvm::maskTrailingOnes<uint32_t>(i + 1);
      takeWholeAxes(input.getRank() -
                    llvm::popcount(later & ~options.new_axis_mask()));
      continue;
    }
    if (has(options.new_axis_mask())) {
      shape.push_back(1);
      continue;
    }
    if (runs.size() == whole.size())
      return layer.refuse("it slices more axes than shape {0} has",
                          toString(whole));
    int64_t size = whole[runs.size()];
    auto bound = [&](uint32_t mask, const Index &index) {
      return has(mask) ? std::nullopt : std::optional(index.offset);
    };
    const Index &first = (*begin)[i], &last = (*end)[i];
    bool hasStart = first.base && !has(options.begin_mask());
    if (hasStart && has(options.shrink_axis_mask())) {
      runs.push_back({0, 1, 1, false, first});
      continue;
    }
    if (!has(options.shrink_axis_mask()) &&
        (hasStart || (last.base && !has(options.end_mask())))) {
      int64_t length =
          last.getDistanceFrom(options.offset() ? Index() : first).value_or(0);
      if (!hasStart || has(options.end_mask()) || length <= 0 ||
          length > size || (*strides)[i] < 0)
        return layer.getIntegers(hasStart ? 1 : 2);
      shape.push_back(llvm::divideCeilSigned(length, (*strides)[i]));
      runs.push_back({0, shape.back(), (*strides)[i], false, first});
      continue;
    }
    if (has(options.shrink_axis_mask())) {
      int64_t index = bound(options.begin_mask(), first).value_or(0);
      if (index < -size || index >= size)
        return layer.refuse("index {0} is out of range for an axis of {1}",
                            index, size);
      runs.push_back({index < 0 ? index + size : index, 1});
      continue;
    }
    runs.push_back(resolveRun(size, bound(options.begin_mask(), first),
                              bound(options.end_mask(), last), (*strides)[i],
                              options.offset()));
    shape.push_back(runs.back().size);
  }
  takeWholeAxes(input.getRank());

  auto collect = [&](int64_t Run::*field) {
    return llvm::map_to_vector<6>(runs,
                                  [&](const Run &run) { return run.*field; });
  };
  if (!llvm::is_contained(shape, 0) && failed(layer.checkNewShape(shape)))
    return failure();
  SmallVector<OpFoldResult> offsets;
  for (auto [run, size] : llvm::zip_equal(runs, whole))
    offsets.push_back(run.start ? run.start->build(layer, size)
                                : layer.getIndexAttr(run.offset));
  Value result = layer.sliceAt(input.value, offsets, collect(&Run::size),
                               collect(&Run::stride));
  for (auto [axis, run] : llvm::enumerate(runs))
    if (run.isReversed && !llvm::is_contained(shape, 0))
      result = layer.reverse(result, int64_t(axis));
  return layer.yield(layer.reshape(result, shape));
}

/// Cuts `input` into pieces of `sizes` along `axis`.
static FailureOr<SmallVector<Value>> split(Layer &layer, const Operand &input,
                                           int64_t axis,
                                           ArrayRef<int64_t> sizes) {
  int64_t whole = input.getShape()[axis];
  if (llvm::sum_of(sizes) != whole ||
      llvm::any_of(sizes, [](int64_t size) { return size < 0; }))
    return layer.refuse(
        "an axis of {0} cannot be split into {1} parts of sizes {2}", whole,
        sizes.size(), toString(sizes));
  SmallVector<Value> parts;
  int64_t offset = 0;
  for (int64_t size : sizes) {
    parts.push_back(layer.sliceAxis(input.value, axis, offset, size));
    offset += size;
  }
  return parts;
}

static LogicalResult importSplit(Layer &layer) {
  Operand input = layer.getInput(1);
  FailureOr<int64_t> axis = layer.getAxis(0, input.getRank());
  if (failed(axis))
    return failure();
  int64_t count = layer.getNumOutputs();
  auto parts = split(
      layer, input, *axis,
      Shape(count, input.getShape()[*axis] / std::max<int64_t>(count, 1)));
  return failed(parts) ? failure() : layer.yield(*parts);
}

static LogicalResult importSplitV(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> sizes = layer.getIntegers(1, layer.getNumOutputs());
  FailureOr<int64_t> axis = layer.getAxis(2, input.getRank());
  if (failed(sizes) || failed(axis))
    return failure();
  if (auto *rest = llvm::find(*sizes, -1); rest != sizes->end())
    *rest = input.getShape()[*axis] - llvm::sum_of(*sizes) - 1;
  auto parts = split(layer, input, *axis, *sizes);
  return failed(parts) ? failure() : layer.yield(*parts);
}

static LogicalResult importUnpack(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<int64_t> axis = layer.resolveAxis(
      layer.getOptions<schema::UnpackOptions>().axis(), input.getRank());
  if (failed(axis))
    return failure();
  auto parts = split(layer, input, *axis, Shape(layer.getNumOutputs(), 1));
  if (failed(parts))
    return failure();
  Shape shape(input.getShape());
  shape.erase(shape.begin() + *axis);
  return layer.yield(llvm::map_to_vector(
      *parts, [&](Value part) { return layer.reshape(part, shape); }));
}

ArrayRef<OperatorInfo> getSliceOperators() {
  constexpr int kMany = Signature::kMany;
  constexpr const char *kRunTimeStart =
      "The size is fixed; a run-time start out of range is clamped";
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::SLICE,
       inOutputScale<importSlice>,
       {3},
       kAny,
       Code::Copy,
       kRunTimeStart},
      {Opcode::SPLIT,
       inOutputScale<importSplit>,
       {2, 1, 0, kMany},
       kAny,
       Code::Copy},
      {Opcode::SPLIT_V,
       inOutputScale<importSplitV>,
       {3, 0, 0, kMany},
       kAny,
       Code::Copy},
      {Opcode::STRIDED_SLICE,
       inOutputScale<importStridedSlice>,
       {4},
       kAny,
       Code::Copy,
       kRunTimeStart},
      {Opcode::UNPACK,
       inOutputScale<importUnpack>,
       {1, 0, 0, kMany},
       kAny,
       Code::Copy},
  };
  return kOperators;
}

} // namespace rvp::tflite
