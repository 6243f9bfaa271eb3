//===- RamUse.h - The bytes that whole buffers take -------------*- C++ -*-===//

#ifndef RVP_ANALYSIS_RAMUSE_H
#define RVP_ANALYSIS_RAMUSE_H

#include "rvp/Analysis/Liveness.h"

#include <vector>

namespace rvp {

/// The bytes that are in use if every buffer is whole for all its lifetime.
struct RamUse {
  /// `getBytes` gives the size of a buffer; by default, that of its type.
  RamUse(mlir::func::FuncOp entry, const Liveness &liveness,
         llvm::function_ref<int64_t(mlir::Value)> getBytes = nullptr);

  int64_t getPeak(Lifetime steps) const {
    return *llvm::max_element(llvm::ArrayRef(during).slice(
        steps.first, steps.last - steps.first + 1));
  }
  int64_t getPeak() const { return *llvm::max_element(during); }

  /// For each step: while it runs, and what it takes over from the one before.
  std::vector<int64_t> during, before;
};

/// Whether `buffer` is an input, output or state in the caller's own memory.
bool isExternal(mlir::Value buffer);

/// Returns the bytes of the arena that `buffer` takes, in whole words.
int64_t getArenaBytes(mlir::Value buffer);

} // namespace rvp

#endif // RVP_ANALYSIS_RAMUSE_H
