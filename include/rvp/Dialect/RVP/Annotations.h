//===- Annotations.h - Attributes on ops of other dialects ------*- C++ -*-===//

#ifndef RVP_DIALECT_RVP_ANNOTATIONS_H
#define RVP_DIALECT_RVP_ANNOTATIONS_H

#include "mlir/IR/BuiltinOps.h"
#include "rvp/Dialect/RVP/RVPAttrs.h"
#include "rvp/Support/ProgramInfo.h"
#include "rvp/Target/Target.h"

#include <optional>

namespace rvp {

/// What a model may say of the arguments and results of its entry function.
constexpr llvm::StringLiteral kNameAttr = "rvp.name";
constexpr llvm::StringLiteral kScaleAttr = "rvp.scale";
constexpr llvm::StringLiteral kZeroPointAttr = "rvp.zero_point";
constexpr llvm::StringLiteral kUnsignedAttr = "rvp.unsigned";
/// And of the function: that its file compresses the weights, so the program
/// should too.
constexpr llvm::StringLiteral kNarrowWeightsAttr = "rvp.narrow_weights";

/// An attribute of the dialect is kept on an op under its own name.
template <typename AttrTy>
AttrTy getAnnotation(mlir::Operation *op) {
  return op->getAttrOfType<AttrTy>(AttrTy::name);
}

template <typename AttrTy>
void annotate(mlir::Operation *op, AttrTy attr) {
  op->setDiscardableAttr(AttrTy::name, attr);
}

bool hasFlag(mlir::Operation *op, Flag flag);
void setFlag(mlir::Operation *op, Flag flag);

/// What every pass may ask about the code to produce.
struct CodegenOptions {
  Target target;
  bool packed = false;
  Optimize optimize = Optimize::Speed;
  bool preserveInputs = false;
  /// In bytes; 0 is no budget.
  int64_t maxFlash = 0;
  int64_t maxRam = 0;
  std::vector<int64_t> banks{};
  int64_t squeeze = 0;
  std::optional<Chip> chip = std::nullopt;
  bool keepChannels = false;
  bool quantizedIO = false;
  /// What lies in the caller's memory, not in the arena.
  bool externalInputs = false, externalOutputs = false, externalState = false;
  /// The most instructions of one step, or 0 for no steps.
  int64_t slice = 0;

  /// Returns the bytes that the arena and its banks should stay within: 0 for
  /// any number, and 1 for as few as can be.
  int64_t getArenaGoal() const;
};

/// As `Target::get`, where `chip` gives the defaults of the flags.
llvm::Expected<Target> getTarget(llvm::StringRef march, llvm::StringRef mcpu,
                                 llvm::StringRef mabi,
                                 const std::optional<Chip> &chip);

/// Reads the `rvp.target` of the module round `op`. A module without one is
/// packed code for the default target.
CodegenOptions getCodegenOptions(mlir::Operation *op);
void setCodegenOptions(mlir::ModuleOp module, const CodegenOptions &options);

/// Reads the module's `rvp.program`, if it has one.
std::optional<ProgramInfo> getProgramInfo(mlir::ModuleOp module);
void setProgramInfo(mlir::ModuleOp module, const ProgramInfo &info);

/// What `rvp.marker` is a call of in the LLVM dialect. It takes the index.
constexpr llvm::StringLiteral kMarkerFunction = "rvp.marker";

} // namespace rvp

#endif // RVP_DIALECT_RVP_ANNOTATIONS_H
