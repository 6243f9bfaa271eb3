//===- Arena.cpp - The place of each buffer -------------------------------===//

#include "Arena.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace rvp;

bool rvp::isState(Value buffer) {
  PortAttr port = getPort(buffer);
  return port && port.getRole() == Role::State;
}

static int64_t getPortBytes(Value port) {
  return getBufferBytes(cast<ShapedType>(port.getType()), /*xlen=*/64);
}

bool rvp::isWholeWords(ShapedType type) {
  return getBufferBytes(type, /*xlen=*/64) % kArenaAlignment == 0;
}

void Arena::findRanges(func::FuncOp entry, const Liveness &liveness) {
  for (auto [buffer, lifetime] : liveness.getBuffers()) {
    if (isState(buffer)) {
      offsets[buffer] = std::exchange(
          stateBytes, toWords({0, stateBytes + getPortBytes(buffer)}).end);
      continue;
    }
    rangeOf[buffer] = ranges.size();
    ranges.emplace_back();
    if (!lifetime.empty() && getArenaBytes(buffer) != 0)
      ranges.back() = {getArenaBytes(buffer), lifetime.first, lifetime.last,
                       liveness.getPieces(buffer)};
  }
  entry.walk([&](linalg::LinalgOp op) {
    Value operand = liveness.findOverwritable(op);
    if (!operand)
      return;
    size_t &result = rangeOf[getRootBuffer(op.getDpsInits().front())];
    if (ranges[result].pieces.empty() ||
        ranges[rangeOf[operand]].pieces.empty())
      return;
    LiveRange born = std::exchange(ranges[result], {});
    result = rangeOf[operand];
    LiveRange &both = ranges[result];
    both.bytes = std::max(both.bytes, born.bytes);
    both.last = born.last;
    // The two meet in the op's own step.
    if (Piece &last = both.pieces.back(); --last.steps.last < last.steps.first)
      both.pieces.pop_back();
    born.pieces.front().bytes.end = both.bytes;
    both.pieces.append(born.pieces);
  });
}

ArenaPlan Arena::place(const Liveness &liveness) const {
  SmallVector<LiveRange> all = ranges;
  for (const Relocation &relocation : relocations) {
    LiveRange &early = all[rangeOf.lookup(relocation.buffer)];
    LiveRange late = early;
    late.bytes = getArenaBytes(relocation.buffer);
    late.first = liveness.getSteps(relocation.before).first;
    early.last = late.first - 1;
    llvm::erase_if(early.pieces, [&](const Piece &piece) {
      return piece.steps.first >= late.first;
    });
    late.pieces.erase(late.pieces.begin(),
                      late.pieces.begin() + early.pieces.size());
    // The move writes all of it.
    if (late.pieces.front().steps.first == late.first &&
        ++late.pieces.front().steps.first > late.pieces.front().steps.last)
      late.pieces.erase(late.pieces.begin());
    late.pieces.insert(late.pieces.begin(),
                       Piece{{late.first, late.first}, {0, late.bytes}});
    all.push_back(std::move(late));
  }
  return planArena(all, goal, borders);
}

/// Each result that lies below its operand takes the next operand lower still.
/// Where that misses the goal, moves as few operands back up as will do.
ArenaPlan Arena::relocate(const Liveness &liveness) {
  ArenaPlan fixed = place(liveness);
  if (goal == 0 || fixed.bytes <= goal)
    return fixed;
  for (auto [buffer, range] : rangeOf) {
    Lifetime lifetime = liveness.getBuffers().lookup(buffer);
    for (OpOperand *access : getAccesses(buffer)) {
      auto bands = access->getOwner()->getParentOfType<BandsOp>();
      if (!bands || !ranges[range].bytes ||
          lifetime.first >= liveness.getSteps(bands).first ||
          lifetime.last != liveness.getSteps(bands).last)
        continue;
      relocations.push_back({buffer, bands});
      break;
    }
  }
  ArenaPlan best = relocations.empty() ? fixed : place(liveness);
  if (best.bytes >= fixed.bytes) {
    relocations.clear();
    return fixed;
  }
  goal = std::max(goal, best.bytes);
  constexpr size_t kMaxUndone = 16;
  for (size_t index = 0, tries = 0;
       index < relocations.size() && tries < kMaxUndone; ++tries) {
    Relocation undone = relocations[index];
    relocations.erase(&relocations[index]);
    if (ArenaPlan plan = place(liveness); plan.bytes <= goal)
      best = std::move(plan);
    else
      relocations.insert(relocations.begin() + index++, undone);
  }
  return best;
}

