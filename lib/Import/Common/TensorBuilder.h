//===- TensorBuilder.h - Builds operations on static tensors ----*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_COMMON_TENSORBUILDER_H
#define RVP_LIB_IMPORT_COMMON_TENSORBUILDER_H

#include "Scalar.h"
#include "Shape.h"
#include "mlir/IR/BuiltinTypes.h"

namespace rvp::importer {

using mlir::AffineExpr;
using mlir::ArrayRef;
using mlir::SmallVector;
using mlir::Type;
using mlir::Value;

ArrayRef<int64_t> getShape(Value tensor);
int64_t getRank(Value tensor);
/// Returns the value of a constant tensor, or null.
mlir::DenseElementsAttr getConstant(Value tensor);
/// Returns the shape that all of `tensors` broadcast to, if there is one.
std::optional<Shape> getBroadcastShape(ArrayRef<Value> tensors);

/// An input of a linalg.generic, and its indices in terms of the loops.
struct Access {
  Value tensor;
  SmallVector<AffineExpr> indices;
};

/// The elements that a body reads: the inputs, then any accumulator.
using Scalars = ArrayRef<Scalar>;
using Body = llvm::function_ref<Scalar(Scalars)>;

/// Trusts its arguments: the layer has checked their shapes and types.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value constant(mlir::DenseElementsAttr value);
  /// Returns a vector of integers, truncated to `bits`.
  Value constant(ArrayRef<int64_t> values, unsigned bits);
  Value constant(ArrayRef<float> values);
  Value empty(ArrayRef<int64_t> shape, Type type);
  Value fill(ArrayRef<int64_t> shape, mlir::TypedAttr value);
  /// Returns `number` as an attribute of an integer or float type.
  mlir::TypedAttr getNumber(Type type, int64_t number);

  /// The loops from `first` on, as indices.
  SmallVector<AffineExpr> loops(int64_t count, int64_t first = 0);
  /// Reads `tensor`, broadcast as in NumPy, in the loops over `shape`.
  Access broadcast(Value tensor, ArrayRef<int64_t> shape);

  /// Returns a tensor of `shape` whose elements `body` computes.
  Value generate(ArrayRef<int64_t> shape, ArrayRef<Access> inputs, Body body);
  /// Applies `body` to the elements of tensors that broadcast together.
  Value map(ArrayRef<Value> inputs, Body body);
  Value map(Value input, llvm::function_ref<Scalar(Scalar)> body);
  /// Updates `initial` with `body`. The loops over `initial` come first, and
  /// `numReductions` others after them.
  Value accumulate(Value initial, int64_t numReductions,
                   ArrayRef<Access> inputs, Body body);
  /// Reduces sorted `axes` of the first input to size 1. The other inputs
  /// broadcast to it.
  Value reduce(ArrayRef<Value> inputs, ArrayRef<int64_t> axes,
               mlir::TypedAttr initial, Body body);

  Value reshape(Value tensor, ArrayRef<int64_t> shape);
  Value broadcastTo(Value tensor, ArrayRef<int64_t> shape);
  Value transpose(Value tensor, ArrayRef<int64_t> permutation);
  Value reverse(Value tensor, int64_t axis);
  Value concat(ArrayRef<Value> tensors, int64_t axis);
  Value slice(Value tensor, ArrayRef<int64_t> offsets, ArrayRef<int64_t> sizes,
              ArrayRef<int64_t> strides = {});
  Value sliceAxis(Value tensor, int64_t axis, int64_t offset, int64_t size);
  Value insert(Value part, Value whole, ArrayRef<int64_t> offsets);
  /// An offset that is known only at run time is clamped by a later pass.
  Value sliceAt(Value tensor, ArrayRef<mlir::OpFoldResult> offsets,
                ArrayRef<int64_t> sizes, ArrayRef<int64_t> strides = {});
  Value insertAt(Value part, Value whole, ArrayRef<mlir::OpFoldResult> offsets);
  /// Returns offsets for `tensor` that are 0 but on one axis.
  SmallVector<mlir::OpFoldResult> getOffsets(Value tensor, int64_t axis,
                                             mlir::OpFoldResult offset);
  /// Returns an element by its position in row-major order.
  Scalar getElement(Value tensor, int64_t position = 0);
  Value pad(Value tensor, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
            mlir::TypedAttr value);
  /// Replaces each byte by the entry of `table` that `function` gives for it.
  Value lookUp(Value tensor, bool isUnsigned,
               llvm::function_ref<int32_t(int32_t)> function);

  /// Takes the number of the turn, as an index, and the values that the turn
  /// before left. Returns their next values, or fails.
  using Turn = llvm::function_ref<mlir::FailureOr<SmallVector<Value>>(
      Value, ArrayRef<Value>)>;
  /// Returns what is left after `count` turns of a loop.
  mlir::FailureOr<SmallVector<Value>>
  repeat(int64_t count, ArrayRef<Value> initial, Turn turn);

private:
  Value createGeneric(ArrayRef<int64_t> shape, Value initial,
                      int64_t numReductions, ArrayRef<Access> inputs,
                      Body body);
};

} // namespace rvp::importer

#endif // RVP_LIB_IMPORT_COMMON_TENSORBUILDER_H
