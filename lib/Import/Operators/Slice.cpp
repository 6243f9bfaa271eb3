//===- Slice.cpp - Parts of a tensor --------------------------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"

using namespace mlir;

namespace rvp::tflite {

/// Only shape arithmetic may have a result with no elements.
static LogicalResult yieldEmpty(Layer &layer, ArrayRef<int64_t> shape) {
  TensorType type = layer.getOutput().type;
  if (shape.size() != 1 || !(toSet(type) & kIndex))
    return layer.checkNewShape(shape);
  return layer.yield(layer.constant(ArrayRef<int64_t>(), getBitWidth(type)));
}

static LogicalResult importSlice(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> offsets = layer.getIntegers(1, input.getRank()),
                   sizes = layer.getIntegers(2, input.getRank());
  if (failed(offsets) || failed(sizes))
    return failure();
  for (auto [offset, size, whole] :
       llvm::zip_equal(*offsets, *sizes, input.getShape())) {
    if (size == -1)
      size = whole - offset;
    if (offset < 0 || size < 0 || offset + size > whole)
      return layer.refuse("{0} elements from {1} on do not fit an axis of {2}",
                          size, offset, whole);
  }
  if (llvm::is_contained(*sizes, 0))
    return yieldEmpty(layer, *sizes);
  return layer.yield(layer.slice(input.value, *offsets, *sizes));
}

namespace {
/// The elements that a strided slice takes along one axis, in ascending order.
struct Run {
  int64_t offset;
  int64_t size;
  int64_t stride = 1;
  bool isReversed = false;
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
  FailureOr<Shape> begin = layer.getIntegers(1);
  if (failed(begin))
    return failure();
  auto count = int64_t(begin->size());
  FailureOr<Shape> end = layer.getIntegers(2, count),
                   strides = layer.getIntegers(3, count);
  if (failed(end) || failed(strides))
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
    auto bound = [&](uint32_t mask, int64_t index) {
      return has(mask) ? std::nullopt : std::optional(index);
    };
    if (has(options.shrink_axis_mask())) {
      int64_t index = bound(options.begin_mask(), (*begin)[i]).value_or(0);
      if (index < -size || index >= size)
        return layer.refuse("index {0} is out of range for an axis of {1}",
                            index, size);
      runs.push_back({index < 0 ? index + size : index, 1});
      continue;
    }
    runs.push_back(resolveRun(size, bound(options.begin_mask(), (*begin)[i]),
                              bound(options.end_mask(), (*end)[i]),
                              (*strides)[i], options.offset()));
    shape.push_back(runs.back().size);
  }
  takeWholeAxes(input.getRank());

  auto collect = [&](int64_t Run::*field) {
    return llvm::map_to_vector<6>(runs,
                                  [&](const Run &run) { return run.*field; });
  };
  if (llvm::is_contained(shape, 0))
    return yieldEmpty(layer, shape);
  if (failed(layer.checkNewShape(shape)))
    return failure();
  Value result = layer.slice(input.value, collect(&Run::offset),
                             collect(&Run::size), collect(&Run::stride));
  for (auto [axis, run] : llvm::enumerate(runs))
    if (run.isReversed)
      result = layer.reverse(result, int64_t(axis));
  return layer.yield(layer.reshape(result, shape));
}

/// Cuts `input` into pieces of `sizes` along `axis`.
static FailureOr<SmallVector<Value>> split(Layer &layer, const Operand &input,
                                           int64_t axis,
                                           ArrayRef<int64_t> sizes) {
  int64_t whole = input.getShape()[axis];
  if (llvm::sum_of(sizes) != whole ||
      llvm::any_of(sizes, [](int64_t size) { return size <= 0; }))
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
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::SLICE, inOutputScale<importSlice>, {3}, kAny, Code::Copy},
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
       Code::Copy},
      {Opcode::UNPACK,
       inOutputScale<importUnpack>,
       {1, 0, 0, kMany},
       kAny,
       Code::Copy},
  };
  return kOperators;
}

} // namespace rvp::tflite
