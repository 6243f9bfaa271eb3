//===- Pipelines.cpp - The last steps to the LLVM dialect -----------------===//

#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"

using namespace mlir;

void rvp::buildLowerToLLVMPipeline(OpPassManager &pm) {
  pm.addPass(createExpandMath());
  pm.addPass(createFlattenConstants());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createFinalizeToLLVM());
  pm.addPass(createReconcileUnrealizedCastsPass());
}
