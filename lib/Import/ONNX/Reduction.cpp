//===- Reduction.cpp - What reductions have in common ---------------------===//

#include "Reduction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace rvp::onnx {

Tensor makeOrdered(Node &node, const Tensor &tensor) {
  if (tensor.isQuantized())
    return tensor;
  return tensor.encoding && node.quantizer ? node.quantizeEarly(tensor)
                                           : node.decode(tensor);
}

TypedAttr getExtreme(Builder &builder, ElementType type, bool isHighest) {
  Type stored = builder.getType(type);
  if (isIn(type, kFloats))
    return builder.getFloatAttr(stored, isHighest ? INFINITY : -INFINITY);
  Interval range = getRange(type);
  return builder.getNumber(stored, isHighest ? range.max : range.min);
}

Shape getStoredAxes(const Tensor &tensor, ArrayRef<int64_t> axes) {
  Shape stored = llvm::map_to_vector(
      axes, [&](int64_t axis) { return tensor.getStoredAxis(axis); });
  llvm::sort(stored);
  return stored;
}

Value sumTerms(Builder &builder, ArrayRef<Value> inputs, ArrayRef<int64_t> axes,
               ElementType type, importer::Body term) {
  return builder.reduce(inputs, axes,
                        builder.getNumber(builder.getType(type), 0),
                        [&](Scalars x) { return x.back() + term(x); });
}

Value findExtremes(Builder &builder, const Tensor &tensor,
                   ArrayRef<int64_t> axes, bool isHighest) {
  ElementType type = tensor.getStoredType();
  return builder.reduce(tensor.value, axes,
                        getExtreme(builder, type, !isHighest), [&](Scalars x) {
                          Value next = x[0].getValue();
                          if (x[1].isFloat())
                            return isHighest
                                       ? x[1].apply<arith::MaximumFOp>(next)
                                       : x[1].apply<arith::MinimumFOp>(next);
                          return isHighest ? max(x[1], x[0], isUnsigned(type))
                                           : min(x[1], x[0], isUnsigned(type));
                        });
}

} // namespace rvp::onnx
