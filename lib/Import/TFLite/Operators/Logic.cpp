//===- Logic.cpp - Comparisons, logic and selection -----------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"
#include "Unary.h"

using namespace mlir;

namespace rvp::tflite {

using BinaryOperator = Scalar (*)(Scalar, const Term &);

template <BinaryOperator Apply>
static LogicalResult importPredicate(Layer &layer) {
  Operand a = layer.getInput(0), b = layer.getInput(1);
  if (failed(layer.checkElementwise({a, b})))
    return failure();
  TensorType type = a.getType();
  auto read = [&](Scalar x, const Operand &operand) {
    if (!isNarrow(type))
      return x;
    if (a.tensor->scales.empty() && b.tensor->scales.empty())
      return widen(x, type);
    Quantization own = layer.getQuantization(operand);
    double larger = std::max(layer.getQuantization(a).scale,
                             layer.getQuantization(b).scale);
    // The reference compares multiples of 1/256, which finer steps fall
    // between.
    if (type != TensorType::INT16 && larger >= 0x1p-8 && larger < 1)
      return multiply(own.center(x) << 8, layer.getMultiplier(own.scale),
                      own.getBound() << 8);
    return multiply(own.center(x) << 12, Multiplier::get(own.scale / larger),
                    own.getBound() << 12);
  };
  return layer.yield(layer.map({a.value, b.value}, [&](Scalars x) {
    Scalar left = read(x[0], a);
    return Apply(left, read(x[1], b));
  }));
}

static LogicalResult importLogicalNot(Layer &layer) {
  return yieldUnary(layer, [](Scalar x) { return x == 0; });
}

static LogicalResult importSelect(Layer &layer) {
  Operand condition = layer.getInput(0), a = layer.getInput(1),
          b = layer.getInput(2);
  if (failed(layer.checkType(condition, TensorType::BOOL)) ||
      failed(layer.checkElementwise({a, b})))
    return failure();
  Value mask = condition.value;
  // The first version lines a vector up with the leading axis.
  if (layer.getOpcode() == Opcode::SELECT && condition.getRank() == 1 &&
      a.getRank() > 1) {
    Shape shape(a.getRank(), 1);
    shape.front() = condition.getShape().front();
    mask = layer.reshape(mask, shape);
  }
  if (failed(layer.checkBroadcast({mask, a.value, b.value})))
    return failure();
  return layer.yield(layer.map({mask, a.value, b.value}, [](Scalars x) {
    return select(x[0], x[1], x[2]);
  }));
}

ArrayRef<OperatorInfo> getLogicOperators() {
  constexpr Signature kPredicate = {2, 0, kBool};
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::EQUAL, importPredicate<(&operator==)>, kPredicate,
       kNumber | kBool, Code::Scalar},
      {Opcode::GREATER, importPredicate<(&operator>)>, kPredicate, kNumber,
       Code::Scalar},
      {Opcode::GREATER_EQUAL, importPredicate<(&operator>=)>, kPredicate,
       kNumber, Code::Scalar},
      {Opcode::LESS, importPredicate<(&operator<)>, kPredicate, kNumber,
       Code::Scalar},
      {Opcode::LESS_EQUAL, importPredicate<(&operator<=)>, kPredicate, kNumber,
       Code::Scalar},
      {Opcode::LOGICAL_AND, importPredicate<(&operator&)>, kPredicate, kBool,
       Code::Scalar},
      {Opcode::LOGICAL_NOT, importLogicalNot, {}, kBool, Code::Scalar},
      {Opcode::LOGICAL_OR, importPredicate<(&operator|)>, kPredicate, kBool,
       Code::Scalar},
      {Opcode::NOT_EQUAL, importPredicate<(&operator!=)>, kPredicate,
       kNumber | kBool, Code::Scalar},
      {Opcode::SELECT, inOutputScale<importSelect>, {3, 1}, kAny, Code::Scalar},
      {Opcode::SELECT_V2,
       inOutputScale<importSelect>,
       {3, 1},
       kAny,
       Code::Scalar},
  };
  return kOperators;
}

} // namespace rvp::tflite
