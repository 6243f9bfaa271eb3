//===- BlockCache.h - Straight runs of code, decoded once -------*- C++ -*-===//

#ifndef RVP_LIB_SIM_BLOCKCACHE_H
#define RVP_LIB_SIM_BLOCKCACHE_H

#include "Hart.h"
#include "rvp/Target/MachineModel.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

#include <deque>
#include <set>

namespace rvp::sim {

/// Instructions that run one after another, with all that the cycle model can
/// tell before they run. A jump or branch comes last; an instruction that the
/// machine carries out itself stands alone.
struct Block {
  struct Step {
    uint64_t address;
    Instruction instruction;
    /// Includes any wait for the previous instruction of the block.
    unsigned cycles;
  };

  uint64_t begin = 0;
  uint64_t end = 0;
  Counts counts;
  /// Registers, as sets of bits: those that the first instruction reads, and
  /// those that the last makes the next wait `lastStall` cycles for.
  uint64_t firstReads = 0;
  uint64_t lastWrites = 0;
  uint8_t lastStall = 0;
  bool endsWithJump = false;
  bool isBreakpoint = false;
  /// The block that followed last time, when not taken and when taken.
  Block *successors[2] = {};

  /// Since the last `takeExecutions`.
  struct Tally {
    uint64_t runs = 0;
    uint64_t jumps = 0;
    uint64_t entryStalls = 0;
    uint64_t takenCycles = 0;
  } tally;

  /// One for each step, and one that returns to the machine.
  std::vector<Op> ops;
  std::vector<Step> steps;
};

class BlockCache {
public:
  /// Also bounds the stack, where the host's compiler makes no tail calls.
  static constexpr unsigned maxLength = 256;

  BlockCache(const Hart &hart, const Target &target);

  /// The block at `address`, cut to `length` instructions.
  Block *get(uint64_t address, unsigned length = maxLength);
  /// Forgets all code, which ends the life of every block.
  void clear();
  bool isFull() const { return decodedInstructions > (1 << 21); }
  void addBreakpoint(uint64_t address);
  bool hasBreakpoint(uint64_t address) const {
    return breakpoints.count(address) != 0;
  }

  void noteFirstRun(Block *block) { running.push_back(block); }
  std::vector<Execution> takeExecutions();

  std::optional<uint32_t> fetch(uint64_t address) const;

  const Decoder decoder;
  const MachineModel cycleModel;

private:
  void decode(Block &block, unsigned length);
  Op makeOp(const Instruction &instruction, uint64_t address) const;
  void collectTallies();

  const Hart &hart;
  llvm::ArrayRef<Handler> handlers;
  std::deque<Block> blocks;
  llvm::DenseMap<std::pair<uint64_t, unsigned>, Block *> blocksByStart;
  size_t decodedInstructions = 0;
  std::set<uint64_t> breakpoints;
  /// The blocks whose tally is not zero.
  std::vector<Block *> running;
  llvm::MapVector<std::pair<uint64_t, const InstructionInfo *>, Execution>
      executions;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_BLOCKCACHE_H
