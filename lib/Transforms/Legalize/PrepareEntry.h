//===- PrepareEntry.h - The steps of rvp-prepare-entry ----------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LEGALIZE_PREPAREENTRY_H
#define RVP_LIB_TRANSFORMS_LEGALIZE_PREPAREENTRY_H

#include "Refusals.h"
#include "mlir/IR/BuiltinOps.h"

namespace rvp {

/// Leaves in `module` only the function called `name`, with its calls inlined.
/// An empty name stands for `main`, or else for the only public function.
mlir::FailureOr<mlir::func::FuncOp> isolateEntry(mlir::ModuleOp module,
                                                 llvm::StringRef name);

/// Makes each op that is not yet part of a layer part of one.
void nameLayers(mlir::func::FuncOp function);
/// Gives the arguments and results the names that the exporter listed.
void nameEdges(mlir::func::FuncOp function);
/// Whether `op` is a loop or a branch round ops that compute whole tensors.
bool mayHoldLayers(mlir::Operation *op);

/// Loads the resources of constants and of the first values of variables.
void makeConstantsDense(mlir::ModuleOp module, Refusals &refusals);
/// Replaces quantized types by their storage types. Arguments and results keep
/// their scales as attributes.
void stripQuantizedTypes(mlir::func::FuncOp function);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LEGALIZE_PREPAREENTRY_H
