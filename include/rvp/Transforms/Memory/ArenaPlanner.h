//===- ArenaPlanner.h - Offsets from sizes and lifetimes --------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_MEMORY_ARENAPLANNER_H
#define RVP_TRANSFORMS_MEMORY_ARENAPLANNER_H

#include "rvp/Analysis/Alignment.h"
#include "rvp/Analysis/Liveness.h"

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
  /// In order, which of its bytes are in use when; empty for all, throughout.
  llvm::SmallVector<Piece, 1> pieces{};
};

struct ArenaPlan {
  /// One for each buffer, in the order given.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
  /// The most bytes in use at one step; no plan is smaller.
  int64_t lowerBound = 0;
};

/// Places buffers so that no byte has two uses at one step, and no buffer lies
/// across one of the ascending `borders`. A plan over `goal`, if there is one,
/// gets a longer search. Equal inputs give equal plans.
ArenaPlan planArena(llvm::ArrayRef<LiveRange> buffers, int64_t goal = 0,
                    llvm::ArrayRef<int64_t> borders = {});

} // namespace rvp

#endif // RVP_TRANSFORMS_MEMORY_ARENAPLANNER_H
