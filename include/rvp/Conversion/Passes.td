//===- Passes.td - Conversions to rvp and to LLVM -------------------------===//

#ifndef RVP_CONVERSION_PASSES_TD
#define RVP_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // RVP_CONVERSION_PASSES_TD
