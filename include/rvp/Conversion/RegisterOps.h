//===- RegisterOps.h - What each register op computes -----------*- C++ -*-===//

#ifndef RVP_CONVERSION_REGISTEROPS_H
#define RVP_CONVERSION_REGISTEROPS_H

#include "mlir/IR/PatternMatch.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// What P does to each byte or halfword of a register. `U` reads lanes as
/// unsigned.
enum class LaneOp : uint8_t {
#define LANE_OP(NAME, ...) NAME,
#include "rvp/Conversion/LaneOps.def"
};

llvm::ArrayRef<LaneOp> getLaneOps();
/// Returns the row of `op`, if that is a register op on bytes or halfwords.
std::optional<LaneOp> getLaneOp(mlir::Operation *op);
/// The lanes that `kind` reads: 2, or 1 if it is unary or shifts by a constant.
unsigned getNumOperands(LaneOp kind);
bool isShift(LaneOp kind);

/// Returns the instruction of `target` for lanes of `bits`, or nothing.
std::string getMnemonic(LaneOp kind, unsigned bits, const Target &target);

/// Creates the register op for `kind`. `amount` is that of a shift.
mlir::Value createLaneOp(mlir::OpBuilder &builder, mlir::Location loc,
                         LaneOp kind, mlir::ValueRange operands,
                         unsigned amount = 0);
/// Computes one lane of `kind` in `arith`, from scalar `operands`.
mlir::Value buildLane(mlir::OpBuilder &builder, mlir::Location loc, LaneOp kind,
                      mlir::ValueRange operands, unsigned amount = 0);

/// Whether `op` is one of the dialect's ops on a register.
bool isRegisterOp(mlir::Operation *op);
/// Whether each lane of the register op `op` is a function of the same lanes
/// of its operands.
bool isLanewise(mlir::Operation *op);
/// Whether code for `options` can hold the register op `op` as it is.
bool isNative(mlir::Operation *op, const CodegenOptions &options);

using Lanes = llvm::SmallVector<mlir::Value>;

/// The scalar twin: computes the lanes of the register op `op` in `arith`, from
/// those of each operand.
Lanes buildTwin(mlir::OpBuilder &builder, mlir::Operation *op,
                llvm::ArrayRef<Lanes> operands);
/// Returns the bits of `lanes`, the first lowest, as lanes of `type`.
Lanes bitcastLanes(mlir::OpBuilder &builder, mlir::Location loc,
                   const Lanes &lanes, mlir::Type type);

} // namespace rvp

#endif // RVP_CONVERSION_REGISTEROPS_H
