//===- ConvValues.cpp - Weights and sums of a contraction -----------------===//

#include "rvp/Analysis/ConvValues.h"

#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace rvp;

static int64_t countTaps(ConvOp op) {
  return llvm::product_of(op.getSizes().take_back(3));
}

ConvWeights::ConvWeights(ConvOp op)
    : ConvWeights(*op.getWeights(), op.getFilterZeroPoint()) {}

ConvWeights::ConvWeights(ElementsAttr weights, int64_t zeroPoint)
    : numTaps(
          llvm::product_of(weights.getShapedType().getShape().take_back(3))),
      zeroPoint(zeroPoint) {
  auto attr = cast<DenseIntElementsAttr>(weights);
  data = attr.getRawData();
  bytes = attr.getType().getElementTypeBitWidth() / 8;
  splat = attr.isSplat();
}

int64_t ConvWeights::get(int64_t channel, int64_t tap) const {
  int64_t index = splat ? 0 : channel * numTaps + tap;
  if (bytes == 1)
    return int8_t(data[index]) - zeroPoint;
  return int16_t(llvm::support::endian::read16le(&data[2 * index])) - zeroPoint;
}

Interval ConvWeights::getRange() const {
  Interval range{get(0, 0), get(0, 0)};
  for (int64_t i = 0, e = int64_t(data.size() / bytes); i < e; ++i)
    range = {std::min(range.min, get(0, i)), std::max(range.max, get(0, i))};
  return range;
}

SmallVector<int64_t> rvp::getChannelValues(Attribute attr) {
  return llvm::map_to_vector(
      cast<DenseIntElementsAttr>(attr),
      [](const APInt &value) { return value.getSExtValue(); });
}

DenseIntElementsAttr rvp::getChannelAttr(Type type, ArrayRef<int64_t> values) {
  SmallVector<APInt> words = llvm::map_to_vector(values, [&](int64_t value) {
    return APInt(64, value).trunc(type.getIntOrFloatBitWidth());
  });
  return DenseIntElementsAttr::get(
      RankedTensorType::get({int64_t(values.size())}, type), words);
}

static Interval getInputRange(ConvOp op) {
  return Interval::of(op.getInput().getType().getElementType(),
                      op.getInputUnsigned());
}

Interval rvp::getFilterRange(ConvOp op) {
  if (!op.getFilter())
    return ConvWeights(op).getRange();
  return Interval::of(op.getFilter().getType().getElementType(),
                      op.getFilterUnsigned()) -
         op.getFilterZeroPoint();
}

/// Returns the sums of each channel's negative and of its positive weights.
static SmallVector<Interval> sumWeightsBySign(ConvOp op) {
  if (op.getFilter()) {
    int64_t most = getFilterRange(op).getMagnitude() * countTaps(op);
    return SmallVector<Interval>(op.getNumChannels(), {-most, most});
  }
  ConvWeights weights(op);
  SmallVector<Interval> sums(op.getNumChannels());
  for (auto [channel, sum] : llvm::enumerate(sums)) {
    for (int64_t tap = 0; tap < weights.getNumTaps(); ++tap) {
      int64_t weight = weights.get(int64_t(channel), tap);
      sum.min += std::min<int64_t>(weight, 0);
      sum.max += std::max<int64_t>(weight, 0);
    }
  }
  return sums;
}

SmallVector<Interval> rvp::getAccumulatorRanges(ConvOp op) {
  Interval input = getInputRange(op) - op.getInputZeroPoint();
  // A tap outside the input counts as 0.
  input = {std::min<int64_t>(input.min, 0), std::max<int64_t>(input.max, 0)};
  SmallVector<Interval> ranges = sumWeightsBySign(op);
  for (auto [range, bias] :
       llvm::zip_equal(ranges, getChannelValues(op.getBias()))) {
    // So large a bias leaves every bound that callers ask about.
    int64_t start = std::clamp(bias, -(int64_t(1) << 61), int64_t(1) << 61);
    range = {start + range.min * input.max + range.max * input.min,
             start + range.min * input.min + range.max * input.max};
  }
  return ranges;
}

bool rvp::hasBoundedSums(ConvOp op) {
  // The code starts from the bias less the zero point's share.
  int64_t input =
      getInputRange(op).getMagnitude() + std::abs(op.getInputZeroPoint());
  return llvm::all_of(
      llvm::zip_equal(sumWeightsBySign(op), getChannelValues(op.getBias())),
      [&](auto channel) {
        auto [sums, bias] = channel;
        return llvm::isInt<32>(bias) &&
               llvm::isInt<32>(std::abs(bias) + (sums.max - sums.min) * input);
      });
}
