//===- FilterBank.cpp - From frequencies to features ----------------------===//
//
// The integers here are unsigned, and wrap as they do in TFLite Micro.
//
//===----------------------------------------------------------------------===//

#include "CustomOperator.h"
#include "OperatorTable.h"
#include "ScalarLoops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

static Scalar toWide(Scalar x) { return x.toInt(64, /*isUnsigned=*/true); }

static Scalar isBelow(Scalar x, const Term &bound) {
  ImplicitLocOpBuilder &builder = x.getBuilder();
  return {builder,
          arith::CmpIOp::create(builder, arith::CmpIPredicate::ult,
                                x.getValue(), x.like(bound).getValue())};
}

/// Returns the elements of a constant vector of int16, which has at least
/// `count` of them.
static FailureOr<Shape> getTable(Layer &layer, size_t index, int64_t count) {
  Operand table = layer.getInput(index);
  if (failed(layer.checkType(table, TensorType::INT16)) ||
      failed(layer.checkRank(table, 1)) || failed(layer.checkConstant(table)))
    return failure();
  if (table.getShape()[0] < count)
    return layer.refuse("'{0}' must have at least {1} elements, but has {2}",
                        table.tensor->name, count, table.getShape()[0]);
  return llvm::to_vector_of<int64_t>(
      getConstant(table.value).getValues<int16_t>());
}

/// A channel is the sum of two neighbouring bands of frequencies: one on which
/// its filter rises, and one on which it falls.
static LogicalResult importFilterBank(Layer &layer) {
  constexpr int64_t kMaxTerms = 1 << 20;
  Operand input = layer.getInput(0);
  int64_t channels = CustomOptions(layer).getInteger("num_channels", 1);
  FailureOr<Shape> falling = getTable(layer, 1, 1),
                   rising = getTable(layer, 2, 1),
                   firstBins = getTable(layer, 3, channels + 1),
                   firstWeights = getTable(layer, 4, channels + 1),
                   widths = getTable(layer, 5, channels + 1);
  if (failed(layer.checkRank(input, 1)) || !layer.getRefusal().empty())
    return failure();

  // The terms of all channels, without the zeros that pad the file's tables.
  Shape bins, weights, bounds = {0};
  int64_t numTerms = 0;
  auto addBand = [&](int64_t band, const Shape &slope) {
    int64_t bin = (*firstBins)[band], at = (*firstWeights)[band];
    for (int64_t end = at + (*widths)[band]; at < end; ++at, ++bin) {
      if (at < 0 || at >= int64_t(slope.size()))
        return layer.refuse("band {0} needs weight {1}, but there are {2}",
                            band, at, slope.size());
      if (++numTerms > kMaxTerms)
        return layer.refuse("its bands are over the limit of {0} weights",
                            kMaxTerms);
      if (slope[at] == 0)
        continue;
      if (bin < 0 || bin >= input.getShape()[0])
        return layer.refuse("band {0} needs frequency {1}, but there are {2}",
                            band, bin, input.getShape()[0]);
      bins.push_back(bin);
      weights.push_back(slope[at]);
    }
    return success();
  };
  for (int64_t channel = 0; channel < channels; ++channel) {
    if (failed(addBand(channel, *rising)) ||
        failed(addBand(channel + 1, *falling)))
      return failure();
    bounds.push_back(int64_t(bins.size()));
  }
  if (bins.empty())
    return layer.yield(layer.fill(channels, layer.getI64IntegerAttr(0)));

  Value binTable = layer.constant(bins, 16),
        weightTable = layer.constant(weights, 16),
        boundTable = layer.constant(bounds, 32);
  auto addTerm = [&](Scalar term, const Carried &sum) {
    Scalar bin = extract(binTable, term).toInt(32, /*isUnsigned=*/true);
    Scalar energy = toWide(extract(input.value, bin));
    Scalar product = energy * extract(weightTable, term).toInt(64);
    return Carried{(product + Scalar(layer, sum[0])).getValue()};
  };
  return layer.yield(forEach(
      layer, channels, layer.empty(channels, layer.getI64Type()),
      [&](Scalar channel, Value sums) {
        Value zero = Scalar::get(layer, layer.getI64Type(), 0).getValue();
        Scalar begin = extract(boundTable, channel);
        Scalar end = extract(boundTable, channel + 1);
        return store(sums, channel,
                     {layer, forEach(layer, begin, end, {zero}, addTerm)[0]});
      }));
}

