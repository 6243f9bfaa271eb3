//===- PrepareEntry.h - The steps of rvp-prepare-entry ----------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LEGALIZE_PREPAREENTRY_H
#define RVP_LIB_TRANSFORMS_LEGALIZE_PREPAREENTRY_H

#include "Refusals.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"

namespace rvp {

/// Leaves in `module` only the function called `name`, with its calls inlined.
/// An empty name stands for `main`, or else for the only public function.
mlir::FailureOr<mlir::func::FuncOp> isolateEntry(mlir::ModuleOp module,
                                                 llvm::StringRef name);

/// Replaces buffers and vectors by tensors, and other loops by `scf.for`.
mlir::LogicalResult raiseToTensors(mlir::func::FuncOp function,
                                   Refusals &refusals);
/// An argument that is written becomes a result.
mlir::LogicalResult debufferize(mlir::func::FuncOp function,
                                Refusals &refusals);
/// Returns whether there were vectors to replace.
bool devectorize(mlir::func::FuncOp function);
/// Adds patterns that cut ops on padded tiles down to the elements that count.
void populateUnpadPatterns(mlir::RewritePatternSet &patterns);
/// Untiles all loops that allow it, but for those at the locations `kept`, and
/// gives the tiles of the others fixed sizes.
void raiseLoops(mlir::func::FuncOp function,
                const llvm::DenseSet<mlir::Location> &kept);
/// Replaces `loop`, which holds no other, by ops on whole tensors.
mlir::LogicalResult untile(mlir::RewriterBase &rewriter, mlir::scf::ForOp loop);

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
