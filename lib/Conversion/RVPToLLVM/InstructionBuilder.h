//===- InstructionBuilder.h - Register ops as P instructions ----*- C++ -*-===//

#ifndef RVP_LIB_CONVERSION_RVPTOLLVM_INSTRUCTIONBUILDER_H
#define RVP_LIB_CONVERSION_RVPTOLLVM_INSTRUCTIONBUILDER_H

#include "mlir/IR/Builders.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Target/Target.h"

namespace rvp {

/// Builds the instructions of one register op, on operands that are already
/// integers. Only this and LaneOps.def name instructions of P.
class InstructionBuilder {
public:
  /// `ordered` instructions keep their place among ordered loads and stores.
  InstructionBuilder(mlir::OpBuilder &builder, mlir::Location loc,
                     const Target &target, bool ordered)
      : builder(builder), loc(loc), target(target), ordered(ordered) {}

  /// Returns the result of `op`, or reports the instruction that is missing.
  mlir::FailureOr<mlir::Value> build(mlir::Operation *op,
                                     mlir::ValueRange operands);

private:
  mlir::Value buildDot(DotOp op, mlir::Value acc, mlir::Value lhs,
                       mlir::Value rhs);
  mlir::Value buildSad(mlir::Value acc, mlir::Value lhs, mlir::Value rhs);
  mlir::Value buildCombine(unsigned width, mlir::Value low, bool lowHalf,
                           mlir::Value high, bool highHalf);
  mlir::Value buildClip(ClipOp op, mlir::Value input);
  mlir::Value buildMulH(mlir::Value lhs, mlir::Value rhs);
  mlir::Value buildAdd(unsigned bits, bool subtract, mlir::Value lhs,
                       mlir::Value rhs);

  /// Emits `old` on P 0.9 and `draft` on P 0.20.
  mlir::Value emit(const llvm::Twine &old, const llvm::Twine &draft,
                   mlir::ValueRange sources, mlir::Value acc = nullptr,
                   unsigned immediate = 0);
  /// P 0.20 spells an operation on words `x` on RV32 and `px.w` on RV64.
  std::string onWords(llvm::StringRef stem) const;
  bool isOld() const { return target.generation == PGeneration::P0p9; }

  mlir::OpBuilder &builder;
  mlir::Location loc;
  const Target &target;
  bool ordered;
  std::string missing;
};

/// Emits `text` with `$0` as its result. `constraints` cover `operands`.
mlir::Value buildInlineAsm(mlir::OpBuilder &builder, mlir::Location loc,
                           mlir::Type type, llvm::StringRef text,
                           llvm::StringRef constraints,
                           mlir::ValueRange operands, bool ordered);

} // namespace rvp

#endif // RVP_LIB_CONVERSION_RVPTOLLVM_INSTRUCTIONBUILDER_H
