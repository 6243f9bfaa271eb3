//===- Normalization.cpp - Softmax and normalisations ---------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Reduction.h"

using namespace mlir;

namespace rvp::onnx {

static Shape getAxesFrom(int64_t first, int64_t rank) {
  return llvm::to_vector(llvm::seq(first, rank));
}

static LogicalResult importSoftmax(Node &node) {
  Tensor x = node.inputs[0];
  // Before opset 13 it worked on all axes from the given one on.
  bool isOld = node.opset < 13;
  // QLinearSoftmax has one default for all opsets.
  int64_t fallback = isOld && node.proto.op() == node.getOp() ? 1 : -1;
  int64_t axis =
      node.resolveAxis(node.getInteger("axis", fallback), x.getRank());
  if (node.isRefused())
    return failure();
  Shape axes =
      getStoredAxes(x, getAxesFrom(axis, isOld ? x.getRank() : axis + 1));
  bool isLog = node.getOp() == "LogSoftmax";
  ElementType stored = x.getStoredType();
  bool isBytes = x.isQuantized() && isIn(stored, kBytes);
  Value table;
  if (isBytes)
    table =
        node.getRealTensor(llvm::map_to_vector(
                               llvm::seq(256),
                               [&](int below) {
                                 return std::exp(-below * x.getLine().scale);
                               }),
                           {256}, x.type)
            .value;
  else
    x = node.decode(x);

  Value largest = findExtremes(node, x, axes, /*isHighest=*/true);
  auto getDistance = [&](Scalars y) {
    Scalar top = widen(y[1], stored);
    return top - widen(y[0], stored);
  };
  Value powers = node.map({x.value, largest}, [&](Scalars y) {
    return isBytes ? extract(table, getDistance(y).assumeUnsigned(8))
                   : exponential(y[0] - y[1]);
  });
  auto sum = [&](importer::Body term) {
    return sumTerms(node, powers, axes, x.type, term);
  };
  if (!isLog)
    return node.yield(
        x.with(node.map({powers, sum([](Scalars y) { return y[0]; })},
                        [](Scalars y) { return y[0] / y[1]; }),
               x.type));
  // Beside the 1 of the largest element, small powers would be lost.
  Value ones = sum([](Scalars y) { return select(y[0] == 1, y[0], 0); });
  Value rest =
      sum([](Scalars y) { return select(y[0] == 1, y[0].like(0), y[0]); });
  Value logs = node.map({ones, rest}, [](Scalars y) {
    return (y[0] - 1 + y[1]).apply<math::Log1pOp>();
  });
  Value result = node.map({x.value, largest, logs}, [&](Scalars y) {
    return (isBytes ? getDistance(y).toFloat() * -x.getLine().scale
                    : y[0] - y[1]) -
           y[2];
  });
  return node.yield(x.with(result, x.type));
}

/// Returns input `index`, which has a number for each channel, so that it
/// broadcasts to the first input.
static Tensor getByChannel(Node &node, size_t index) {
  Tensor values = node.decode(node.inputs[index]);
  return node.changeShape(values, getAxisShape(node.inputs[0].getRank(), 1,
                                               values.getNumElements()));
}

static LogicalResult checkChannels(Node &node) {
  if (failed(node.checkSameType()) || failed(node.checkRank(0, 2, 7)))
    return failure();
  for (size_t index : llvm::seq<size_t>(1, node.inputs.size()))
    if (failed(node.checkShape(index, node.inputs[0].getSize(1))))
      return failure();
  return success();
}

static LogicalResult importBatchNorm(Node &node) {
  if (node.getInteger("training_mode", 0))
    return node.refuse("it is in training mode; call eval() before the export");
  if (failed(checkChannels(node)))
    return failure();
  double epsilon = node.getReal("epsilon", 1e-5F);
  if (!llvm::all_of(llvm::drop_begin(node.inputs),
                    [](const Tensor &input) { return input.isConstant(); })) {
    SmallVector<Tensor, 5> operands{node.inputs[0]};
    for (size_t index : {1, 2, 3, 4})
      operands.push_back(getByChannel(node, index));
    return node.yield(apply(node, operands, [=](auto x) {
      auto deviation = call<math::SqrtOp>(x[4] + epsilon, std::sqrt);
      return (x[0] - x[3]) / deviation * x[1] + x[2];
    }));
  }
  SmallVector<double> factors = node.readReals(node.inputs[1]);
  SmallVector<double> addends = node.readReals(node.inputs[2]);
  for (auto [factor, addend, mean, variance] :
       llvm::zip_equal(factors, addends, node.readReals(node.inputs[3]),
                       node.readReals(node.inputs[4]))) {
    factor /= std::sqrt(variance + epsilon);
    addend -= mean * factor;
  }
  return node.yield(applyLines(node, node.inputs[0], 1, factors, addends));
}

namespace {
struct Normalized {
  Tensor values, mean, inverseDeviation;
};
} // namespace

/// Gives the floats `x` a mean square of 1 along `axes`.
static Normalized normalize(Node &node, const Tensor &x, ArrayRef<int64_t> axes,
                            bool isCentered) {
  Shape stored = getStoredAxes(x, axes);
  int64_t count = 1;
  for (int64_t axis : axes)
    count *= x.getSize(axis);
  double epsilon = node.getReal("epsilon", 1e-5F);
  Value values = x.value, mean = x.value;
  if (isCentered) {
    mean = node.map(
        sumTerms(node, values, stored, x.type, [](Scalars y) { return y[0]; }),
        [&](Scalar sum) { return sum / count; });
    values = node.map({values, mean}, [](Scalars y) { return y[0] - y[1]; });
  }
  Value squares = sumTerms(node, values, stored, x.type,
                           [](Scalars y) { return y[0] * y[0]; });
  Value inverse = node.map(squares, [&](Scalar sum) {
    Scalar deviation = (sum / count + epsilon).apply<math::SqrtOp>();
    return sum.like(1) / deviation;
  });
  values = node.map({values, inverse}, [](Scalars y) { return y[0] * y[1]; });
  return {x.with(values), x.with(mean), x.with(inverse)};
}

static Tensor scaleAndShift(Node &node, const Tensor &x, const Tensor &scale,
                            const Tensor &bias) {
  Tensor scaled = multiply(node, x, scale, /*isLast=*/false);
  return bias ? add(node, scaled, bias, /*isLast=*/true) : scaled;
}

static LogicalResult importLayerNorm(Node &node) {
  Tensor x = node.inputs[0], bias = node.getInput(2);
  int64_t axis = node.resolveAxis(node.getInteger("axis", -1), x.getRank());
  if (node.isRefused() || failed(node.checkSameType()) ||
      !node.checkBroadcast({x, node.inputs[1], bias ? bias : x}))
    return failure();
  Normalized result =
      normalize(node, node.decode(x), getAxesFrom(axis, x.getRank()),
                node.getOp() == "LayerNormalization");
  return node.yield({scaleAndShift(node, result.values, node.inputs[1], bias),
                     result.mean, result.inverseDeviation});
}

static LogicalResult importGroupNorm(Node &node) {
  if (failed(node.checkRank(0, 2, 7)))
    return failure();
  Tensor x = node.inputs[0];
  Shape shape = x.getShape(), grouped = shape;
  int64_t groups = node.getInteger("num_groups", shape[1]);
  if (groups < 1 || shape[1] % groups != 0)
    return node.refuse("{0} channels do not divide into {1} groups", shape[1],
                       groups);
  if (failed(checkChannels(node)))
    return failure();
  grouped[1] /= groups;
  grouped.insert(grouped.begin() + 1, groups);
  x = node.changeShape(node.decode(x), grouped);
  x = normalize(node, x, getAxesFrom(2, x.getRank()), true).values;
  return node.yield(scaleAndShift(node, node.changeShape(x, shape),
                                  getByChannel(node, 1),
                                  getByChannel(node, 2)));
}

static Value getNorms(Node &node, const Tensor &x, int64_t axis,
                      int64_t power) {
  Value sums =
      sumTerms(node, x.value, x.getStoredAxis(axis), x.type,
               [&](Scalars y) { return power == 1 ? abs(y[0]) : y[0] * y[0]; });
  if (power == 1)
    return sums;
  return node.map(sums, [](Scalar y) { return y.apply<math::SqrtOp>(); });
}

static LogicalResult importLpNorm(Node &node) {
  Tensor x = node.decode(node.inputs[0]);
  int64_t axis = node.resolveAxis(node.getInteger("axis", -1), x.getRank());
  int64_t power = node.getInteger("p", 2);
  if (node.isRefused() || (power != 1 && power != 2))
    return node.refuse("its p must be 1 or 2, but is {0}", power);
  Value norms = getNorms(node, x, axis, power);
  return node.yield(x.with(node.map({x.value, norms}, [](Scalars y) {
    Scalar quotient = y[0] / y[1];
    return select(y[1] == 0, y[1], quotient);
  })));
}

/// A row whose norm is 0 stays as it is.
static LogicalResult importNormalizer(Node &node) {
  StringRef norm = node.getChoice("norm", {"MAX", "L1", "L2"});
  if (failed(node.checkRank(0, 1, 2)))
    return failure();
  Tensor x = node.decode(node.inputs[0]);
  int64_t axis = x.getRank() - 1;
  Value norms = norm == "MAX" ? findExtremes(node, x, x.getStoredAxis(axis),
                                             /*isHighest=*/true)
                              : getNorms(node, x, axis, norm == "L1" ? 1 : 2);
  return node.yield(x.with(node.map({x.value, norms}, [](Scalars y) {
    Scalar quotient = y[0] / y[1];
    return select(y[1] == 0, y[0], quotient);
  })));
}

static LogicalResult importLocalResponseNorm(Node &node) {
  int64_t size = node.getInteger("size", 0);
  if (failed(node.checkRank(0, 2, 7)))
    return failure();
  if (size < 1)
    return node.refuse("its size must be at least 1, but is {0}", size);
  Tensor x = node.decode(node.inputs[0]);
  int64_t rank = x.getRank(), axis = x.getStoredAxis(1);
  Shape low(rank, 0), high = low, padded(getShape(x.value));
  low[axis] = (size - 1) / 2;
  high[axis] = size / 2;
  padded[axis] += size - 1;
  if (failed(node.checkNewShape(padded)))
    return failure();

  TypedAttr zero = node.getNumber(node.getType(x.type), 0);
  Access taps{node.pad(x.value, low, high, zero), node.loops(rank)};
  taps.indices[axis] = taps.indices[axis] + node.getAffineDimExpr(rank);
  Access extent{node.empty(size, zero.getType()), node.loops(1, rank)};
  Value sums =
      node.accumulate(node.fill(getShape(x.value), zero), 1, {taps, extent},
                      [](Scalars y) { return y[2] + y[0] * y[0]; });
  double alpha = node.getReal("alpha", 1e-4F) / double(size);
  double beta = node.getReal("beta", 0.75), bias = node.getReal("bias", 1);
  return node.yield(x.with(node.map({x.value, sums}, [&](Scalars y) {
    Scalar base = y[1] * alpha + bias;
    return y[0] / base.apply<math::PowFOp>(base.like(beta).getValue());
  })));
}

static LogicalResult importScaler(Node &node) {
  if (failed(node.checkRank(0, 1, 2)))
    return failure();
  Tensor x = node.inputs[0];
  SmallVector<Tensor, 3> operands{x};
  for (StringRef name : {"offset", "scale"}) {
    SmallVector<double> values = node.getReals(name);
    auto count = int64_t(values.size());
    if (count != 1 && count != x.getSize(x.getRank() - 1))
      return node.refuse("its {0} has {1} numbers, for an input of shape {2}",
                         name, count, toString(x.getShape()));
    operands.push_back(node.getRealTensor(values, count, ElementType::Float));
  }
  return node.yield(
      applyPlainly(node, operands, ElementType::Float, [&](Scalars y) {
        return (convert(y[0], x.type, ElementType::Float) - y[1]) * y[2];
      }));
}

ArrayRef<OperatorInfo> getNormalizationOperators() {
  constexpr Effect kFloat = Effect::Float;
  static constexpr OperatorInfo kOperators[] = {
      {"BatchNormalization", importBatchNorm, 5, 5, kReal, Effect::Exact,
       "epsilon momentum training_mode", "For inference"},
      {"GroupNormalization", importGroupNorm, 3, 3, kReal, kFloat,
       "epsilon num_groups stash_type",
       "A scale for each channel, as from opset 21"},
      {"InstanceNormalization", importGroupNorm, 3, 3, kReal, kFloat,
       "epsilon"},
      {"LRN", importLocalResponseNorm, 1, 1, kReal, kFloat,
       "alpha beta bias size"},
      {"LayerNormalization", importLayerNorm, 2, 3, kReal, kFloat,
       "axis epsilon stash_type"},
      {"LogSoftmax", importSoftmax, 1, 1, kReal, kFloat, "axis"},
      {"LpNormalization", importLpNorm, 1, 1, kReal, kFloat, "axis p"},
      {"RMSNormalization", importLayerNorm, 2, 2, kReal, kFloat,
       "axis epsilon stash_type"},
      {"Softmax", importSoftmax, 1, 1, kReal, kFloat, "axis"},
      {"ai.onnx.ml.Normalizer", importNormalizer, 1, 1,
       toSet(ElementType::Float), kFloat, "norm"},
      {"ai.onnx.ml.Scaler", importScaler, 1, 1, kReal | kIndex, kFloat,
       "offset scale"},
  };
  return kOperators;
}

} // namespace rvp::onnx
