//===- Realign.h - Copies of short, misaligned rows by words ----*- C++ -*-===//

#ifndef RVP_CODEGEN_ELEMENTWISE_REALIGN_H
#define RVP_CODEGEN_ELEMENTWISE_REALIGN_H

#include "rvp/Codegen/Elementwise/LoopNest.h"

namespace rvp {

/// Returns nests that do the work of `nest`, a copy, by loading aligned words
/// of `bytes` and shifting them into place. With `clobbersGaps`, the bytes
/// between and beside the target's elements may get any value.
mlir::FailureOr<llvm::SmallVector<LoopNest, 3>>
realign(const LoopNest &nest, int64_t bytes, bool clobbersGaps);

} // namespace rvp

#endif // RVP_CODEGEN_ELEMENTWISE_REALIGN_H
