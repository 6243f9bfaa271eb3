//===- Passes.h - Loops for what is no contraction --------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_LOOPS_PASSES_H
#define RVP_TRANSFORMS_LOOPS_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Loops/Passes.h.inc"

} // namespace rvp

#endif // RVP_TRANSFORMS_LOOPS_PASSES_H
