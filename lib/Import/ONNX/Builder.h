//===- Builder.h - Layouts and meanings of tensors --------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_BUILDER_H
#define RVP_LIB_IMPORT_ONNX_BUILDER_H

#include "Tensor.h"

namespace rvp::onnx {

/// Trusts its arguments: the node has checked their shapes and types.
class Builder : public importer::TensorBuilder {
public:
  using TensorBuilder::TensorBuilder;

  mlir::Type getType(ElementType type) {
    return getStoredType(getContext(), type);
  }
  Tensor getIntegerTensor(ArrayRef<int64_t> values, ArrayRef<int64_t> shape,
                          ElementType type = ElementType::Int64);
  Tensor getRealTensor(ArrayRef<double> values, ArrayRef<int64_t> shape,
                       ElementType type);
  /// Returns the stored integers of a constant, in the graph's order.
  SmallVector<int64_t> readIntegers(const Tensor &constant);
  /// Returns the meaning of a constant, in the graph's order.
  SmallVector<double> readReals(const Tensor &constant);

  /// Like `transpose`, but a constant stays one.
  Value permute(Value tensor, ArrayRef<int64_t> permutation);
  /// Repeats each element along `axis`, or else the whole axis.
  Value repeatAxis(Value tensor, int64_t axis, int64_t times, bool isEach);
  /// Stores the axes in `order`.
  Tensor arrange(const Tensor &tensor, ArrayRef<int64_t> order);
  Tensor arrangePlainly(const Tensor &tensor) {
    return arrange(tensor, Tensor::getPlainOrder(tensor.getRank()));
  }
  /// Stores axis 1 innermost.
  Tensor arrangeChannelsLast(const Tensor &tensor);
  /// Adds leading axes of size 1.
  Tensor expandRank(const Tensor &tensor, int64_t rank);
  /// Gives the tensors one rank and the order of the largest.
  SmallVector<Tensor, 3> align(ArrayRef<Tensor> tensors);
  /// Reshapes a tensor whose elements mean the same anywhere. It is copied only
  /// where axes are merged that are not stored in their order.
  Tensor changeShape(const Tensor &tensor, ArrayRef<int64_t> shape);

  /// Returns plain floats in place of encoded ones.
  Tensor decode(const Tensor &tensor, ElementType type = ElementType::Float);
  /// Returns plain elements in the graph's order.
  Value getPlain(const Tensor &tensor) {
    return decode(arrangePlainly(tensor)).value;
  }
};

/// Reorders the axes without moving an element.
Tensor transposeAxes(const Tensor &tensor, ArrayRef<int64_t> permutation);

/// Returns an integer in a signed type of at least 32 bits that holds it.
Scalar widen(Scalar x, ElementType type);
/// Converts as Cast does.
Scalar convert(Scalar x, ElementType from, ElementType to);

/// Returns the element at the indices of the enclosing loops, but at `place` on
/// `axis`.
Scalar extractAlong(Value tensor, int64_t axis, Scalar place);

/// Returns a shape of rank `rank` whose one axis that is not 1 is `axis`.
Shape getAxisShape(int64_t rank, int64_t axis, int64_t size);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_BUILDER_H
