//===- PathLengths.cpp - Instructions between checkpoints -----------------===//

#include "PathLengths.h"

#include "Checkpoints.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace rvp;

/// Returns the number after `key` in inline assembly.
static std::optional<int64_t> findNumber(const MachineInstr &instruction,
                                         StringRef key) {
  if (!instruction.isInlineAsm())
    return std::nullopt;
  StringRef rest =
      StringRef(instruction.getOperand(0).getSymbolName()).split(key).second;
  int64_t number = 0;
  if (rest.consumeInteger(10, number))
    return std::nullopt;
  return number;
}

static const Function *getSlicedCallee(const MachineInstr &instruction) {
  if (!instruction.isCall() || !instruction.getOperand(0).isGlobal())
    return nullptr;
  const auto *callee =
      dyn_cast<Function>(instruction.getOperand(0).getGlobal());
  return callee && callee->hasFnAttribute(kSlicedFnAttr) ? callee : nullptr;
}

static bool hasCheckpoint(const MachineLoop &loop) {
  return any_of(loop.blocks(), [](const MachineBasicBlock *block) {
    return any_of(*block, [](const MachineInstr &instruction) {
      return findNumber(instruction, kCostPlaceholder) ||
             getSlicedCallee(instruction);
    });
  });
}

/// Whether a register gets an address in the frame.
static bool takesFrameAddress(const MachineFunction &function) {
  // Beyond the reach of an offset, a spill needs one for a moment.
  constexpr uint64_t kReach = 2047;
  Register sp = function.getSubtarget()
                    .getTargetLowering()
                    ->getStackPointerRegisterToSaveRestore();
  return function.getFrameInfo().getStackSize() <= kReach &&
         any_of(function, [&](const MachineBasicBlock &block) {
           return any_of(block, [&](const MachineInstr &instruction) {
             return !instruction.mayLoadOrStore() && !instruction.isCall() &&
                    !instruction.modifiesRegister(sp, nullptr) &&
                    instruction.readsRegister(sp, nullptr);
           });
         });
}

size_t PathLengths::addNode(StringRef function) {
  nodes.emplace_back().function = function;
  return nodes.size() - 1;
}

void PathLengths::add(MachineFunction &function) {
  StringRef name = function.getName();
  if (function.getFunction().hasFnAttribute(kSlicedFnAttr) &&
      takesFrameAddress(function))
    immovable = name;
  MachineDominatorTree dominators(function);
  MachineLoopInfo loops(dominators);
  const TargetInstrInfo &info = *function.getSubtarget().getInstrInfo();

  // Loops that share a header have become one, with the notes of both.
  DenseMap<const MachineLoop *, int64_t> trips;
  for (const MachineBasicBlock &block : function)
    for (const MachineInstr &instruction : block)
      if (std::optional<int64_t> most = findNumber(instruction, kTripsComment))
        trips.try_emplace(loops.getLoopFor(&block), 1).first->second *= *most;
  DenseSet<const MachineLoop *> unchecked;
  for (const MachineLoop *loop : loops.getLoopsInPreorder())
    if (!hasCheckpoint(*loop))
      unchecked.insert(loop);

  // A block's first node, and how often the block runs for each run of that.
  DenseMap<const MachineBasicBlock *, size_t> starts;
  DenseMap<const MachineBasicBlock *, int64_t> repeats;
  for (const MachineBasicBlock &block : function) {
    const MachineBasicBlock *owner = &block;
    int64_t &times = repeats[&block] = 1;
    for (const MachineLoop *loop = loops.getLoopFor(&block);
         unchecked.contains(loop); loop = loop->getParentLoop()) {
      owner = loop->getHeader();
      times *= trips.lookup(loop);
    }
    if (!starts.contains(owner))
      starts[owner] = addNode(name);
    size_t start = starts[owner];
    starts[&block] = start;
  }
  entries[name] = starts[&function.front()];

  for (const MachineBasicBlock &block : function) {
    size_t at = starts[&block];
    int64_t times = repeats[&block];
    if (times == 0)
      nodes[at].instructions = INT64_MIN;
    for (const MachineInstr &instruction : block) {
      if (std::optional<int64_t> number =
              findNumber(instruction, kCostPlaceholder)) {
        nodes[at].successors.push_back(nodes.size());
        at = addNode(name);
        nodes[at].checkpoint = number;
      }
      // A pseudo-instruction takes four bytes for each that it becomes.
      nodes[at].instructions +=
          times * int64_t(divideCeil(info.getInstSizeInBytes(instruction), 4));
      if (const Function *callee = getSlicedCallee(instruction)) {
        nodes[at].enters = callee->getName();
        at = addNode(name);
        // A step ends with the run function, whoever else may call that.
        if (callee->hasLocalLinkage())
          continuations[callee->getName()].push_back(at);
      } else if (instruction.isCall()) {
        const MachineOperand &target = instruction.getOperand(0);
        nodes[at].calls[target.isGlobal() ? target.getGlobal()->getName().str()
                        : target.isSymbol() ? target.getSymbolName()
                                            : ""] += times;
      }
    }
    if (block.isReturnBlock())
      nodes[at].leaves = name;
    bool isInLoop = unchecked.contains(loops.getLoopFor(&block));
    for (const MachineBasicBlock *next : block.successors())
      if (!isInLoop || starts[next] != at)
        nodes[at].successors.push_back(starts[next]);
  }
}

Expected<int64_t> PathLengths::getLongest(size_t index) {
  Node &node = nodes[index];
  if (node.longest)
    return *node.longest;
  if (std::exchange(node.isOnPath, true) || node.instructions < 0)
    return createStringError("cannot cut the model into slices: a loop of '" +
                             node.function + "' has no known length");
  int64_t own = node.instructions, rest = 0;
  for (const auto &[callee, times] : node.calls) {
    Expected<int64_t> length = getFromEntry(callee);
    if (!length)
      return length;
    own += times * *length;
  }
  std::vector<size_t> successors = node.successors;
  append_range(successors, continuations.lookup(node.leaves));
  if (!node.enters.empty())
    successors.push_back(entries[node.enters]);
  for (size_t next : successors) {
    if (nodes[next].checkpoint)
      continue;
    Expected<int64_t> length = getLongest(next);
    if (!length)
      return length;
    rest = std::max(rest, *length);
  }
  return node.longest.emplace(own + rest);
}

Expected<int64_t> PathLengths::getFromEntry(StringRef function) {
  auto found = entries.find(function);
  if (found == entries.end())
    return createStringError("cannot cut the model into slices: it calls '" +
                             function + "', whose length is not known");
  return getLongest(found->second);
}

Expected<std::map<int64_t, int64_t>> PathLengths::getFromCheckpoints() {
  if (!immovable.empty())
    return createStringError("cannot cut the model into slices: '" + immovable +
                             "' keeps an address of its stack");
  std::map<int64_t, int64_t> lengths;
  for (auto [index, node] : enumerate(nodes)) {
    std::optional<int64_t> number = node.checkpoint;
    if (!number)
      continue;
    Expected<int64_t> length = getLongest(index);
    if (!length)
      return length.takeError();
    lengths[*number] = std::max(lengths[*number], *length);
  }
  return lengths;
}
