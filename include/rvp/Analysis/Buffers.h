//===- Buffers.h - Queries on buffers and their views -----------*- C++ -*-===//

#ifndef RVP_ANALYSIS_BUFFERS_H
#define RVP_ANALYSIS_BUFFERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"
#include "rvp/Dialect/RVP/Annotations.h"

#include <optional>

namespace rvp {

/// Returns the one public function, or null after reporting an error.
mlir::func::FuncOp getEntryFunction(mlir::ModuleOp module);

/// Returns what `buffer` is to the caller, if it is an argument of the entry
/// function.
PortAttr getPort(mlir::Value buffer);

/// Returns the bytes that an element takes in memory: a power of two.
int64_t getElementBytes(mlir::Type type, unsigned xlen);
int64_t getBufferBytes(mlir::ShapedType type, unsigned xlen);

/// Returns the buffer that `op` computes, or null.
mlir::Value getResultBuffer(mlir::Operation *op);

/// Whether `op` only fills or copies.
bool isDataMovement(mlir::Operation *op);

/// Returns the scalar from outside `op` that its body yields at every point, or
/// null.
mlir::Value getYieldedScalar(mlir::linalg::LinalgOp op);

} // namespace rvp

#endif // RVP_ANALYSIS_BUFFERS_H
