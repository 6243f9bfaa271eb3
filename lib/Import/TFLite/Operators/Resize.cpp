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
  if (failed(margins))
    return failure();
  // Whether the element on the edge is repeated.
  int64_t edge = layer.getOptions<schema::MirrorPadOptions>().symmetric();
  for (auto [size, before, after] :
       llvm::zip_equal(input.getShape(), margins->low, margins->high))
    if (std::max(before, after) >= size + edge)
      return layer.refuse("an axis of {0} is too short to mirror {1} elements",
                          size, std::max(before, after));

  // Axis by axis, what is in place so far is mirrored into the margins.
  Shape first = margins->low, sizes(input.getShape());
  Value whole = layer.insert(
      input.value,
      layer.empty(margins->paddedShape, getElementTypeOrSelf(input.value)),
      first);
  for (int64_t axis : llvm::reverse(llvm::seq(input.getRank()))) {
    auto mirror = [&](int64_t from, int64_t to, int64_t count) {
      if (count == 0)
        return;
      Shape at = first, part = sizes;
      at[axis] = from;
      part[axis] = count;
      Value reversed = layer.reverse(layer.slice(whole, at, part), axis);
      at[axis] = to;
      whole = layer.insert(reversed, whole, at);
    };
    int64_t before = margins->low[axis], after = margins->high[axis];
    int64_t end = before + sizes[axis];
    mirror(before + 1 - edge, 0, before);
    mirror(end - after - 1 + edge, end, after);
    first[axis] = 0;
    sizes[axis] = margins->paddedShape[axis];
  }
  return layer.yield(whole);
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

/// Returns the three tables of a blend, read along `loop`.
static SmallVector<Access> getTables(Layer &layer, const Blend &blend,
                                     int64_t loop, bool usesIntegers) {
  auto fixed = llvm::map_to_vector(
      blend.weights, [](float weight) { return int64_t(weight * kUnit); });
  SmallVector<AffineExpr> index = layer.loops(1, loop);
  return {
      {layer.constant(blend.first, 32), index},
      {layer.constant(blend.second, 32), index},
      {usesIntegers ? layer.constant(fixed, 32) : layer.constant(blend.weights),
       index}};
}

/// Takes the entries of a row's tables and of a column's, and what gives the
/// corner that is so far down and across.
using CornerBody =
    function_ref<Scalar(Scalars, Scalars, function_ref<Scalar(int, int)>)>;

static Value blendCorners(Layer &layer, const Operand &input,
                          ArrayRef<int64_t> shape, ArrayRef<Blend> blends,
                          bool usesIntegers, CornerBody body) {
  SmallVector<Access> tables = getTables(layer, blends[0], 1, usesIntegers);
  tables.append(getTables(layer, blends[1], 2, usesIntegers));
  return layer.generate(shape, tables, [&](Scalars x) {
    Scalars row = x.take_front(3), column = x.drop_front(3);
    Scalar batch = getLoopIndex(x[0], 0), channel = getLoopIndex(x[0], 3);
    return body(row, column, [&](int down, int across) {
      return widen(
          extract(input.value, {batch, row[down], column[across], channel}),
          input.getType());
    });
  });
}

/// Each product is rounded, so the axes cannot be taken one at a time.
static Value blendFloats(Layer &layer, const Operand &input,
                         ArrayRef<int64_t> shape, ArrayRef<Blend> blends) {
  auto body = [&](Scalars row, Scalars column, auto corner) {
    auto term = [&](int down, int across) {
      Scalar value = corner(down, across).toFloat();
      value = value * (down ? row[2] : row[2].like(1) - row[2]);
      return value * (across ? column[2] : column[2].like(1) - column[2]);
    };
    Scalar sum = term(0, 0);
    for (auto [down, across] : {std::pair(1, 0), {0, 1}, {1, 1}})
      sum = sum + term(down, across);
    return input.isFloat() ? sum : (sum + 0.5).floatToInt().toInt(8);
  };
  return blendCorners(layer, input, shape, blends, /*usesIntegers=*/false,
                      body);
}

/// Returns a value between `a` and `b`, with 10 more fraction bits.
static Scalar mix(Scalar a, Scalar b, Scalar weight) {
  Scalar share = a * (weight.like(kUnit) - weight);
  return share + b * weight;
}

/// Mixes two values that `mix` gave, and rounds with ties away from zero.
static Scalar mixAndRound(Scalar a, Scalar b, Scalar weight, TensorType type) {
  unsigned bits = type == TensorType::INT16 ? 64 : 32;
  a = a.toInt(bits);
  b = b.toInt(bits);
  Scalar sum = mix(a, b, weight.toInt(bits));
  if (!isUnsigned(type))
    sum = sum + (sum >> int(bits - 1));
  return ((sum + (1 << 19)) >> 20).toInt(getBitWidth(type));
}

static Value blendIntegers(Layer &layer, const Operand &input,
                           ArrayRef<int64_t> shape, ArrayRef<Blend> blends) {
  auto body = [&](Scalars row, Scalars column, auto corner) {
    auto mixRows = [&](int across) {
      Scalar upper = corner(0, across);
      return mix(upper, corner(1, across), row[2]);
    };
    Scalar left = mixRows(0);
    return mixAndRound(left, mixRows(1), column[2], input.getType());
  };
  return blendCorners(layer, input, shape, blends, /*usesIntegers=*/true, body);
}