int64_t Arena::addMemory(const Twine &name, int64_t size) {
  size = std::max(toWords({0, size}).end, kArenaAlignment);
  memories.push_back(
      {name.str(),
       getOwnStateBytes() + int64_t(memories.size()) * kArenaAlignment,
       imageBytes, size});
  return std::exchange(imageBytes, imageBytes + size);
}

void Arena::addExternalMemories(func::FuncOp entry) {
  int64_t state = options.externalState ? addMemory("state", stateBytes) : 0;
  std::map<Role, unsigned> counts;
  for (Value port : entry.getArguments()) {
    Role role = getPort(port).getRole();
    if (role == Role::State)
      offsets[port] += state;
    else if (isExternal(port))
      offsets[port] = addMemory(stringifyRole(role) + Twine(counts[role]++),
                                getPortBytes(port));
  }
}

/// The buffers of the arena lie from `start` on, and `gap` bytes follow it.
void Arena::assign(const ArenaPlan &plan, int64_t start, int64_t gap) {
  auto getBank = [&](int64_t offset) {
    return llvm::upper_bound(borders, offset) - borders.begin();
  };
  SmallVector<int64_t> floors{-start}, sizes(borders.size() + 1), bases{0};
  floors.append(borders);
  sizes.front() = std::max(start, kArenaAlignment);
  for (auto [index, offset] : llvm::enumerate(plan.offsets)) {
    int64_t size =
        index < ranges.size()
            ? ranges[index].bytes
            : getArenaBytes(relocations[index - ranges.size()].buffer);
    int64_t &end = sizes[getBank(offset)];
    end = std::max(end, offset + size - floors[getBank(offset)]);
  }
  bytes = sizes.front();
  imageBytes = bytes + gap;
  for (size_t bank = 1; bank < sizes.size(); ++bank)
    bases.push_back(addMemory("bank" + Twine(bank), sizes[bank]));
  auto locate = [&](size_t range) {
    int64_t offset = plan.offsets[range];
    return bases[getBank(offset)] + offset - floors[getBank(offset)];
  };
  for (auto [buffer, range] : rangeOf)
    offsets[buffer] = locate(range);
  for (auto [index, relocation] : llvm::enumerate(relocations))
    relocation.offset = locate(ranges.size() + index);
}

Arena::Arena(func::FuncOp entry, const Liveness &liveness)
    : options(getCodegenOptions(entry)) {
  stateBytes = options.slice != 0 ? kSliceStateBytes : 0;
  findRanges(entry, liveness);
  // The addresses of the other memories follow the state.
  int64_t slots = std::max<int64_t>(int64_t(options.banks.size()) - 1, 0) +
                  options.externalState +
                  llvm::count_if(entry.getArguments(), [](Value port) {
                    return isExternal(port) && !isState(port);
                  });
  int64_t start = getOwnStateBytes() + slots * kArenaAlignment;
  int64_t end = -start;
  for (int64_t size : options.banks)
    borders.push_back(
        end = std::max<int64_t>(end + (size & -kArenaAlignment), 0));
  if ((goal = options.getArenaGoal()))
    goal = std::max<int64_t>(goal - start, 1);
  if (!borders.empty()) {
    int64_t room = std::max<int64_t>(borders.pop_back_val(), 1);
    goal = options.optimize == Optimize::Ram ? 1 : room;
  }

  // The emitter may add to the arena: two words of counters for each region,
  // and a suspended inference.
  assign(relocate(liveness), start,
         int64_t(collect<LayerOp>(entry).size() + 4) * kArenaAlignment +
             (options.slice != 0 ? kMaxSliceBytes : 0));
  addExternalMemories(entry);

  liveBytes.resize(liveness.getNumSteps() + 1);
  liveBytes.front() = start;
  for (const LiveRange &range : ranges) {
    for (const Piece &piece : range.pieces) {
      liveBytes[piece.steps.first] += piece.bytes.size();
      liveBytes[piece.steps.last + 1] -= piece.bytes.size();
    }
  }
  std::partial_sum(liveBytes.begin(), liveBytes.end(), liveBytes.begin());
}
