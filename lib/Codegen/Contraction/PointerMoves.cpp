//===- PointerMoves.cpp - Where a kernel's pointer has to move ------------===//

#include "rvp/Codegen/Contraction/PointerMoves.h"

#include "llvm/ADT/SmallVector.h"

#include <algorithm>
#include <cstdlib>

using namespace rvp;
using llvm::ArrayRef;

constexpr int64_t kReachBack = 2048;
constexpr int64_t kReachForward = 2047;

/// Returns the place nearest to `at` that reaches the longest run of the
/// accesses that `uses` starts with.
static int64_t findPlace(ArrayRef<PointerUse> uses, int64_t at) {
  int64_t low = INT64_MIN, high = INT64_MAX;
  for (const PointerUse &use : uses) {
    if (use.kind != PointerUse::Access || use.bytes - kReachForward > high ||
        use.bytes + kReachBack < low)
      break;
    low = std::max(low, use.bytes - kReachForward);
    high = std::min(high, use.bytes + kReachBack);
  }
  return std::clamp(at, low, high);
}

/// Drops all before the first access of the loop that `uses` starts with.
static ArrayRef<PointerUse> skipToFirstAccess(ArrayRef<PointerUse> uses) {
  for (int64_t depth = 0; uses.front().kind != PointerUse::Access;
       uses = uses.drop_front()) {
    depth += uses.front().kind == PointerUse::LoopBegin ? 1 : -1;
    if (depth == 0)
      return {};
  }
  return uses;
}

void rvp::planMoves(llvm::MutableArrayRef<PointerUse> uses, int64_t start) {
  int64_t at = start;
  llvm::SmallVector<std::pair<const PointerUse *, int64_t>> loops;
  for (size_t i = 0; i < uses.size(); ++i) {
    PointerUse &use = uses[i];
    auto moveTo = [&](int64_t place) {
      use.move = place - at;
      at = place;
    };
    if (use.kind == PointerUse::LoopBegin) {
      moveTo(findPlace(skipToFirstAccess(uses.drop_front(i)), at));
      loops.emplace_back(&use, at);
    } else if (use.kind == PointerUse::LoopEnd) {
      auto [loop, entry] = loops.pop_back_val();
      moveTo(entry + loop->bytes);
      at = entry + loop->trips * loop->bytes;
    } else {
      if (use.bytes < at - kReachBack || use.bytes > at + kReachForward)
        moveTo(findPlace(uses.drop_front(i), at));
      use.bytes -= at;
    }
  }
}

size_t rvp::chooseCounter(ArrayRef<int64_t> steps) {
  size_t best = steps.size();
  for (size_t i = 0; i < steps.size(); ++i)
    if (steps[i] != 0 &&
        (best == steps.size() || std::abs(steps[i]) < std::abs(steps[best])))
      best = i;
  return best;
}
