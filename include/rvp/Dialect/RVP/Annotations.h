//===- Annotations.h - What the pipeline records in the IR ------*- C++ -*-===//

#ifndef RVP_DIALECT_RVP_ANNOTATIONS_H
#define RVP_DIALECT_RVP_ANNOTATIONS_H

#include "mlir/IR/BuiltinOps.h"
#include "rvp/Support/ProgramInfo.h"
#include "rvp/Target/Target.h"

#include <optional>

namespace rvp {

/// On the arguments and results of the entry function. All are optional.
constexpr llvm::StringLiteral kNameAttr = "rvp.name";
constexpr llvm::StringLiteral kScaleAttr = "rvp.scale";
constexpr llvm::StringLiteral kZeroPointAttr = "rvp.zero_point";
constexpr llvm::StringLiteral kUnsignedAttr = "rvp.unsigned";
/// On the entry function: the names of layers whose result may never be stored.
constexpr llvm::StringLiteral kUnfinishedAttr = "rvp.unfinished";

/// On an op that computes: its multiply-accumulates, its register tile in
/// words, and why it is not packed. Regions report those of their ops.
constexpr llvm::StringLiteral kMacsAttr = "rvp.macs";
constexpr llvm::StringLiteral kTileAttr = "rvp.tile";
constexpr llvm::StringLiteral kReasonAttr = "rvp.reason";
/// On a call of a kernel: the bytes of its packed weights.
constexpr llvm::StringLiteral kWeightBytesAttr = "rvp.weight_bytes";
/// On a vector.contract whose sum is proved to fit its accumulator.
constexpr llvm::StringLiteral kBoundedAttr = "rvp.bounded";
/// On a function that holds register tiles, whose order LLVM must keep.
constexpr llvm::StringLiteral kKernelAttr = "rvp.kernel";
/// On an op whose result holds each byte with its top bit flipped.
constexpr llvm::StringLiteral kFlippedAttr = "rvp.flipped";

/// What every pass may ask about the code to produce.
struct CodegenOptions {
  Target target;
  bool packed = false;
  bool optimizeSize = false;
  bool preserveInputs = false;
};

/// Returns the `rvp.target` attribute of the module round `op`. A module
/// without one is packed code for the default target.
CodegenOptions getCodegenOptions(mlir::Operation *op);
void setCodegenOptions(mlir::ModuleOp module, const CodegenOptions &options);

/// Returns the `rvp.program` attribute, or nothing if it is absent or damaged.
std::optional<ProgramInfo> getProgramInfo(mlir::ModuleOp module);
void setProgramInfo(mlir::ModuleOp module, const ProgramInfo &info);

/// A layer of the source model. An op's location says which it belongs to, as
/// `loc("model/conv"("CONV_2D"(...)))`.
struct Layer {
  mlir::StringAttr name;
  mlir::StringAttr op;
};

mlir::Location getLayerLoc(llvm::StringRef name, llvm::StringRef op,
                           mlir::Location source);
/// Returns the distinct layers in `loc`; a fused location has several.
llvm::SmallVector<Layer> getLayers(mlir::Location loc);

} // namespace rvp

#endif // RVP_DIALECT_RVP_ANNOTATIONS_H
