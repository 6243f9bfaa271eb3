//===- Pipeline.cpp - The one pipeline that all tools share ---------------===//

#include "rvp/Pipeline/Pipeline.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Pipeline/Passes.h"
#include "rvp/Transforms/Contraction/Passes.h"
#include "rvp/Transforms/Graph/Passes.h"
#include "rvp/Transforms/Loops/Passes.h"
#include "rvp/Transforms/Memory/Passes.h"

using namespace mlir;

/// Upstream's own lowering, as a reference for speed and for results.
static void buildPlainLoops(OpPassManager &pm) {
  rvp::buildBufferizePipeline(pm);
  rvp::buildRegionPipeline(pm);
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
}

static void buildTiledCode(OpPassManager &pm,
                           const rvp::PipelineOptions &options) {
  using namespace rvp;
  pm.addPass(createFormContractions());
  pm.addPass(createFlipActivations());
  pm.addPass(createSelectRequantization());
  buildSimplifyPipeline(pm);
  buildBufferizePipeline(pm);
  pm.addPass(createTile({options.maxFlash, options.maxRam}));
  pm.addPass(createVectorizeContractions());
  buildRegionPipeline(pm);
  pm.addPass(createLowerLoops());
  pm.addPass(createVectorToRVP());
  pm.addPass(createSchedule());
}

void rvp::buildPipeline(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(
      createSetTarget({options.march, options.mcpu, options.mabi, options.simd,
                       options.optimize, options.preserveInputs}));
  pm.addPass(createPrepareEntry({options.entry}));
  buildImportPipeline(pm);
  if (options.optimize == "none")
    buildPlainLoops(pm);
  else
    buildTiledCode(pm, options);
  pm.addPass(createReportRegions());
  pm.addPass(createRVPToLLVM());
  buildLowerToLLVMPipeline(pm);
}

void rvp::registerPasses() {
  registerPipelinePasses();
  registerGraphPasses();
  registerContractionPasses();
  registerMemoryPasses();
  registerLoopsPasses();
  registerConversionPasses();
  registerLowerToLLVMPasses();
  PassPipelineRegistration<PipelineOptions>(
      "rvp-pipeline", "Compile TOSA or linalg on tensors to the LLVM dialect",
      buildPipeline);
}
