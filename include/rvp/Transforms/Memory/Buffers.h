//===- Buffers.h - Queries on buffers and their views -----------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_MEMORY_BUFFERS_H
#define RVP_TRANSFORMS_MEMORY_BUFFERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"
#include "rvp/Transforms/Graph/LinearForm.h"

#include <optional>

namespace rvp {

/// On the entry function: a dictionary for each input or output, which holds
/// its tensor type under `kTypeKey` and the attributes of the argument.
constexpr llvm::StringLiteral kInputsAttr = "rvp.inputs";
constexpr llvm::StringLiteral kOutputsAttr = "rvp.outputs";
constexpr llvm::StringLiteral kTypeKey = "type";
/// On an allocation: its position among the inputs or outputs, or the value
/// that a reset gives it.
constexpr llvm::StringLiteral kInputAttr = "rvp.input";
constexpr llvm::StringLiteral kOutputAttr = "rvp.output";
constexpr llvm::StringLiteral kStateAttr = "rvp.state";
/// On a copy: the bytes of the target's buffer that it does not copy to hold
/// nothing yet, and may get any value.
constexpr llvm::StringLiteral kClobbersGapsAttr = "rvp.clobbers_gaps";
/// What region forming and arena planning record for outlining.
constexpr llvm::StringLiteral kRegionAttr = "rvp.region";
constexpr llvm::StringLiteral kOffsetAttr = "rvp.offset";
constexpr llvm::StringLiteral kLiveBytesAttr = "rvp.live_bytes";
constexpr llvm::StringLiteral kArenaBytesAttr = "rvp.arena_bytes";
constexpr llvm::StringLiteral kStateBytesAttr = "rvp.state_bytes";

/// Returns the one public function, or null after reporting an error.
mlir::func::FuncOp getEntryFunction(mlir::ModuleOp module);

/// Returns the bytes that an element takes in memory: a power of two.
int64_t getElementBytes(mlir::Type type, unsigned xlen);
int64_t getBufferBytes(mlir::ShapedType type, unsigned xlen);

/// Returns the buffer that `value` is a view of or a pointer into: an
/// allocation, a constant, or a buffer's place in the arena.
mlir::Value getRootBuffer(mlir::Value value);

/// Returns the uses of `buffer` and of its views and pointers, other than those
/// that only make a further view.
llvm::SmallVector<mlir::OpOperand *> getAccesses(mlir::Value buffer);

/// Whether an access may change the buffer.
bool mayWrite(mlir::OpOperand &access);

/// Returns the buffer that `op` computes, or null.
mlir::Value getResultBuffer(mlir::Operation *op);

/// Whether `op` only fills or copies.
bool isDataMovement(mlir::Operation *op);

/// Returns the scalar from outside `op` that its body yields at every point, or
/// null.
mlir::Value getYieldedScalar(mlir::linalg::LinalgOp op);

/// Returns the op whose result stands for a run of ops: the last that computes
/// or moves on what was computed, or else the last that moves data. Null if
/// none writes a buffer.
mlir::Operation *getMainOp(llvm::ArrayRef<mlir::Operation *> ops);

/// Returns the element of its root buffer that `operand` stands for at each
/// point of the loops of `op`, if that is known at compile time and linear.
std::optional<LinearForm> getAccessForm(mlir::linalg::LinalgOp op,
                                        mlir::OpOperand &operand);

/// Creates a generic that copies `source`, a buffer or a scalar, to `target`.
mlir::linalg::GenericOp createCopy(mlir::OpBuilder &builder, mlir::Location loc,
                                   mlir::Value source, mlir::Value target);

} // namespace rvp

#endif // RVP_TRANSFORMS_MEMORY_BUFFERS_H
