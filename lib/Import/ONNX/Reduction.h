//===- Reduction.h - What reductions have in common -------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_REDUCTION_H
#define RVP_LIB_IMPORT_ONNX_REDUCTION_H

#include "Node.h"

namespace rvp::onnx {

/// Returns `tensor` in a form whose stored elements have the order of their
/// meanings.
Tensor makeOrdered(Node &node, const Tensor &tensor);

mlir::TypedAttr getExtreme(Builder &builder, ElementType type, bool isHighest);

/// Returns where `axes` are stored, in rising order.
Shape getStoredAxes(const Tensor &tensor, ArrayRef<int64_t> axes);

/// Sums what `term` gives for the elements of `inputs` along the stored `axes`,
/// which keep a size of 1. The other inputs broadcast to the first.
Value sumTerms(Builder &builder, ArrayRef<Value> inputs, ArrayRef<int64_t> axes,
               ElementType type, importer::Body term);

/// Likewise finds the largest or smallest element.
Value findExtremes(Builder &builder, const Tensor &tensor,
                   ArrayRef<int64_t> axes, bool isHighest);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_REDUCTION_H
