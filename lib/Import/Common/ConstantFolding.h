//===- ConstantFolding.h - Evaluates shape arithmetic -----------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_COMMON_CONSTANTFOLDING_H
#define RVP_LIB_IMPORT_COMMON_CONSTANTFOLDING_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

namespace rvp::importer {

/// Returns the value of a tensor that TensorBuilder made from constants, or
/// null. Each step of the work takes one from `budget`, which must last.
mlir::DenseElementsAttr evaluateTensor(mlir::Value tensor, int64_t &budget);

} // namespace rvp::importer

#endif // RVP_LIB_IMPORT_COMMON_CONSTANTFOLDING_H
