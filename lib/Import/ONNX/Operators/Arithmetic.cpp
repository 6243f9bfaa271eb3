//===- Arithmetic.cpp - Functions of several tensors ----------------------===//

#include "../Elementwise.h"
#include "../OperatorTable.h"
#include "../Quantize.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace rvp::onnx {

static LogicalResult checkOperands(Node &node) {
  return success(succeeded(node.checkSameType()) &&
                 node.checkBroadcast(node.inputs));
}

static LogicalResult importSum(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  bool isMean = node.getOp() == "Mean";
  Tensor sum = node.inputs[0];
  for (const Tensor &term : llvm::drop_begin(node.inputs))
    sum = add(node, sum, term, !isMean && &term == &node.inputs.back());
  if (isMean)
    sum = apply(node, sum,
                [&](auto x) { return x[0] / double(node.inputs.size()); });
  return node.yield(sum);
}

static LogicalResult importSub(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  return node.yield(subtract(node, node.inputs[0], node.inputs[1]));
}

static LogicalResult importMul(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  return node.yield(multiply(node, node.inputs[0], node.inputs[1], true));
}

/// Returns the quotient or the remainder of integers, which is undefined in
/// LLVM for a divisor of 0 and may be for -1. It follows RISC-V there.
static Scalar divide(Scalar x, Scalar y, bool isRemainder) {
  Scalar isZero = y == 0, isMinusOne = y == -1;
  Scalar divisor = select(isZero | isMinusOne, y.like(1), y);
  if (isRemainder)
    return select(isZero, x, x.apply<arith::RemSIOp>(divisor.getValue()));
  Scalar quotient = x / divisor;
  quotient = select(isMinusOne, -x, quotient);
  return select(isZero, x.like(-1), quotient);
}

/// Applies `body` to two operands, as integers that cannot overflow or floats.
static Tensor applyWidely(Node &node, ElementType type,
                          function_ref<Scalar(Scalar, Scalar)> body) {
  return applyPlainly(node, node.inputs, type, [&](Scalars x) {
    Scalar lhs = widen(x[0], node.inputs[0].type);
    Scalar result = body(lhs, widen(x[1], node.inputs[1].type));
    return result.isFloat() ? result : result.toInt(getStoredBits(type));
  });
}

/// Divides sums by a number. Its reciprocal would be rounded, and miss ties.
static Tensor divideSums(Tensor x, double divisor) {
  if (!x.encoding || !x.encoding->isLinear() ||
      isIn(x.encoding->stored, kQuantized) || !std::isnormal(divisor))
    return {};
  constexpr int kDigits = std::numeric_limits<float>::digits;
  auto odd = uint64_t(
      std::ldexp(std::abs(divisor), kDigits - 1 - std::ilogb(divisor)));
  odd >>= llvm::countr_zero(odd);
  double power = divisor / double(odd);
  for (Line &line : x.encoding->lines) {
    line = {line.scale / power, line.zeroPoint, line.offset / power,
            line.divisor};
    if (line.divisor > INT32_MAX / int64_t(odd) || !std::isfinite(line(1)))
      return {};
    line.divisor *= int64_t(odd);
  }
  return x;
}

static LogicalResult importDiv(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  Tensor x = node.inputs[0], y = node.inputs[1];
  if (!isIn(x.type, kReal))
    return node.yield(applyWidely(
        node, x.type, [](Scalar a, Scalar b) { return divide(a, b, false); }));
  // Sums, as in attention, stay integers.
  if (x.encoding && !getAsTable(x) && y.isConstant() &&
      y.getNumElements() == 1 && y.getRank() <= x.getRank()) {
    double divisor = node.readReals(y).front();
    Tensor quotient = divideSums(x, divisor);
    return node.yield(quotient ? quotient
                               : applyLines(node, x, 0, 1 / divisor, 0.0));
  }
  return node.yield(apply(node, {x, y}, [](auto x) { return x[0] / x[1]; }));
}

static LogicalResult importMod(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  bool followsDividend = node.getInteger("fmod", 0);
  return node.yield(
      applyWidely(node, node.inputs[0].type, [&](Scalar x, Scalar y) {
        Scalar rest = x.isFloat() ? x.apply<arith::RemFOp>(y.getValue())
                                  : divide(x, y, true);
        if (followsDividend)
          return rest;
        Scalar isNegative = rest < 0;
        Scalar differs = isNegative ^ (y < 0);
        Scalar moved = select(differs, rest + y, rest);
        Scalar zero =
            x.isFloat() ? rest.apply<math::CopySignOp>(y.getValue()) : rest;
        return select(rest == 0, zero, moved);
      }));
}

