//===- Generics.h - Building generics from their maps -----------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_UTILS_GENERICS_H
#define RVP_TRANSFORMS_UTILS_GENERICS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace rvp {

/// A tensor, and the element of it that each point of some loops takes.
struct Indexed {
  mlir::Value value;
  mlir::AffineMap map;
};

/// Takes an element of each input and then the output's, and gives the new one.
using BodyFn = llvm::function_ref<mlir::Value(mlir::OpBuilder &,
                                              mlir::ValueRange elements)>;

llvm::ArrayRef<int64_t> getShapeOf(mlir::Value tensor);

/// Creates a generic that reduces along the loops that `output` lacks. The
/// `extents` of the loops are needed if some are no operand's dimension.
mlir::Value createGeneric(mlir::OpBuilder &builder, mlir::Location loc,
                          llvm::ArrayRef<Indexed> inputs, Indexed output,
                          BodyFn body, llvm::ArrayRef<int64_t> extents = {});

/// Returns a tensor of `shape` with the element of `source` at each point.
mlir::Value createGather(mlir::OpBuilder &builder, mlir::Location loc,
                         Indexed source, llvm::ArrayRef<int64_t> shape);

/// Copies the body of `op` for `elements`, and returns what it yields.
mlir::Value cloneBody(mlir::OpBuilder &builder, mlir::linalg::GenericOp op,
                      mlir::ValueRange elements);

/// Whether `op`, which may be null, only rearranges or repeats its one input.
bool isGather(mlir::linalg::GenericOp op);

/// Returns `scalar` as a tensor of rank 0.
mlir::Value createBox(mlir::OpBuilder &builder, mlir::Location loc,
                      mlir::Value scalar);

} // namespace rvp

#endif // RVP_TRANSFORMS_UTILS_GENERICS_H
