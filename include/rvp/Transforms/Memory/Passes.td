//===- Passes.td - Buffers, the arena and regions -------------------------===//

#ifndef RVP_TRANSFORMS_MEMORY_PASSES_TD
#define RVP_TRANSFORMS_MEMORY_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // RVP_TRANSFORMS_MEMORY_PASSES_TD
