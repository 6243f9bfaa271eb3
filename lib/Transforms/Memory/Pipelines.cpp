//===- Pipelines.cpp - Buffers, the arena and regions ---------------------===//

#include "rvp/Transforms/Memory/Passes.h"

using namespace mlir;

void rvp::buildBufferizePipeline(OpPassManager &pm) {}

void rvp::buildRegionPipeline(OpPassManager &pm) {}
