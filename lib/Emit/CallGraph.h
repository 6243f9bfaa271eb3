//===- CallGraph.h - Frames and calls of the generated code -----*- C++ -*-===//

#ifndef RVP_LIB_EMIT_CALLGRAPH_H
#define RVP_LIB_EMIT_CALLGRAPH_H

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

#include "PathLengths.h"
#include <set>
#include <string>

namespace rvp {

/// The functions as the code generator left them, so with the library calls
/// that it added.
class CallGraph {
public:
  struct Node {
    int64_t frameBytes = 0;
    /// False if the frame's size or a callee is known only at run time.
    bool isBounded = true;
    std::set<std::string> callees;
  };

  Node &add(llvm::StringRef function) { return nodes[function]; }

  /// Returns the functions that are called but were not added.
  std::set<std::string> getUndefined() const;

  /// Returns the most stack that a call of any function takes.
  llvm::Expected<int64_t> getStackBytes() const;
  llvm::Expected<int64_t> getStackBytes(llvm::StringRef function) const {
    llvm::StringMap<int64_t> depths;
    return getDepth(function, depths);
  }

  /// Calls `visit` on `root` and on all that it calls, except for those in
  /// `seen`, to which it adds them.
  void visitNew(llvm::StringRef root, llvm::StringSet<> &seen,
                llvm::function_ref<void(llvm::StringRef)> visit) const;

  /// Recorded too, if it is set.
  std::optional<PathLengths> paths;

private:
  llvm::Expected<int64_t> getDepth(llvm::StringRef function,
                                   llvm::StringMap<int64_t> &depths) const;

  llvm::StringMap<Node> nodes;
};

} // namespace rvp

#endif // RVP_LIB_EMIT_CALLGRAPH_H
