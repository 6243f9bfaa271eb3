//===- Passes.td - Passes on the graph of tensors -------------------------===//

#ifndef RVP_TRANSFORMS_GRAPH_PASSES_TD
#define RVP_TRANSFORMS_GRAPH_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // RVP_TRANSFORMS_GRAPH_PASSES_TD
