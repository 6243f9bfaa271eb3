//===- Reduction.cpp - Reductions -----------------------------------------===//

#include "../Reduction.h"

#include "../Elementwise.h"
#include "../OperatorTable.h"

using namespace mlir;

namespace rvp::onnx {

/// Yields `result`, in which `axes` have size 1, without them if so asked.
static LogicalResult yieldReduced(Node &node, const Tensor &result,
                                  ArrayRef<int64_t> axes) {
  if (node.getInteger("keepdims", 1))
    return node.yield(result);
  Shape kept;
  for (auto [axis, size] : llvm::enumerate(result.getShape()))
    if (!llvm::is_contained(axes, axis))
      kept.push_back(size);
  return node.yield(node.changeShape(result, kept));
}

static Tensor sumQuantized(Node &node, const Tensor &x, ArrayRef<int64_t> axes,
                           int64_t count, bool isMean) {
  Interval range = x.getEncoding().range;
  range = {range.min * count, range.max * count};
  ElementType type = range.fits(30) ? ElementType::Int32 : ElementType::Int64;
  Value sums = sumTerms(node, x.value, axes, type, [&](Scalars y) {
    return y[0].toInt(getStoredBits(type), isUnsigned(x.getStoredType()));
  });
  Line line{x.getLine().scale, x.getLine().zeroPoint * count, 0,
            isMean ? count : 1};
  return x.with(sums, Encoding{type, range, {line}});
}

static Value getLogSumExp(Node &node, const Tensor &x, ArrayRef<int64_t> axes) {
  Value largest = node.map(findExtremes(node, x, axes, true), [](Scalar y) {
    return select(abs(y) < double(INFINITY), y, 0);
  });
  Value sums = sumTerms(node, {x.value, largest}, axes, x.type,
                        [](Scalars y) { return exponential(y[0] - y[1]); });
  return node.map({sums, largest},
                  [](Scalars y) { return y[0].apply<math::LogOp>() + y[1]; });
}

static Tensor reduce(Node &node, StringRef kind, Tensor x,
                     ArrayRef<int64_t> axes) {
  int64_t count = 1;
  for (int64_t axis : axes)
    count *= getShape(x.value)[axis];
  if (kind == "Max" || kind == "Min") {
    x = makeOrdered(node, x);
    return x.with(findExtremes(node, x, axes, kind == "Max"));
  }
  if (x.isQuantized() && (kind == "Sum" || kind == "Mean"))
    return sumQuantized(node, x, axes, count, kind == "Mean");
  x = node.decode(x);
  if (kind == "LogSumExp")
    return x.with(getLogSumExp(node, x, axes));
  if (kind == "Prod")
    return x.with(node.reduce(x.value, axes,
                              node.getNumber(node.getType(x.type), 1),
                              [](Scalars y) { return y[1] * y[0]; }));
  Value sums = sumTerms(node, x.value, axes, x.type, [&](Scalars y) {
    if (kind == "L1")
      return abs(y[0]);
    return kind == "L2" || kind == "SumSquare" ? y[0] * y[0] : y[0];
  });
  if (kind != "Mean" && kind != "L2" && kind != "LogSum")
    return x.with(sums);
  return x.with(node.map(sums, [&](Scalar sum) {
    if (kind == "Mean")
      return sum / count;
    return kind == "L2" ? sum.apply<math::SqrtOp>() : sum.apply<math::LogOp>();
  }));
}

static LogicalResult importReduce(Node &node) {
  Tensor x = node.inputs[0];
  Shape axes = node.resolveAxes(node.getList(1, "axes"), x.getRank());
  if (node.isRefused())
    return failure();
  if (axes.empty() && !node.getInteger("noop_with_empty_axes", 0))
    axes = Tensor::getPlainOrder(x.getRank());
  StringRef kind = node.getOp().drop_front(StringRef("Reduce").size());
  return yieldReduced(node, reduce(node, kind, x, getStoredAxes(x, axes)),
                      axes);
}

static LogicalResult importArgExtreme(Node &node) {
  Tensor x = node.inputs[0];
  int64_t axis = node.resolveAxis(node.getInteger("axis", 0), x.getRank());
  if (node.isRefused())
    return failure();
  x = x.isQuantized() ? x : node.decode(x);
  Shape stored = getStoredAxes(x, axis);
  bool takesLast = node.getInteger("select_last_index", 0);
  Value best = findExtremes(node, x, stored, node.getOp() == "ArgMax");
  auto last = int32_t(x.getSize(axis) - 1);
  Value places =
      node.reduce({x.value, best}, stored,
                  node.getI32IntegerAttr(takesLast ? 0 : last), [&](Scalars y) {
                    Scalar place =
                        getLoopIndex(y[0], x.getRank() - 1).toInt(32);
                    place = takesLast ? max(y[2], place) : min(y[2], place);
                    // The extreme of a list with a NaN is that NaN.
                    Scalar isBest = y[0] == y[1];
                    if (y[0].isFloat())
                      isBest = isBest | ((y[0] == y[0]) ^ 1);
                    return select(isBest, place, y[2]);
                  });
  places = node.map(places, [](Scalar place) { return place.toInt(64); });
  return yieldReduced(node, x.with(places, ElementType::Int64), axis);
}

static LogicalResult importCumSum(Node &node) {
  Tensor x = node.decode(node.inputs[0]);
  Shape axes = node.resolveAxes(node.getList(1), x.getRank());
  if (axes.size() != 1)
    return node.refuse("it must have one axis, but has {0}", axes.size());
  int64_t axis = x.getStoredAxis(axes[0]), count = x.getSize(axes[0]);
  bool isReversed = node.getInteger("reverse", 0);
  bool isExclusive = node.getInteger("exclusive", 0);
  Value input = isReversed ? node.reverse(x.value, axis) : x.value;
  Shape row(getShape(input));
  row[axis] = 1;
  TypedAttr zero = node.getNumber(node.getType(x.type), 0);
  auto turn = [&](Value step, ArrayRef<Value> state) {
    SmallVector<OpFoldResult> at = node.getOffsets(input, axis, step);
    Value sum = node.map({state[0], node.sliceAt(input, at, row)},
                         [](Scalars y) { return y[0] + y[1]; });
    return FailureOr<SmallVector<Value>>(SmallVector<Value>{
        sum, node.insertAt(isExclusive ? state[0] : sum, state[1], at)});
  };
  Value start = node.fill(row, zero);
  Value sums =
      node.repeat(count, {start, node.fill(getShape(input), zero)}, turn)
          .value_or(SmallVector<Value>())
          .back();
  return node.yield(x.with(isReversed ? node.reverse(sums, axis) : sums));
}

/// Each turn takes the best of the elements that rank after the one before.
static LogicalResult importTopK(Node &node) {
  Tensor x = node.inputs[0];
  int64_t axis = node.resolveAxis(node.getInteger("axis", -1), x.getRank());
  Shape count = node.getList(1);
  if (node.isRefused() || count.size() != 1 || count[0] < 1 ||
      count[0] > x.getSize(axis))
    return node.refuse("it cannot take {0} elements of a tensor of shape {1}",
                       toString(count), toString(x.getShape()));
  x = x.isQuantized() ? x : node.decode(x);
  axis = x.getStoredAxis(axis);
  ElementType type = x.getStoredType();
  bool takesLargest = node.getInteger("largest", 1);
  Shape row(getShape(x.value)), all = row;
  int64_t last = row[axis] - 1;
  row[axis] = 1;
  all[axis] = count[0];

  auto isBetter = [&](Scalar a, Scalar b) {
    a = widen(a, type);
    b = widen(b, type);
    return takesLargest ? a > b : a < b;
  };
  // Takes an element, then the value and the place that were taken last.
  auto isLeft = [&](Scalars y) {
    Scalar isLater = getLoopIndex(y[0], x.getRank() - 1).toInt(32) > y[2];
    isLater = isLater & (y[0] == y[1]);
    return isLater | isBetter(y[1], y[0]);
  };
  auto turn = [&](Value step, ArrayRef<Value> state) {
    Value best =
        node.reduce({x.value, state[0], state[1]}, axis,
                    getExtreme(node, type, !takesLargest), [&](Scalars y) {
                      Scalar left = isLeft(y);
                      return select(left & isBetter(y[0], y[3]), y[0], y[3]);
                    });
    Value place =
        node.reduce({x.value, state[0], state[1], best}, axis,
                    node.getI32IntegerAttr(int32_t(last)), [&](Scalars y) {
                      Scalar first = min(
                          y[4], getLoopIndex(y[0], x.getRank() - 1).toInt(32));
                      Scalar left = isLeft(y);
                      return select(left & (y[0] == y[3]), first, y[4]);
                    });
    SmallVector<OpFoldResult> at = node.getOffsets(x.value, axis, step);
    return FailureOr<SmallVector<Value>>(
        SmallVector<Value>{best, place, node.insertAt(best, state[2], at),
                           node.insertAt(place, state[3], at)});
  };
  SmallVector<Value> start{node.fill(row, getExtreme(node, type, takesLargest)),
                           node.fill(row, node.getI32IntegerAttr(-1)),
                           node.empty(all, node.getType(type)),
                           node.empty(all, node.getI32Type())};
  SmallVector<Value> taken = node.repeat(count[0], start, turn).value_or(start);
  Value places =
      node.map(taken[3], [](Scalar place) { return place.toInt(64); });
  return node.yield({x.with(taken[2]), x.with(places, ElementType::Int64)});
}

static constexpr OperatorInfo reduction(const char *name, TypeSet types,
                                        Effect effect = Effect::Float) {
  return {name,
          importReduce,
          1,
          2,
          types,
          effect,
          "axes keepdims noop_with_empty_axes"};
}

ArrayRef<OperatorInfo> getReductionOperators() {
  constexpr TypeSet kWide = kReal | kIndex;
  constexpr const char *kArg = "axis keepdims select_last_index";
  static constexpr OperatorInfo kOperators[] = {
      {"ArgMax", importArgExtreme, 1, 1, kNumbers, Effect::Exact, kArg},
      {"ArgMin", importArgExtreme, 1, 1, kNumbers, Effect::Exact, kArg},
      {"CumSum", importCumSum, 2, 2, kWide, Effect::Float, "exclusive reverse"},
      reduction("ReduceL1", kWide),
      reduction("ReduceL2", kReal),
      reduction("ReduceLogSum", kReal),
      reduction("ReduceLogSumExp", kReal),
      reduction("ReduceMax", kNumbers | kBool, Effect::Moves),
      reduction("ReduceMean", kWide, Effect::Exact),
      reduction("ReduceMin", kNumbers | kBool, Effect::Moves),
      reduction("ReduceProd", kWide),
      reduction("ReduceSum", kWide, Effect::Exact),
      reduction("ReduceSumSquare", kWide),
      {"TopK", importTopK, 2, 2, kNumbers, Effect::Exact, "axis largest sorted",
       "A constant count; no NaNs"},
  };
  return kOperators;
}

} // namespace rvp::onnx
