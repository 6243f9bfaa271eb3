//===- Passes.h - Conversions to rvp and to LLVM ----------------*- C++ -*-===//

#ifndef RVP_CONVERSION_PASSES_H
#define RVP_CONVERSION_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace rvp {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "rvp/Conversion/Passes.h.inc"

/// Adds the patterns of `convert-vector-to-rvp` that gain in both generations.
void populateVectorToRVPPatterns(mlir::RewritePatternSet &patterns);

/// Adds the pattern that replaces every register op by `arith` on its lanes.
void populateRVPToArithPatterns(mlir::RewritePatternSet &patterns);

} // namespace rvp

#endif // RVP_CONVERSION_PASSES_H
