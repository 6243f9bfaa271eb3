//===- Passes.td - Loops for what is no contraction -----------------------===//

#ifndef RVP_TRANSFORMS_LOOPS_PASSES_TD
#define RVP_TRANSFORMS_LOOPS_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // RVP_TRANSFORMS_LOOPS_PASSES_TD
