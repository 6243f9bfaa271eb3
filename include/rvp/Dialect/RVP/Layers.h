//===- Layers.h - Which layer an op belongs to ------------------*- C++ -*-===//

#ifndef RVP_DIALECT_RVP_LAYERS_H
#define RVP_DIALECT_RVP_LAYERS_H

#include "rvp/Dialect/RVP/RVPOps.h"

namespace rvp {

/// A layer as a model names it in a location: `loc("model/conv"("CONV_2D"))`.
/// From `rvp-mark-layers` on, only diagnostics read these.
struct LayerName {
  mlir::StringAttr name;
  mlir::StringAttr op;

  explicit operator bool() const { return bool(name); }
  bool operator==(const LayerName &other) const {
    return name == other.name && op == other.op;
  }
};

mlir::Location getLayerLoc(llvm::StringRef name, llvm::StringRef op,
                           mlir::Location source);

/// Returns the layer that `loc` names, or the last if it is fused.
LayerName getLayerName(mlir::Location loc);

/// Returns the start of the layer that `op` is in, or null.
LayerOp findLayer(mlir::Operation *op);

/// Notes that the work of `producer` is from now on done where `consumer` is.
void recordFusion(mlir::Operation *producer, mlir::Operation *consumer);

/// Whether `op` is a loop or a branch that has layers inside.
bool holdsLayers(mlir::Operation *op);

} // namespace rvp

#endif // RVP_DIALECT_RVP_LAYERS_H
