//===- Pipelines.cpp - Passes on the graph of tensors ---------------------===//

#include "rvp/Transforms/Graph/Passes.h"

using namespace mlir;

void rvp::buildImportPipeline(OpPassManager &pm) {}

void rvp::buildSimplifyPipeline(OpPassManager &pm) {}
