//===- EmitLoops.h - Code for a loop nest -----------------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LOOPS_EMITLOOPS_H
#define RVP_LIB_TRANSFORMS_LOOPS_EMITLOOPS_H

#include "LoopNest.h"
#include "rvp/Target/Target.h"

namespace rvp {

/// Builds `nest` as it is ordered and unrolled.
void emitLoops(mlir::OpBuilder &builder, mlir::Location loc,
               const LoopNest &nest, const Target &target);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LOOPS_EMITLOOPS_H
