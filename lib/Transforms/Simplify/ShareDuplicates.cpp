//===- ShareDuplicates.cpp - Merge equal ops in linear time ---------------===//

#include "mlir/IR/OperationSupport.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "rvp/Transforms/Simplify/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_SHAREDUPLICATES
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;

static void shareDuplicates(Block &block) {
  DenseMap<llvm::hash_code, SmallVector<Operation *, 1>> seen;
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    if (op.getNumRegions() || !isMemoryEffectFree(&op))
      continue;
    auto &candidates = seen[OperationEquivalence::computeHash(
        &op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue,
        OperationEquivalence::IgnoreLocations)];
    auto *equal = llvm::find_if(candidates, [&](Operation *earlier) {
      return OperationEquivalence::isEquivalentTo(
          earlier, &op, OperationEquivalence::IgnoreLocations);
    });
    if (equal == candidates.end()) {
      candidates.push_back(&op);
      continue;
    }
    op.replaceAllUsesWith(*equal);
    op.erase();
  }
}

namespace {
struct ShareDuplicates : rvp::impl::ShareDuplicatesBase<ShareDuplicates> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>(
        [](Block *block) { shareDuplicates(*block); });
  }
};
} // namespace
