//===- TopK.cpp - The largest elements of a row ---------------------------===//

#include "TopK.h"

#include <cmath>

namespace rvp::tflite {

/// An insertion sort that keeps `k` places. Most elements only meet the last.
Value findLargest(TensorBuilder &builder, int64_t count, int64_t k,
                  llvm::function_ref<Scalar(Scalar)> getElement) {
  auto getKey = [&](Scalar index) {
    Scalar x = getElement(index.toIndex());
    return x.isFloat() ? max(x.like(-HUGE_VAL), x) : x;
  };
  Value initial = builder.fill(k, builder.getI32IntegerAttr(0));
  return forEach(builder, count, initial, [&](Scalar index, Value best) {
    Scalar key = getKey(index), isEarly = index < k;
    Scalar isKept =
        isEarly | (key > getKey(extract(best, getIndex(builder, k - 1))));
    return when(isKept, {best}, [&] {
      Carried last = whileTrue(
          builder, {best, min(index, k - 1).getValue()},
          [&](const Carried &state) {
            Scalar place(builder, state[1]), hasRoom = place > 0;
            return hasRoom &
                   (key > getKey(extract(state[0], max(place - 1, 0))));
          },
          [&](const Carried &state) {
            Scalar place(builder, state[1]), before = place - 1;
            return Carried{store(state[0], place, extract(state[0], before)),
                           before.getValue()};
          });
      return Carried{store(last[0], Scalar(builder, last[1]), index.toInt(32))};
    })[0];
  });
}

} // namespace rvp::tflite
