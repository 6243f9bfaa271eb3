//===- BandSchedule.cpp - The order of the bands of a segment -------------===//

#include "BandSchedule.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Dialect/RVP/Annotations.h"

#include <numeric>

using namespace mlir;
using namespace rvp;

BandedOp::BandedOp(Operation *op, BandAttr band)
    : op(op), band(band && !band.isWhole() ? band : nullptr) {
  if (this->band)
    count = band.getCount();
  for (int64_t index = 0; index < count; ++index) {
    Occasion occasion;
    if (this->band) {
      occasion.loop = band.getLoop();
      occasion.rows = {band.getStart(index),
                       band.getStart(index) + band.getRows()};
    }
    for (const Touch &touch : getTouches(op, occasion)) {
      Use *use = llvm::find_if(
          uses, [&](const Use &each) { return each.root == touch.root; });
      if (use == uses.end())
        use = &uses.emplace_back(
            Use{touch.root, false, false, std::vector<Span>(count), {}});
      use->writes |= touch.writes;
      use->leavesGaps |= touch.writes && !touch.reads && !touch.replaces;
      use->own[index] = join(use->own[index], touch.bytes);
    }
  }
  for (Use &use : uses) {
    use.rest = use.own;
    for (int64_t index = count - 1; index-- > 0;)
      use.rest[index] = join(use.rest[index], use.rest[index + 1]);
  }
}

std::vector<LineBuffer::Shift> LineBuffer::getShifts(int64_t capacity) const {
  std::vector<Shift> shifts;
  for (const Need &need : needs)
    if (shifts.empty() || need.all.end - shifts.back().start > capacity)
      shifts.push_back({need.turn, need.all.begin, need.held.size()});
  return shifts;
}

double LineBuffer::getShiftCost(int64_t capacity) const {
  double cost = 0;
  for (const Shift &shift : getShifts(capacity))
    if (shift.bytes != 0)
      cost += 30 + 0.55 * double(shift.bytes);
  return cost;
}

void BandSchedule::runNext(size_t op) {
  size_t band = turnsOf[op].size();
  for (auto [own, user] : waits[op]) {
    auto [earlier, use] = user;
    while (
        turnsOf[earlier].size() < use->rest.size() &&
        intersect(own->own[band], use->rest[turnsOf[earlier].size()]).size() >
            0)
      runNext(earlier);
  }
  turnsOf[op].push_back(turns.size());
  turns.push_back({op, int64_t(band)});
}

std::vector<LineBuffer::Need> BandSchedule::getNeeds(Value root) const {
  std::vector<LineBuffer::Need> needs;
  for (auto [op, use] : users.find(root)->second) {
    std::vector<LineBuffer::Need> own, earlier = std::exchange(needs, {});
    for (auto [turn, bytes] : llvm::zip_equal(turnsOf[op], use->own))
      if (bytes.size() > 0)
        own.push_back({turn, {}, toWords(bytes)});
    needs.reserve(own.size() + earlier.size());
    std::merge(earlier.begin(), earlier.end(), own.begin(), own.end(),
               std::back_inserter(needs),
               [](const auto &a, const auto &b) { return a.turn < b.turn; });
  }
  int64_t begin = INT64_MAX, end = 0;
  for (LineBuffer::Need &need : llvm::reverse(needs))
    need.all.begin = begin = std::min(begin, need.all.begin);
  for (LineBuffer::Need &need : needs) {
    need.held = intersect({need.all.begin, end}, {0, end});
    need.all.end = end = std::max(end, need.all.end);
  }
  return needs;
}

BandSchedule::BandSchedule(ArrayRef<const BandedOp *> ops,
                           const Liveness &liveness)
    : ops(ops), waits(ops.size()), turnsOf(ops.size()) {
  SetVector<size_t> sinks;
  for (auto [index, op] : llvm::enumerate(ops)) {
    steps.include(liveness.getSteps(op->op));
    sinks.insert(index);
    for (const BandedOp::Use &use : op->uses) {
      for (User earlier : users[use.root]) {
        if (!use.writes && !earlier.second->writes)
          continue;
        waits[index].emplace_back(&use, earlier);
        sinks.remove(earlier.first);
      }
      users[use.root].emplace_back(index, &use);
    }
  }

  // The ops that nothing waits for keep pace with each other.
  auto getProgress = [&](size_t op) {
    return double(turnsOf[op].size() + 1) / double(ops[op]->count);
  };
  while (true) {
    size_t next = *llvm::min_element(sinks, [&](size_t a, size_t b) {
      return getProgress(a) < getProgress(b);
    });
    if (getProgress(next) > 1)
      break;
    runNext(next);
  }
  for (size_t op = ops.size(); op-- > 0;)
    while (getProgress(op) <= 1)
      runNext(op);

  for (const auto &[root, all] : users) {
    Lifetime lifetime = liveness.getBuffers().lookup(root);
    bool starts = lifetime.first >= steps.first,
         ends = lifetime.last <= steps.last;
    if (starts != ends)
      (starts ? results : operands).push_back(root);
    if (!starts || !ends)
      continue;
    LineBuffer &line = lines[root];
    line.needs = getNeeds(root);
    for (const LineBuffer::Need &need : line.needs)
      line.leastBytes = std::max(line.leastBytes, need.all.size());
    line.leavesGaps =
        llvm::any_of(all, [](User user) { return user.second->leavesGaps; });
  }
}

