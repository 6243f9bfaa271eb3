//===- PlanArena.cpp - Give every buffer its place ------------------------===//

#include "Describe.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/Liveness.h"
#include "rvp/Transforms/Memory/ArenaPlanner.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <numeric>

namespace rvp {
#define GEN_PASS_DEF_PLANARENA
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Lifetimes follow views alone, so any other way to a buffer would let a live
/// one be overwritten.
static LogicalResult checkRootsAreKnown(func::FuncOp entry) {
  if (!llvm::all_of(entry.getArguments(), getPort))
    return emitError(entry.getLoc(),
                     "cannot plan the arena: each argument needs the rvp.port "
                     "that rvp-bind-entry gives");
  WalkResult walk = entry.walk([](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands()) {
      Value root = getRootBuffer(operand);
      if (isa<BaseMemRefType>(operand.getType()) && !getPort(root) &&
          !isa_and_nonnull<memref::AllocOp, memref::GetGlobalOp,
                           PackedWeightsOp>(root.getDefiningOp()))
        return emitError(op->getLoc(), "cannot plan the arena: a buffer of ")
               << op->getName() << " is no view of an allocation or a constant";
    }
    return success();
  });
  return failure(walk.wasInterrupted());
}

static bool isState(Value buffer) {
  PortAttr port = getPort(buffer);
  return port && port.getRole() == Role::State;
}

namespace {

/// The place of each buffer.
struct Arena {
  Arena(func::FuncOp entry, const Liveness &liveness);

  llvm::MapVector<Value, int64_t> offsets;
  int64_t stateBytes = 0;
  int64_t bytes = 0;
  /// For each step.
  std::vector<int64_t> liveBytes;
};

struct PlanArena : rvp::impl::PlanArenaBase<PlanArena> {
  void runOnOperation() override;
};

} // namespace

Arena::Arena(func::FuncOp entry, const Liveness &liveness) {
  unsigned xlen = getCodegenOptions(entry).target.xlen;
  SmallVector<LiveRange> ranges;
  llvm::MapVector<Value, size_t> rangeOf;
  for (auto [buffer, lifetime] : liveness.getBuffers()) {
    int64_t size = getBufferBytes(cast<ShapedType>(buffer.getType()), xlen);
    if (isState(buffer)) {
      offsets[buffer] = stateBytes;
      stateBytes += int64_t(llvm::alignTo(size, kArenaAlignment));
      continue;
    }
    rangeOf[buffer] = ranges.size();
    ranges.push_back(lifetime.empty()
                         ? LiveRange()
                         : LiveRange{size, lifetime.first, lifetime.last});
  }

  entry.walk([&](linalg::LinalgOp op) {
    Value operand = liveness.findOverwritable(op);
    if (!operand)
      return;
    size_t &result = rangeOf[getRootBuffer(op.getDpsInits().front())];
    LiveRange born = std::exchange(ranges[result], {});
    result = rangeOf[operand];
    ranges[result].bytes = std::max(ranges[result].bytes, born.bytes);
    ranges[result].last = born.last;
  });

  ArenaPlan plan = planArena(ranges);
  for (auto [buffer, range] : rangeOf)
    offsets[buffer] = stateBytes + plan.offsets[range];
  bytes = std::max(stateBytes + plan.bytes, kArenaAlignment);

  liveBytes.resize(liveness.getNumSteps() + 1);
  liveBytes.front() = stateBytes;
  for (const LiveRange &range : ranges) {
    liveBytes[range.first] += range.bytes;
    liveBytes[range.last + 1] -= range.bytes;
  }
  std::partial_sum(liveBytes.begin(), liveBytes.end(), liveBytes.begin());
}

static Value createView(OpBuilder &builder, Value buffer, Value arena,
                        int64_t offset) {
  Location loc = buffer.getLoc();
  return memref::ViewOp::create(
      builder, loc, buffer.getType(), arena,
      arith::ConstantIndexOp::create(builder, loc, offset), ValueRange());
}

