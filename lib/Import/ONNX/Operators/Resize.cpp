//===- Resize.cpp - Resizing, one axis at a time --------------------------===//

#include "../OperatorTable.h"
#include "../Quantize.h"

using namespace mlir;

namespace rvp::onnx {

namespace {
struct ResizedAxis {
  int64_t axis, inputSize, outputSize;
  double scale;
};

/// For each tap and each output, the input that it reads and its weight.
struct Taps {
  SmallVector<SmallVector<int64_t>> places;
  SmallVector<SmallVector<double>> weights;
};
} // namespace

static LogicalResult readAxes(Node &node,
                              SmallVectorImpl<ResizedAxis> &resized) {
  Tensor x = node.inputs[0];
  Shape axes = node.resolveAxes(
      node.getIntegers("axes", Tensor::getPlainOrder(x.getRank())),
      x.getRank());
  bool hasSizes = node.getInput(3) && node.inputs[3].getNumElements() != 0;
  size_t index = hasSizes ? 3 : 2;
  if (!node.getInput(index))
    return node.refuse("it has neither scales nor sizes");
  if (node.isRefused() || failed(node.checkConstant(index)) ||
      failed(node.checkType(index, hasSizes ? kIndex : kReal)) ||
      failed(node.checkShape(index, int64_t(axes.size()))))
    return failure();
  SmallVector<double> numbers = node.readReals(node.inputs[index]);
  for (auto [axis, number] : llvm::zip_equal(axes, numbers))
    resized.push_back({axis, x.getSize(axis), 0,
                       hasSizes ? number / double(x.getSize(axis)) : number});

  StringRef policy = node.getChoice("keep_aspect_ratio_policy",
                                    {"stretch", "not_larger", "not_smaller"});
  double least = INFINITY, most = 0;
  for (const ResizedAxis &axis : resized) {
    least = std::min(least, axis.scale);
    most = std::max(most, axis.scale);
  }
  Shape shape = x.getShape();
  for (ResizedAxis &axis : resized) {
    if (hasSizes && policy != "stretch")
      axis.scale = policy == "not_larger" ? least : most;
    double size = axis.scale * double(axis.inputSize);
    size = hasSizes ? std::round(size) : std::floor(size);
    constexpr double kLongest = 1 << 20;
    if (!(size >= 1 && size <= kLongest))
      return node.refuse(
          "axis {0} would have size {1:e}, but must have 1 to 2^20", axis.axis,
          size);
    shape[axis.axis] = axis.outputSize = int64_t(size);
  }
  // Shrinking first leaves the least to store and to do.
  llvm::sort(resized, [](const ResizedAxis &a, const ResizedAxis &b) {
    return std::pair(a.scale, a.axis) < std::pair(b.scale, b.axis);
  });
  return node.checkNewShape(shape);
}

/// Returns where output `index` lies in the input.
static double getSource(const ResizedAxis &axis, int64_t index,
                        StringRef mode) {
  auto at = double(index), inputs = double(axis.inputSize),
       outputs = double(axis.outputSize);
  double source = (at + 0.5) / axis.scale - 0.5;
  if (mode == "asymmetric")
    source = at / axis.scale;
  else if (mode == "align_corners")
    source = outputs == 1 ? 0 : at * (inputs - 1) / (outputs - 1);
  else if (mode == "tf_half_pixel_for_nn")
    source += 0.5;
  else if (mode == "half_pixel_symmetric")
    source += (inputs - outputs / axis.scale) / 2;
  else if (mode == "pytorch_half_pixel" && outputs == 1)
    source = 0;
  // A ratio of sizes can be exactly a half, which its float64 may miss.
  double halves = std::round(2 * source);
  return std::abs(2 * source - halves) < 1e-9 ? halves / 2 : source;
}

static int64_t getNearest(double source, StringRef rounding) {
  if (rounding == "floor" || rounding == "ceil")
    return int64_t(rounding == "floor" ? std::floor(source)
                                       : std::ceil(source));
  return int64_t(rounding == "round_prefer_ceil" ? std::floor(source + 0.5)
                                                 : std::ceil(source - 0.5));
}

static double getCubicWeight(double distance, double a) {
  if (distance <= 1)
    return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((distance - 5) * distance + 8) * distance * a - 4 * a;
}

static Taps getTaps(Node &node, const ResizedAxis &axis, StringRef mode) {
  StringRef coordinates = node.getChoice(
      "coordinate_transformation_mode",
      {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
       "align_corners", "asymmetric", "tf_half_pixel_for_nn"});
  StringRef rounding =
      node.getChoice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                      "floor", "ceil"});
  double cubic = node.getReal("cubic_coeff_a", -0.75);
  bool excludesOutside = node.getInteger("exclude_outside", 0);
  int64_t count = mode == "nearest" ? 1 : mode == "linear" ? 2 : 4;
  Taps taps;
  taps.places.resize(count);
  taps.weights.resize(count);
  for (int64_t index : llvm::seq(axis.outputSize)) {
    double source = getSource(axis, index, coordinates), total = 0;
    int64_t first = count == 1 ? getNearest(source, rounding)
                               : int64_t(std::floor(source)) - count / 2 + 1;
    for (int64_t tap : llvm::seq(count)) {
      int64_t place = std::clamp<int64_t>(first + tap, 0, axis.inputSize - 1);
      double distance = std::abs(double(first + tap) - source);
      double weight =
          count == 4 ? getCubicWeight(distance, cubic) : 1 - distance;
      if (excludesOutside && place != first + tap)
        weight = 0;
      taps.places[tap].push_back(place);
      taps.weights[tap].push_back(weight);
      total += weight;
    }
    for (SmallVector<double> &weights : taps.weights)
      weights.back() /= excludesOutside && total != 0 ? total : 1;
  }
  return taps;
}

