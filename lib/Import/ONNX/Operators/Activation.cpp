//===- Activation.cpp - Functions of one tensor ---------------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Quantize.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;

namespace rvp::onnx {

template <typename Formula>
static LogicalResult yieldUnary(Node &node, Formula formula) {
  return node.yield(
      apply(node, node.inputs[0], [&](auto x) { return formula(x[0]); }));
}

template <typename Op, double (*function)(double)>
static LogicalResult importMath(Node &node) {
  return yieldUnary(node, [](auto x) { return call<Op>(x, function); });
}

template <typename T>
static T getTanh(T x) {
  return call<math::TanhOp>(x, std::tanh);
}

template <typename T>
static T getExpMinusOne(T x) {
  return call<math::ExpM1Op>(x, std::expm1);
}

/// In this form no exponential overflows.
template <typename T>
static T getSoftplus(T x) {
  T rest = call<math::Log1pOp>(exponential(-abs(x)), std::log1p);
  return max(x, 0) + rest;
}

static LogicalResult importAbs(Node &node) {
  return yieldUnary(node, [](auto x) { return abs(x); });
}

static LogicalResult importNeg(Node &node) {
  return yieldUnary(node, [](auto x) { return -x; });
}

static LogicalResult importSign(Node &node) {
  return yieldUnary(node, [](auto x) {
    auto rest = select(x < 0, like(x, -1), x);
    return select(x > 0, like(x, 1), rest);
  });
}

static LogicalResult importReciprocal(Node &node) {
  return yieldUnary(node, [](auto x) { return like(x, 1) / x; });
}

static LogicalResult importRelu(Node &node) {
  return node.yield(clip(node, node.inputs[0], 0, INFINITY));
}

static LogicalResult importClip(Node &node) {
  if (failed(node.checkSameType()))
    return failure();
  Tensor x = node.inputs[0];
  for (size_t index : {1, 2}) {
    Tensor bound = node.getInput(index);
    if (!bound)
      continue;
    if (bound.getNumElements() != 1)
      return node.checkShape(index, {});
    bool isLow = index == 1;
    double value = NAN;
    if (bound.isConstant() && isIn(x.type, kReal))
      value = node.readReals(bound).front();
    if (!std::isnan(value))
      x = clip(node, x, isLow ? value : -INFINITY, isLow ? INFINITY : value);
    else
      x = apply(
          node, {x, node.changeShape(node.decode(bound), {})},
          [=](auto x) { return isLow ? max(x[0], x[1]) : min(x[0], x[1]); });
  }
  return node.yield(x);
}

static LogicalResult importLeakyRelu(Node &node) {
  double alpha = node.getReal("alpha", 0.01F);
  return yieldUnary(node, [=](auto x) {
    auto scaled = x * alpha;
    return select(x < 0, scaled, x);
  });
}

static LogicalResult importPRelu(Node &node) {
  Tensor x = node.inputs[0], slope = node.inputs[1];
  if (failed(node.checkSameType()) || !node.checkBroadcast({x, slope}))
    return failure();
  if (!node.quantizer || !x.isQuantized() || slope.getNumElements() == 1)
    return node.yield(apply(node, {x, slope}, [](auto x) {
      auto scaled = x[0] * x[1];
      return select(x[0] < 0, scaled, x[0]);
    }));
  // Each side is linear, and so has an exact form in integers.
  Quantizer out = *node.quantizer;
  Tensor scaled = quantize(node, multiply(node, x, slope, true), out);
  Tensor chosen = applyPlainly(
      node,
      {x.with(x.value, x.getStoredType()), scaled, quantize(node, x, out)},
      out.type, [&](Scalars y) {
        return select(widen(y[0], x.getStoredType()) < x.getLine().zeroPoint,
                      y[1], y[2]);
      });
  return node.yield(dequantize(chosen, out));
}

static LogicalResult importThresholdedRelu(Node &node) {
  double alpha = node.getReal("alpha", 1);
  return yieldUnary(node, [=](auto x) { return select(x > alpha, x, 0); });
}

static LogicalResult importElu(Node &node) {
  bool isScaled = node.getOp() == "Selu";
  double alpha = node.getReal("alpha", isScaled ? 1.67326319F : 1);
  double gamma = node.getReal("gamma", 1.05070102F);
  return yieldUnary(node, [&](auto x) {
    auto curve = getExpMinusOne(node.getOp() == "Celu" ? x / alpha : x) * alpha;
    auto y = select(x < 0, curve, x);
    return isScaled ? y * gamma : y;
  });
}

static LogicalResult importSigmoid(Node &node) {
  return yieldUnary(node, [](auto x) { return logistic(x); });
}

static LogicalResult importSwish(Node &node) {
  double alpha = node.getReal("alpha", node.getOp() == "Swish" ? 1 : 1.702F);
  return yieldUnary(node, [=](auto x) { return x * logistic(x * alpha); });
}

static LogicalResult importHardSigmoid(Node &node) {
  double alpha = node.getReal("alpha", 0.2F), beta = node.getReal("beta", 0.5);
  return yieldUnary(node,
                    [=](auto x) { return min(max(x * alpha + beta, 0), 1); });
}

static LogicalResult importHardSwish(Node &node) {
  return yieldUnary(node, [](auto x) { return x * min(max(x + 3, 0), 6) / 6; });
}

static LogicalResult importGelu(Node &node) {
  using llvm::numbers::inv_sqrt2, llvm::numbers::inv_sqrtpi;
  bool usesTanh = node.getChoice("approximate", {"none", "tanh"}) == "tanh";
  return yieldUnary(node, [=](auto x) {
    auto curve =
        usesTanh
            ? getTanh((x * x * x * 0.044715 + x) * (inv_sqrtpi / inv_sqrt2))
            : call<math::ErfOp>(x * inv_sqrt2, std::erf);
    return (curve + 1) * x * 0.5;
  });
}

static LogicalResult importSoftplus(Node &node) {
  return yieldUnary(node, [](auto x) { return getSoftplus(x); });
}

static LogicalResult importMish(Node &node) {
  return yieldUnary(node, [](auto x) { return x * getTanh(getSoftplus(x)); });
}

static LogicalResult importSoftsign(Node &node) {
  return yieldUnary(node, [](auto x) { return x / (abs(x) + 1); });
}

static constexpr OperatorInfo unary(const char *name, ImportFunction import,
                                    const char *attributes = "",
                                    TypeSet types = kReal) {
  return {name, import, 1, 1, types, Effect::Exact, attributes};
}

ArrayRef<OperatorInfo> getActivationOperators() {
  static constexpr OperatorInfo kOperators[] = {
      unary("Abs", importAbs, "", kNumbers),
      unary("Acos", importMath<math::AcosOp, std::acos>),
      unary("Acosh", importMath<math::AcoshOp, std::acosh>),
      unary("Asin", importMath<math::AsinOp, std::asin>),
      unary("Asinh", importMath<math::AsinhOp, std::asinh>),
      unary("Atan", importMath<math::AtanOp, std::atan>),
      unary("Atanh", importMath<math::AtanhOp, std::atanh>),
      unary("Ceil", importMath<math::CeilOp, std::ceil>),
      unary("Celu", importElu, "alpha"),
      {"Clip", importClip, 1, 3, kNumbers, Effect::Moves},
      unary("Cos", importMath<math::CosOp, std::cos>),
      unary("Cosh", importMath<math::CoshOp, std::cosh>),
      unary("Elu", importElu, "alpha"),
      unary("Erf", importMath<math::ErfOp, std::erf>),
      unary("Exp", importMath<math::ExpOp, std::exp>),
      unary("Expm1", importMath<math::ExpM1Op, std::expm1>),
      unary("Floor", importMath<math::FloorOp, std::floor>),
      unary("Gelu", importGelu, "approximate"),
      unary("HardSigmoid", importHardSigmoid, "alpha beta"),
      unary("HardSwish", importHardSwish),
      unary("LeakyRelu", importLeakyRelu, "alpha"),
      unary("Log", importMath<math::LogOp, std::log>),
      unary("Log1p", importMath<math::Log1pOp, std::log1p>),
      unary("Mish", importMish),
      unary("Neg", importNeg, "", kNumbers),
      {"PRelu", importPRelu, 2, 2, kNumbers, Effect::Exact},
      unary("Reciprocal", importReciprocal),
      {"Relu", importRelu, 1, 1, kNumbers, Effect::Moves},
      unary("Round", importMath<math::RoundEvenOp, std::nearbyint>),
      unary("Selu", importElu, "alpha gamma"),
      unary("Sigmoid", importSigmoid),
      unary("Sign", importSign, "", kNumbers),
      unary("Sin", importMath<math::SinOp, std::sin>),
      unary("Sinh", importMath<math::SinhOp, std::sinh>),
      unary("Softplus", importSoftplus),
      unary("Softsign", importSoftsign),
      unary("Sqrt", importMath<math::SqrtOp, std::sqrt>),
      unary("Swish", importSwish, "alpha"),
      unary("Tan", importMath<math::TanOp, std::tan>),
      unary("Tanh", importMath<math::TanhOp, std::tanh>),
      unary("ThresholdedRelu", importThresholdedRelu, "alpha"),
      unary("com.microsoft.Gelu", importGelu),
      unary("com.microsoft.QuickGelu", importSwish, "alpha"),
  };
  return kOperators;
}

} // namespace rvp::onnx