/// Returns the element at the indices of the loops, but at `position` on
/// `axis`.
static Scalar readAlong(Value image, int64_t axis, Scalar position) {
  SmallVector<Scalar> at;
  for (int64_t loop : llvm::seq(getRank(image)))
    at.push_back(loop == axis ? position : getLoopIndex(position, loop));
  return extract(image, at);
}

/// The same bits with less work: each row of the input is mixed to the new
/// width once, for all the rows of the output that lie by it.
static Value blendByAxes(Layer &layer, const Operand &input,
                         ArrayRef<int64_t> shape, ArrayRef<Blend> blends) {
  auto blendAxis = [&](Value image, int64_t axis,
                       function_ref<Scalar(Scalar, Scalar, Scalar)> body) {
    Shape resized(getShape(image));
    resized[axis] = shape[axis];
    auto tables =
        getTables(layer, blends[axis - 1], axis, /*usesIntegers=*/true);
    return layer.generate(resized, tables, [&](Scalars x) {
      auto read = [&](Scalar position) {
        return readAlong(image, axis, position)
            .toInt(32, isUnsigned(input.getType()));
      };
      Scalar first = read(x[0]);
      return body(first, read(x[1]), x[2]);
    });
  };
  return blendAxis(blendAxis(input.value, 2, mix), 1,
                   [&](Scalar a, Scalar b, Scalar weight) {
                     return mixAndRound(a, b, weight, input.getType());
                   });
}

/// Returns the fewest fraction bits that hold the weights, but at least one.
static int countFractionBits(const Blend &blend) {
  int bits = 1;
  for (float weight : blend.weights)
    while (std::fmod(std::ldexp(weight, bits), 1) != 0)
      ++bits;
  return bits;
}

/// For uint8 whose sums fit 16 bits. A word holds a value and the one below it,
/// so one product mixes both across, and the top half of another is their mix.
static Value blendPairs(Layer &layer, const Operand &input,
                        ArrayRef<int64_t> shape, ArrayRef<Blend> blends) {
  auto along = [&](int64_t axis, ArrayRef<int64_t> entries) {
    return Access{layer.constant(entries, 32), layer.loops(1, axis)};
  };
  // Past an edge both sides are one element, and a weight can be negative.
  auto getWeights = [](const Blend &blend, int bits) {
    SmallVector<int64_t> weights;
    for (auto [first, second, weight] :
         llvm::zip_equal(blend.first, blend.second, blend.weights))
      weights.push_back(first == second ? 0 : int(std::ldexp(weight, bits)));
    return weights;
  };
  int down = countFractionBits(blends[0]),
      across = countFractionBits(blends[1]);

  Shape size(input.getShape());
  auto below = llvm::map_to_vector(llvm::seq(size[1]), [&](int64_t row) {
    return std::min(row + 1, size[1] - 1);
  });
  Value pairs = layer.generate(
      size, {{input.value, layer.loops(4)}, along(1, below)}, [&](Scalars x) {
        Scalar lower =
            readAlong(input.value, 1, x[1]).toInt(32, /*isUnsigned=*/true)
            << 16;
        return lower | x[0].toInt(32, /*isUnsigned=*/true);
      });

  // The weights down add up to 1, so the half that rounds can be added here.
  size[2] = shape[2];
  Value rows =
      layer.generate(size,
                     {along(2, blends[1].first), along(2, blends[1].second),
                      along(2, getWeights(blends[1], across))},
                     [&](Scalars x) {
                       Scalar rest = x[2].like(1 << across) - x[2];
                       Scalar sum = readAlong(pairs, 2, x[0]) * rest;
                       return sum + readAlong(pairs, 2, x[1]) * x[2] +
                              (0x10001 << (across - 1));
                     });

  SmallVector<int64_t> factors = getWeights(blends[0], down);
  for (int64_t &weight : factors)
    weight += ((1 << down) - weight) << 16;
  return layer.generate(
      shape, {along(1, blends[0].first), along(1, factors)}, [&](Scalars x) {
        return shiftRightLogical(readAlong(rows, 1, x[0]) * x[1],
                                 16 + down + across)
            .toInt(8);
      });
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

  if (!usesIntegers)
    return layer.yield(blendFloats(layer, input, *shape, blends));
  if (input.getShape()[1] == 1 && input.getShape()[2] == 1)
    return layer.yield(layer.broadcastTo(input.value, *shape));
  // The rows in between are 32 bits wide, and may take half the output's RAM.
  if ((*shape)[1] * getBitWidth(type) < 2 * input.getShape()[1] * 32)
    return layer.yield(blendIntegers(layer, input, *shape, blends));
  if (!isSigned &&
      countFractionBits(blends[0]) + countFractionBits(blends[1]) <= 8)
    return layer.yield(blendPairs(layer, input, *shape, blends));
  return layer.yield(blendByAxes(layer, input, *shape, blends));
}

ArrayRef<OperatorInfo> getResizeOperators() {
  static constexpr OperatorInfo kOperators[] = {
      {Opcode::MIRROR_PAD,
       inOutputScale<importMirrorPad>,
       {2},
       kAny,
       Code::Copy},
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
