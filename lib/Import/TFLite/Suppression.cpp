//===- Suppression.cpp - Greedy non-maximum suppression -------------------===//

#include "Suppression.h"

namespace rvp::tflite {

namespace {
struct Box {
  Box(TensorBuilder &builder, Value boxes, Scalar index) {
    for (int64_t side = 0; side < 4; ++side)
      sides.push_back(extract(boxes, {index, getIndex(builder, side)}));
  }

  Scalar getArea() const {
    Scalar height = sides[2] - sides[0];
    return height * (sides[3] - sides[1]);
  }

  /// Is 0 if either box is empty.
  Scalar getIntersectionOverUnion(const Box &other) const {
    auto getShared = [&](int axis) {
      Scalar end = min(sides[axis + 2], other.sides[axis + 2]);
      return max(end - max(sides[axis], other.sides[axis]), 0);
    };
    Scalar height = getShared(0), shared = height * getShared(1);
    Scalar area = getArea(), otherArea = other.getArea();
    Scalar ratio = shared / (area + otherArea - shared);
    Scalar isEmpty = min(area, otherArea) <= 0;
    return select(isEmpty, ratio.like(0), ratio);
  }

  SmallVector<Scalar, 4> sides;
};

/// What a pass over the candidates carries: those that it has kept, how many,
/// and the best of them with its score.
enum Pass : uint8_t { kList, kLength, kBest, kBestScore };
} // namespace

Suppression::Result Suppression::build(TensorBuilder &builder) const {
  int64_t numBoxes = getShape(boxes)[0];
  Value zero = getInt32(builder, 0).getValue();
  Value noScore = Scalar::get(builder, builder.getF32Type(), 0).getValue();
  auto keep = [&](const Carried &pass, Scalar box) {
    Scalar length(builder, pass[kLength]), score = getScore(box.toIndex());
    Scalar isFirst = length == 0;
    Scalar isBest = isFirst | (score > Scalar(builder, pass[kBestScore]));
    return Carried{
        store(pass[kList], length, box), (length + 1).getValue(),
        select(isBest, box, Scalar(builder, pass[kBest])).getValue(),
        select(isBest, score, Scalar(builder, pass[kBestScore])).getValue()};
  };

  Carried state = forEach(
      builder, 0, numBoxes,
      {builder.empty(numBoxes, builder.getI32Type()), zero, zero, noScore},
      [&](Scalar box, const Carried &pass) {
        return when(isCandidate(getScore(box)), pass,
                    [&] { return keep(pass, box.toInt(32)); });
      });
  // The rounds carry the picks and their number too.
  state.append({builder.fill(limit, builder.getI32IntegerAttr(0)), zero});
  state = whileTrue(
      builder, state,
      [&](const Carried &round) { return Scalar(builder, round[kLength]) > 0; },
      [&](Carried round) {
        Scalar count(builder, round.pop_back_val()),
            best(builder, round[kBest]);
        Value picks = store(round.back(), count, best);
        count = count + 1;
        Box picked(builder, boxes, best);
        // The last pick ends the list.
        Scalar length =
            select(count < limit, Scalar(builder, round[kLength]), 0);
        Carried next = forEach(
            builder, 0, length, {round[kList], zero, zero, noScore},
            [&](Scalar place, const Carried &pass) {
              Scalar box = extract(pass[kList], place), isPicked = box == best;
              Scalar ratio =
                  picked.getIntersectionOverUnion({builder, boxes, box});
              return when((isPicked | isOverlap(ratio)) ^ 1, pass,
                          [&] { return keep(pass, box); });
            });
        next.append({picks, count.getValue()});
        return next;
      });
  Scalar count(builder, state.pop_back_val());
  return {state.back(), count};
}

} // namespace rvp::tflite
