//===- Detection.cpp - The ends of object detectors -----------------------===//

#include "CustomOperator.h"
#include "OperatorTable.h"
#include "Suppression.h"
#include "TopK.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

/// Returns a tensor of `shape` with one element.
static Value toTensor(Layer &layer, Scalar x, ArrayRef<int64_t> shape) {
  SmallVector<Scalar> origin(shape.size(), getIndex(layer, 0));
  return store(layer.empty(shape, x.getType()), origin, x);
}

static LogicalResult importSuppression(Layer &layer) {
  Operand boxes = layer.getInput(0), scores = layer.getInput(1);
  FailureOr<Shape> limit = layer.getIntegers(2, 1);
  if (failed(limit) || failed(layer.checkNewShape(*limit)) ||
      failed(layer.checkType(scores, TensorType::FLOAT32)) ||
      failed(layer.checkRank(scores, 1)) ||
      failed(layer.checkShape(boxes, {scores.getShape()[0], 4})))
    return failure();
  bool givesScores = layer.getOpcode() == Opcode::NON_MAX_SUPPRESSION_V5;
  for (const Operand &number : layer.getInputs().slice(3, 2 + givesScores))
    if (failed(layer.checkType(number, TensorType::FLOAT32)) ||
        (countElements(number.getShape()) != 1 &&
         failed(layer.checkShape(number, {}))))
      return failure();
  if (givesScores) {
    DenseElementsAttr sigma = getConstant(layer.getInput(5).value);
    if (!sigma || sigma.getSplatValue<float>() != 0)
      return layer.refuse("soft suppression is not supported; export the model "
                          "with soft_nms_sigma=0");
  }

  // A box is given by any two opposite corners.
  auto corner = [&](int64_t index) {
    return Access{layer.reshape(boxes.value, {boxes.getShape()[0], 2, 2}),
                  {layer.getAffineDimExpr(0),
                   layer.getAffineConstantExpr(index),
                   layer.getAffineDimExpr(2)}};
  };
  Value ordered = layer.generate(
      {boxes.getShape()[0], 2, 2}, {corner(0), corner(1)}, [](Scalars x) {
        Scalar least = min(x[0], x[1]), greatest = max(x[0], x[1]);
        return select(getLoopIndex(x[0], 1) == 0, least, greatest);
      });
  Scalar overlap = layer.getElement(layer.getInput(3).value);
  Scalar threshold = layer.getElement(layer.getInput(4).value);
  Suppression::Result picked = Suppression{
      layer.reshape(ordered, boxes.getShape()), limit->front(),
      [&](Scalar box) { return extract(scores.value, box); },
      [&](Scalar score) { return score > threshold; },
      [&](Scalar ratio) {
        return ratio >= overlap;
      }}.build(layer);
  Value count = toTensor(layer, picked.count, {});
  if (!givesScores)
    return layer.yield({picked.indices, count});
  Value kept = layer.map({picked.indices, count}, [&](Scalars x) {
    Scalar score = extract(scores.value, x[0]);
    return select(getLoopIndex(x[0], 0).toInt(32) < x[1], score, 0);
  });
  return layer.yield({picked.indices, kept, count});
}

namespace {
/// The end of an SSD: moves its anchors into boxes, and picks the best.
class Detector {
public:
  explicit Detector(Layer &layer) : layer(layer), options(layer) {}

  LogicalResult import();

private:
  /// Vectors of int32 with the box and the class of each result, in which a
  /// negative class is none, and the number of detections.
  struct Picks {
    Value boxes;
    Value classes;
    Scalar count;
  };

  LogicalResult check();
  Scalar read(size_t input, ArrayRef<Scalar> indices);
  Scalar getScore(Scalar box, Scalar label);
  Value decodeBoxes();
  Suppression::Result suppress(int64_t limit,
                               function_ref<Scalar(Scalar)> getBoxScore);
  Picks pickOnce(int64_t classesPerBox);
  Picks pickByClass(int64_t boxesPerClass);

  Layer &layer;
  CustomOptions options;
  int64_t numBoxes = 0, numClasses = 0, maxDetections = 0;
  float threshold = 0, overlap = 0;
  Value boxes;
};
enum DetectorInput : uint8_t { kEncodings, kScores, kAnchors };
} // namespace

