//===- Passes.h - Check a model and bring it to linalg ----------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_LEGALIZE_PASSES_H
#define RVP_TRANSFORMS_LEGALIZE_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Transforms/Legalize/Passes.h.inc"

} // namespace rvp

#endif // RVP_TRANSFORMS_LEGALIZE_PASSES_H
