//===- Tensor.h - A value of the graph, as it is stored ---------*- C++ -*-===//
//
// Two things are put off until an operator needs them. A transpose only changes
// the order of the axes, so that images keep their channels innermost between
// convolutions. And DequantizeLinear only notes what its integers mean, so that
// the operators up to the next QuantizeLinear can work on those, and round
// once.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_ONNX_TENSOR_H
#define RVP_LIB_IMPORT_ONNX_TENSOR_H

#include "Common/TensorBuilder.h"
#include "Rounding.h"
#include "Types.h"

#include <cmath>

namespace rvp::onnx {

using importer::Access;
using importer::countElements;
using importer::getConstant;
using importer::getRank;
using importer::getShape;
using importer::Scalar;
using importer::Scalars;
using importer::Shape;
using importer::toString;
using mlir::AffineExpr;
using mlir::ArrayRef;
using mlir::SmallVector;
using mlir::Value;

/// The real numbers that stored integers stand for.
struct Encoding {
  ElementType stored;
  /// Holds every stored integer.
  Interval range;
  /// One for all elements, or one for each index of the stored `axis`.
  SmallVector<Line, 1> lines;
  int64_t axis = 0;

  /// A second tensor of integers, whose meaning is added. It broadcasts.
  struct Addend {
    Value value;
    ElementType stored;
    Line line;
  };
  std::optional<Addend> addend = std::nullopt;

  /// Bounds that are applied last.
  double low = -INFINITY, high = INFINITY;

  /// If not empty, the meaning of each byte, in place of all the above.
  SmallVector<double, 0> table = {};

  bool isClamped() const { return low != -INFINITY || high != INFINITY; }
  /// Whether `lines` alone give the meaning.
  bool isLinear() const { return table.empty() && !addend && !isClamped(); }
  /// Whether an integer means the same wherever it stands.
  bool isUniform() const { return lines.size() == 1 && !addend; }
  /// The meaning of `integer` without any addend.
  double decode(int64_t integer, size_t line = 0) const {
    return table.empty() ? std::clamp(lines[line](integer), low, high)
                         : table[uint8_t(integer)];
  }
};

/// The one scale and zero point of a quantised tensor.
struct Quantizer {
  ElementType type;
  double scale;
  int64_t zeroPoint;

  /// Rounds with ties to even, and saturates. NaN gives the lowest value.
  int64_t operator()(double real) const {
    Interval range = getRange(type);
    double rounded = std::nearbyint(real / scale) + double(zeroPoint);
    return int64_t(
        std::fmin(std::fmax(rounded, double(range.min)), double(range.max)));
  }
};

struct Tensor {
  /// Null for an input that is left out.
  Value value;
  ElementType type = ElementType::Float;
  /// For each axis of `value`, the axis of the graph's tensor that it holds.
  Shape order;
  /// If this is set, `value` holds integers in place of floats.
  std::optional<Encoding> encoding;
  /// The layer whose work `encoding` puts off, if any.
  mlir::LocationAttr layer;

  Tensor() = default;
  Tensor(Value value, ElementType type)
      : value(value), type(type), order(getPlainOrder(onnx::getRank(value))) {}

  static Shape getPlainOrder(int64_t rank) {
    return llvm::to_vector(llvm::seq(rank));
  }

  explicit operator bool() const { return bool(value); }
  int64_t getRank() const { return int64_t(order.size()); }
  int64_t getStoredAxis(int64_t axis) const {
    return llvm::find(order, axis) - order.begin();
  }
  int64_t getSize(int64_t axis) const {
    return onnx::getShape(value)[getStoredAxis(axis)];
  }
  int64_t getNumElements() const {
    return countElements(onnx::getShape(value));
  }
  Shape getShape() const {
    return llvm::map_to_vector(llvm::seq(getRank()),
                               [&](int64_t axis) { return getSize(axis); });
  }
  /// Returns a list that goes by the graph's axes in the stored order.
  Shape toStored(ArrayRef<int64_t> list) const {
    return llvm::map_to_vector(order, [&](int64_t axis) { return list[axis]; });
  }
  ElementType getStoredType() const {
    return encoding ? encoding->stored : type;
  }
  bool isConstant() const {
    return getConstant(value) && !(encoding && encoding->addend);
  }
  /// Whether it is as DequantizeLinear leaves an activation: narrow integers
  /// with one positive scale, and a zero point among them.
  bool isQuantized() const {
    if (!encoding || !encoding->isLinear() || !encoding->isUniform())
      return false;
    const Line &line = encoding->lines.front();
    return isIn(encoding->stored, kQuantized) && line.scale > 0 &&
           line.offset == 0 && line.divisor == 1 &&
           encoding->range.contains({line.zeroPoint, line.zeroPoint});
  }
  const Line &getLine() const { return getEncoding().lines.front(); }
  /// Of a tensor that is known to have one.
  const Encoding &getEncoding() const {
    if (!encoding)
      llvm_unreachable("the tensor holds no encoded integers");
    return *encoding;
  }

  /// Returns other elements with the same meaning and order of axes.
  Tensor with(Value other) const {
    Tensor result = *this;
    result.value = other;
    return result;
  }
  /// Returns plain elements in the same order of axes.
  Tensor with(Value other, ElementType otherType) const {
    Tensor result(other, otherType);
    result.order = order;
    return result;
  }
  /// Returns encoded floats in the same order of axes.
  Tensor with(Value other, Encoding meaning) const {
    Tensor result = with(other, ElementType::Float);
    result.encoding = std::move(meaning);
    return result;
  }
};

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_TENSOR_H
