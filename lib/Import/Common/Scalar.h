//===- Scalar.h - Formulas that build arith operations ----------*- C++ -*-===//
//
// The body of a linalg.generic is written as the formula that it computes:
//
//   clamp(x * x + 1, 0, 255).toInt(8)
//
// An operator picks the integer or the float operation by the type of its left
// side. Integers are signed and wrap.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_COMMON_SCALAR_H
#define RVP_LIB_IMPORT_COMMON_SCALAR_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/Value.h"

#include <variant>

namespace rvp::importer {

class Term;

/// The bits of an infinite float32. Those of NaNs are larger.
constexpr int32_t kInfinityBits = 0x7f800000;

/// A value in a region under construction.
class Scalar {
public:
  Scalar(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  /// Returns `term`; a number takes `type`.
  static Scalar get(mlir::ImplicitLocOpBuilder &builder, mlir::Type type,
                    const Term &term);

  mlir::Value getValue() const { return value; }
  mlir::Type getType() const { return value.getType(); }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }
  bool isFloat() const { return llvm::isa<mlir::FloatType>(getType()); }

  /// Returns `Op(*this, args...)`.
  template <typename Op, typename... Args>
  Scalar apply(Args... args) const {
    return {*builder, Op::create(*builder, value, args...)};
  }
  /// Returns `term`; a number takes the type of this value.
  Scalar like(const Term &term) const { return get(*builder, getType(), term); }

  /// Extends or truncates an integer.
  Scalar toInt(unsigned bits, bool isUnsigned = false) const;
  /// Promises that an integer is from 0 to `2^bits - 1`, so that it needs no
  /// clamp as an index.
  Scalar assumeUnsigned(unsigned bits) const;
  Scalar toIndex() const;
  Scalar toFloat(unsigned bits = 32) const;
  /// Returns the bits of a float32.
  Scalar toBits() const;
  Scalar fromBits() const;
  /// Rounds a float towards zero. It must be in range.
  Scalar floatToInt(unsigned bits = 32) const;

private:
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

/// The right side of an operator: a value or a number.
class Term {
public:
  Term(Scalar scalar) : content(scalar) {}
  Term(int number) : content(int64_t(number)) {}
  Term(int64_t number) : content(number) {}
  Term(double number) : content(number) {}

  bool is(int64_t number) const {
    const auto *integer = std::get_if<int64_t>(&content);
    return integer && *integer == number;
  }

private:
  friend class Scalar;
  std::variant<int64_t, double, Scalar> content;
};

Scalar operator+(Scalar lhs, const Term &rhs);
Scalar operator-(Scalar lhs, const Term &rhs);
Scalar operator*(Scalar lhs, const Term &rhs);
Scalar operator/(Scalar lhs, const Term &rhs);
Scalar operator&(Scalar lhs, const Term &rhs);
Scalar operator|(Scalar lhs, const Term &rhs);
Scalar operator^(Scalar lhs, const Term &rhs);
Scalar operator<<(Scalar lhs, const Term &rhs);
Scalar operator>>(Scalar lhs, const Term &rhs);
Scalar operator-(Scalar x);

Scalar operator<(Scalar lhs, const Term &rhs);
Scalar operator<=(Scalar lhs, const Term &rhs);
Scalar operator>(Scalar lhs, const Term &rhs);
Scalar operator>=(Scalar lhs, const Term &rhs);
Scalar operator==(Scalar lhs, const Term &rhs);
Scalar operator!=(Scalar lhs, const Term &rhs);

Scalar select(Scalar condition, Scalar onTrue, const Term &onFalse);
/// These keep `lhs` if either side is NaN, as C++'s do.
Scalar min(Scalar lhs, const Term &rhs, bool isUnsigned = false);
Scalar max(Scalar lhs, const Term &rhs, bool isUnsigned = false);
Scalar clamp(Scalar x, const Term &low, const Term &high);
Scalar abs(Scalar x);
Scalar shiftRightLogical(Scalar x, const Term &amount);
Scalar countLeadingZeros(Scalar x);

/// Returns the element of `tensor` at `indices`, which must be in bounds.
Scalar extract(mlir::Value tensor, llvm::ArrayRef<Scalar> indices);
/// Returns the index of a loop of the linalg.generic that `x` is in.
Scalar getLoopIndex(Scalar x, int64_t loop);

} // namespace rvp::importer

#endif // RVP_LIB_IMPORT_COMMON_SCALAR_H
