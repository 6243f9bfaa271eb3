//===- Vectorize.h - Loop nests on a register of elements -------*- C++ -*-===//

#ifndef RVP_CODEGEN_ELEMENTWISE_VECTORIZE_H
#define RVP_CODEGEN_ELEMENTWISE_VECTORIZE_H

#include "rvp/Codegen/Elementwise/LoopNest.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// Returns nests that together do the work of `nest`, of which one takes
/// `bytes` of elements at each point, and the others the elements before and
/// after the aligned ones. On failure, `reason` says why in a user's words.
mlir::FailureOr<llvm::SmallVector<LoopNest, 3>>
vectorize(const LoopNest &nest, int64_t bytes, const CodegenOptions &options,
          mlir::OpBuilder &builder, std::string &reason);

/// Whether the body of `nest` is bitwise, so that any core can vectorize it.
bool isBitwise(const LoopNest &nest);

} // namespace rvp

#endif // RVP_CODEGEN_ELEMENTWISE_VECTORIZE_H
