//===- Pipeline.cpp - The one pipeline that all tools share ---------------===//

#include "rvp/Pipeline/Pipeline.h"

#include "InputStage.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "rvp/Conversion/LowerToLLVM/Passes.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Pipeline/Passes.h"
#include "rvp/Transforms/Kernel/Passes.h"
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Simplify/Passes.h"

using namespace mlir;
using namespace rvp;

/// Whether to use upstream's own loops, as a reference for speed and results.
static bool isPlain(const PipelineOptions &options) {
  return options.optimize == "none";
}

static void buildNetwork(OpPassManager &pm, const PipelineOptions &options) {
  pm.addNestedPass<func::FuncOp>(createQuantizeEdges());
  if (isPlain(options))
    return pm.addNestedPass<func::FuncOp>(createLowerRequantize());
  pm.addNestedPass<func::FuncOp>(createFoldQuantization());
  pm.addNestedPass<func::FuncOp>(createSplitHalfwords());
  pm.addPass(createFormContractions());
  pm.addNestedPass<func::FuncOp>(createDropChannels());
  pm.addPass(createFlipActivations());
  pm.addPass(createSelectRequantization());
  pm.addNestedPass<func::FuncOp>(createShortenEpilogues());
  pm.addNestedPass<func::FuncOp>(createFuseElementwise());
  pm.addPass(createNarrowState());
  OpPassManager &function = pm.nest<func::FuncOp>();
  function.addPass(createFuseElementwise());
  addCleanUp(function);
  function.addPass(createFitLinearForms());
  function.addPass(createTabulateChannels());
  function.addPass(createTabulate());
  function.addPass(createQuantizeBits());
  addCleanUp(function);
  function.addPass(createNarrowArithmetic());
  // No constant is folded through an op of P.
  function.addPass(createFoldConstants());
  function.addPass(createLowerRequantize());
  addCleanUp(function);
  function.addPass(createHoistBroadcasts());
  function.addPass(createFoldConstants());
  addCleanUp(function);
  function.addPass(createAddSideInputs());
  function.addPass(createNarrowFloats());
}

static void buildBuffers(OpPassManager &pm, const PipelineOptions &) {
  pm.addPass(createDecomposeTensorOps());
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createAssignDestinations());
  pm.addPass(createBindEntry());
  bufferization::OneShotBufferizePassOptions bufferize;
  bufferize.allowReturnAllocsFromLoops = true;
  pm.addPass(bufferization::createOneShotBufferizePass(bufferize));
  pm.addPass(createPinBuffers());
  // Equal subviews must be one value for a copy between them to fold.
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createForwardCopies());
  pm.addPass(createExpandCopies());
  pm.addPass(createLinalgGeneralizeNamedOpsPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createShiftState());
}

static void buildPlans(OpPassManager &pm, const PipelineOptions &) {
  pm.addPass(createPlanBands());
  pm.addPass(createPlanTiles());
}

static void buildTiles(OpPassManager &pm, const PipelineOptions &) {
  pm.addPass(createFormBands());
  pm.addPass(createTile());
}

static void buildRegions(OpPassManager &pm, const PipelineOptions &) {
  pm.addPass(createPlanArena());
  pm.addPass(createVerifyArena());
  pm.addPass(createOutlineRegions());
}

static void buildKernels(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(createPackWeights());
  pm.addPass(createLowerBands());
  pm.addPass(isPlain(options) ? createConvertLinalgToLoopsPass()
                              : createLowerLoops());
}

static void buildRegisters(OpPassManager &pm, const PipelineOptions &) {
  pm.addPass(createVectorToRVP());
  pm.addPass(createReportRegions());
  pm.addPass(createPlacePointers());
  pm.addPass(createSchedule());
}

static void buildLLVM(OpPassManager &pm, const PipelineOptions &) {
  pm.addPass(createRVPToLLVM());
  pm.addPass(createExpandMath());
  pm.addPass(createFlattenConstants());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createFinalizeToLLVM());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

ArrayRef<StageInfo> rvp::getStages() {
  static constexpr StageInfo kStages[] = {
      {Stage::Legalize, "One checked function of layers and linalg.generic ops",
       buildLegalize},
      {Stage::Network,
       "Contractions with their epilogues, and fused elementwise ops",
       buildNetwork},
      {Stage::Buffers, "A buffer for each tensor", buildBuffers},
      {Stage::Plans,
       "Bands where RAM needs them, layouts, and a tile plan for each "
       "contraction",
       buildPlans},
      {Stage::Tiles, "A kernel of register tiles for each contraction",
       buildTiles},
      {Stage::Regions, "One arena, and a function and a marker for each layer",
       buildRegions},
      {Stage::Kernels, "Packed weights, and loops over pointers for every op",
       buildKernels},
      {Stage::Registers,
       "Operations of P and moves of pointers, in their final order",
       buildRegisters},
      {Stage::LLVM, "The LLVM dialect, for one generation of P", buildLLVM}};
  return kStages;
}

void rvp::buildPipeline(OpPassManager &pm, const PipelineOptions &options,
                        Stage first, Stage last) {
  for (const StageInfo &info : getStages()) {
    if (info.stage < first || info.stage > last)
      continue;
    pm.addPass(createEnterStage({stringifyStage(info.stage).str()}));
    info.build(pm, options);
  }
}

void rvp::registerPasses() {
  registerPipelinePasses();
  registerLegalizePasses();
  registerSimplifyPasses();
  registerNetworkPasses();
  registerMemoryPasses();
  registerKernelPasses();
  registerConversionPasses();
  registerLowerToLLVMPasses();
  PassPipelineRegistration<PipelineOptions>(
      "rvp-pipeline", "Compile TOSA or linalg on tensors to the LLVM dialect",
      [](OpPassManager &pm, const PipelineOptions &options) {
        buildPipeline(pm, options);
      });
  for (const StageInfo &info : getStages())
    PassPipelineRegistration<PipelineOptions>(
        ("rvp-stage-" + stringifyStage(info.stage)).str(), info.summary,
        [stage = info.stage](OpPassManager &pm,
                             const PipelineOptions &options) {
          buildPipeline(pm, options, stage, stage);
        });
}