static Scalar divide(Scalar x, Scalar divisor) {
  return x.apply<arith::DivUIOp>(divisor.getValue());
}

/// Returns the nearest integer to the root of 64 bits.
static Scalar getSquareRoot(Scalar x) {
  // Newton's method finds the root of the leading 31 or 32 bits. Its first
  // guess is within a quarter, so three steps leave it at most 1 too large.
  Scalar positive = max(x, 1, /*isUnsigned=*/true);
  Scalar shift = countLeadingZeros(positive) & ~1, normal = positive << shift;
  Scalar top = shiftRightLogical(normal, 32).toInt(32);
  Scalar high = shiftRightLogical(top, 17) + (1 << 15);
  for (int step = 0; step < 3; ++step)
    high = (high + divide(top, high)) >> 1;
  high = min(high, UINT16_MAX);
  high = high - isBelow(top, high * high).toInt(32, /*isUnsigned=*/true);

  // One step of long division gives the other 16 bits, again at most 1 over.
  Scalar rest = (top - high * high) << 15;
  Scalar low = divide(rest | shiftRightLogical(normal.toInt(32), 17), high);
  low = min(low, UINT16_MAX);
  Scalar root = shiftRightLogical((high << 16) | low, (shift >> 1).toInt(32));
  auto square = [](Scalar y) {
    Scalar wide = toWide(y);
    return wide * wide;
  };
  root = root - isBelow(x, square(root)).toInt(32, /*isUnsigned=*/true);

  // A root is not rounded up past half the bits of 32, or of 64.
  Scalar excess = x - square(root), isNearer = isBelow(toWide(root), excess);
  Scalar hasRoom = root != UINT16_MAX;
  hasRoom = hasRoom & (root != -1);
  return root + (isNearer & hasRoom).toInt(32, /*isUnsigned=*/true);
}

static LogicalResult importSquareRoot(Layer &layer) {
  Operand input = layer.getInput(0), shift = layer.getInput(1);
  if (failed(layer.checkRank(input, 1)) ||
      failed(layer.checkType(shift, TensorType::INT32)) ||
      failed(layer.getIndices(1, 1)))
    return failure();
  return layer.yield(
      layer.map({input.value, layer.reshape(shift.value, {})}, [](Scalars x) {
        Scalar root = getSquareRoot(x[0]);
        return shiftRightLogical(root, x[1] & 31);
      }));
}

/// Follows the noise of each channel, and gives the signal without it, then the
/// noise.
static LogicalResult importSpectralSubtraction(Layer &layer) {
  Operand input = layer.getInput(0);
  CustomOptions options(layer);
  int64_t channels = options.getInteger("num_channels", 1);
  int64_t up = options.getInteger("smoothing_bits", 0, 31);
  int64_t down = options.getInteger("spectral_subtraction_bits", 0, 63);
  int64_t floor = options.getInteger("min_signal_remaining", 0);
  if (failed(layer.checkShape(input, channels)))
    return failure();
  auto alternate = [&](const char *even, const char *odd) {
    int64_t pair[] = {options.getInteger(even, 0), options.getInteger(odd, 0)};
    Shape values;
    for (int64_t channel = 0; channel < channels; ++channel)
      values.push_back(pair[channel % 2]);
    return layer.constant(values, 32);
  };
  Value ofSignal = alternate("smoothing", "alternate_smoothing");
  Value ofNoise =
      alternate("one_minus_smoothing", "alternate_one_minus_smoothing");

  HiddenState state(layer, 1, channels, layer.getI32Type());
  Value noise =
      layer.map({input.value, ofSignal, state.read(), ofNoise}, [&](Scalars x) {
        Scalar signal = x[0] << up, fresh = toWide(signal), kept = toWide(x[2]);
        fresh = fresh * toWide(x[1]);
        Scalar next =
            shiftRightLogical(fresh + kept * toWide(x[3]), down).toInt(32);
        return options.getFlag("clamping")
                   ? min(next, signal, /*isUnsigned=*/true)
                   : next;
      });
  state.write(noise);
  Value clean = layer.map({input.value, noise}, [&](Scalars x) {
    Scalar signal = x[0] << up;
    Scalar rest =
        shiftRightLogical(signal - min(x[1], signal, /*isUnsigned=*/true), up);
    return max(rest, shiftRightLogical(toWide(x[0]) * floor, down).toInt(32),
               /*isUnsigned=*/true);
  });
  return layer.yield({clean, noise});
}

