//===- ArenaPlanner.h - Offsets from sizes and lifetimes --------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_MEMORY_ARENAPLANNER_H
#define RVP_TRANSFORMS_MEMORY_ARENAPLANNER_H

#include "rvp/Analysis/Alignment.h"
#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace rvp {

/// RV32 has signed offsets, and RV64 code reaches data within 2 GiB. This
/// leaves room for the largest model's code and constants beside the arena.
constexpr int64_t kMaxArenaBytes = int64_t(1536) << 20;

/// A buffer that is in use from step `first` to step `last`, both included.
struct LiveRange {
  int64_t bytes = 0;
  int64_t first = 0;
  int64_t last = 0;
};

struct ArenaPlan {
  /// One for each buffer, in the order given.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most bytes in use at one step; no plan is smaller.
  int64_t lowerBound = 0;
};

/// Places buffers so that two in use at the same step never overlap. The time
/// grows with the number of such pairs, and equal inputs give equal plans.
ArenaPlan planArena(llvm::ArrayRef<LiveRange> buffers);

} // namespace rvp

#endif // RVP_TRANSFORMS_MEMORY_ARENAPLANNER_H
