//===- Elementwise.h - Functions of elements --------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_ELEMENTWISE_H
#define RVP_LIB_IMPORT_ONNX_ELEMENTWISE_H

#include "Node.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace rvp::onnx {

/// A formula that is written once, as a generic lambda, and is both computed
/// here, for tables, and built as code.
struct Function {
  template <typename Formula>
  Function(Formula formula) : compute(formula), build(formula) {}

  std::function<double(ArrayRef<double>)> compute;
  std::function<Scalar(Scalars)> build;
};

// What a formula can use, for numbers as for values in code.
using importer::abs;
using importer::max;
using importer::min;
using importer::select;
inline double abs(double x) { return std::abs(x); }
inline double max(double x, double y) { return y > x ? y : x; }
inline double min(double x, double y) { return y < x ? y : x; }
inline double select(bool condition, double x, double y) {
  return condition ? x : y;
}
inline double like(double, double number) { return number; }
inline Scalar like(Scalar x, double number) {
  return x.isFloat() ? x.like(number) : x.like(int64_t(number));
}
template <typename Op>
double call(double x, double (*function)(double)) {
  return function(x);
}
template <typename Op>
Scalar call(Scalar x, double (*)(double)) {
  return x.apply<Op>();
}
template <typename T>
T exponential(T x) {
  return call<mlir::math::ExpOp>(x, std::exp);
}
template <typename T>
T logistic(T x) {
  T divisor = exponential(-x) + 1;
  return like(x, 1) / divisor;
}

// The operands of all of these broadcast together, and have one type.

/// Applies `function`. What depends on one quantised byte becomes a table.
Tensor apply(Node &node, ArrayRef<Tensor> operands, const Function &function);
/// Applies `body` to plain elements of any types.
Tensor applyPlainly(Builder &builder, ArrayRef<Tensor> operands,
                    ElementType type, importer::Body body);

// These keep encoded floats encoded where they can. `isLast` says that the
// result is that of the node, so that it may be rounded already.
Tensor add(Node &node, const Tensor &lhs, const Tensor &rhs, bool isLast);
Tensor subtract(Node &node, const Tensor &lhs, const Tensor &rhs);
Tensor multiply(Node &node, const Tensor &lhs, const Tensor &rhs, bool isLast);
Tensor clip(Node &node, const Tensor &x, double low, double high);
/// Returns `x * factor + addend`, with one of each or one for each index of
/// `axis`. It may round the result.
Tensor applyLines(Node &node, const Tensor &x, int64_t axis,
                  ArrayRef<double> factors, ArrayRef<double> addends);

/// Returns `tensor` as a table over the bytes that it was first computed from,
/// if it is a function of bytes.
std::optional<Tensor> getAsTable(const Tensor &tensor);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_ELEMENTWISE_H
