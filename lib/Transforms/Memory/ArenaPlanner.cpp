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

#include <map>
#include <queue>
#include <random>

using namespace llvm;
using namespace rvp;

/// Limits on the attempts from each first order, on those of the longer search,
/// and on the conflicts that either may look at in all.
static constexpr size_t kMaxAttempts = 48;
static constexpr size_t kMaxTrials = 4000;
static constexpr size_t kMaxWork = size_t{1} << 22;
/// With more buffers than this in use at once, pairs would take too long.
static constexpr size_t kMaxLive = 256;

namespace {
using Order = SmallVector<size_t>;

/// A buffer may not start strictly between `least` and `most` after `other`.
struct Conflict {
  size_t other;
  int64_t least, most;
};

class Planner {
public:
  Planner(ArrayRef<LiveRange> ranges, ArrayRef<int64_t> borders);
  ArenaPlan run(int64_t goal) const;

private:
  template <typename Key>
  Order sortBy(Key key) const {
    Order order = to_vector(seq(buffers.size()));
    sort(order, [&](size_t a, size_t b) {
      return std::pair(key(buffers[a]), a) < std::pair(key(buffers[b]), b);
    });
    return order;
  }
  void findConflicts();
  ArenaPlan sweep() const;
  ArenaPlan place(const Order &order,
                  function_ref<bool(size_t, int64_t)> goesHigh,
                  int64_t ceiling) const;
  void search(ArenaPlan &best, int64_t goal) const;

  SmallVector<LiveRange> buffers;
  ArrayRef<int64_t> borders;
  std::vector<SmallVector<Conflict>> conflicts;
  size_t numConflicts = 0;
  bool isCrowded = false;
  int64_t lowerBound = 0;
};
} // namespace

Planner::Planner(ArrayRef<LiveRange> ranges, ArrayRef<int64_t> borders)
    : buffers(ranges), borders(borders), conflicts(ranges.size()) {
  std::map<int64_t, int64_t> changes;
  for (LiveRange &buffer : buffers) {
    buffer.bytes = toWords({0, buffer.bytes}).end;
    if (buffer.pieces.empty() && buffer.bytes != 0)
      buffer.pieces.push_back({{buffer.first, buffer.last}, {0, buffer.bytes}});
    for (const Piece &piece : buffer.pieces) {
      changes[piece.steps.first] += piece.bytes.size();
      changes[piece.steps.last + 1] -= piece.bytes.size();
    }
    lowerBound = std::max(lowerBound, buffer.bytes);
  }
  int64_t bytes = 0;
  for (int64_t change : make_second_range(changes))
    lowerBound = std::max(lowerBound, bytes += change);
  findConflicts();
}

/// Returns the distances from `a` to `b` at which two of their pieces meet.
static std::optional<Span> getOverlaps(ArrayRef<Piece> a, ArrayRef<Piece> b) {
  Span distances;
  while (!a.empty() && !b.empty()) {
    const Piece &x = a.front(), &y = b.front();
    if (x.steps.first <= y.steps.last && y.steps.first <= x.steps.last)
      distances = join(distances, {x.bytes.begin - y.bytes.end,
                                   x.bytes.end - y.bytes.begin});
    ArrayRef<Piece> &done = x.steps.last < y.steps.last ? a : b;
    done = done.drop_front();
  }
  return distances.size() > 0 ? std::optional(distances) : std::nullopt;
}

void Planner::findConflicts() {
  SmallVector<size_t> live;
  for (size_t i : sortBy([](const LiveRange &r) { return r.first; })) {
    if (buffers[i].pieces.empty())
      continue;
    erase_if(live,
             [&](size_t j) { return buffers[j].last < buffers[i].first; });
    isCrowded = live.size() > kMaxLive;
    if (isCrowded)
      return;
    for (size_t j : live) {
      if (std::optional<Span> distances =
              getOverlaps(buffers[j].pieces, buffers[i].pieces)) {
        conflicts[i].push_back({j, distances->begin, distances->end});
        conflicts[j].push_back({i, -distances->end, -distances->begin});
        ++numConflicts;
      }
    }
    live.push_back(i);
  }
}

/// Takes whole buffers in the order of time, each into the first gap.
ArenaPlan Planner::sweep() const {
  ArenaPlan plan{std::vector<int64_t>(buffers.size()), 0, lowerBound};
  std::map<int64_t, int64_t> gaps;
  int64_t begin = 0;
  for (int64_t border : borders)
    gaps[std::exchange(begin, border)] = border;
  gaps[begin] = INT64_MAX;
  std::priority_queue<std::pair<int64_t, size_t>> live;
  for (size_t i : sortBy([](const LiveRange &r) { return r.first; })) {
    if (buffers[i].bytes == 0)
      continue;
    for (; !live.empty() && -live.top().first < buffers[i].first; live.pop()) {
      int64_t start = plan.offsets[live.top().second],
              end = start + buffers[live.top().second].bytes;
      if (!is_contained(borders, end))
        if (auto next = gaps.extract(end))
          end = next.mapped();
      if (auto next = gaps.lower_bound(start);
          next != gaps.begin() && std::prev(next)->second == start &&
          !is_contained(borders, start))
        start = std::prev(next)->first;
      gaps[start] = end;
    }
    auto gap = find_if(gaps, [&](auto each) {
      return each.second - each.first >= buffers[i].bytes;
    });
    auto [start, end] = std::pair<int64_t, int64_t>(*gap);
    gaps.erase(gap);
    if (start + buffers[i].bytes < end)
      gaps[start + buffers[i].bytes] = end;
    plan.offsets[i] = start;
    plan.bytes = std::max(plan.bytes, start + buffers[i].bytes);
    live.emplace(-buffers[i].last, i);
  }
  return plan;
}

