//===- Spectrum.cpp - From samples to frequencies -------------------------===//

#include "CustomOperator.h"
#include "Fourier.h"
#include "OperatorTable.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace rvp::tflite {

/// Cuts the last axes of `tensor` to `sizes`, or fills them up with zeros.
static Value fitTo(Layer &layer, Value tensor, ArrayRef<int64_t> sizes) {
  Shape kept(getShape(tensor)), zeros(kept.size(), 0), added = zeros;
  for (auto [index, size] : llvm::enumerate(sizes)) {
    size_t axis = kept.size() - sizes.size() + index;
    kept[axis] = std::min(kept[axis], size);
    added[axis] = size - kept[axis];
  }
  return layer.pad(layer.slice(tensor, zeros, kept), zeros, added,
                   layer.getNumber(getElementTypeOrSelf(tensor), 0));
}

/// Applies `transform` to a matrix of the rows along the last axis.
static Value transformRows(Layer &layer, Value tensor,
                           function_ref<Value(Value)> transform) {
  Shape shape(getShape(tensor));
  Value rows = transform(layer.reshape(
      tensor, {countElements(shape) / shape.back(), shape.back()}));
  shape.back() = getShape(rows).back();
  return layer.reshape(rows, shape);
}

/// Checks that `input` has as many axes as `sizes`, and could have those sizes.
static LogicalResult checkLastAxes(Layer &layer, const Operand &input,
                                   ArrayRef<int64_t> sizes) {
  if (input.getRank() < int64_t(sizes.size()))
    return layer.checkRank(input, int64_t(sizes.size()));
  Shape shape(input.getShape().drop_back(sizes.size()));
  llvm::append_range(shape, sizes);
  return layer.checkNewShape(shape);
}

static LogicalResult importRfft2D(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> lengths = layer.getIntegers(1, 2);
  if (failed(lengths) ||
      failed(checkFftLength(layer, lengths->front(), /*isReal=*/false)) ||
      failed(checkFftLength(layer, lengths->back(), /*isReal=*/true)) ||
      failed(checkLastAxes(layer, input, *lengths)))
    return failure();
  Value spectra = transformRows(
      layer, fitTo(layer, input.value, *lengths),
      [&](Value rows) { return buildRealFft(layer, rows, /*isPacked=*/true); });
  Shape swapped = llvm::to_vector(llvm::seq(input.getRank()));
  std::swap(swapped.back(), swapped[swapped.size() - 2]);
  spectra = transformRows(
      layer, layer.transpose(spectra, swapped),
      [&](Value columns) { return buildComplexFft(layer, columns); });
  return layer.yield(layer.transpose(spectra, swapped));
}

/// Returns the length of a complex64, whose squares may be out of range.
static Scalar getMagnitude(Scalar x) {
  Scalar re = getRealPart(x), im = getImaginaryPart(x);
  Scalar size = re.toBits() & INT32_MAX;
  size = max(size, im.toBits() & INT32_MAX);
  // Powers of two that bring the larger part near 1, and back.
  constexpr int32_t kOne = 127 << 23;
  Scalar power = clamp(size & kInfinityBits, 1 << 23, 253 << 23);
  Scalar inverse = (power.like(2 * kOne) - power).fromBits();
  re = re * inverse;
  im = im * inverse;
  Scalar square = re * re;
  return (square + im * im).apply<math::SqrtOp>() * power.fromBits();
}

template <Scalar (*Part)(Scalar)>
static LogicalResult importPart(Layer &layer) {
  return layer.yield(layer.map(layer.getInput(0).value, Part));
}

static LogicalResult importRfft(Layer &layer) {
  Operand input = layer.getInput(0);
  int64_t length = CustomOptions(layer).getInteger("fft_length", 0);
  if (failed(checkFftLength(layer, length, /*isReal=*/true)) ||
      failed(checkLastAxes(layer, input, length)))
    return failure();
  if (input.getShape().back() > length)
    return layer.refuse("a row of {0} does not fit an FFT of {1}",
                        input.getShape().back(), length);
  return layer.yield(
      transformRows(layer, fitTo(layer, input.value, length), [&](Value rows) {
        return buildRealFft(layer, rows, /*isPacked=*/false);
      }));
}

static LogicalResult importIrfft(Layer &layer) {
  Operand input = layer.getInput(0);
  int64_t length = CustomOptions(layer).getInteger("fft_length", 0);
  if (failed(checkFftLength(layer, length, /*isReal=*/true)) ||
      failed(checkLastAxes(layer, input, length)))
    return failure();
  if (input.getShape().back() != length + 2)
    return layer.refuse("an FFT of {0} needs rows of {1}, but they have {2}",
                        length, length + 2, input.getShape().back());
  Value samples = transformRows(layer, input.value, [&](Value rows) {
    return buildInverseRealFft(layer, rows);
  });
  if (input.isFloat())
    samples = layer.map(samples, [&](Scalar x) { return x / length; });
  return layer.yield(samples);
}

