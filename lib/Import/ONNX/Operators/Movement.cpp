//===- Movement.cpp - Operators that copy elements ------------------------===//

#include "../OperatorTable.h"
#include "../Quantize.h"

#include "mlir/Dialect/Traits.h"

using namespace mlir;

namespace rvp::onnx {

static bool meanTheSame(const Tensor &a, const Tensor &b) {
  return a.isQuantized() && b.isQuantized() &&
         a.getStoredType() == b.getStoredType() && a.getLine() == b.getLine();
}

/// Gives all of `tensors` one encoding, or none.
static void unify(Node &node, MutableArrayRef<Tensor> tensors) {
  if (llvm::all_of(tensors,
                   [&](const Tensor &x) { return meanTheSame(x, tensors[0]); }))
    return;
  for (Tensor &tensor : tensors)
    tensor = node.quantizer ? node.quantizeEarly(tensor) : node.decode(tensor);
}

static LogicalResult importConcat(Node &node) {
  Shape shape = node.inputs[0].getShape();
  int64_t axis = node.resolveAxis(node.getInteger("axis", INT32_MAX),
                                  int64_t(shape.size()));
  if (node.isRefused() || failed(node.checkSameType()))
    return failure();
  SmallVector<Tensor, 3> parts;
  int64_t total = 0;
  for (auto [index, part] : llvm::enumerate(node.inputs)) {
    if (part.getNumElements() == 0)
      continue;
    if (part.getRank() == int64_t(shape.size()))
      total += shape[axis] = part.getSize(axis);
    if (failed(node.checkShape(index, shape)))
      return failure();
    parts.push_back(part);
  }
  if (parts.empty())
    return node.yield(node.inputs[0]);
  shape[axis] = total;
  if (failed(node.checkNewShape(shape)))
    return failure();
  unify(node, parts);
  parts = node.align(parts);
  auto values =
      llvm::map_to_vector(parts, [](const Tensor &part) { return part.value; });
  return node.yield(
      parts[0].with(node.concat(values, parts[0].getStoredAxis(axis))));
}

static LogicalResult importSplit(Node &node) {
  Tensor x = node.makeMovable(node.inputs[0]);
  int64_t axis = node.resolveAxis(node.getInteger("axis", 0), x.getRank());
  Shape sizes = node.getList(1, "split");
  int64_t count = node.getNumOutputs();
  if (node.isRefused() || count == 0)
    return node.refuse("it has no outputs");
  int64_t whole = x.getSize(axis);
  if (sizes.empty()) {
    sizes.assign(count, llvm::divideCeilSigned(whole, count));
    sizes.back() = whole - sizes.front() * (count - 1);
  }
  if (int64_t(sizes.size()) != count || *llvm::min_element(sizes) < 0 ||
      llvm::sum_of(sizes) != whole)
    return node.refuse(
        "it cannot split {0} elements into {1} parts of sizes {2}", whole,
        count, toString(sizes));
  SmallVector<Tensor, 3> parts;
  int64_t offset = 0;
  for (int64_t size : sizes) {
    parts.push_back(
        x.with(node.sliceAxis(x.value, x.getStoredAxis(axis), offset, size)));
    offset += size;
  }
  return node.yield(parts);
}

static LogicalResult importSlice(Node &node) {
  Tensor x = node.makeMovable(node.inputs[0]);
  Shape starts = node.getList(1), ends = node.getList(2);
  Shape axes = node.getInput(3) ? node.getList(3)
                                : Tensor::getPlainOrder(int64_t(starts.size()));
  Shape steps = node.getInput(4) ? node.getList(4) : Shape(starts.size(), 1);
  axes = node.resolveAxes(axes, x.getRank());
  if (node.isRefused() || llvm::is_contained(steps, 0) ||
      !llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size()}))
    return node.refuse(
        "its starts, ends, axes and steps must be of one length, "
        "and no step 0");
  Shape offsets(x.getRank(), 0), strides(x.getRank(), 1), reversed;
  Shape sizes(getShape(x.value));
  for (auto [start, end, axis, step] :
       llvm::zip_equal(starts, ends, axes, steps)) {
    int64_t at = x.getStoredAxis(axis), size = sizes[at], isDown = step < 0;
    start =
        std::clamp<int64_t>(start < 0 ? start + size : start, 0, size - isDown);
    end = std::clamp(end < 0 ? end + size : end, -isDown, size - isDown);
    sizes[at] = std::max<int64_t>(llvm::divideCeilSigned(end - start, step), 0);
    offsets[at] = isDown ? start + (sizes[at] - 1) * step : start;
    strides[at] = sizes[at] > 1 ? std::abs(step) : 1;
    if (isDown)
      reversed.push_back(at);
  }
  Value result = node.slice(x.value, offsets, sizes, strides);
  for (int64_t axis : reversed)
    result = countElements(sizes) ? node.reverse(result, axis) : result;
  return node.yield(x.with(result));
}

