//===- Resize.cpp - Resizing and mirroring --------------------------------===//

#include "OperatorTable.h"
#include "Rescaling.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

/// Tables with an entry for each position along an axis are built in memory.
static LogicalResult checkAxes(Layer &layer, ArrayRef<int64_t> shape) {
  constexpr int64_t kLongest = 1 << 20;
  if (llvm::any_of(shape, [](int64_t size) { return size > kLongest; }))
    return layer.refuse("shape {0} has an axis over the limit of {1}",
                        toString(shape), kLongest);
  return layer.checkNewShape(shape);
}

/// Returns a tensor of `shape` whose element i along an axis is element
/// `source(axis, i)` of `input`.
static Value resample(Layer &layer, Value input, ArrayRef<int64_t> shape,
                      function_ref<int64_t(int64_t, int64_t)> source) {
  SmallVector<Access> tables;
  SmallVector<bool> isMapped;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    SmallVector<int64_t> indices;
    for (int64_t i = 0; i < size; ++i)
      indices.push_back(source(int64_t(axis), i));
    isMapped.push_back(size != getShape(input)[axis] ||
                       !llvm::equal(indices, llvm::seq(size)));
    if (isMapped.back())
      tables.push_back(
          {layer.constant(indices, 32), layer.loops(1, int64_t(axis))});
  }
  if (tables.empty())
    return input;
  return layer.generate(shape, tables, [&](Scalars x) {
    SmallVector<Scalar> at;
    size_t next = 0;
    for (auto [axis, mapped] : llvm::enumerate(isMapped))
      at.push_back(mapped ? x[next++] : getLoopIndex(x[0], int64_t(axis)));
    return extract(input, at);
  });
}

static LogicalResult importMirrorPad(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Margins> margins = layer.getMargins(1, input.getShape());
  if (failed(margins) || failed(checkAxes(layer, margins->paddedShape)))
    return failure();
  // Whether the element on the edge is repeated.
  int64_t edge = layer.getOptions<schema::MirrorPadOptions>().symmetric();
  for (auto [size, before, after] :
       llvm::zip_equal(input.getShape(), margins->low, margins->high))
    if (std::max(before, after) >= size + edge)
      return layer.refuse("an axis of {0} is too short to mirror {1} elements",
                          size, std::max(before, after));
  return layer.yield(resample(
      layer, input.value, margins->paddedShape, [&](int64_t axis, int64_t i) {
        int64_t at = i - margins->low[axis], last = input.getShape()[axis] - 1;
        return at < 0 ? -at - edge : at > last ? 2 * last - at + edge : at;
      }));
}

namespace {
/// How the positions of the output lie over those of the input.
struct Grid {
  bool alignCorners;
  bool halfPixel;

  /// Returns the step in the input as a numerator and a denominator.
  std::pair<int64_t, int64_t> getStep(int64_t from, int64_t to) const {
    return alignCorners && to > 1 ? std::pair(from - 1, to - 1)
                                  : std::pair(from, to);
  }
  /// Returns the position of the centre of element `i`, as the float kernels
  /// do.
  float locate(int64_t i, int64_t from, int64_t to) const {
    auto [numerator, denominator] = getStep(from, to);
    return (float(i) + (halfPixel ? 0.5F : 0)) *
           (float(numerator) / float(denominator));
  }
};

/// For each position along an axis: the elements on its sides, and the weight
/// of the second.
struct Blend {
  SmallVector<int64_t> first, second;
  SmallVector<float> weights;
};
} // namespace

static FailureOr<Shape> getResizedShape(Layer &layer) {
  Operand input = layer.getInput(0);
  FailureOr<Shape> size = layer.getIntegers(1, 2);
  if (failed(layer.checkRank(input, 4)) || failed(size))
    return failure();
  Shape shape = {input.getShape()[0], size->front(), size->back(),
                 input.getShape()[3]};
  if (failed(checkAxes(layer, shape)))
    return failure();
  return shape;
}

static LogicalResult importResizeNearest(Layer &layer) {
  const auto &options =
      layer.getOptions<schema::ResizeNearestNeighborOptions>();
  Grid grid{options.align_corners(), options.half_pixel_centers()};
  FailureOr<Shape> shape = getResizedShape(layer);
  if (failed(shape))
    return failure();
  Operand input = layer.getInput(0);
  return layer.yield(
      resample(layer, input.value, *shape, [&](int64_t axis, int64_t i) {
        if (axis != 1 && axis != 2)
          return i;
        int64_t from = input.getShape()[axis];
        float position = grid.locate(i, from, (*shape)[axis]);
        return std::min(
            int64_t(grid.alignCorners ? std::round(position) : position),
            from - 1);
      }));
}

/// The signed kernels have positions with 10 fraction bits.
constexpr int64_t kUnit = 1 << 10;

