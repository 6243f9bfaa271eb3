//===- Ranking.cpp - Classes by their rank or number ----------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"
#include "TopK.h"

using namespace mlir;

namespace rvp::tflite {

static LogicalResult importTopK(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> wanted = layer.getIntegers(1, 1);
  if (failed(wanted) || failed(layer.resolveAxis(-1, input.getRank())))
    return failure();
  Shape shape(input.getShape());
  int64_t k = wanted->front(), count = shape.back();
  if (k < 1 || k > count)
    return layer.refuse("k must be from 1 to {0}, but is {1}", count, k);
  TensorType indexType = layer.getOutput(1).type;
  if (!(toSet(indexType) & (kInt16 | kIndex)) ||
      count - 1 > getRange(indexType).high)
    return layer.refuse(
        "its output '{0}' is {1}, which cannot number {2} elements",
        layer.getOutput(1).name, toString(indexType), count);
  int64_t rows = countElements(shape) / count;
  shape.back() = k;

  Value matrix = layer.reshape(input.value, {rows, count});
  auto turn = [&](Value row, ArrayRef<Value> last) {
    Value best = findLargest(layer, count, k, [&](Scalar column) {
      return widen(extract(matrix, {{layer, row}, column}), input.getType());
    });
    return Carried{layer.insertAt(layer.reshape(best, {1, k}), last.front(),
                                  layer.getOffsets(matrix, 0, row))};
  };
  Value indices =
      repeatInPlace(layer, rows, layer.empty({rows, k}, layer.getI32Type()),
                    turn)
          ->front();
  Value values = layer.map(indices, [&](Scalar index) {
    return extract(matrix, {getLoopIndex(index, 0), index});
  });
  values = rescale(layer, {input.tensor, values}, layer.getOutput());
  indices = layer.map(indices, [&](Scalar index) {
    return index.toInt(getBitWidth(indexType));
  });
  return layer.yield(
      {layer.reshape(values, shape), layer.reshape(indices, shape)});
}

static LogicalResult importOneHot(Layer &layer) {
  Operand indices = layer.getInput(0), on = layer.getInput(2),
          off = layer.getInput(3);
  FailureOr<Shape> depth = layer.getIntegers(1, 1);
  FailureOr<int64_t> axis = layer.resolveAxis(
      layer.getOptions<schema::OneHotOptions>().axis(), indices.getRank() + 1);
  if (failed(depth) || failed(axis) ||
      failed(
          layer.checkType(indices, {TensorType::INT32, TensorType::INT64})) ||
      failed(layer.checkType(off, on.getType())))
    return failure();
  for (const Operand &value : {on, off})
    if (countElements(value.getShape()) != 1)
      return layer.checkShape(value, {});
  Shape shape(indices.getShape());
  shape.insert(shape.begin() + *axis, depth->front());
  if (failed(layer.checkNewShape(shape)))
    return failure();
  Access access{indices.value, layer.loops(int64_t(shape.size()))};
  access.indices.erase(access.indices.begin() + *axis);
  // Converters leave these two in scales of their own, and LiteRT stores them
  // as they are. The model was tested with those bits, so they are kept.
  auto asStored = [&](const Operand &value) {
    if (!sharesScale(*value.tensor, layer.getOutput()))
      layer.emitWarning()
          << "ONE_HOT stores '" << value.tensor->name
          << "' unchanged, as LiteRT does, although the scale or zero point of "
             "its output differs; check the model's accuracy, or make the "
             "one-hot vector an input";
    return Access{layer.reshape(value.value, {}), {}};
  };
  return layer.yield(layer.generate(
      shape, {access, asStored(on), asStored(off)}, [&](Scalars x) {
        Scalar position =
            getLoopIndex(x[0], *axis).toInt(getBitWidth(indices.getType()));
        return select(x[0] == position, x[1], x[2]);
      }));
}

/// Picks the scores of some classes, and says which reach their thresholds.
static LogicalResult importBasicClassifier(Layer &layer) {
  Operand scores = layer.getInput(0), classes = layer.getInput(1),
          thresholds = layer.getInput(2);
  int64_t count = countElements(scores.getShape());
  if (failed(layer.checkShape(scores, scores.getRank() == 2 ? Shape{1, count}
                                                            : Shape{count})) ||
      failed(layer.checkType(classes, TensorType::INT32)) ||
      failed(layer.checkType(thresholds, TensorType::INT32)) ||
      failed(layer.checkRank(classes, 1)) ||
      failed(layer.checkShape(thresholds, classes.getShape())))
    return failure();
  Value row = layer.reshape(scores.value, count);
  Value picked = layer.map(classes.value, [&](Scalar index) {
    return extract(row, clamp(index, 0, count - 1));
  });
  return layer.yield({layer.map({picked, thresholds.value},
                                [](Scalars x) { return x[0] >= x[1]; }),
                      picked});
}

ArrayRef<OperatorInfo> getRankingOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::CUSTOM,
       importBasicClassifier,
       {3, 0, kBool | kInt32, 2},
       kInt32,
       Code::Scalar,
       "One row of scores",
       "BasicClassifier"},
      {Opcode::ONE_HOT,
       importOneHot,
       {4, 2},
       kAny,
       Code::Scalar,
       "Its two values are stored as they are, with a warning if their scales "
       "differ"},
      {Opcode::TOPK_V2,
       importTopK,
       {2, 0, kNumber, 2},
       kNumber,
       Code::Scalar,
       "Of equal elements the earlier comes first"},
  };
  return kOperators;
}

} // namespace rvp::tflite