LogicalResult Detector::check() {
  Operand encodings = layer.getInput(kEncodings),
          scores = layer.getInput(kScores);
  for (const Operand &input : layer.getInputs().take_front(3))
    if (failed(
            layer.checkType(input, {TensorType::FLOAT32, TensorType::UINT8})))
      return failure();
  if (failed(layer.checkRank(encodings, 3)) ||
      failed(layer.checkRank(scores, 3)))
    return failure();
  numBoxes = encodings.getShape()[1];
  // Key points may follow the box, and a background may lead the classes.
  int64_t columns = scores.getShape()[2];
  numClasses = options.getInteger("num_classes",
                                  std::max<int64_t>(columns - 1, 1), columns);
  maxDetections = options.getInteger("max_detections", 1);
  threshold = options.getFloat("nms_score_threshold");
  overlap = options.getFloat("nms_iou_threshold");
  if (overlap <= 0 || overlap > 1)
    return layer.refuse("its option 'nms_iou_threshold' must be above 0 and at "
                        "most 1, but is {0}",
                        overlap);
  if (failed(layer.checkShape(
          encodings,
          {1, numBoxes, std::max<int64_t>(encodings.getShape()[2], 4)})) ||
      failed(layer.checkShape(scores, {1, numBoxes, columns})) ||
      failed(layer.checkShape(layer.getInput(kAnchors), {numBoxes, 4})))
    return failure();
  return success(layer.getRefusal().empty());
}

/// Returns an element of an input as a real number.
Scalar Detector::read(size_t input, ArrayRef<Scalar> indices) {
  Operand operand = layer.getInput(input);
  Scalar x = extract(operand.value, indices);
  if (operand.isFloat())
    return x;
  Quantization stored = layer.getQuantization(operand);
  return stored.center(x).toFloat() * stored.scale;
}

Scalar Detector::getScore(Scalar box, Scalar label) {
  int64_t first = layer.getInput(kScores).getShape()[2] - numClasses;
  return read(kScores, {getIndex(layer, 0), box, label + first});
}

Value Detector::decodeBoxes() {
  SmallVector<float> divisors;
  for (const char *name : {"y_scale", "x_scale", "h_scale", "w_scale"})
    if (divisors.emplace_back(options.getFloat(name)) == 0)
      layer.reject("its option '{0}' cannot be 0", name);
  Value empty = layer.empty({numBoxes, 4}, layer.getF32Type());
  return forEach(layer, numBoxes, empty, [&](Scalar box, Value decoded) {
    auto getCode = [&](int64_t column) {
      return read(kEncodings,
                  {getIndex(layer, 0), box, getIndex(layer, column)}) /
             divisors[column];
    };
    for (int64_t axis : {0, 1}) {
      Scalar low = getIndex(layer, axis), high = getIndex(layer, axis + 2);
      Scalar size = read(kAnchors, {box, high}), shift = getCode(axis) * size;
      Scalar centre = shift + read(kAnchors, {box, low});
      Scalar half = getCode(axis + 2).apply<math::ExpOp>() * 0.5 * size;
      decoded = store(decoded, {box, low}, centre - half);
      decoded = store(decoded, {box, high}, centre + half);
    }
    return decoded;
  });
}

Suppression::Result
Detector::suppress(int64_t limit, function_ref<Scalar(Scalar)> getBoxScore) {
  return Suppression{boxes, limit, getBoxScore,
                     [&](Scalar score) { return score >= threshold; },
                     [&](Scalar ratio) { return ratio > overlap; }}
      .build(layer);
}

/// Suppresses boxes by the score of their best class.
Detector::Picks Detector::pickOnce(int64_t classesPerBox) {
  Value best = forEach(
      layer, numBoxes, layer.empty(numBoxes, layer.getF32Type()),
      [&](Scalar box, Value all) {
        Value lowest =
            Scalar::get(layer, layer.getF32Type(), -HUGE_VAL).getValue();
        Carried found = forEach(
            layer, 0, numClasses, {lowest},
            [&](Scalar label, const Carried &top) {
              return Carried{
                  max({layer, top[0]}, getScore(box, label)).getValue()};
            });
        return store(all, box, {layer, found[0]});
      });
  Suppression::Result picked =
      suppress(maxDetections, [&](Scalar box) { return extract(best, box); });

  Shape shape = {maxDetections, classesPerBox};
  int64_t ranked = std::min(classesPerBox, numClasses);
  Value classes =
      forEach(layer, picked.count,
              layer.fill(countElements(shape), layer.getI32IntegerAttr(-1)),
              [&](Scalar place, Value all) {
                Scalar box = extract(picked.indices, place);
                Value labels =
                    findLargest(layer, numClasses, ranked, [&](Scalar label) {
                      return getScore(box, label);
                    });
                return layer.insertAt(labels, all,
                                      {(place * classesPerBox).getValue()});
              });
  Value repeated = layer.broadcastTo(
      layer.reshape(picked.indices, {maxDetections, 1}), shape);
  return {layer.reshape(repeated, countElements(shape)), classes, picked.count};
}

