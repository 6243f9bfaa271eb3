//===- BlockCache.h - Straight runs of code, decoded once -------*- C++ -*-===//

#ifndef RVP_LIB_SIM_BLOCKCACHE_H
#define RVP_LIB_SIM_BLOCKCACHE_H

#include "Block.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/MapVector.h"

#include <deque>
#include <set>

namespace rvp::sim {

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

  /// Returns the timing of `block` from that state of the pipeline.
  Schedule *getSchedule(Block &block, const Scoreboard *entry);

  void noteFirstRun(Block *block) { running.push_back(block); }
  std::vector<Execution> takeExecutions();

  std::optional<uint32_t> fetch(uint64_t address) const;

  const Decoder decoder;
  CycleModel cycleModel;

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