int64_t BandSchedule::getLead(Value result, Value operand) const {
  std::vector<LineBuffer::Need> reads = getNeeds(operand);
  auto read = reads.begin();
  int64_t lead = 0;
  for (const LineBuffer::Need &write : getNeeds(result)) {
    while (read != reads.end() && read->turn < write.turn)
      ++read;
    if (read != reads.end())
      lead = std::max(lead, write.all.end - read->all.begin);
  }
  return lead;
}

BandSchedule::Demand
BandSchedule::getDemand(function_ref<double(Value)> getScale) const {
  auto scale = [&](Value root, int64_t bytes) {
    return getScale ? int64_t(getScale(root) * double(bytes)) : bytes;
  };
  auto getBytes = [&](Value root) { return scale(root, getArenaBytes(root)); };

  // Line buffers that hold nothing between their turns share memory.
  std::vector<int64_t> use(turns.size() + 1);
  for (const auto &[root, line] : lines) {
    int64_t bytes = scale(root, line.leastBytes);
    size_t next = 0;
    for (const LineBuffer::Need &need : line.needs) {
      bool isHeld = next != 0 && (line.leavesGaps || need.held.size() > 0);
      use[isHeld ? next : need.turn] += bytes;
      next = need.turn + 1;
      use[next] -= bytes;
    }
  }
  std::partial_sum(use.begin(), use.end(), use.begin());
  Demand demand{*llvm::max_element(use), 0};

  for (Value result : results)
    demand.results += getBytes(result);
  if (results.empty() || operands.empty())
    return demand;
  auto isSmaller = [&](Value a, Value b) { return getBytes(a) < getBytes(b); };
  Value result = *llvm::max_element(results, isSmaller),
        operand = *llvm::max_element(operands, isSmaller);
  int64_t lead = scale(result, getLead(result, operand));
  demand.results -=
      std::clamp<int64_t>(getBytes(result) - lead, 0, getBytes(operand));
  return demand;
}

bool rvp::mayJoinSegment(const LayerRun &run) {
  auto isFixed = [](Value value) {
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type)
      return true;
    auto [strides, offset] = type.getStridesAndOffset();
    return type.hasStaticShape() && type.getNumElements() != 0 &&
           ShapedType::isStatic(offset) && ShapedType::isStaticShape(strides);
  };
  return llvm::all_of(run.ops, [&](Operation *op) {
    return isa<ConvOp, linalg::GenericOp>(op) &&
           isa<func::FuncOp>(op->getParentOp()) && op->getNumResults() == 0 &&
           !op->walk([&](Operation *inner) {
                return WalkResult(
                    success(llvm::all_of(inner->getOperands(), isFixed) &&
                            (inner == op || !isFree(inner) ||
                             inner->hasTrait<OpTrait::ConstantLike>())));
              }).wasInterrupted();
  });
}

BandSchedule Segment::getSchedule(const Liveness &liveness) {
  if (ops.empty()) {
    for (const LayerRun &run : runs)
      for (Operation *op : run.ops)
        ops.emplace_back(op, getAnnotation<BandAttr>(op));
    llvm::append_range(pointers, llvm::make_pointer_range(ops));
  }
  return {pointers, liveness};
}

std::vector<Segment> rvp::getSegments(func::FuncOp entry) {
  std::vector<Segment> segments;
  BandAttr last;
  for (LayerRun &run : getLayerRuns(entry)) {
    if (run.ops.empty())
      continue;
    BandAttr band;
    for (Operation *op : run.ops)
      if (!band)
        band = getAnnotation<BandAttr>(op);
    if (band && (!last || last.getSegment() != band.getSegment()))
      segments.emplace_back();
    if (band)
      segments.back().runs.push_back(std::move(run));
    last = band;
  }
  return segments;
}