/// Builds the function that gives each state its first value.
static StringAttr buildReset(func::FuncOp entry, const Arena &plan,
                             Type arenaType) {
  SymbolTable symbols(entry->getParentOp());
  ImplicitLocOpBuilder builder(entry.getLoc(), entry);
  auto reset = func::FuncOp::create(builder, "reset_state",
                                    builder.getFunctionType(arenaType, {}));
  reset.setPrivate();
  StringAttr name = symbols.insert(reset);
  builder.setInsertionPointToEnd(reset.addEntryBlock());
  for (Value state : llvm::make_filter_range(entry.getArguments(), isState)) {
    ElementsAttr value = getPort(state).getInitial();
    auto type = cast<MemRefType>(state.getType());
    Value source;
    if (auto splat = dyn_cast<SplatElementsAttr>(value)) {
      source =
          arith::ConstantOp::create(builder, splat.getSplatValue<TypedAttr>());
    } else {
      OpBuilder outside(reset);
      auto global = memref::GlobalOp::create(
          outside, entry.getLoc(), "initial_state",
          outside.getStringAttr("private"), type, value, /*constant=*/true,
          /*alignment=*/nullptr);
      source =
          memref::GetGlobalOp::create(builder, type, symbols.insert(global));
    }
    createCopy(builder, entry.getLoc(), source,
               createView(builder, state, reset.getArgument(0),
                          plan.offsets.lookup(state)));
  }
  func::ReturnOp::create(builder);
  return name;
}

/// Leaves `entry` one argument, the arena, of which each buffer is a view.
static void replaceBuffers(func::FuncOp entry, const Arena &plan,
                           Type arenaType) {
  Block &block = entry.front();
  Value arena = block.addArgument(arenaType, entry.getLoc());
  Operation *first = &block.front();
  for (auto [buffer, offset] : plan.offsets) {
    Operation *alloc = buffer.getDefiningOp();
    OpBuilder builder(alloc ? alloc : first);
    Value(buffer).replaceAllUsesWith(
        createView(builder, buffer, arena, offset));
  }
  for (Value buffer : llvm::make_first_range(plan.offsets))
    if (Operation *alloc = buffer.getDefiningOp())
      alloc->erase();
  block.eraseArguments(0, block.getNumArguments() - 1);
  entry.removeArgAttrsAttr();
  entry.setFunctionType(FunctionType::get(entry.getContext(), arenaType, {}));
}

void PlanArena::runOnOperation() {
  func::FuncOp entry = getEntryFunction(getOperation());
  if (!entry || failed(checkRootsAreKnown(entry)))
    return signalPassFailure();
  Liveness liveness(entry);
  Arena plan(entry, liveness);
  if (plan.bytes > kMaxArenaBytes) {
    emitError(entry.getLoc(), "the arena needs ")
        << plan.bytes << " bytes, over the limit of " << kMaxArenaBytes
        << " that the code can address; use smaller tensors";
    return signalPassFailure();
  }

  for (LayerRun &run : getLayerRuns(entry))
    if (run.layer && !run.ops.empty())
      run.layer.setLiveBytes(*std::max_element(
          &plan.liveBytes[liveness.getSteps(run.ops.front()).first],
          &plan.liveBytes[liveness.getSteps(run.ops.back()).last + 1]));

  ProgramInfo program;
  program.runFunction = entry.getName();
  program.arenaBytes = plan.bytes;
  program.stateBytes = plan.stateBytes;
  for (BlockArgument port : entry.getArguments()) {
    if (isState(port))
      continue;
    bool isInput = getPort(port).getRole() == Role::Input;
    std::vector<TensorInfo> &tensors =
        isInput ? program.inputs : program.outputs;
    tensors.push_back(describePort(port, (isInput ? "input" : "output") +
                                             Twine(tensors.size())));
    tensors.back().offset = plan.offsets[port];
  }
  Type arenaType =
      MemRefType::get({plan.bytes}, IntegerType::get(&getContext(), 8));
  if (plan.stateBytes != 0)
    program.resetFunction = buildReset(entry, plan, arenaType).str();
  replaceBuffers(entry, plan, arenaType);
  setProgramInfo(getOperation(), program);
}
