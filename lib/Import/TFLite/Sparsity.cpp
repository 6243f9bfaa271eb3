//===- Sparsity.cpp - Constants that are stored without zeros -------------===//
//
// A sparse tensor is a tree with a level for each axis, and one more for each
// axis that is cut into blocks. A node of a dense level has every child; a
// compressed level lists the children of each node. The leaves are the values.
//
//===----------------------------------------------------------------------===//

#include "Sparsity.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::tflite;

template <typename... Args>
static Error damaged(const char *format, Args &&...args) {
  return createStringError("its sparse index is damaged: " +
                           formatv(format, std::forward<Args>(args)...));
}

template <typename T>
static Shape toList(const flatbuffers::Vector<T> *vector) {
  return vector ? Shape(vector->begin(), vector->end()) : Shape();
}

static Shape toList(schema::IndexList kind, const void *table) {
  switch (table ? kind : schema::IndexList::NONE) {
  case schema::IndexList::Int32List:
    return toList(static_cast<const schema::Int32List *>(table)->values());
  case schema::IndexList::UInt16List:
    return toList(static_cast<const schema::UInt16List *>(table)->values());
  case schema::IndexList::UInt8List:
    return toList(static_cast<const schema::UInt8List *>(table)->values());
  default:
    return {};
  }
}

namespace {
struct Level {
  int64_t size = 1;
  /// The elements of the dense tensor from one child to the next.
  int64_t stride = 1;
};

/// For each node of a level, the position of its first element.
using Nodes = std::vector<int32_t>;
} // namespace

/// Returns the levels from the root down.
static Expected<SmallVector<Level>> getLevels(const Tensor &tensor) {
  const schema::Sparsity &table = *tensor.sparsity;
  Shape order = toList(table.order()), blocked = toList(table.blocked_axes());
  auto rank = int64_t(tensor.shape.size());
  int64_t count = rank + int64_t(blocked.size());
  int64_t described = table.levels() ? table.levels()->size() : 0;
  if (count > 2 * rank || described != count || int64_t(order.size()) != count)
    return damaged("{0} axes, {1} of them in blocks, need {2} levels, but it "
                   "describes {3} and orders {4}",
                   rank, blocked.size(), count, described, order.size());
  if (!std::is_permutation(order.begin(), order.end(), seq(count).begin()))
    return damaged("the order of its levels, {0}, is not a permutation",
                   toString(order));

  SmallVector<Level> levels(count);
  for (int64_t axis = 0; axis < rank; ++axis)
    levels[axis] = {tensor.shape[axis],
                    countElements(ArrayRef(tensor.shape).drop_front(axis + 1))};
  for (auto [block, axis] : enumerate(blocked)) {
    if (axis < 0 || axis >= rank || llvm::count(blocked, axis) != 1)
      return damaged("its blocked axes, {0}, must be distinct and below {1}",
                     toString(blocked), rank);
    int64_t size =
        table.levels()->Get(find(order, rank + block) - order.begin())->size();
    Level &outer = levels[axis];
    if (size < 1 || outer.size % size != 0)
      return damaged("blocks of {0} do not divide an axis of {1}", size,
                     outer.size);
    levels[rank + block] = {size, outer.stride};
    outer = {outer.size / size, outer.stride * size};
  }
  SmallVector<Level> ordered;
  for (int64_t level : order)
    ordered.push_back(levels[level]);
  return ordered;
}

static Expected<Nodes> getChildren(const Nodes &parents, const Level &level,
                                   const schema::SparseLevel &table) {
  Nodes children;
  if (table.format() == schema::LevelFormat::DENSE) {
    if (table.size() != level.size)
      return damaged("a dense level must have size {0}, but has {1}",
                     level.size, table.size());
    for (int32_t parent : parents)
      for (int64_t index = 0; index < level.size; ++index)
        children.push_back(int32_t(parent + index * level.stride));
    return children;
  }
  if (table.format() != schema::LevelFormat::COMPRESSED)
    return damaged("a level has the unknown format {0}", int(table.format()));

  Shape segments = toList(table.segments_type(), table.segments());
  Shape indices = toList(table.indices_type(), table.indices());
  if (segments.size() != parents.size() + 1)
    return damaged("{0} rows need {1} bounds, but it has {2}", parents.size(),
                   parents.size() + 1, segments.size());
  if (segments.front() != 0 || !is_sorted(segments) ||
      segments.back() != int64_t(indices.size()))
    return damaged("the bounds of its rows must rise from 0 to its {0} indices",
                   indices.size());
  for (auto [row, parent] : enumerate(parents)) {
    int64_t last = -1;
    for (int64_t index : ArrayRef(indices)
                             .take_front(segments[row + 1])
                             .drop_front(segments[row])) {
      if (index < 0 || index >= level.size)
        return damaged("index {0} is out of range for an axis of {1}", index,
                       level.size);
      if (index <= last)
        return damaged("the indices of a row must rise, but {0} follows {1}",
                       index, last);
      children.push_back(int32_t(parent + index * level.stride));
      last = index;
    }
  }
  return children;
}

Expected<std::vector<uint8_t>> tflite::densify(const Tensor &tensor) {
  size_t width = getBitWidth(tensor.type) / 8;
  if (width == 0)
    return createStringError("it is sparse and " + toString(tensor.type) +
                             "; convert the model without sparsity");
  Expected<SmallVector<Level>> levels = getLevels(tensor);
  if (!levels)
    return levels.takeError();
  Nodes nodes = {0};
  for (auto [depth, level] : enumerate(*levels))
    if (Error error =
            getChildren(nodes, level, *tensor.sparsity->levels()->Get(depth))
                .moveInto(nodes))
      return error;
  if (tensor.sparseValues.size() < nodes.size() * width)
    return damaged("it places {0} values, but its buffer has {1}", nodes.size(),
                   tensor.sparseValues.size() / width);

  std::vector<uint8_t> bytes(countElements(tensor.shape) * width);
  for (auto [leaf, position] : enumerate(nodes))
    copy(tensor.sparseValues.slice(leaf * width, width),
         &bytes[position * width]);
  return bytes;
}
