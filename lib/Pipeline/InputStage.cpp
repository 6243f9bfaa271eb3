//===- InputStage.cpp - From any input to layers of linalg ----------------===//

#include "InputStage.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Pipeline/Passes.h"
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Simplify/Passes.h"

using namespace mlir;
using namespace rvp;

void rvp::addCleanUp(OpPassManager &function) {
  function.addPass(createCanonicalizerPass());
  function.addPass(createShareDuplicates());
}

void rvp::buildLegalize(OpPassManager &pm, const PipelineOptions &options) {
  pm.addPass(createSetTarget(
      {options.march, options.mcpu, options.mabi, options.simd,
       options.optimize, options.preserveInputs, options.maxFlash,
       options.maxRam, llvm::to_vector(options.banks), options.squeeze,
       options.chip, options.keepChannels, options.quantizedIO,
       llvm::to_vector(options.external), options.slice}));
  pm.addPass(createPrepareEntry({options.entry}));
  pm.addNestedPass<func::FuncOp>(createMarkLayers());
  pm.addPass(createLowerTosa());
  OpPassManager &function = pm.nest<func::FuncOp>();
  function.addPass(createMakeSignless());
  function.addPass(createThreadState());
  function.addPass(createGeneralize());
  function.addPass(createRVPToArith());
  function.addPass(createRaiseRescales());
  function.addPass(createClampIndices());
  function.addPass(createDropUnitDims());
  function.addPass(createFoldConstants());
  addCleanUp(function);
}
