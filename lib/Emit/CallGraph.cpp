//===- CallGraph.cpp - Frames and calls of the generated code -------------===//

#include "CallGraph.h"

using namespace llvm;
using rvp::CallGraph;

std::set<std::string> CallGraph::getUndefined() const {
  std::set<std::string> undefined;
  for (const auto &node : nodes)
    for (const std::string &callee : node.second.callees)
      if (!nodes.contains(callee))
        undefined.insert(callee);
  return undefined;
}

Expected<int64_t> CallGraph::getDepth(StringRef function,
                                      StringMap<int64_t> &depths) const {
  constexpr int64_t kInProgress = -1;
  auto [known, isNew] = depths.try_emplace(function, kInProgress);
  if (!isNew && known->second != kInProgress)
    return known->second;

  auto node = nodes.find(function);
  if (!isNew || node == nodes.end() || !node->second.isBounded)
    return createStringError(
        "the stack of '" + function +
        "' has no bound: it recurses, calls through a pointer or allocates a "
        "size that is not constant");
  int64_t deepest = 0;
  for (const std::string &callee : node->second.callees) {
    Expected<int64_t> depth = getDepth(callee, depths);
    if (!depth)
      return depth;
    deepest = std::max(deepest, *depth);
  }
  return depths[function] = node->second.frameBytes + deepest;
}

Expected<int64_t> CallGraph::getStackBytes() const {
  StringMap<int64_t> depths;
  int64_t deepest = 0;
  for (StringRef function : nodes.keys()) {
    Expected<int64_t> depth = getDepth(function, depths);
    if (!depth)
      return depth;
    deepest = std::max(deepest, *depth);
  }
  return deepest;
}

void CallGraph::visitNew(StringRef root, StringSet<> &seen,
                         function_ref<void(StringRef)> visit) const {
  auto node = nodes.find(root);
  if (node == nodes.end() || !seen.insert(root).second)
    return;
  visit(root);
  for (const std::string &callee : node->second.callees)
    visitNew(callee, seen, visit);
}
