//===- Windows.cpp - Nests whose rows start at one place in a word --------===//

#include "rvp/Codegen/Elementwise/Windows.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

using namespace mlir;
using namespace rvp;

/// The loads of one point have to fit in registers.
constexpr int64_t kMaxWindowLoads = 25;

std::optional<LoopNest> rvp::unrollWindow(const LoopNest &nest) {
  size_t numParallel = nest.getNumParallelLoops();
  SmallVector<int64_t> window;
  int64_t numLoads = int64_t(nest.getNumInputs());
  for (Loop loop : ArrayRef(nest.loops).drop_front(numParallel)) {
    window.push_back(loop.extent);
    numLoads = std::min(numLoads * loop.extent, kMaxWindowLoads + 1);
  }
  if (window.empty() || numLoads == 0 || numLoads > kMaxWindowLoads ||
      nest.starts.size() != 1)
    return std::nullopt;

  LoopNest flat = nest;
  flat.accesses.clear();
  flat.body = std::make_shared<Region>();
  Block &from = nest.getBody(), &body = flat.body->emplaceBlock();
  Location loc = from.back().getLoc();
  int64_t numTaps = computeProduct(window);
  for (int64_t tap = 0; tap < numTaps; ++tap) {
    SmallVector<int64_t> position = delinearize(tap, computeStrides(window));
    for (Access access : ArrayRef(nest.accesses).drop_back()) {
      access.form.offset += linearize(
          position, ArrayRef(access.form.strides).drop_front(numParallel));
      flat.accesses.push_back(access);
      body.addArgument(access.type, loc);
    }
  }
  flat.accesses.push_back(nest.accesses.back());
  Value partial = body.addArgument(nest.accesses.back().type, loc);
  if (Value start = std::exchange(flat.starts.front(), {}))
    partial = start;

  OpBuilder builder(loc.getContext());
  builder.setInsertionPointToEnd(&body);
  for (int64_t tap = 0; tap < numTaps; ++tap) {
    IRMapping mapping;
    mapping.map(from.getArguments().drop_back(),
                body.getArguments().drop_front(tap * nest.getNumInputs()));
    mapping.map(from.getArguments().back(), partial);
    for (Operation &op : from.without_terminator())
      builder.clone(op, mapping);
    partial = mapping.lookupOrDefault(nest.getYielded().front());
  }
  linalg::YieldOp::create(builder, loc, partial);
  flat.permute(llvm::to_vector(llvm::seq(numParallel)));
  return flat;
}

SmallVector<LoopNest, 3> rvp::interleaveRows(const LoopNest &nest, size_t loop,
                                             int64_t bytes) {
  int64_t period = 1;
  for (const Access &access : nest.accesses)
    period =
        std::max(period, bytes / std::gcd(bytes, access.form.strides[loop]));
  SmallVector<LoopNest, 3> parts;
  int64_t extent = nest.loops[loop].extent;
  for (int64_t first = 0; period > 1 && first < std::min(period, extent);
       ++first) {
    LoopNest &part = parts.emplace_back(nest);
    part.narrow(loop, first, int64_t(llvm::divideCeil(extent - first, period)));
    for (Access &access : part.accesses)
      access.form.strides[loop] *= period;
    if (first > 0 && nest.loops[loop].isReduction)
      part.starts.assign(part.starts.size(), Value());
  }
  return parts;
}