/// Returns the least integer that makes all weights whole, or 0.
static int64_t findDenominator(const Taps &taps) {
  constexpr int64_t kLargest = 1 << 11;
  for (int64_t denominator : llvm::seq_inclusive<int64_t>(1, kLargest))
    if (llvm::all_of(taps.weights, [&](ArrayRef<double> weights) {
          return llvm::all_of(weights, [&](double weight) {
            double scaled = weight * double(denominator);
            return weight >= 0 && std::abs(scaled - std::round(scaled)) < 1e-8;
          });
        }))
      return denominator;
  return 0;
}

static Value pickNearest(Node &node, Value x, int64_t axis,
                         ArrayRef<int64_t> places) {
  Shape shape(getShape(x));
  auto count = int64_t(places.size());
  int64_t times = count / shape[axis];
  if (count % shape[axis] == 0 &&
      llvm::all_of(llvm::seq(count),
                   [&](int64_t i) { return places[i] == i / times; }))
    return node.repeatAxis(x, axis, times, /*isEach=*/true);
  shape[axis] = count;
  return node.generate(
      shape, Access{node.constant(places, 32), {node.getAffineDimExpr(axis)}},
      [&](Scalars place) { return extractAlong(x, axis, place[0]); });
}

/// With a `denominator`, returns integers that are that many times the result.
static Tensor interpolate(Node &node, const Tensor &x, int64_t axis,
                          const Taps &taps, int64_t denominator) {
  Shape shape(getShape(x.value));
  shape[axis] = int64_t(taps.places[0].size());
  SmallVector<Access> inputs;
  for (auto [places, weights] : llvm::zip_equal(taps.places, taps.weights)) {
    auto whole = llvm::map_to_vector(weights, [&](double weight) -> int64_t {
      return std::llround(weight * double(denominator));
    });
    for (Value list :
         {node.constant(places, 32),
          denominator ? node.constant(whole, 32)
                      : node.getRealTensor(weights, shape[axis], x.type).value})
      inputs.push_back({list, {node.getAffineDimExpr(axis)}});
  }
  std::optional<Encoding> encoding = x.encoding;
  if (encoding) {
    encoding->range = {encoding->range.min * denominator,
                       encoding->range.max * denominator};
    encoding->stored =
        encoding->range.fits(16) && encoding->lines[0].divisor == 1
            ? ElementType::Int16
            : ElementType::Int32;
    encoding->lines[0].zeroPoint *= denominator;
    encoding->lines[0].divisor *= denominator;
  }
  Value sums = node.generate(shape, inputs, [&](Scalars y) {
    auto getTerm = [&](size_t tap) {
      return widen(extractAlong(x.value, axis, y[2 * tap]), x.getStoredType()) *
             y[2 * tap + 1];
    };
    Scalar sum = getTerm(0);
    for (size_t tap : llvm::seq<size_t>(1, taps.places.size()))
      sum = sum + getTerm(tap);
    return encoding ? sum.toInt(getStoredBits(encoding->stored)) : sum;
  });
  return encoding ? x.with(sums, *encoding) : x.with(sums);
}

static LogicalResult importResize(Node &node) {
  StringRef mode = node.getChoice("mode", {"nearest", "linear", "cubic"});
  SmallVector<ResizedAxis> axes;
  if (failed(readAxes(node, axes)))
    return failure();
  Tensor x = node.inputs[0];
  if (mode != "nearest" && failed(node.checkType(0, kReal | kBytes)))
    return failure();
  // Bytes with no scale are numbers of their own.
  bool isRaw = mode != "nearest" && isIn(x.type, kBytes);
  if (isRaw)
    x = dequantize(x, {x.type, 1, 0});
  for (const ResizedAxis &axis : axes) {
    if (axis.scale == 1)
      continue;
    if (axis.scale < 1 && mode != "nearest" && node.getInteger("antialias", 0))
      return node.refuse("it shrinks with antialias; export it without");
    Taps taps = getTaps(node, axis, mode);
    int64_t at = x.getStoredAxis(axis.axis);
    if (mode == "nearest") {
      x = node.makeMovable(x);
      x.value = pickNearest(node, x.value, at, taps.places[0]);
      continue;
    }
    int64_t denominator = 0;
    if (x.encoding && x.encoding->isLinear() && x.encoding->isUniform() &&
        x.getLine().offset == 0 && x.encoding->range.fits(19) &&
        llvm::isInt<19>(x.getLine().zeroPoint))
      denominator = findDenominator(taps);
    x = interpolate(node, denominator ? x : node.decode(x), at, taps,
                    denominator);
  }
  if (isRaw)
    return node.yield(quantize(node, x, {node.inputs[0].type, 1, 0}));
  return node.yield(x);
}

ArrayRef<OperatorInfo> getResizeOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {"Resize", importResize, 1, 4, kAny, Effect::Exact,
       "antialias axes coordinate_transformation_mode cubic_coeff_a "
       "exclude_outside extrapolation_value keep_aspect_ratio_policy mode "
       "nearest_mode",
       "No cropping or antialiasing. Cubic weights, and those with a "
       "denominator over 2048, are floats"},
  };
  return kOperators;
}

} // namespace rvp::onnx
