//===- TensorOps.h - Building and matching ops on tensors -------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_UTILS_TENSOROPS_H
#define RVP_TRANSFORMS_UTILS_TENSOROPS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace rvp {

/// Returns the ops of a kind in `root`, at any depth, in the order of the text.
template <typename OpTy>
llvm::SmallVector<OpTy> collect(mlir::Operation *root) {
  llvm::SmallVector<OpTy> ops;
  root->walk<mlir::WalkOrder::PreOrder>([&](OpTy op) { ops.push_back(op); });
  return ops;
}

/// Gives every value and constant of `function` the element type that
/// `convert` returns for its own. Wider constants are sign-extended.
void convertElementTypes(mlir::func::FuncOp function,
                         llvm::function_ref<mlir::Type(mlir::Type)> convert);

/// Returns `value` with the static shape `shape`, by at most two reshapes.
mlir::Value createReshape(mlir::OpBuilder &builder, mlir::Location loc,
                          mlir::Value value, llvm::ArrayRef<int64_t> shape);

/// Whether `op`, which may be null, collapses or expands a shape.
bool isReshape(mlir::Operation *op);

/// Shortens each run of reshapes to what `createReshape` would build.
void populateReshapeCompositionPatterns(mlir::RewritePatternSet &patterns);

/// Whether `op`, which may be null, computes each element of one new tensor
/// once.
bool isElementwise(mlir::linalg::GenericOp op);

/// Creates a generic that computes each element of a new tensor of `type` from
/// the same element of each of `inputs`.
mlir::linalg::GenericOp createElementwise(
    mlir::OpBuilder &builder, mlir::Location loc, mlir::RankedTensorType type,
    mlir::ValueRange inputs,
    llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::ValueRange)> body);

/// Creates a generic that copies `source`, a buffer or a scalar, to `target`.
mlir::linalg::GenericOp createCopy(mlir::OpBuilder &builder, mlir::Location loc,
                                   mlir::Value source, mlir::Value target);

} // namespace rvp

#endif // RVP_TRANSFORMS_UTILS_TENSOROPS_H
