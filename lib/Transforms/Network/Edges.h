//===- Edges.h - Functions at the edges of a tensor -------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_EDGES_H
#define RVP_LIB_TRANSFORMS_NETWORK_EDGES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/SmallVector.h"

namespace rvp {

/// An op that maps each element of one tensor, and the reshapes on the way
/// between it and an argument, a result or a variable.
struct EdgeOp {
  /// Finds the op that alone reads `value`, or that alone computes it.
  static std::optional<EdgeOp> after(mlir::Value value);
  static std::optional<EdgeOp> before(mlir::Value value);

  mlir::Type getSourceType() { return op.getBody()->getArgument(0).getType(); }
  mlir::Type getResultType() { return op.getBody()->getArgument(1).getType(); }

  /// Makes the op only move its elements, which all the `values` then have the
  /// type `element` of.
  void bypass(mlir::Type element);

  mlir::linalg::GenericOp op;
  /// From the edge to the operand or the result of the op.
  llvm::SmallVector<mlir::Value> values;
};

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_EDGES_H
