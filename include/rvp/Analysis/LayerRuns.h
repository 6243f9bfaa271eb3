//===- LayerRuns.h - The ops of each layer, on buffers ----------*- C++ -*-===//

#ifndef RVP_ANALYSIS_LAYERRUNS_H
#define RVP_ANALYSIS_LAYERRUNS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "rvp/Dialect/RVP/RVPOps.h"

namespace rvp {

/// Ops of one layer that follow each other in one block.
struct LayerRun {
  /// Returns the op whose result stands for the run: the last that computes or
  /// moves on what was computed, or else the last that moves data. In a loop,
  /// that is the op which writes a part of a buffer on each trip. May be null.
  mlir::Operation *getMainOp() const;

  /// Null before the first layer.
  LayerOp layer;
  /// Without those that `isFree`.
  llvm::SmallVector<mlir::Operation *> ops;
};

/// Whether whoever needs the result of `op` can repeat it for nothing, as for a
/// constant or a view.
bool isFree(mlir::Operation *op);

/// Returns the runs of `function` in the order of its text, empty ones too. A
/// loop or a branch that has layers inside is in none.
llvm::SmallVector<LayerRun> getLayerRuns(mlir::func::FuncOp function);

} // namespace rvp

#endif // RVP_ANALYSIS_LAYERRUNS_H
