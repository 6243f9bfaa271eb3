//===- Vectorize.h - Loop nests on a register of elements -------*- C++ -*-===//

#ifndef RVP_CODEGEN_ELEMENTWISE_VECTORIZE_H
#define RVP_CODEGEN_ELEMENTWISE_VECTORIZE_H

#include "rvp/Codegen/Elementwise/LoopNest.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// The reasons of `vectorize` that another form of the loops may remove.
constexpr llvm::StringLiteral kScatteredReason =
    "its elements are not next to each other in every operand";
constexpr llvm::StringLiteral kUnevenRowsReason =
    "its rows do not all start on a word boundary";

/// Returns nests that together do the work of `nest`, of which one takes
/// `bytes` of elements at each point, and the others the elements before and
/// after the aligned ones. On failure, `reason` says why in a user's words.
mlir::FailureOr<llvm::SmallVector<LoopNest, 3>>
vectorize(const LoopNest &nest, int64_t bytes, const CodegenOptions &options,
          mlir::OpBuilder &builder, std::string &reason);

/// Returns the instructions of a nest on words beyond one for each op.
double countHiddenInstructions(const LoopNest &nest, const Target &target);

/// Whether lanes can each reduce a part of the elements of `nest`.
bool reducesInAnyOrder(const LoopNest &nest);

/// Whether the elementwise `op` on tensors of bytes would take fewer
/// instructions on lanes than a table does.
bool beatsTable(mlir::linalg::GenericOp op, const CodegenOptions &options);

/// Whether the body of `nest` is bitwise, so that any core can vectorize it.
bool isBitwise(const LoopNest &nest);

} // namespace rvp

#endif // RVP_CODEGEN_ELEMENTWISE_VECTORIZE_H
