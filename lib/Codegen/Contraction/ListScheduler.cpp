//===- ListScheduler.cpp - Order straight-line code for a core ------------===//
//
// The given order is known to fit the registers. An instruction goes ahead of
// others only if, with all the rest in that order, the code would still fit.
//
//===----------------------------------------------------------------------===//

#include "rvp/Codegen/Contraction/ListScheduler.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace rvp;

/// How many waiting instructions may be the next.
constexpr size_t kWindow = 40;

namespace {
/// How many places ahead of its turn a load, and an op of the DSP unit, rank.
struct Leads {
  int32_t load = 0, dsp = 0;
};

class Scheduler {
public:
  Scheduler(const StraightCode &code, const MachineModel &machine,
            int64_t registers);
  /// Uses up the object.
  InstructionOrder run(Leads leads);

private:
  int64_t countWritten(const StraightCode::Instruction &instruction) const {
    return instruction.result < 0 ? 0
                                  : code.values[instruction.result].registers +
                                        instruction.writesPair;
  }
  /// Returns the cycle in which `index` could start, or -1 if it must wait.
  int64_t getStart(int32_t index) const;
  /// Calls `visit` with the registers in use after each waiting instruction
  /// before `place`, and how they change if that one goes first.
  template <typename Fn>
  bool forEachChange(size_t place, Fn visit);

  const StraightCode &code;
  std::vector<Timing> timings;
  Pipeline pipeline;
  int64_t limit;
  /// For each value, the instructions that have yet to read it, in order.
  std::vector<SmallVector<int32_t, 4>> readers;
  std::vector<std::optional<Pipeline::Ready>> ready;
  /// The registers in use now, and after each instruction if the rest keep
  /// their order.
  int64_t live = 0;
  std::vector<int64_t> liveAfter;
  SmallVector<int32_t, kWindow> waiting;
};
} // namespace

Scheduler::Scheduler(const StraightCode &code, const MachineModel &machine,
                     int64_t registers)
    : code(code), pipeline(machine), limit(registers),
      readers(code.values.size()),
      ready(code.values.size(), Pipeline::Ready()) {
  for (auto [index, instruction] : enumerate(code.instructions)) {
    timings.push_back(machine.getTiming(instruction.kind));
    for (int32_t operand : instruction.operands)
      if (readers[operand].empty() || readers[operand].back() != int32_t(index))
        readers[operand].push_back(int32_t(index));
    if (instruction.result >= 0)
      ready[instruction.result] =
          ready[instruction.result + instruction.writesPair] = std::nullopt;
  }
  liveAfter.resize(timings.size());
  for (auto [index, value] : enumerate(code.values)) {
    if (ready[index] && (value.isKept || !readers[index].empty()))
      live += value.registers;
    if (!value.isKept && !readers[index].empty())
      liveAfter[readers[index].back()] -= value.registers;
  }
  int64_t count = live;
  for (auto [instruction, after] : zip_equal(code.instructions, liveAfter)) {
    after = count += after + countWritten(instruction);
    limit = std::max(limit, count);
  }
}

int64_t Scheduler::getStart(int32_t index) const {
  const StraightCode::Instruction &instruction = code.instructions[index];
  if (instruction.overwrites >= 0 &&
      readers[instruction.overwrites].front() != index)
    return -1;
  int64_t start = pipeline.getEarliest(timings[index]);
  for (int32_t operand : instruction.operands) {
    if (!ready[operand])
      return -1;
    start = std::max(start, ready[operand]->get(timings[index]));
  }
  return start;
}

template <typename Fn>
bool Scheduler::forEachChange(size_t place, Fn visit) {
  int32_t index = waiting[place];
  const StraightCode::Instruction &instruction = code.instructions[index];
  int64_t change = countWritten(instruction);
  // The operands that it is the last to read now end at the reader before.
  SmallVector<std::pair<int32_t, int32_t>, 3> ends;
  for (auto [position, operand] : enumerate(instruction.operands)) {
    ArrayRef<int32_t> all = readers[operand];
    if (code.values[operand].isKept || all.back() != index ||
        is_contained(ArrayRef(instruction.operands).take_front(position),
                     operand))
      continue;
    if (all.size() == 1)
      change -= code.values[operand].registers;
    else
      ends.emplace_back(all.end()[-2], code.values[operand].registers);
  }
  if (!visit(live, change))
    return false;
  for (int32_t passed : ArrayRef(waiting).take_front(place)) {
    for (auto [reader, registers] : ends)
      change -= reader == passed ? registers : 0;
    if (!visit(liveAfter[passed], change))
      return false;
  }
  return true;
}

InstructionOrder Scheduler::run(Leads leads) {
  InstructionOrder result;
  for (int32_t next = 0, count = int32_t(timings.size());
       next < count || !waiting.empty();) {
    for (; next < count && waiting.size() < kWindow; ++next)
      waiting.push_back(next);
    // The first one can always go, so the code never runs out of registers.
    size_t best = 0;
    std::pair<int64_t, int32_t> bestKey{INT64_MAX, 0};
    int64_t soonest = pipeline.getEarliest({});
    for (auto [place, index] : enumerate(waiting)) {
      if (bestKey.first == soonest &&
          index - std::max(leads.load, leads.dsp) >= bestKey.second)
        break;
      const Timing &timing = timings[index];
      int32_t lead = timing.unit == Timing::DSP ? leads.dsp
                     : timing.unit == Timing::Memory && timing.latency > 1
                         ? leads.load
                         : 0;
      std::pair key{getStart(index), index - lead};
      if (key.first >= 0 && key < bestKey &&
          (place == 0 || forEachChange(
                             place,
                             [&](int64_t &registers, int64_t change) {
                               return change <= 0 ||
                                      registers + change <= limit;
                             }))) {
        best = place;
        bestKey = key;
      }
    }
    forEachChange(best, [](int64_t &registers, int64_t change) {
      registers += change;
      return true;
    });
    int32_t index = waiting[best];
    waiting.erase(&waiting[best]);
    const StraightCode::Instruction &instruction = code.instructions[index];
    Pipeline::Ready when = pipeline.issue(timings[index], bestKey.first);
    if (instruction.result >= 0)
      ready[instruction.result] =
          ready[instruction.result + instruction.writesPair] = when;
    for (int32_t operand : instruction.operands)
      if (auto *found = find(readers[operand], index);
          found != readers[operand].end())
        readers[operand].erase(found);
    result.order.push_back(index);
  }
  result.cycles = pipeline.getCycle() + 1;
  return result;
}

InstructionOrder rvp::schedule(const StraightCode &code,
                               const MachineModel &machine, int64_t registers) {
  Scheduler start(code, machine, registers);
  InstructionOrder best = Scheduler(start).run({});
  if (!machine.isNamed)
    return best;
  // Which unit to keep busy, and how early to load, depend on the code.
  for (Leads leads : {Leads{6, 0}, {16, 0}, {0, 12}, {8, 24}, {24, 12}}) {
    if (best.cycles * machine.width <= int64_t(best.order.size()) + 1)
      break;
    if (InstructionOrder other = Scheduler(start).run(leads);
        other.cycles < best.cycles)
      best = std::move(other);
  }
  return best;
}
