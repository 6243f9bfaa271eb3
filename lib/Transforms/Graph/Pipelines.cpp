//===- Pipelines.cpp - Passes on the graph of tensors ---------------------===//

#include "mlir/Transforms/Passes.h"
#include "rvp/Transforms/Graph/Passes.h"

using namespace mlir;

void rvp::buildImportPipeline(OpPassManager &pm) {
  pm.addPass(createLowerTosa());
  OpPassManager &function = pm.nest<func::FuncOp>();
  function.addPass(createMakeSignless());
  function.addPass(createGeneralize());
  function.addPass(createClampIndices());
  function.addPass(createDropUnitDims());
  function.addPass(createFoldConstants());
  function.addPass(createCanonicalizerPass());
  function.addPass(createShareDuplicates());
}

void rvp::buildSimplifyPipeline(OpPassManager &pm) {
  OpPassManager &function = pm.nest<func::FuncOp>();
  auto cleanUp = [&] {
    function.addPass(createCanonicalizerPass());
    function.addPass(createShareDuplicates());
  };
  function.addPass(createFuseElementwise());
  cleanUp();
  function.addPass(createFitLinearForms());
  function.addPass(createTabulate());
  cleanUp();
  function.addPass(createNarrowArithmetic());
  function.addPass(createLowerApplyScale());
  cleanUp();
  function.addPass(createHoistBroadcasts());
  function.addPass(createFoldConstants());
  cleanUp();
}
