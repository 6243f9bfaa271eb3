//===- Quantize.cpp - From real numbers to integers and back --------------===//

#include "Quantize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace rvp::onnx {

Tensor dequantize(const Tensor &integers, const Quantizer &quantizer) {
  return integers.with(integers.value,
                       Encoding{integers.type,
                                getRange(integers.type),
                                {{quantizer.scale, quantizer.zeroPoint}}});
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

Scalar quantizeByDivision(Scalar x, Scalar scale, Scalar zeroPoint,
                          ElementType type) {
  constexpr int kBeyondAll = 1 << 17;
  Scalar steps = x.toFloat(64) / scale;
  // With the bound on the left, NaN gives the lowest value.
  steps = min(max(steps.like(-kBeyondAll), steps), kBeyondAll);
  Interval range = getRange(type);
  return clamp(steps.apply<math::RoundEvenOp>().floatToInt() + zeroPoint,
               range.min, range.max)
      .toInt(getStoredBits(type));
}

/// Divides the significands as integers, since a float division is a long call
/// on a core with no FPU and rounds before we do. An estimate of the quotient
/// is within a half, and the exact remainder then says which way to round.
static Scalar quantizeBits(Scalar x, const Quantizer &out) {
  constexpr int32_t kFraction = 23, kOne = 1 << kFraction;
  auto scale = llvm::bit_cast<int32_t>(float(out.scale));
  int32_t bits = int32_t(getStoredBits(out.type));
  // Below a quarter of the scale all gives 0, and above this all saturates.
  int32_t least = ((scale >> kFraction) - 2) << kFraction;
  int32_t most = scale + (bits << kFraction);
  int64_t divisor = int64_t(scale % kOne + kOne) << 2;

  Scalar word = x.toBits();
  Scalar size = clamp(word & INT32_MAX, least, most) - least;
  Scalar exponent = size >> kFraction;
  Scalar significand = (size & (kOne - 1)) | kOne;
  // The dividend, `significand << exponent`, may wrap; the remainder is small.
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value inverse =
      word.like((int64_t(1) << (32 + kFraction)) / divisor).getValue();
  Scalar top(b,
             arith::MulSIExtendedOp::create(b, significand.getValue(), inverse)
                 .getHigh());
  Scalar quotient = top >> (word.like(kFraction) - exponent);
  Scalar remainder = (significand << exponent) - quotient * divisor;
  Scalar steps =
      quotient +
      (remainder + (quotient & 1) > divisor / 2).toInt(32, /*isUnsigned=*/true);
  Scalar sign = word >> 31;
  Interval range = getRange(out.type);
  return clamp((steps ^ sign) - sign + out.zeroPoint, range.min, range.max)
      .toInt(bits);
}

static Value quantizeFloats(Builder &b, Value floats, const Quantizer &out) {
  bool isOrdinary = std::abs(std::ilogb(out.scale)) < 100;
  return b.map(floats, [&](Scalar x) {
    if (isOrdinary && !x.getType().isF64())
      return quantizeBits(x.toFloat(), out);
    return quantizeByDivision(x, Scalar::get(b, b.getF64Type(), out.scale),
                              Scalar::get(b, b.getI32Type(), out.zeroPoint),
                              out.type);
  });
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

namespace {
/// Quantises encoded floats. Each way returns null, having built nothing, if it
/// does not apply.
class Requantizer {
public:
  Requantizer(Builder &builder, const Tensor &reals, const Quantizer &out);
  Value build();

private:
  using Columns = SmallVector<SmallVector<int64_t>>;
  using Formula = function_ref<Scalar(Scalar, Scalars)>;

  Value buildTable();
  Value buildSum(const Encoding::Addend &addend);
  Value buildShift();
  Value buildScale();
  Value buildScaleWithTies();
  Value buildSearch();

  /// Adds the four numbers of each channel's form to `columns`.
  bool fitScales(Ties ties, int64_t zeroPoint, Columns &columns) const;
  /// Applies `formula` to each integer and its channel's entry of each column.
  Value mapChannels(Columns columns, Formula formula);
  Scalar store(Scalar x) const {
    return clamp(x, results.min, results.max).toInt(getStoredBits(out.type));
  }

  Builder &b;
  Value integers;
  const Encoding &in;
  Quantizer out;
  Interval results;
  SmallVector<Staircase> channels;
  /// -1 for a channel whose line falls, and so is read from the other end.
  SmallVector<int64_t> signs;
};
} // namespace

/// A 64-bit sum is clamped to this, if that changes no result.
constexpr int64_t kLargestSum = 1 << 30;

Requantizer::Requantizer(Builder &builder, const Tensor &reals,
                         const Quantizer &out)
    : b(builder), integers(reals.value), in(reals.getEncoding()), out(out),
      results{out(in.low), out(in.high)} {
  for (Line line : in.lines) {
    Interval inputs = in.range;
    if (in.stored == ElementType::Int64 &&
        out(line(-kLargestSum)) == out(line(inputs.min)) &&
        out(line(kLargestSum)) == out(line(inputs.max)))
      inputs = {-kLargestSum, kLargestSum};
    signs.push_back(line.scale < 0 ? -1 : 1);
    if (line.scale < 0) {
      line = {-line.scale, -line.zeroPoint, line.offset, line.divisor};
      inputs = {-inputs.max, -inputs.min};
    }
    channels.push_back({line, out.scale, inputs, results - out.zeroPoint});
  }
}

Value Requantizer::mapChannels(Columns columns, Formula formula) {
  columns.push_back(signs);
  Shape shape =
      getAxisShape(getRank(integers), in.axis, int64_t(channels.size()));
  SmallVector<Value> inputs{integers};
  for (ArrayRef<int64_t> column : columns)
    if (!llvm::all_equal(column))
      inputs.push_back(b.reshape(b.constant(column, 32), shape));
  return b.map(inputs, [&](Scalars elements) {
    Scalar x = widen(elements.consume_front(), in.stored);
    if (in.stored == ElementType::Int64)
      x = clamp(x, -kLargestSum, kLargestSum).toInt(32);
    SmallVector<Scalar> entries;
    for (ArrayRef<int64_t> column : columns)
      entries.push_back(llvm::all_equal(column) ? x.like(column.front())
                                                : elements.consume_front());
    return formula(x * entries.back(), entries);
  });
}

Value Requantizer::buildTable() {
  if (!in.isUniform() || getStoredBits(in.stored) != 8)
    return nullptr;
  auto function = [&](int32_t x) { return int32_t(out(in.decode(x))); };
  if (getStoredBits(out.type) == 8) {
    bool isIdentity = llvm::all_of(
        llvm::seq_inclusive(in.range.min, in.range.max),
        [&](int64_t x) { return uint8_t(function(int32_t(x)) - x) == 0; });
    return isIdentity ? integers
                      : b.lookUp(integers, isUnsigned(in.stored), function);
  }
  SmallVector<int64_t> entries;
  for (int32_t byte : llvm::seq(256))
    entries.push_back(function(isUnsigned(in.stored) ? byte : int8_t(byte)));
  Value table = b.constant(entries, getStoredBits(out.type));
  return b.map(integers,
               [&](Scalar x) { return extract(table, x.toInt(32, true)); });
}

/// rvp-fit-linear-forms then looks for a single 32-bit sum with these results.
Value Requantizer::buildSum(const Encoding::Addend &addend) {
  std::optional<SumForm> found =
      fitSum(in.lines.front(), in.range, addend.line, getRange(addend.stored),
             out.scale, results - out.zeroPoint);
  if (!found)
    return nullptr;
  SumForm form = *found;
  return b.map({integers, addend.value}, [&](Scalars x) {
    Scalar lhs = widen(x[0], in.stored), rhs = widen(x[1], addend.stored);
    auto sum = [&](auto part) {
      return lhs * part(form.lhs) + (rhs * part(form.rhs) + part(form.addend));
    };
    // Halfwords leave room for fewer of the low bits.
    bool isBytes = isIn(in.stored, kBytes) && isIn(addend.stored, kBytes);
    int64_t dropped = isBytes ? 0 : 7;
    auto high = [](int64_t number) { return number >> SumForm::kSplit; };
    auto low = [&](int64_t number) {
      return (number & ((1 << SumForm::kSplit) - 1)) >> dropped;
    };
    Scalar t = sum(high);
    t = t + (sum(low) >> (SumForm::kSplit - dropped));
    if (form.nudge)
      t = t + ((t >> form.shift) & 1);
    return store((t >> form.shift) + out.zeroPoint);
  });
}

Value Requantizer::buildShift() {
  Columns columns(3);
  for (const Staircase &channel : channels) {
    std::optional<ShiftForm> form = fitShift(channel);
    if (!form)
      return nullptr;
    columns[0].push_back(form->factor);
    columns[1].push_back(form->addend);
    columns[2].push_back(form->shift);
  }
  return mapChannels(columns, [&](Scalar x, Scalars form) {
    Scalar t = x * form[0] + form[1];
    return store(((t + ((t >> form[2]) & 1)) >> form[2]) + out.zeroPoint);
  });
}

bool Requantizer::fitScales(Ties ties, int64_t zeroPoint,
                            Columns &columns) const {
  bool isByte = getStoredBits(out.type) == 8;
  SmallVector<ScaleForm> forms;
  for (const Staircase &channel : channels) {
    std::optional<ScaleForm> form =
        isByte ? fitScale(channel, ties) : approximateScale(channel);
    if (!form)
      return false;
    forms.push_back(*form);
  }
  if (isByte)
    shareShift(channels, ties, forms);
  size_t first = columns.size();
  columns.resize(first + 4);
  for (const ScaleForm &form : forms) {
    columns[first].push_back(form.before);
    columns[first + 1].push_back(form.multiplier);
    columns[first + 2].push_back(form.shift);
    columns[first + 3].push_back(form.after + zeroPoint);
  }
  return true;
}

static Scalar applyScale(Scalar x, Scalars form) {
  ImplicitLocOpBuilder &b = x.getBuilder();
  Value sum = (x + form[0]).getValue();
  return Scalar(b, tosa::ApplyScaleOp::create(
                       b, x.getType(), sum, form[1].getValue(),
                       form[2].toInt(8).getValue(),
                       tosa::RoundingMode::SINGLE_ROUND)) +
         form[3];
}

Value Requantizer::buildScale() {
  Columns columns;
  if (!fitScales(Ties::Even, out.zeroPoint, columns))
    return nullptr;
  return mapChannels(columns, [&](Scalar x, Scalars form) {
    return store(applyScale(x, form));
  });
}

/// Where rounding up and rounding down differ, takes the even one.
Value Requantizer::buildScaleWithTies() {
  Columns columns;
  if (!fitScales(Ties::Up, 0, columns) || !fitScales(Ties::Down, 0, columns))
    return nullptr;
  return mapChannels(columns, [&](Scalar x, Scalars forms) {
    Interval bounds = results - out.zeroPoint;
    Scalar up = clamp(applyScale(x, forms), bounds.min, bounds.max);
    Scalar down = applyScale(x, forms.drop_front(4));
    down = clamp(down, bounds.min, bounds.max);
    return store(max(down, min(up, down + (down & 1))) + out.zeroPoint);
  });
}

/// Bisects the thresholds themselves, which always works for a byte.
Value Requantizer::buildSearch() {
  if (getStoredBits(out.type) != 8)
    return nullptr;
  SmallVector<int64_t> starts, lastInputs;
  for (const Staircase &channel : channels) {
    starts.push_back(int64_t(lastInputs.size()));
    for (int64_t threshold : findThresholds(channel, Ties::Even))
      lastInputs.push_back(threshold - 1);
    lastInputs.resize(starts.back() + 256, INT32_MAX);
  }
  Value table = b.constant(lastInputs, 32);
  return mapChannels({starts}, [&](Scalar x, Scalars start) {
    Scalar at = start[0];
    for (int stride = 128; stride > 0; stride /= 2)
      at = select(x > extract(table, at + (stride - 1)), at + stride, at);
    return store(at - start[0] + results.min);
  });
}

Value Requantizer::build() {
  if (in.addend)
    return buildSum(*in.addend);
  if (Value table = buildTable())
    return table;
  if (in.isLinear() && in.isUniform() && in.stored == out.type &&
      in.lines.front() == Line{out.scale, out.zeroPoint})
    return integers;
  if (llvm::any_of(channels, [](const Staircase &channel) {
        return channel.inputs.getMagnitude() >= INT32_MAX ||
               !std::isfinite(channel.line(1));
      }))
    return nullptr;
  if (in.stored == ElementType::Int64 &&
      llvm::any_of(channels, [](const Staircase &channel) {
        return channel.inputs.getMagnitude() > kLargestSum;
      }))
    return nullptr;
  for (auto way : {&Requantizer::buildShift, &Requantizer::buildScale,
                   &Requantizer::buildScaleWithTies, &Requantizer::buildSearch})
    if (Value result = (this->*way)())
      return result;
  return nullptr;
}

/// Shifts the integers so that one counts for about 1/4096 of a 16-bit step.
/// Products of halfwords then fit 32 bits, and an offset is near a whole number
/// of them.
static Tensor shiftToFit(Builder &b, const Tensor &reals,
                         const Quantizer &out) {
  Encoding encoding = reals.getEncoding();
  double slope = 0;
  for (const Line &line : encoding.lines)
    slope = std::max(slope, std::abs(line.scale) / double(line.divisor));
  slope /= out.scale;
  if (getStoredBits(out.type) != 16 || encoding.addend ||
      !encoding.table.empty() || !std::isnormal(slope))
    return {};
  int room = 29 - llvm::bit_width(uint64_t(encoding.range.getMagnitude()));
  int left = std::clamp(std::ilogb(slope) + 13, -30, std::max(room, 0));
  if (left == 0)
    return {};

  double unit = std::ldexp(1.0, -left);
  // Dropped bits are half a unit on average.
  double middle = std::max(unit - 1, 0.0) / 2;
  for (Line &line : encoding.lines)
    line = {line.scale * unit, 0,
            line.offset + line.scale * (middle - double(line.zeroPoint)),
            line.divisor};
  for (int64_t *end : {&encoding.range.min, &encoding.range.max})
    *end = left > 0 ? *end * (int64_t(1) << left) : *end >> -left;
  ElementType stored = encoding.stored;
  bool staysWide = !encoding.range.fits(31);
  encoding.stored = staysWide ? ElementType::Int64 : ElementType::Int32;
  Value shifted = b.map(reals.value, [&](Scalar x) {
    x = widen(x, stored);
    return (left > 0 ? x << left : x >> -left).toInt(staysWide ? 64 : 32);
  });
  return reals.with(shifted, encoding);
}

Tensor quantize(Builder &builder, const Tensor &reals,
                const Quantizer &quantizer) {
  if (reals.isConstant())
    return builder.arrange(
        builder.getIntegerTensor(
            llvm::map_to_vector(builder.readReals(reals), quantizer),
            reals.getShape(), quantizer.type),
        reals.order);
  llvm::scope_exit restore(
      [&, loc = builder.getLoc()] { builder.setLoc(loc); });
  if (reals.layer)
    builder.setLoc(reals.layer);
  Value integers, floats = reals.value;
  if (reals.encoding)
    integers = Requantizer(builder, reals, quantizer).build();
  if (reals.encoding && !integers)
    if (Tensor shifted = shiftToFit(builder, reals, quantizer))
      integers = Requantizer(builder, shifted, quantizer).build();
  if (reals.encoding && !integers)
    floats = builder.decode(reals, ElementType::Double).value;
  return reals.with(integers ? integers
                             : quantizeFloats(builder, floats, quantizer),
                    quantizer.type);
}

} // namespace rvp::onnx