/// Per-channel amplitude normalisation: divides the signal by a power of the
/// noise, and compresses the quotient.
static LogicalResult importPcan(Layer &layer) {
  Operand input = layer.getInput(0), noise = layer.getInput(1);
  int64_t shift = CustomOptions(layer).getInteger("snr_shift", 0, 63);
  // The gains of 0, 1 and 2, then a parabola for each further octave.
  constexpr int64_t kNumGains = 125;
  if (failed(layer.checkRank(input, 1)) ||
      failed(layer.checkType(noise, TensorType::UINT32)) ||
      failed(layer.checkShape(noise, input.getShape())) ||
      failed(getTable(layer, 2, kNumGains)))
    return failure();
  auto entry = [&](Scalar index) {
    return extract(layer.getInput(2).value, index).toInt(32);
  };
  return layer.yield(layer.map({input.value, noise.value}, [&](Scalars x) {
    Scalar zeros = countLeadingZeros(x[1] | 2);
    Scalar first = zeros.like(122) - zeros * 4;
    Scalar fraction = shiftRightLogical(x[1] << zeros, 21) & 0x3ff;
    Scalar slope = (entry(first + 2) * fraction) >> 5;
    slope = slope + (entry(first + 1) << 5);
    Scalar gain = (slope * fraction + (1 << 14)) >> 15;
    gain = (gain + entry(first)).toInt(16).toInt(32);
    Scalar listed = entry(min(x[1], 2, /*isUnsigned=*/true));
    gain = toWide(select(isBelow(x[1], 3), listed, gain));
    // The ratio has 12 fraction bits, and the result 6.
    Scalar ratio = shiftRightLogical(toWide(x[0]) * gain, shift).toInt(32);
    Scalar squared = shiftRightLogical(ratio * ratio, 20);
    Scalar linear = shiftRightLogical(ratio, 6) - 64;
    return select(isBelow(ratio, 2 << 12), squared, linear);
  }));
}

static LogicalResult importBandLog(Layer &layer) {
  CustomOptions options(layer);
  int64_t up = options.getInteger("input_correction_bits", 0, 31);
  int64_t scale = options.getInteger("output_scale", 0);
  // Logarithms have 16 fraction bits. The table has log2(1 + f) - f.
  constexpr int64_t kHalf = 1 << 15, kLn2 = 45426, kSegments = 128;
  Shape bulges;
  for (int64_t i = 0; i <= kSegments; ++i) {
    double f = double(i) / kSegments;
    bulges.push_back(std::llround(std::ldexp(std::log2(1 + f) - f, 16)));
  }
  Value table = layer.constant(bulges, 16);
  return layer.yield(layer.map(layer.getInput(0).value, [&](Scalar x) {
    x = max(x << up, 1, /*isUnsigned=*/true);
    Scalar zeros = countLeadingZeros(x);
    Scalar fraction = shiftRightLogical(x << zeros, 15) & 0xffff;
    Scalar bulge = extract(table, fraction >> 9).toInt(32);
    Scalar rise = extract(table, (fraction >> 9) + 1).toInt(32) - bulge;
    bulge = bulge + ((rise * (fraction & 511)) >> 16);
    Scalar binary = ((zeros.like(31) - zeros) << 16) + fraction + bulge;
    Scalar natural = ((toWide(binary) * kLn2 + kHalf) >> 16).toInt(32);
    return min(shiftRightLogical(natural * scale + kHalf, 16), INT16_MAX)
        .toInt(16);
  }));
}

ArrayRef<OperatorInfo> getFilterBankOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::CUSTOM,
       importFilterBank,
       {6, 0, kUInt64},
       kUInt32,
       Code::Scalar,
       "Constant bands and weights",
       "SignalFilterBank"},
      {Opcode::CUSTOM,
       importBandLog,
       {1, 0, kInt16},
       kUInt32,
       Code::Scalar,
       "",
       "SignalFilterBankLog"},
      {Opcode::CUSTOM,
       importSpectralSubtraction,
       {1, 0, 0, 2},
       kUInt32,
       Code::Scalar,
       "",
       "SignalFilterBankSpectralSubtraction"},
      {Opcode::CUSTOM,
       importSquareRoot,
       {2, 0, kUInt32},
       kUInt64,
       Code::Scalar,
       "",
       "SignalFilterBankSquareRoot"},
      {Opcode::CUSTOM,
       importPcan,
       {3},
       kUInt32,
       Code::Scalar,
       "Constant gains",
       "SignalPCAN"},
  };
  return kOperators;
}

} // namespace rvp::tflite
