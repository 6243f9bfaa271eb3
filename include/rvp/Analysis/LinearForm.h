//===- LinearForm.h - Affine maps as offsets and strides --------*- C++ -*-===//

#ifndef RVP_ANALYSIS_LINEARFORM_H
#define RVP_ANALYSIS_LINEARFORM_H

#include "mlir/IR/AffineMap.h"

namespace rvp {

/// A linear function of loop indices.
struct LinearForm {
  int64_t offset = 0;
  llvm::SmallVector<int64_t> strides;

  bool operator==(const LinearForm &other) const {
    return offset == other.offset && strides == other.strides;
  }
};

/// Returns `expr` as a linear function of `numLoops` dimensions, if it is one.
std::optional<LinearForm> getLinearForm(mlir::AffineExpr expr,
                                        unsigned numLoops);

/// Returns the position of the element that `map` selects in an array with
/// `strides`, if that is linear.
std::optional<LinearForm> getLinearForm(mlir::AffineMap map,
                                        llvm::ArrayRef<int64_t> strides);

} // namespace rvp

#endif // RVP_ANALYSIS_LINEARFORM_H
