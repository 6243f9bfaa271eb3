//===- Registration.cpp - The dialects that all tools share ---------------===//

#include "mlir/IR/DialectRegistry.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "rvp/Conversion/TransformOps/TransformOps.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Pipeline/Pipeline.h"

void rvp::registerDialects(mlir::DialectRegistry &registry) {
  // All of them, as in mlir-opt: a model in a dialect that the pipeline does
  // not take then parses, and is refused by layer.
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  registry.insert<RVPDialect>();
  registerBufferizationModels(registry);
  registerTransformOps(registry);
}
