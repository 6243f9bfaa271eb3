//===- Fourier.cpp - Fast Fourier transforms ------------------------------===//

#include "Fourier.h"

#include "ScalarLoops.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using llvm::numbers::pi;

namespace rvp::tflite {

/// Returns the radices, from that of the last stage to that of the first.
static Shape getRadices(int64_t length) {
  Shape radices;
  for (int64_t radix : {4, 2, 3, 5})
    for (; length % radix == 0; length /= radix)
      radices.push_back(radix);
  return radices;
}

LogicalResult checkFftLength(Layer &layer, int64_t length, bool isReal) {
  constexpr int64_t kLongest = 1 << 15;
  int64_t shortest = isReal ? 4 : 1;
  if (length >= shortest && length <= kLongest && !(isReal && length % 2) &&
      countElements(getRadices(length)) == length)
    return success();
  return layer.refuse("the length of its FFT must be {0}from {1} to {2}, with "
                      "no prime factor above 5, but is {3}; use a power of two",
                      isReal ? "even and " : "", shortest, kLongest, length);
}

Scalar getRealPart(Scalar x) { return x.toInt(32).fromBits(); }

Scalar getImaginaryPart(Scalar x) {
  return getRealPart(shiftRightLogical(x, 32));
}

static unsigned getWidth(Scalar x) {
  return x.getType().getIntOrFloatBitWidth();
}

/// Returns a product, which for integers has twice their width.
static Scalar multiplyWide(Scalar a, Scalar b) {
  if (a.isFloat())
    return a * b;
  Scalar wide = a.toInt(2 * getWidth(a));
  return wide * b.toInt(2 * getWidth(a));
}

static Scalar roundProduct(Scalar x) {
  if (x.isFloat())
    return x;
  int bits = int(getWidth(x)) / 2;
  return ((x + (int64_t(1) << (bits - 2))) >> (bits - 1)).toInt(bits);
}

static Scalar scale(Scalar x, Scalar factor) {
  return roundProduct(multiplyWide(x, factor));
}

static Scalar halve(Scalar x) { return x.isFloat() ? x * 0.5 : x >> 1; }

namespace {
struct Complex {
  Scalar re, im;

  Complex operator+(Complex other) const {
    return {re + other.re, im + other.im};
  }
  Complex operator-(Complex other) const {
    return {re - other.re, im - other.im};
  }
  Complex operator*(Complex other) const {
    Scalar products[] = {multiplyWide(re, other.re), multiplyWide(im, other.im),
                         multiplyWide(re, other.im),
                         multiplyWide(im, other.re)};
    return {roundProduct(products[0] - products[1]),
            roundProduct(products[2] + products[3])};
  }
  Complex operator*(Scalar factor) const {
    return {scale(re, factor), scale(im, factor)};
  }
  Complex conjugate() const { return {re, -im}; }
  /// Return `*this + i * other` and `*this - i * other`.
  Complex plusTurned(Complex other) const {
    return {re - other.im, im + other.re};
  }
  Complex minusTurned(Complex other) const {
    return {re + other.im, im - other.re};
  }
  /// Makes room in an integer for a sum of `count` terms.
  Complex shrink(int64_t count) const {
    return re.isFloat() ? *this
                        : *this * re.like(llvm::maxIntN(getWidth(re)) / count);
  }
};

/// Builds the transforms of one length and direction, a row at a time.
class Transform {
public:
  Transform(TensorBuilder &builder, Type type, int64_t length, bool isInverse)
      : builder(builder), type(type), length(length), isInverse(isInverse) {}

  /// Writes the transform of a row of `source` to a row of `target`.
  Value transform(Value source, Scalar sourceRow, Value target, Scalar row);
  /// Turns the transform of a real row, taken as pairs, into its spectrum.
  Value untangle(Value target, Scalar row);
  /// The reverse, into a matrix of one row.
  Value tangle(Value source, Scalar row);

private:
  using Points = SmallVector<Complex, 5>;

  /// Returns cos and sin of `-angle`, or of `angle` for an inverse.
  std::array<double, 2> getRoot(double angle) const;
  Complex getConstantRoot(int64_t power);
  Value tabulate(int64_t count, function_ref<double(double)> getAngle);
  /// Returns the table that turns each frequency of a real transform.
  Value tabulateTurns();
  Points combine(const Points &x);

