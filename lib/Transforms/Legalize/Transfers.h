//===- Transfers.h - Vector transfers as slices -----------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LEGALIZE_TRANSFERS_H
#define RVP_LIB_TRANSFORMS_LEGALIZE_TRANSFERS_H

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace rvp {

/// Returns a mask of `shape` that is set in the leading box of `sizes`.
mlir::Value createBoxMask(mlir::ImplicitLocOpBuilder &builder,
                          llvm::ArrayRef<int64_t> shape,
                          llvm::ArrayRef<int64_t> sizes);
/// Returns the sizes of such a mask, or none for any other, or for null.
llvm::ArrayRef<int64_t> getMaskedBox(mlir::Value mask);
/// Returns the leading box of `sizes` of `tensor`.
mlir::Value createPrefix(mlir::ImplicitLocOpBuilder &builder,
                         mlir::Value tensor, llvm::ArrayRef<int64_t> sizes);

/// Whether all that `op` covers is promised or proved to lie in its tensor.
bool isInsideTensor(mlir::VectorTransferOpInterface op);

/// Returns what `op` reads, as a tensor. `mask` is a tensor or null.
mlir::Value readTransfer(mlir::ImplicitLocOpBuilder &builder,
                         mlir::vector::TransferReadOp op, mlir::Value mask);
/// Returns the result of `op`, which is to write the tensor `value`.
mlir::Value writeTransfer(mlir::ImplicitLocOpBuilder &builder,
                          mlir::vector::TransferWriteOp op, mlir::Value value,
                          mlir::Value mask);

/// Returns `tensor` with `value` after it, up to `shape`.
mlir::Value padTo(mlir::ImplicitLocOpBuilder &b, mlir::Value tensor,
                  mlir::Value value, llvm::ArrayRef<int64_t> shape);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LEGALIZE_TRANSFERS_H