static Blend getBlend(const Grid &grid, int64_t from, int64_t to,
                      bool isFixedPoint) {
  auto [numerator, denominator] = grid.getStep(from, to);
  int64_t step = (numerator * kUnit + denominator / 2) / denominator;
  Blend blend;
  for (int64_t i = 0; i < to; ++i) {
    double position =
        isFixedPoint
            ? double(i * step + (grid.halfPixel ? step / 2 - kUnit / 2 : 0)) /
                  kUnit
            : grid.locate(i, from, to) - (grid.halfPixel ? 0.5F : 0);
    int64_t first = std::max<int64_t>(int64_t(position), 0);
    blend.first.push_back(std::min(first, from - 1));
    blend.second.push_back(std::min(int64_t(std::ceil(position)), from - 1));
    blend.weights.push_back(float(position - double(first)));
  }
  return blend;
}

static LogicalResult importResizeBilinear(Layer &layer) {
  if (!sharesScale(*layer.getInput(0).tensor, layer.getOutput()))
    return importInFloat(layer, importResizeBilinear);
  const auto &options = layer.getOptions<schema::ResizeBilinearOptions>();
  Grid grid{options.align_corners(), options.half_pixel_centers()};
  if (grid.alignCorners && grid.halfPixel)
    return layer.refuse(
        "align_corners and half_pixel_centers cannot both be set");
  FailureOr<Shape> shape = getResizedShape(layer);
  if (failed(shape))
    return failure();
  Operand input = layer.getInput(0);
  TensorType type = input.getType();
  if (input.getShape() == ArrayRef(*shape))
    return layer.yield(input.value);
  bool isSigned = type == TensorType::INT8 || type == TensorType::INT16;
  Blend blends[] = {getBlend(grid, input.getShape()[1], (*shape)[1], isSigned),
                    getBlend(grid, input.getShape()[2], (*shape)[2], isSigned)};
  // uint8 is computed in float32, which is exact if weights have 7 fraction
  // bits.
  auto isShort = [](float weight) { return std::fmod(weight * 128, 1) == 0; };
  bool usesIntegers = isSigned || (type == TensorType::UINT8 &&
                                   llvm::all_of(blends[0].weights, isShort) &&
                                   llvm::all_of(blends[1].weights, isShort));

  SmallVector<Access> tables;
  for (auto [axis, blend] : llvm::enumerate(blends)) {
    auto fixed = llvm::map_to_vector(
        blend.weights, [](float weight) { return int64_t(weight * kUnit); });
    for (Value table :
         {layer.constant(blend.first, 32), layer.constant(blend.second, 32),
          usesIntegers ? layer.constant(fixed, 32)
                       : layer.constant(blend.weights)})
      tables.push_back({table, layer.loops(1, int64_t(axis) + 1)});
  }
  return layer.yield(layer.generate(*shape, tables, [&](Scalars x) {
    Scalars row = x.take_front(3), column = x.drop_front(3);
    Scalar batch = getLoopIndex(x[0], 0), channel = getLoopIndex(x[0], 3);
    auto corner = [&](int down, int across) {
      return widen(
          extract(input.value, {batch, row[down], column[across], channel}),
          type);
    };
    if (usesIntegers) {
      auto mix = [](Scalar a, Scalar b, Scalar weight) {
        Scalar rise = (b - a) * weight;
        return a * kUnit + rise;
      };
      auto mixRows = [&](int across) {
        Scalar upper = corner(0, across);
        return mix(upper, corner(1, across), row[2])
            .toInt(type == TensorType::INT16 ? 64 : 32);
      };
      Scalar left = mixRows(0);
      Scalar right = mixRows(1);
      Scalar sum = mix(left, right,
                       column[2].toInt(left.getType().getIntOrFloatBitWidth()));
      // Ties go away from zero.
      return ((sum + (sum >> int(sum.getType().getIntOrFloatBitWidth() - 1)) +
               (1 << 19)) >>
              20)
          .toInt(getBitWidth(type));
    }
    auto term = [&](int down, int across) {
      Scalar value = corner(down, across).toFloat();
      value = value * (down ? row[2] : row[2].like(1) - row[2]);
      return value * (across ? column[2] : column[2].like(1) - column[2]);
    };
    Scalar sum = term(0, 0);
    for (auto [down, across] : {std::pair(1, 0), {0, 1}, {1, 1}})
      sum = sum + term(down, across);
    return input.isFloat() ? sum : (sum + 0.5).floatToInt().toInt(8);
  }));
}

ArrayRef<OperatorInfo> getResizeOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::MIRROR_PAD,
       inOutputScale<importMirrorPad>,
       {2},
       kAny,
       Code::Scalar},
      {Opcode::RESIZE_BILINEAR,
       importResizeBilinear,
       {2},
       kQuantized | kFloat,
       Code::Scalar},
      {Opcode::RESIZE_NEAREST_NEIGHBOR,
       inOutputScale<importResizeNearest>,
       {2},
       kAny,
       Code::Scalar},
  };
  return kOperators;
}

} // namespace rvp::tflite