/// Suppresses the boxes of each class apart, and keeps the best of all.
Detector::Picks Detector::pickByClass(int64_t boxesPerClass) {
  int64_t size = numClasses * boxesPerClass;
  // A place that stays empty has a negative box.
  Carried found = forEach(
      layer, 0, numClasses,
      {layer.fill(size, layer.getI32IntegerAttr(-1)),
       getInt32(layer, 0).getValue()},
      [&](Scalar label, const Carried &last) {
        Suppression::Result picked = suppress(
            boxesPerClass, [&](Scalar box) { return getScore(box, label); });
        Value all = forEach(
            layer, picked.count, last[0], [&](Scalar place, Value list) {
              Scalar box = extract(picked.indices, place);
              return store(list, label * boxesPerClass + place, box);
            });
        return Carried{all, (picked.count + Scalar(layer, last[1])).getValue()};
      });
  int64_t ranked = std::min(size, maxDetections);
  Value places = findLargest(layer, size, ranked, [&](Scalar place) {
    Scalar box = extract(found[0], place);
    Scalar score = getScore(max(box, 0), place / boxesPerClass);
    return select(box >= 0, score, -HUGE_VAL);
  });
  Value picks =
      layer.map(places, [&](Scalar place) { return extract(found[0], place); });
  Value classes = layer.map({places, picks}, [&](Scalars x) {
    Scalar label = x[0] / boxesPerClass;
    return select(x[1] >= 0, label, -1);
  });
  auto fillUp = [&](Value vector) {
    return layer.pad(vector, 0, maxDetections - ranked,
                     layer.getI32IntegerAttr(-1));
  };
  return {fillUp(picks), fillUp(classes), min({layer, found[1]}, ranked)};
}

LogicalResult Detector::import() {
  if (failed(check()))
    return failure();
  constexpr int64_t kDefaultBoxesPerClass = 100;
  int64_t classesPerBox = options.getInteger("max_classes_per_detection", 1);
  int64_t boxesPerClass = std::min(
      {options.has("detections_per_class") && options.getFlag("use_regular_nms")
           ? options.getInteger("detections_per_class", 1)
           : kDefaultBoxesPerClass,
       maxDetections, numBoxes});
  if (failed(layer.checkNewShape({maxDetections, classesPerBox, 4})))
    return failure();
  boxes = decodeBoxes();
  Picks picks = options.getFlag("use_regular_nms") ? pickByClass(boxesPerClass)
                                                   : pickOnce(classesPerBox);

  // Both ways give as many places.
  int64_t size = maxDetections * classesPerBox;
  auto toRow = [&](Value vector) {
    return layer.reshape(layer.pad(vector, 0, size - getShape(vector)[0],
                                   layer.getI32IntegerAttr(-1)),
                         {1, size});
  };
  SmallVector<Access> pairs = {{toRow(picks.boxes), layer.loops(2)},
                               {toRow(picks.classes), layer.loops(2)}};
  auto gather = [&](ArrayRef<int64_t> shape,
                    function_ref<Scalar(Scalar, Scalar)> get) {
    return layer.generate(shape, pairs, [&](Scalars x) {
      Scalar box = max(x[0], 0), value = get(box, max(x[1], 0));
      return select(x[1] >= 0, value, 0);
    });
  };
  return layer.yield(
      {gather({1, size, 4},
              [&](Scalar box, Scalar) {
                return extract(boxes, {box, getLoopIndex(box, 2)});
              }),
       gather({1, size}, [](Scalar, Scalar label) { return label.toFloat(); }),
       gather({1, size},
              [&](Scalar box, Scalar label) { return getScore(box, label); }),
       toTensor(layer, picks.count.toFloat(), 1)});
}

static LogicalResult importDetector(Layer &layer) {
  return Detector(layer).import();
}

ArrayRef<OperatorInfo> getDetectionOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::NON_MAX_SUPPRESSION_V4,
       importSuppression,
       {5, 0, kInt32, 2},
       kFloat,
       Code::Scalar,
       "Padded with zeros. Of equal scores the earlier comes first"},
      {Opcode::NON_MAX_SUPPRESSION_V5,
       importSuppression,
       {6, 0, kInt32 | kFloat, 3},
       kFloat,
       Code::Scalar,
       "The same, and not soft"},
      {Opcode::CUSTOM,
       importDetector,
       {3, 0, kFloat, 4},
       kUInt8 | kFloat,
       Code::Scalar,
       "Fast or regular suppression; padded with zeros",
       "TFLite_Detection_PostProcess"},
  };
  return kOperators;
}

} // namespace rvp::tflite