/// Pads one axis with copies of its elements.
static Value padWithCopies(Node &node, Value x, int64_t axis, int64_t before,
                           int64_t after, StringRef mode) {
  int64_t size = getShape(x)[axis];
  auto getBorder = [&](int64_t count, bool isBefore) -> Value {
    if (mode == "wrap")
      return node.sliceAxis(x, axis, isBefore ? size - count : 0, count);
    if (mode == "reflect")
      return node.reverse(
          node.sliceAxis(x, axis, isBefore ? 1 : size - 1 - count, count),
          axis);
    Shape shape(getShape(x));
    shape[axis] = count;
    return node.broadcastTo(node.sliceAxis(x, axis, isBefore ? 0 : size - 1, 1),
                            shape);
  };
  SmallVector<Value> parts{x};
  if (before)
    parts.insert(parts.begin(), getBorder(before, true));
  if (after)
    parts.push_back(getBorder(after, false));
  return node.concat(parts, axis);
}

static LogicalResult importPad(Node &node) {
  Tensor x = node.inputs[0], fill = node.getInput(2);
  StringRef mode =
      node.getChoice("mode", {"constant", "edge", "reflect", "wrap"});
  Shape pads = node.getList(1), axes = Tensor::getPlainOrder(x.getRank());
  if (node.getInput(3))
    axes = node.resolveAxes(node.getList(3), x.getRank());
  if (node.isRefused() || pads.size() != 2 * axes.size())
    return node.refuse(
        "it must have two pads for each of {0} axes, but has {1}", axes.size(),
        toString(pads));
  if (failed(node.checkType(2, toSet(x.type))) || failed(node.checkConstant(2)))
    return failure();
  if (fill && fill.getNumElements() != 1)
    return node.checkShape(2, {});

  // A negative pad cuts.
  Shape low(x.getRank(), 0), high = low, offsets = low;
  Shape kept(getShape(x.value)), padded = kept;
  for (auto [i, axis] : llvm::enumerate(axes)) {
    int64_t at = x.getStoredAxis(axis), after = pads[axes.size() + i];
    low[at] = std::max<int64_t>(pads[i], 0);
    high[at] = std::max<int64_t>(after, 0);
    offsets[at] = low[at] - pads[i];
    padded[at] += pads[i] + after;
    kept[at] = padded[at] - low[at] - high[at];
    if ((mode == "reflect" || mode == "wrap") &&
        std::max(low[at], high[at]) > kept[at] - (mode == "reflect"))
      return node.refuse("it cannot {0} {1} elements of an axis of {2}", mode,
                         std::max(low[at], high[at]), kept[at]);
  }
  if (failed(node.checkNewShape(kept)) || failed(node.checkNewShape(padded)))
    return failure();

  double real = fill ? node.readReals(fill).front() : 0;
  auto getQuantizer = [&] {
    return Quantizer{x.getStoredType(), x.getLine().scale,
                     x.getLine().zeroPoint};
  };
  // The integers must have one that means the padding.
  if (mode != "constant")
    x = node.makeMovable(x);
  else if (x.encoding &&
           !(x.isQuantized() && x.getLine()(getQuantizer()(real)) == real))
    x = node.quantizer ? node.quantizeEarly(x) : node.decode(x);
  Value result = node.slice(x.value, offsets, kept);
  if (mode != "constant") {
    for (int64_t axis : llvm::seq(x.getRank()))
      result = padWithCopies(node, result, axis, low[axis], high[axis], mode);
    return node.yield(x.with(result));
  }
  TypedAttr value = node.getNumber(getElementTypeOrSelf(result),
                                   x.encoding ? getQuantizer()(real) : 0);
  if (fill && !x.encoding)
    value = getConstant(node.decode(fill).value).getSplatValue<TypedAttr>();
  return node.yield(x.with(node.pad(result, low, high, value)));
}

