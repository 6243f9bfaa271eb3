//===- Pipeline.cpp - The one pipeline that all tools share ---------------===//

#include "rvp/Pipeline/Pipeline.h"

#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Pipeline/Passes.h"
#include "rvp/Transforms/Contraction/Passes.h"
#include "rvp/Transforms/Graph/Passes.h"
#include "rvp/Transforms/Loops/Passes.h"
#include "rvp/Transforms/Memory/Passes.h"

using namespace mlir;

void rvp::buildPipeline(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(
      createSetTarget({options.march, options.mcpu, options.mabi, options.simd,
                       options.optimize, options.preserveInputs}));
  buildImportPipeline(pm);

  buildSimplifyPipeline(pm);

  buildBufferizePipeline(pm);

  buildRegionPipeline(pm);
  buildLoopPipeline(pm);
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
