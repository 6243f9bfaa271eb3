//===- Contraction.h - Sums of products -------------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_CONTRACTION_H
#define RVP_LIB_IMPORT_ONNX_CONTRACTION_H

#include "Node.h"

namespace rvp::onnx {

/// Multiplies two tensors as integers if both are quantised, with any scales by
/// channel on the second, and otherwise as they are.
class Contraction {
public:
  /// `channelAxis` is the axis of `weights` that the result keeps, or -1.
  Contraction(Node &node, const Tensor &input, const Tensor &weights,
              int64_t channelAxis);

  /// What a tap outside the input holds.
  mlir::TypedAttr getPadding() const;
  /// What a weight that adds nothing holds.
  mlir::TypedAttr getZeroWeight() const;

  /// Sums over the last `numReductions` loops; those of `shape` come first.
  Value sum(ArrayRef<int64_t> shape, int64_t numReductions, const Access &lhs,
            const Access &rhs) const;
  /// Returns what `sums` mean. The channels repeat along their stored `axis`.
  Tensor getResult(Value sums, ArrayRef<int64_t> order, int64_t axis) const;

  /// The factors as they are to be read.
  Tensor input, weights;

private:
  void centerWeights(int64_t channelAxis);

  Node &node;
  ElementType sumType;
  /// No sum is larger than the input's bound times this.
  int64_t weightBound = 0;
  int64_t bound = 0;
};

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_CONTRACTION_H
