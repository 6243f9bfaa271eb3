//===- Passes.h - Register tiles for contractions ---------------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_CONTRACTION_PASSES_H
#define RVP_TRANSFORMS_CONTRACTION_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Contraction/Passes.h.inc"

} // namespace rvp

#endif // RVP_TRANSFORMS_CONTRACTION_PASSES_H
