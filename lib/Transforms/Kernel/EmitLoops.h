//===- EmitLoops.h - Code for a loop nest -----------------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_KERNEL_EMITLOOPS_H
#define RVP_LIB_TRANSFORMS_KERNEL_EMITLOOPS_H

#include "rvp/Codegen/Elementwise/LoopNest.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// Builds `nest` as it is ordered and unrolled.
void emitLoops(mlir::OpBuilder &builder, mlir::Location loc,
               const LoopNest &nest, const CodegenOptions &options);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_KERNEL_EMITLOOPS_H
