//===- Passes.h - Loops over pointers and registers -------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_KERNEL_PASSES_H
#define RVP_TRANSFORMS_KERNEL_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Kernel/Passes.h.inc"

} // namespace rvp

#endif // RVP_TRANSFORMS_KERNEL_PASSES_H