static double getPower(double x, double y) { return std::pow(x, y); }
static Scalar getPower(Scalar x, Scalar y) {
  return x.apply<math::PowFOp>(y.getValue());
}

static LogicalResult importPow(Node &node) {
  Tensor x = node.inputs[0], y = node.inputs[1];
  if (failed(node.checkType(1, kNumbers)) || !node.checkBroadcast(node.inputs))
    return failure();
  if (y.isConstant() && y.getNumElements() == 1 && y.getRank() <= x.getRank()) {
    double exponent = node.readReals(y).front();
    if (exponent == 2)
      return node.yield(multiply(node, x, x, true));
    if (exponent == 3)
      return node.yield(
          apply(node, x, [](auto x) { return x[0] * x[0] * x[0]; }));
    if (isIn(x.type, kReal))
      y = node.getRealTensor(exponent, {}, x.type);
  }
  if (x.type == y.type && isIn(x.type, kReal))
    return node.yield(
        apply(node, {x, y}, [](auto x) { return getPower(x[0], x[1]); }));
  if (!isIn(x.type, kReal) && !isIn(y.type, kReal))
    return node.yield(applyWidely(node, x.type, [](Scalar a, Scalar b) {
      Value exponent = b.toInt(a.getType().getIntOrFloatBitWidth()).getValue();
      return a.apply<math::IPowIOp>(exponent);
    }));
  return node.yield(applyPlainly(node, {x, y}, x.type, [&](Scalars z) {
    constexpr ElementType kWide = ElementType::Double;
    Scalar base = convert(z[0], x.type, kWide);
    return convert(getPower(base, convert(z[1], y.type, kWide)), kWide, x.type);
  }));
}

/// Returns the inputs from `first` on as the integers of the node's quantiser,
/// for an operator that only picks among them.
static Quantizer quantizeChoices(Node &node, size_t first, Quantizer out) {
  for (Tensor &input : llvm::drop_begin(node.inputs, first))
    input = quantize(node, input, out);
  return out;
}

static bool picksQuantized(Node &node) {
  return node.quantizer && node.inputs.back().type == ElementType::Float;
}

static LogicalResult importExtremum(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  std::optional<Quantizer> out;
  if (node.quantizer && picksQuantized(node))
    out = quantizeChoices(node, 0, *node.quantizer);
  bool isMax = node.getOp() == "Max";
  Tensor result = apply(node, node.inputs, [=](auto x) {
    auto best = x.front();
    for (auto next : x.drop_front()) {
      // A NaN on either side wins.
      auto picked = isMax ? max(best, next) : min(best, next);
      best = select(next == next, picked, next);
    }
    return best;
  });
  return node.yield(out ? dequantize(result, *out) : result);
}

static LogicalResult importWhere(Node &node) {
  if (failed(node.checkSameType(1)) || !node.checkBroadcast(node.inputs))
    return failure();
  std::optional<Quantizer> out;
  if (node.quantizer && picksQuantized(node))
    out = quantizeChoices(node, 1, *node.quantizer);
  Tensor result =
      applyPlainly(node, node.inputs, node.inputs[1].type,
                   [](Scalars x) { return select(x[0], x[1], x[2]); });
  return node.yield(out ? dequantize(result, *out) : result);
}

template <Scalar (*function)(Scalar, const importer::Term &)>
static LogicalResult importPredicate(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  return node.yield(
      applyWidely(node, ElementType::Bool,
                  [](Scalar x, Scalar y) { return function(x, y); }));
}

template <Scalar (*function)(Scalar, const importer::Term &)>
static LogicalResult importBitwise(Node &node) {
  if (failed(checkOperands(node)))
    return failure();
  // BitwiseNot is an exclusive or with all ones.
  return node.yield(
      applyPlainly(node, node.inputs, node.inputs[0].type, [](Scalars x) {
        return x.size() == 1 ? function(x[0], -1) : function(x[0], x[1]);
      }));
}