  TensorBuilder &builder;
  Type type;
  int64_t length;
  bool isInverse;
};
} // namespace

static bool isPacked(Value matrix) {
  return getElementTypeOrSelf(matrix).isInteger(64);
}

static Complex load(Value matrix, Scalar row, Scalar column) {
  if (isPacked(matrix)) {
    Scalar both = extract(matrix, {row, column});
    return {getRealPart(both), getImaginaryPart(both)};
  }
  Scalar first = column * 2;
  return {extract(matrix, {row, first}), extract(matrix, {row, first + 1})};
}

static Value store(Value matrix, Scalar row, Scalar column, Complex x) {
  if (isPacked(matrix)) {
    Scalar low = x.re.toBits().toInt(64, /*isUnsigned=*/true);
    Scalar high = x.im.toBits().toInt(64, /*isUnsigned=*/true) << 32;
    return store(matrix, {row, column}, low | high);
  }
  Scalar first = column * 2;
  matrix = store(matrix, {row, first}, x.re);
  return store(matrix, {row, first + 1}, x.im);
}

std::array<double, 2> Transform::getRoot(double angle) const {
  std::array root = {std::cos(angle), std::sin(isInverse ? angle : -angle)};
  if (type.isInteger())
    for (double &part : root)
      part = std::floor(
          0.5 + double(llvm::maxIntN(type.getIntOrFloatBitWidth())) * part);
  return root;
}

Complex Transform::getConstantRoot(int64_t power) {
  auto toScalar = [&](double part) {
    return Scalar::get(builder, type,
                       type.isInteger() ? Term(int64_t(part)) : Term(part));
  };
  auto [re, im] = getRoot(2 * pi * double(power) / double(length));
  return {toScalar(re), toScalar(im)};
}

Value Transform::tabulate(int64_t count,
                          function_ref<double(double)> getAngle) {
  SmallVector<double> parts;
  for (int64_t i = 0; i < count; ++i)
    llvm::append_range(parts, getRoot(getAngle(double(i))));
  Value table = type.isInteger()
                    ? builder.constant(llvm::to_vector_of<int64_t>(parts),
                                       type.getIntOrFloatBitWidth())
                    : builder.constant(llvm::to_vector_of<float>(parts));
  return builder.reshape(table, {1, 2 * count});
}

Value Transform::tabulateTurns() {
  return tabulate(length / 2 + 1,
                  [&](double k) { return pi * (k / double(length) + 0.5); });
}

/// Returns the discrete Fourier transform of two to five points.
Transform::Points Transform::combine(const Points &x) {
  if (x.size() == 2)
    return {x[0] + x[1], x[0] - x[1]};
  if (x.size() == 3) {
    Complex sum = x[1] + x[2], difference = x[1] - x[2];
    Complex centre = x[0] - Complex{halve(sum.re), halve(sum.im)};
    Complex side = difference * getConstantRoot(length / 3).im;
    return {x[0] + sum, centre.plusTurned(side), centre.minusTurned(side)};
  }
  if (x.size() == 4) {
    Complex even = x[0] + x[2], odd = x[1] + x[3];
    Complex centre = x[0] - x[2], side = x[1] - x[3];
    Points y = {even + odd, centre.minusTurned(side), even - odd,
                centre.plusTurned(side)};
    if (isInverse)
      std::swap(y[1], y[3]);
    return y;
  }
  Complex one = getConstantRoot(length / 5),
          two = getConstantRoot(2 * length / 5);
  Complex outerSum = x[1] + x[4], outerGap = x[1] - x[4];
  Complex innerSum = x[2] + x[3], innerGap = x[2] - x[3];
  Complex near = x[0] + outerSum * one.re, far = x[0] + outerSum * two.re;
  near = near + innerSum * two.re;
  far = far + innerSum * one.re;
  Complex nearSide = outerGap * one.im, farSide = outerGap * two.im;
  nearSide = nearSide + innerGap * two.im;
  farSide = farSide - innerGap * one.im;
  return {x[0] + (outerSum + innerSum), near.plusTurned(nearSide),
          far.plusTurned(farSide), far.minusTurned(farSide),
          near.minusTurned(nearSide)};
}

Value Transform::transform(Value source, Scalar sourceRow, Value target,
                           Scalar row) {
  Shape radices = getRadices(length);
  // The first stage gathers its points, in the order of reversed digits.
  int64_t size = radices.pop_back_val(), groups = 1;
  Shape firsts = {0};
  for (int64_t radix : radices) {
    for (int64_t first : std::exchange(firsts, {}))
      for (int64_t digit = 0; digit < radix; ++digit)
        firsts.push_back(first + digit * groups);
    groups *= radix;
  }
  Value order = builder.constant(firsts, 16);
  target = forEach(builder, groups, target, [&](Scalar group, Value matrix) {
    Scalar first = extract(order, group).toInt(32).toIndex();
    Points points;
    for (int64_t q = 0; q < size; ++q) {
      Complex x = load(source, sourceRow, first + q * groups).shrink(size);
      // The integer nearest to 1 is less than 1.
      points.push_back(q > 0 && type.isInteger() ? x * getConstantRoot(0).re
                                                 : x);
    }
    for (auto [q, y] : llvm::enumerate(combine(points)))
      matrix = store(matrix, row, group * size + int64_t(q), y);
    return matrix;
  });

  int64_t widest = radices.empty() ? 1 : *llvm::max_element(radices);
  Value roots = tabulate(length - length / widest + 1, [&](double power) {
    return 2 * pi * power / double(length);
  });
  Scalar zero = getIndex(builder, 0);
  for (int64_t radix : llvm::reverse(radices)) {
    groups /= radix;
    // The roots change only in the outer loop.
    target = forEach(builder, size, target, [&](Scalar u, Value outer) {
      Points factors;
      for (int64_t q = 1; q < radix; ++q)
        factors.push_back(load(roots, zero, u * (q * groups)));
      return forEach(builder, groups, outer, [&](Scalar group, Value matrix) {
        Scalar first = group * (radix * size) + u;
        Points points;
        for (int64_t q = 0; q < radix; ++q) {
          Complex x = load(matrix, row, first + q * size).shrink(radix);
          points.push_back(q > 0 ? x * factors[q - 1] : x);
        }
        for (auto [q, y] : llvm::enumerate(combine(points)))
          matrix = store(matrix, row, first + int64_t(q) * size, y);
        return matrix;
      });
    });
    size *= radix;
  }
  return target;
}

Value Transform::untangle(Value target, Scalar row) {
  Value turns = tabulateTurns();
  Scalar zero = getIndex(builder, 0), last = getIndex(builder, length);
  Complex sums = load(target, row, zero).shrink(2);
  target = store(target, row, zero, {sums.re + sums.im, sums.re.like(0)});
  target = store(target, row, last, {sums.re - sums.im, sums.re.like(0)});
  // A sum of two int16 is halved before it can wrap.
  auto widen = [](Complex x) {
    return x.re.isFloat() ? x : Complex{x.re.toInt(32), x.im.toInt(32)};
  };
  auto finish = [&](Scalar x) {
    return x.isFloat() ? halve(x)
                       : halve(x).toInt(type.getIntOrFloatBitWidth());
  };
  return forEach(builder, length / 2, target, [&](Scalar i, Value matrix) {
    Scalar k = i + 1, mirror = last - k;
    Complex a = load(matrix, row, k).shrink(2);
    Complex b = load(matrix, row, mirror).conjugate().shrink(2);
    Complex even = widen(a + b), gap = a - b;
    Complex odd = widen(gap * load(turns, zero, k));
    matrix = store(matrix, row, k,
                   {finish(even.re + odd.re), finish(even.im + odd.im)});
    return store(matrix, row, mirror,
                 {finish(even.re - odd.re), finish(odd.im - even.im)});
  });
}

Value Transform::tangle(Value source, Scalar row) {
  Value turns = tabulateTurns();
  Scalar zero = getIndex(builder, 0), last = getIndex(builder, length);
  Scalar low = load(source, row, zero).re, high = load(source, row, last).re;
  Complex ends = Complex{low + high, low - high}.shrink(2);
  Value pairs = store(builder.empty({1, 2 * length}, type), zero, zero, ends);
  return forEach(builder, length / 2, pairs, [&](Scalar i, Value matrix) {
    Scalar k = i + 1, mirror = last - k;
    Complex a = load(source, row, k).shrink(2);
    Complex b = load(source, row, mirror).conjugate().shrink(2);
    Complex even = a + b, gap = a - b;
    Complex odd = gap * load(turns, zero, k);
    matrix = store(matrix, zero, k, even + odd);
    return store(matrix, zero, mirror, (even - odd).conjugate());
  });
}

Value buildRealFft(TensorBuilder &builder, Value rows, bool isPacked) {
  int64_t count = getShape(rows)[0], length = getShape(rows)[1] / 2;
  Type type = getElementTypeOrSelf(rows);
  Transform fft(builder, type, length, /*isInverse=*/false);
  Value spectra = isPacked
                      ? builder.empty({count, length + 1}, builder.getI64Type())
                      : builder.empty({count, 2 * length + 2}, type);
  return forEach(builder, count, spectra, [&](Scalar row, Value matrix) {
    return fft.untangle(fft.transform(rows, row, matrix, row), row);
  });
}

Value buildInverseRealFft(TensorBuilder &builder, Value rows) {
  int64_t count = getShape(rows)[0], length = getShape(rows)[1] / 2 - 1;
  Type type = getElementTypeOrSelf(rows);
  Transform fft(builder, type, length, /*isInverse=*/true);
  return forEach(builder, count, builder.empty({count, 2 * length}, type),
                 [&](Scalar row, Value matrix) {
                   Value pairs = fft.tangle(rows, row);
                   return fft.transform(pairs, getIndex(builder, 0), matrix,
                                        row);
                 });
}

Value buildComplexFft(TensorBuilder &builder, Value rows) {
  ArrayRef<int64_t> shape = getShape(rows);
  if (shape[1] == 1)
    return rows;
  Transform fft(builder, builder.getF32Type(), shape[1], /*isInverse=*/false);
  return forEach(builder, shape[0], builder.empty(shape, builder.getI64Type()),
                 [&](Scalar row, Value matrix) {
                   return fft.transform(rows, row, matrix, row);
                 });
}

} // namespace rvp::tflite
