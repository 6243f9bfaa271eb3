//===- ShareShuffles.h - One shuffle for many rows of a window --*- C++ -*-===//

#ifndef RVP_LIB_CODEGEN_ELEMENTWISE_SHARESHUFFLES_H
#define RVP_LIB_CODEGEN_ELEMENTWISE_SHARESHUFFLES_H

#include "mlir/IR/Builders.h"

namespace rvp {

/// Returns `value`, or the same minimum or maximum with fewer shuffles:
///
///   max(shuffle(a, b), shuffle(c, d))  =>  shuffle(max(a, c), max(b, d))
mlir::Value shareShuffles(mlir::ImplicitLocOpBuilder &builder,
                          mlir::Value value);

} // namespace rvp

#endif // RVP_LIB_CODEGEN_ELEMENTWISE_SHARESHUFFLES_H
