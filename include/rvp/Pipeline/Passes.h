//===- Passes.h - The pass that starts the pipeline -------------*- C++ -*-===//

#ifndef RVP_PIPELINE_PASSES_H
#define RVP_PIPELINE_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Pipeline/Passes.h.inc"

} // namespace rvp

#endif // RVP_PIPELINE_PASSES_H
