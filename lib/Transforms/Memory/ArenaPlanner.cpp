//===- ArenaPlanner.cpp - Offsets from sizes and lifetimes ----------------===//
//
// The best placement is NP-hard to find, but on networks a greedy one nearly
// always meets the lower bound if it takes the buffers in the right order. So
// the planner tries a few orders, and improves each by moving forward the
// buffers that ended above the bound.
//
//===----------------------------------------------------------------------===//

#include "rvp/Transforms/Memory/ArenaPlanner.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;

/// Limits on the attempts from each first order, and on the conflicts that they
/// may look at in all.
static constexpr size_t kMaxAttempts = 48;
static constexpr size_t kMaxWork = size_t{1} << 22;

namespace {
using Order = SmallVector<size_t>;

class Planner {
public:
  explicit Planner(ArrayRef<LiveRange> ranges);
  ArenaPlan run() const;

private:
  template <typename Key>
  Order sortBy(Key key) const {
    Order order = to_vector(seq(buffers.size()));
    sort(order, [&](size_t a, size_t b) {
      return std::pair(key(buffers[a]), a) < std::pair(key(buffers[b]), b);
    });
    return order;
  }
  ArenaPlan place(const Order &order, bool fromBothEnds) const;

  SmallVector<LiveRange> buffers;
  std::vector<SmallVector<size_t>> conflicts;
  size_t numConflicts = 0;
  int64_t lowerBound = 0;
};
} // namespace

Planner::Planner(ArrayRef<LiveRange> ranges)
    : buffers(ranges), conflicts(ranges.size()) {
  for (LiveRange &buffer : buffers)
    buffer.bytes = static_cast<int64_t>(alignTo(buffer.bytes, kArenaAlignment));
  SmallVector<size_t> live;
  for (size_t i : sortBy([](const LiveRange &r) { return r.first; })) {
    erase_if(live,
             [&](size_t j) { return buffers[j].last < buffers[i].first; });
    int64_t bytes = buffers[i].bytes;
    for (size_t j : live) {
      conflicts[i].push_back(j);
      conflicts[j].push_back(i);
      bytes += buffers[j].bytes;
    }
    numConflicts += live.size();
    lowerBound = std::max(lowerBound, bytes);
    live.push_back(i);
  }
}

/// Puts each buffer in the lowest gap that holds it. With `fromBothEnds`, one
/// that misses the floor goes against the lower bound instead, which leaves a
/// chain of layers one gap in the middle rather than two.
ArenaPlan Planner::place(const Order &order, bool fromBothEnds) const {
  ArenaPlan plan{std::vector<int64_t>(buffers.size(), -1), 0, lowerBound};
  SmallVector<std::pair<int64_t, int64_t>> taken;
  for (size_t i : order) {
    taken.clear();
    int64_t bytes = buffers[i].bytes, top = 0;
    for (size_t j : conflicts[i]) {
      if (plan.offsets[j] < 0)
        continue;
      taken.emplace_back(plan.offsets[j], plan.offsets[j] + buffers[j].bytes);
      top = std::max(top, taken.back().second);
    }
    sort(taken);
    int64_t offset = 0;
    for (auto [begin, end] : taken) {
      if (offset + bytes <= begin)
        break;
      offset = std::max(offset, end);
    }
    if (fromBothEnds && offset != 0 && top + bytes <= lowerBound)
      offset = lowerBound - bytes;
    plan.offsets[i] = offset;
    plan.bytes = std::max(plan.bytes, offset + bytes);
  }
  return plan;
}

ArenaPlan Planner::run() const {
  const Order orders[] = {
      sortBy([](const LiveRange &r) { return -r.bytes; }),
      sortBy([](const LiveRange &r) { return std::pair(r.first, -r.last); }),
      sortBy([](const LiveRange &r) {
        return std::pair(r.first - r.last, -r.bytes);
      })};
  size_t attempts =
      std::clamp<size_t>(kMaxWork / (numConflicts + 1), 1, kMaxAttempts);
  ArenaPlan best = place(orders[0], /*fromBothEnds=*/false);
  for (const Order &first : orders) {
    for (bool fromBothEnds : {true, false}) {
      Order order = first;
      for (size_t i = 0; i < attempts && best.bytes > lowerBound; ++i) {
        ArenaPlan plan = place(order, fromBothEnds);
        Order above, below;
        for (size_t j : order)
          (plan.offsets[j] + buffers[j].bytes > lowerBound ? above : below)
              .push_back(j);
        order = std::move(above);
        order.append(below);
        if (plan.bytes < best.bytes)
          best = std::move(plan);
      }
    }
  }
  return best;
}

ArenaPlan rvp::planArena(ArrayRef<LiveRange> buffers) {
  return Planner(buffers).run();
}
