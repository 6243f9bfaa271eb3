//===- Pipelines.cpp - Loops for what is no contraction -------------------===//

#include "rvp/Transforms/Loops/Passes.h"

using namespace mlir;

void rvp::buildLoopPipeline(OpPassManager &pm) {
  pm.addPass(createLowerLoops());
}