/// Puts each buffer in the lowest place that holds it. One that `goesHigh`,
/// given that place, takes the highest below `ceiling` instead. That leaves a
/// chain of layers one gap in the middle rather than two.
ArenaPlan Planner::place(const Order &order,
                         function_ref<bool(size_t, int64_t)> goesHigh,
                         int64_t ceiling) const {
  ArenaPlan plan{std::vector<int64_t>(buffers.size(), -1), 0, lowerBound};
  SmallVector<std::pair<int64_t, int64_t>> taken;
  for (size_t i : order) {
    taken.clear();
    int64_t bytes = buffers[i].bytes;
    for (const Conflict &conflict : conflicts[i])
      if (int64_t at = plan.offsets[conflict.other]; at >= 0)
        taken.emplace_back(at + conflict.least, at + conflict.most);
    for (int64_t border : borders)
      taken.emplace_back(border - bytes, border);
    sort(taken);
    int64_t offset = 0;
    for (auto [begin, end] : taken) {
      if (offset <= begin)
        break;
      offset = std::max(offset, end);
    }
    if (offset + bytes < ceiling && goesHigh(i, offset)) {
      sort(taken, less_second());
      offset = ceiling - bytes;
      for (auto [begin, end] : reverse(taken))
        if (offset < end)
          offset = std::min(offset, begin);
    }
    plan.offsets[i] = offset;
    plan.bytes = std::max(plan.bytes, offset + bytes);
  }
  return plan;
}

/// Changes the order and the side of one buffer at a time, and keeps what does
/// not put more bytes above a ceiling that sinks with each success.
void Planner::search(ArenaPlan &best, int64_t goal) const {
  struct Trial {
    Order order;
    std::vector<bool> isHigh;
    Order above{};
    int64_t excess = INT64_MAX;
  };
  Trial kept{to_vector(seq(buffers.size())), std::vector<bool>(buffers.size())};
  sort(kept.order, [&](size_t a, size_t b) {
    return std::pair(best.offsets[a], a) < std::pair(best.offsets[b], b);
  });
  // The standard fixes this generator's numbers.
  std::minstd_rand random; // NOLINT(bugprone-random-generator-seed)
  size_t trials =
      std::min(kMaxWork / (numConflicts + buffers.size()), kMaxTrials);
  for (size_t count = 0; count < trials && best.bytes > goal; ++count) {
    Trial trial = kept;
    if (!kept.above.empty()) {
      size_t i = kept.above[random() % kept.above.size()];
      for (unsigned hops = random() % 4; hops > 0 && !conflicts[i].empty();
           --hops)
        i = conflicts[i][random() % conflicts[i].size()].other;
      if (random() % 3 == 0)
        trial.isHigh[i].flip();
      erase(trial.order, i);
      trial.order.insert(trial.order.begin() + random() % buffers.size(), i);
    }
    int64_t ceiling =
        std::max(goal, best.bytes - toWords({0, best.bytes / 256 + 1}).end);
    ArenaPlan plan = place(
        trial.order, [&](size_t i, int64_t) { return trial.isHigh[i]; },
        ceiling);
    trial.above.clear();
    trial.excess = 0;
    for (auto [i, offset] : enumerate(plan.offsets)) {
      if (offset + buffers[i].bytes <= ceiling)
        continue;
      trial.above.push_back(i);
      trial.excess += offset + buffers[i].bytes - ceiling;
    }
    bool isBetter = plan.bytes < best.bytes;
    if (isBetter || trial.excess <= kept.excess)
      kept = std::move(trial);
    if (isBetter) {
      best = std::move(plan);
      kept.excess = INT64_MAX;
      kept.above.clear();
    }
  }
}

ArenaPlan Planner::run(int64_t goal) const {
  if (isCrowded)
    return sweep();
  SmallVector<Order> orders{
      sortBy([](const LiveRange &r) { return -r.bytes; }),
      sortBy([](const LiveRange &r) { return std::pair(r.first, -r.last); }),
      sortBy([](const LiveRange &r) {
        return std::pair(r.first - r.last, -r.bytes);
      }),
      // In bands a result lies just below its operand.
      sortBy([](const LiveRange &r) { return std::pair(-r.last, -r.bytes); })};
  size_t attempts =
      std::clamp<size_t>(kMaxWork / (numConflicts + 1), 1, kMaxAttempts);
  ArenaPlan best = place(orders[0], nullptr, 0);
  for (const Order &first : orders) {
    for (int64_t ceiling : {lowerBound, int64_t(0)}) {
      Order order = first;
      for (size_t i = 0; i < attempts && best.bytes > lowerBound; ++i) {
        ArenaPlan plan = place(
            order, [](size_t, int64_t lowest) { return lowest != 0; }, ceiling);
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
  if (goal != 0 && !buffers.empty())
    search(best, std::max(goal & -kArenaAlignment, lowerBound));
  return best;
}

ArenaPlan rvp::planArena(ArrayRef<LiveRange> buffers, int64_t goal,
                         ArrayRef<int64_t> borders) {
  return Planner(buffers, borders).run(goal);
}