static LogicalResult importWindow(Layer &layer) {
  Operand input = layer.getInput(0), window = layer.getInput(1);
  int64_t shift = CustomOptions(layer).getInteger("shift", 0, 31);
  if (failed(layer.checkType(window, TensorType::INT16)) ||
      failed(layer.checkRank(window, 1)))
    return failure();
  int64_t count = countElements(input.getShape()), size = window.getShape()[0];
  if (count % size != 0)
    return layer.refuse("an input of shape {0} does not divide into windows of "
                        "{1}",
                        toString(input.getShape()), size);
  Value result = layer.map(
      {layer.reshape(input.value, {count / size, size}), window.value},
      [&](Scalars x) {
        Scalar sample = x[0].toInt(32);
        return clamp((sample * x[1].toInt(32)) >> shift, INT16_MIN, INT16_MAX)
            .toInt(16);
      });
  return layer.yield(layer.reshape(result, input.getShape()));
}

/// Shifts the samples as far left as they go, and gives that distance too.
static LogicalResult importAutoScale(Layer &layer) {
  Operand input = layer.getInput(0);
  if (failed(layer.checkRank(input, 1)))
    return failure();
  // As in the reference, the size of -32768 wraps and the search starts anew.
  // Models are trained on features that have this in them.
  Value peak =
      layer.reduce(input.value, 0, layer.getI32IntegerAttr(0), [](Scalars x) {
        Scalar sample = x[0].toInt(32), negated = -sample;
        Scalar other =
            select(negated > x[1], negated.toInt(16).toInt(32), x[1]);
        return select(sample > x[1], sample, other);
      });
  Value shift = layer.map(layer.reshape(peak, {}), [](Scalar x) {
    Scalar room = countLeadingZeros(x) - 17;
    return select(x > 0, room, 0);
  });
  Value scaled = layer.map({input.value, shift}, [](Scalars x) {
    return (x[0].toInt(32) << x[1]).toInt(16);
  });
  return layer.yield({scaled, shift});
}

static LogicalResult importEnergy(Layer &layer) {
  Operand input = layer.getInput(0);
  if (failed(layer.checkRank(input, 1)))
    return failure();
  int64_t bins = input.getShape()[0] / 2;
  CustomOptions options(layer);
  int64_t start = options.getInteger("start_index", 0, bins - 1);
  int64_t end = options.getInteger("end_index", start + 1, bins);
  if (!layer.getRefusal().empty())
    return failure();
  int64_t count = end - start;
  Value pairs = layer.reshape(
      layer.sliceAxis(input.value, 0, 2 * start, 2 * count), {count, 2});
  auto part = [&](int64_t index) {
    return Access{
        pairs, {layer.getAffineDimExpr(0), layer.getAffineConstantExpr(index)}};
  };
  Value energy = layer.generate(count, {part(0), part(1)}, [](Scalars x) {
    Scalar re = x[0].toInt(32), im = x[1].toInt(32), square = re * re;
    return square + im * im;
  });
  // The kernel takes any output that reaches the last index.
  ArrayRef<int64_t> stored = layer.getOutput().shape;
  if (stored.size() == 1 && stored.front() >= end)
    bins = stored.front();
  if (failed(layer.checkNewShape(bins)))
    return failure();
  return layer.yield(
      layer.pad(energy, start, bins - end, layer.getI32IntegerAttr(0)));
}

ArrayRef<OperatorInfo> getSpectrumOperators() {
  constexpr TypeSet kSamples = kInt16 | kInt32 | kFloat;
  constexpr const char *kLengths =
      "An even length with no prime factor above 5";
  constexpr Signature kPart = {1, 0, kFloat};
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::COMPLEX_ABS, importPart<getMagnitude>, kPart, kComplex,
       Code::Scalar},
      {Opcode::IMAG, importPart<getImaginaryPart>, kPart, kComplex,
       Code::Scalar},
      {Opcode::REAL, importPart<getRealPart>, kPart, kComplex, Code::Scalar},
      {Opcode::RFFT2D,
       importRfft2D,
       {2, 0, kComplex},
       kFloat,
       Code::Scalar,
       kLengths},
      {Opcode::CUSTOM,
       importAutoScale,
       {1, 0, kInt16 | kInt32, 2},
       kInt16,
       Code::Scalar,
       "",
       "SignalFftAutoScale"},
      {Opcode::CUSTOM,
       importEnergy,
       {1, 0, kUInt32},
       kInt16,
       Code::Scalar,
       "Zero outside its range of indices",
       "SignalEnergy"},
      {Opcode::CUSTOM,
       importIrfft,
       {},
       kSamples,
       Code::Scalar,
       kLengths,
       "SignalIrfft"},
      {Opcode::CUSTOM,
       importRfft,
       {},
       kSamples,
       Code::Scalar,
       kLengths,
       "SignalRfft"},
      {Opcode::CUSTOM,
       importWindow,
       {2},
       kInt16,
       Code::Scalar,
       "",
       "SignalWindow"},
  };
  return kOperators;
}

} // namespace rvp::tflite
