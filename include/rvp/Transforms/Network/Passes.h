//===- Passes.h - Form contractions and their epilogues ---------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_NETWORK_PASSES_H
#define RVP_TRANSFORMS_NETWORK_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Network/Passes.h.inc"

} // namespace rvp

#endif // RVP_TRANSFORMS_NETWORK_PASSES_H
