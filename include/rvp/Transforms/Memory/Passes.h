//===- Passes.h - Buffers, the arena and regions ----------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_MEMORY_PASSES_H
#define RVP_TRANSFORMS_MEMORY_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Memory/Passes.h.inc"

/// Gives every tensor a buffer.
void buildBufferizePipeline(mlir::OpPassManager &pm);

/// Places the buffers in the arena and makes a function of each region.
void buildRegionPipeline(mlir::OpPassManager &pm);

} // namespace rvp

#endif // RVP_TRANSFORMS_MEMORY_PASSES_H