static LogicalResult importExpand(Node &node) {
  Shape wanted = node.getList(1), shape;
  if (failed(node.checkNewShape(wanted)))
    return failure();
  if (!OpTrait::util::getBroadcastedShape(node.inputs[0].getShape(), wanted,
                                          shape))
    return node.refuse("the shapes {0} and {1} do not broadcast",
                       toString(node.inputs[0].getShape()), toString(wanted));
  if (failed(node.checkNewShape(shape)))
    return failure();
  Tensor x =
      node.expandRank(node.makeMovable(node.inputs[0]), int64_t(shape.size()));
  return node.yield(x.with(node.broadcastTo(x.value, x.toStored(shape))));
}

static LogicalResult importTile(Node &node) {
  Tensor x = node.makeMovable(node.inputs[0]);
  Shape repeats = node.getList(1), shape = x.getShape();
  if (node.isRefused() || failed(node.checkShape(1, x.getRank())))
    return failure();
  for (auto [size, times] : llvm::zip_equal(shape, repeats))
    size *= times;
  if (failed(node.checkNewShape(shape)))
    return failure();
  for (auto [axis, times] : llvm::enumerate(x.toStored(repeats)))
    x.value = node.repeatAxis(x.value, int64_t(axis), times, /*isEach=*/false);
  return node.yield(x);
}

/// DepthToSpace and SpaceToDepth, with the channels last.
static LogicalResult importBlocks(Node &node) {
  if (failed(node.checkRank(0, 4, 4)))
    return failure();
  Tensor x = node.arrangeChannelsLast(node.makeMovable(node.inputs[0]));
  int64_t block = node.getInteger("blocksize", 0);
  bool isDepthFirst = node.getChoice("mode", {"DCR", "CRD"}) == "CRD";
  bool toSpace = node.getOp() == "DepthToSpace";
  int64_t n = x.getSize(0), c = x.getSize(1), h = x.getSize(2),
          w = x.getSize(3);
  if (block < 1 || (toSpace ? c % (block * block) : h % block + w % block))
    return node.refuse("blocks of {0} do not divide the shape {1}", block,
                       toString(x.getShape()));
  Shape split, permutation{0, 1, 3, 2, 4, 5}, joined;
  if (toSpace) {
    c /= block * block;
    split = {n, h, w, block, block, c};
    joined = {n, h * block, w * block, c};
    if (isDepthFirst) {
      split = {n, h, w, c, block, block};
      permutation = {0, 1, 4, 2, 5, 3};
    }
  } else {
    split = {n, h / block, block, w / block, block, c};
    joined = {n, h / block, w / block, c * block * block};
    if (isDepthFirst)
      permutation = {0, 1, 3, 5, 2, 4};
  }
  return node.yield(x.with(node.reshape(
      node.transpose(node.reshape(x.value, split), permutation), joined)));
}

static LogicalResult importTrilu(Node &node) {
  Shape diagonal = node.getList(1);
  if (node.isRefused() || failed(node.checkRank(0, 2, 8)))
    return failure();
  Tensor x = node.decode(node.inputs[0]);
  int64_t shift = diagonal.empty() ? 0 : diagonal.front();
  bool isUpper = node.getInteger("upper", 1);
  return node.yield(x.with(node.map(x.value, [&](Scalar y) {
    Scalar row = getLoopIndex(y, x.getStoredAxis(x.getRank() - 2)).toInt(32);
    Scalar ahead =
        getLoopIndex(y, x.getStoredAxis(x.getRank() - 1)).toInt(32) - row;
    return select(isUpper ? ahead >= shift : ahead <= shift, y, 0);
  })));
}

ArrayRef<OperatorInfo> getMovementOperators() {
  constexpr Effect kMoves = Effect::Moves;
  static constexpr OperatorInfo kOperators[] = {
      {"Concat", importConcat, 1, kManyInputs, kAny, kMoves, "axis"},
      {"DepthToSpace", importBlocks, 1, 1, kAny, kMoves, "blocksize mode"},
      {"Expand", importExpand, 2, 2, kAny, kMoves},
      {"Pad", importPad, 2, 4, kAny, kMoves, "mode",
       "A constant value; at most one reflection"},
      {"Slice", importSlice, 3, 5, kAny, kMoves},
      {"SpaceToDepth", importBlocks, 1, 1, kAny, kMoves, "blocksize mode"},
      {"Split", importSplit, 1, 2, kAny, kMoves, "axis num_outputs split"},
      {"Tile", importTile, 2, 2, kAny, kMoves},
      {"Trilu", importTrilu, 1, 2, kAny, Effect::Float, "upper"},
  };
  return kOperators;
}

} // namespace rvp::onnx
