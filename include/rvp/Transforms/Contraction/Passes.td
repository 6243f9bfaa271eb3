//===- Passes.td - Register tiles for contractions ------------------------===//

#ifndef RVP_TRANSFORMS_CONTRACTION_PASSES_TD
#define RVP_TRANSFORMS_CONTRACTION_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // RVP_TRANSFORMS_CONTRACTION_PASSES_TD
