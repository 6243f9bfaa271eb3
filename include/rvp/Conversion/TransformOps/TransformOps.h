//===- TransformOps.h - The patterns, for transform scripts -----*- C++ -*-===//

#ifndef RVP_CONVERSION_TRANSFORMOPS_TRANSFORMOPS_H
#define RVP_CONVERSION_TRANSFORMOPS_TRANSFORMOPS_H

#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/IR/OpImplementation.h"

#define GET_OP_CLASSES
#include "rvp/Conversion/TransformOps/TransformOps.h.inc"

namespace rvp {

/// Adds the ops `transform.apply_patterns.rvp.*` to the transform dialect.
void registerTransformOps(mlir::DialectRegistry &registry);

} // namespace rvp

#endif // RVP_CONVERSION_TRANSFORMOPS_TRANSFORMOPS_H
