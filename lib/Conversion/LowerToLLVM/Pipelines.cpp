//===- Pipelines.cpp - The last steps to the LLVM dialect -----------------===//

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"

using namespace mlir;

void rvp::buildLowerToLLVMPipeline(OpPassManager &pm) {
  TosaToArithPassOptions rescale;
  rescale.includeApplyRescale = true;
  pm.addPass(createTosaToArithPass(rescale));
  pm.addPass(createConvertMathToFuncs());
  pm.addPass(createExpandMath());
  pm.addPass(createFlattenConstants());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createFinalizeToLLVM());
  pm.addPass(createReconcileUnrealizedCastsPass());
}
