//===- Passes.h - The last steps to the LLVM dialect ------------*- C++ -*-===//

#ifndef RVP_CONVERSION_LOWERTOLLVM_PASSES_H
#define RVP_CONVERSION_LOWERTOLLVM_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Conversion/LowerToLLVM/Passes.h.inc"

} // namespace rvp

#endif // RVP_CONVERSION_LOWERTOLLVM_PASSES_H
