//===- MemoryModel.h - The waits of a chip's caches and flash ---*- C++ -*-===//

#ifndef RVP_LIB_SIM_MEMORYMODEL_H
#define RVP_LIB_SIM_MEMORYMODEL_H

#include "Hart.h"
#include "rvp/Support/Chip.h"

namespace rvp::sim {

/// Knows which lines a set-associative cache holds, and not their bytes.
class Cache {
public:
  /// A cache of no bytes stands for a buffer of one line.
  Cache(const Chip &chip, uint64_t bytes);

  /// Says whether the line of that number had to be brought in.
  bool misses(uint64_t line);
  void clear();

private:
  bool isFIFO;
  size_t ways, sets;
  /// In each set, the line to give up next comes last.
  std::vector<uint64_t> lines;
};

/// A miss stops the whole pipeline, so its cycles simply add to the others.
class MemoryModel {
public:
  MemoryModel(const Chip &chip, llvm::ArrayRef<Extent> flash, unsigned xlen);

  /// A handler for any load or store: charges it, and then carries it out.
  static void access(Hart &hart, const Op *op);
  /// Charges for the code from `begin` up to `end`.
  void fetch(uint64_t begin, uint64_t end);
  /// What was charged since the last call.
  Counts takeWaits() { return std::exchange(waits, {}); }
  void clear();

  /// Two lines of code and one of data.
  uint64_t getMostWaitsPerInstruction() const {
    return 3 * std::max(flashLineCycles, ramLineCycles);
  }

private:
  void touch(Cache &cache, uint64_t address, uint64_t &flashWaits);

  Cache code, data;
  unsigned lineShift;
  uint64_t flashLineCycles, ramLineCycles;
  std::vector<Extent> flash;
  uint64_t addressMask;
  llvm::ArrayRef<Handler> handlers;
  Counts waits;
};

} // namespace rvp::sim

#endif // RVP_LIB_SIM_MEMORYMODEL_H
