//===- ScalarLoops.h - Loops that update tensors ----------------*- C++ -*-===//
//
// Sequences, sorting, suppression and the FFT are written in place, in an order
// that no linalg.generic can state.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_TFLITE_SCALARLOOPS_H
#define RVP_LIB_IMPORT_TFLITE_SCALARLOOPS_H

#include "Common/TensorBuilder.h"

namespace rvp::tflite {

using namespace rvp::importer;

/// The tensors and scalars that a loop or a branch changes.
using Carried = SmallVector<Value>;

Scalar getIndex(TensorBuilder &builder, const Term &index);
Scalar getInt32(TensorBuilder &builder, const Term &number);

/// Returns `tensor` with one element replaced.
Value store(Value tensor, ArrayRef<Scalar> indices, Scalar element);

/// Runs `body` for each index from `begin` up to `end`.
Carried forEach(TensorBuilder &builder, const Term &begin, const Term &end,
                const Carried &initial,
                llvm::function_ref<Carried(Scalar, Carried)> body);
/// The same from 0, for a loop that changes one tensor.
Value forEach(TensorBuilder &builder, const Term &end, Value initial,
              llvm::function_ref<Value(Scalar, Value)> body);

/// Like `TensorBuilder::repeat`, for turns that write slices. The loop carries
/// its tensors without their axes of size 1, as slices are later taken. It
/// would otherwise copy each of them whole in every turn.
mlir::FailureOr<Carried> repeatInPlace(TensorBuilder &builder, int64_t count,
                                       ArrayRef<Value> initial,
                                       TensorBuilder::Turn turn);

Carried whileTrue(TensorBuilder &builder, const Carried &initial,
                  llvm::function_ref<Scalar(Carried)> condition,
                  llvm::function_ref<Carried(Carried)> body);

/// Returns what `body` gives if `condition` holds, and else `unchanged`.
Carried when(Scalar condition, const Carried &unchanged,
             llvm::function_ref<Carried()> body);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_SCALARLOOPS_H
