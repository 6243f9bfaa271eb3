//===- Passes.h - Passes on the graph of tensors ----------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_GRAPH_PASSES_H
#define RVP_TRANSFORMS_GRAPH_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Graph/Passes.h.inc"

/// Checks the entry function and leaves linalg.generic ops on tensors, with
/// constants folded and unit dimensions dropped.
void buildImportPipeline(mlir::OpPassManager &pm);

/// Fuses elementwise ops and replaces their arithmetic by cheaper, equal forms.
void buildSimplifyPipeline(mlir::OpPassManager &pm);

} // namespace rvp

#endif // RVP_TRANSFORMS_GRAPH_PASSES_H
