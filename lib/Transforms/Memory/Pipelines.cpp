//===- Pipelines.cpp - Buffers, the arena and regions ---------------------===//

#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "rvp/Transforms/Memory/Passes.h"

using namespace mlir;

void rvp::buildBufferizePipeline(OpPassManager &pm) {
  pm.addPass(createDecomposeTensorOps());
  pm.addPass(createConvertElementwiseToLinalgPass());
  pm.addPass(createAssignDestinations());
  pm.addPass(createBindEntry());

  bufferization::OneShotBufferizePassOptions options;
  options.allowReturnAllocsFromLoops = true;
  pm.addPass(bufferization::createOneShotBufferizePass(options));
  // Equal subviews must be one value for a copy between them to fold.
  pm.addPass(createCSEPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createHoistBuffers());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createForwardCopies());
  pm.addPass(createExpandCopies());
  pm.addPass(createLinalgGeneralizeNamedOpsPass());
  pm.addPass(createCanonicalizerPass());
}

void rvp::buildRegionPipeline(OpPassManager &pm) {
  pm.addPass(createFormRegions());
  pm.addPass(createPlanArena());
  pm.addPass(createOutlineRegions());
}
