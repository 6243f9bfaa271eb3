//===- PathLengths.h - Instructions between checkpoints ---------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_PATHLENGTHS_H
#define RVP_LIB_EMIT_PATHLENGTHS_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <map>
#include <vector>

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace rvp {

/// The final machine code as a graph of stretches, in which every cycle has a
/// checkpoint. A loop without one is a single stretch, counted for all trips.
class PathLengths {
public:
  void add(llvm::MachineFunction &function);
  /// For code that is written in assembly, and counted elsewhere.
  void addEmpty(llvm::StringRef function) { entries[function] = addNode(); }

  /// Returns the most instructions from the start of `function` to its end or
  /// its first checkpoint.
  llvm::Expected<int64_t> getFromEntry(llvm::StringRef function);
  /// Returns the most instructions from each checkpoint to the next.
  llvm::Expected<std::map<int64_t, int64_t>> getFromCheckpoints();

private:
  struct Node {
    /// Negative if a loop has no bound.
    int64_t instructions = 0;
    /// How often it calls each function that has no checkpoints.
    std::map<std::string, int64_t> calls;
    std::vector<size_t> successors;
    /// The function with checkpoints that it ends by calling or leaving.
    std::string enters, leaves;
    std::string function;
    /// The number of the checkpoint that it starts with.
    std::optional<int64_t> checkpoint;
    std::optional<int64_t> longest;
    bool isOnPath = false;
  };

  size_t addNode(llvm::StringRef function = "");
  llvm::Expected<int64_t> getLongest(size_t index);

  std::vector<Node> nodes;
  llvm::StringMap<size_t> entries;
  /// What follows the calls of each function with checkpoints.
  llvm::StringMap<std::vector<size_t>> continuations;
  /// A function with checkpoints whose frame cannot move between steps.
  std::string immovable;
};

} // namespace rvp

#endif // RVP_LIB_EMIT_PATHLENGTHS_H