static LogicalResult importTest(Node &node) {
  bool negative = node.getInteger("detect_negative", 1);
  bool positive = node.getInteger("detect_positive", 1);
  return node.yield(
      applyPlainly(node, node.inputs, ElementType::Bool, [&](Scalars x) {
        if (node.getOp() == "Not")
          return x[0] ^ 1;
        if (node.getOp() == "IsNaN")
          return (x[0] == x[0]) ^ 1;
        Scalar isLowest = (x[0] == double(-INFINITY)) & int(negative);
        return isLowest | ((x[0] == double(INFINITY)) & int(positive));
      }));
}

static LogicalResult importCast(Node &node) {
  Tensor x = node.inputs[0], other = node.getInput(1);
  int64_t number = other ? int64_t(other.type) : node.getInteger("to", 0);
  std::optional<ElementType> type = toElementType(number);
  if (!type || (isIn(*type, kNibbles) && type != x.type))
    return node.refuse("{0}", explainUnsupportedType(number));
  if (*type == x.type)
    return node.yield(x);
  if (x.getNumElements() == 0)
    return node.yield(x.with(
        node.constant(DenseElementsAttr::get(
            RankedTensorType::get(getShape(x.value), node.getType(*type)),
            ArrayRef<Attribute>())),
        *type));
  // Weights that are stored as halves stay constants, however large.
  if (x.isConstant() && isIn(*type, kFloats))
    return node.yield(
        node.getRealTensor(node.readReals(x), x.getShape(), *type));
  return node.yield(applyPlainly(
      node, x, *type, [&](Scalars y) { return convert(y[0], x.type, *type); }));
}

ArrayRef<OperatorInfo> getArithmeticOperators() {
  using namespace importer;
  constexpr Effect kExact = Effect::Exact, kNone = Effect::None;
  static constexpr OperatorInfo kOperators[] = {
      {"Add", importSum, 2, 2, kNumbers, kExact},
      {"And", importPredicate<(operator&)>, 2, 2, kBool, kNone},
      {"BitwiseAnd", importBitwise<(operator&)>, 2, 2, kIntegers, kNone},
      {"BitwiseNot", importBitwise<(operator^)>, 1, 1, kIntegers, kNone},
      {"BitwiseOr", importBitwise<(operator|)>, 2, 2, kIntegers, kNone},
      {"BitwiseXor", importBitwise<(operator^)>, 2, 2, kIntegers, kNone},
      {"Cast", importCast, 1, 1, kAny, kNone, "to saturate round_mode"},
      {"CastLike", importCast, 2, 2, kAny, kNone, "saturate round_mode"},
      {"Div", importDiv, 2, 2, kNumbers, kExact},
      {"Equal", importPredicate<(operator==)>, 2, 2, kNumbers | kBool, kNone},
      {"Greater", importPredicate<(operator>)>, 2, 2, kNumbers, kNone},
      {"GreaterOrEqual", importPredicate<(operator>=)>, 2, 2, kNumbers, kNone},
      {"IsInf", importTest, 1, 1, kReal, kNone,
       "detect_negative detect_positive"},
      {"IsNaN", importTest, 1, 1, kReal, kNone},
      {"Less", importPredicate<(operator<)>, 2, 2, kNumbers, kNone},
      {"LessOrEqual", importPredicate<(operator<=)>, 2, 2, kNumbers, kNone},
      {"Max", importExtremum, 1, kManyInputs, kNumbers, kExact},
      {"Mean", importSum, 1, kManyInputs, kReal, kExact},
      {"Min", importExtremum, 1, kManyInputs, kNumbers, kExact},
      {"Mod", importMod, 2, 2, kNumbers, Effect::Float, "fmod"},
      {"Mul", importMul, 2, 2, kNumbers, kExact},
      {"Not", importTest, 1, 1, kBool, kNone},
      {"Or", importPredicate<(operator|)>, 2, 2, kBool, kNone},
      {"Pow", importPow, 2, 2, kReal | kIndex, kExact},
      {"Sub", importSub, 2, 2, kNumbers, kExact},
      {"Sum", importSum, 1, kManyInputs, kReal, kExact},
      {"Where", importWhere, 3, 3, kBool, kExact},
      {"Xor", importPredicate<(operator^)>, 2, 2, kBool, kNone},
  };
  return kOperators;
}

} // namespace rvp::onnx
