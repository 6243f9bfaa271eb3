//===- TransformOps.cpp - The patterns, for transform scripts -------------===//

#include "rvp/Conversion/TransformOps/TransformOps.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Conversion/Passes.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Legalize/Patterns.h"
#include "rvp/Transforms/Simplify/Patterns.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "rvp/Conversion/TransformOps/TransformOps.cpp.inc"

namespace {
struct Extension : transform::TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  Extension() {
    declareGeneratedDialect<affine::AffineDialect>();
    declareGeneratedDialect<linalg::LinalgDialect>();
    declareGeneratedDialect<math::MathDialect>();
    declareGeneratedDialect<rvp::RVPDialect>();
    declareGeneratedDialect<vector::VectorDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "rvp/Conversion/TransformOps/TransformOps.cpp.inc"
        >();
  }
};
} // namespace

void rvp::registerTransformOps(DialectRegistry &registry) {
  registry.addExtensions<Extension>();
}
