//===- ContractionLoops.h - The loops of a sum, recut -----------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONLOOPS_H
#define RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONLOOPS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace rvp {

/// The loops and maps of a sum, which can be cut anew with no change to the IR.
struct ContractionLoops {
  ContractionLoops(mlir::linalg::GenericOp op, mlir::OpOperand *input,
                   mlir::OpOperand *filter);

  /// Reads the input from before a gather that repeats its elements, as img2col
  /// does. Returns whether there is one.
  bool skipGather();
  /// Splits loops until the input's map has no division. Returns whether it
  /// is linear then.
  bool linearize();
  /// Joins the last two dimensions of the input, and the reductions along them.
  /// The filter's map then divides.
  bool mergeLastReductions();

  llvm::SmallVector<int64_t> extents;
  llvm::SmallVector<bool> isParallel;
  /// The input, and the shape in which `input` indexes it.
  mlir::Value source;
  llvm::SmallVector<int64_t> shape;
  /// `filter` is null for a plain sum.
  mlir::AffineMap input, filter, output;
  /// The ops whose work the maps now do.
  llvm::SmallVector<mlir::Operation *> absorbed;

private:
  void substitute(llvm::ArrayRef<mlir::AffineExpr> loops);
  llvm::SmallVector<mlir::AffineExpr> getLoops() const;
  /// Returns `expr` with no division; or null, after one split if that helps.
  mlir::AffineExpr resolve(mlir::AffineExpr expr);
};

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_CONTRACTIONLOOPS_H
