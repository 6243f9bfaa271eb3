//===- PlanArena.cpp - Give every buffer its place ------------------------===//

#include "Arena.h"
#include "Describe.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/Liveness.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Memory/ArenaPlanner.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

#include <map>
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

namespace {

struct PlanArena : rvp::impl::PlanArenaBase<PlanArena> {
  void runOnOperation() override;
};

} // namespace

static Value createView(OpBuilder &builder, Value buffer, Value arena,
                        const Arena &plan, int64_t offset) {
  Location loc = buffer.getLoc();
  for (size_t index = plan.memories.size(); index-- > 0;) {
    const MemoryInfo &memory = plan.memories[index];
    if (offset < memory.offset)
      continue;
    arena = MemoryOp::create(
        builder, loc, MemRefType::get({memory.bytes}, builder.getI8Type()),
        arena, index, memory.slot);
    offset -= memory.offset;
    break;
  }
  auto view = memref::ViewOp::create(
      builder, loc, buffer.getType(), arena,
      arith::ConstantIndexOp::create(builder, loc, offset), ValueRange());
  if (PortAttr port = getPort(buffer))
    annotate(view, port);
  return view;
}

/// Moves a buffer to its second place, as a part of the first layer in bands.
static void relocate(const Arena::Relocation &relocation, Value arena,
                     const Arena &plan) {
  auto [buffer, bands, offset] = relocation;
  OpBuilder builder(bands);
  if (auto layer =
          dyn_cast<LayerOp>(bands.getStages().front().front().front())) {
    auto part = cast<LayerOp>(builder.clone(*layer));
    part.setPartial(true);
    part->removeDiscardableAttr(BandAttr::name);
  }
  Value moved = createView(builder, buffer, arena, plan, offset);
  moved.getDefiningOp()->removeDiscardableAttr(PortAttr::name);
  buffer.replaceUsesWithIf(moved, [&, bands = bands](OpOperand &use) {
    return bands->isAncestor(use.getOwner());
  });
  MoveOp::create(builder, bands.getLoc(), buffer, /*from=*/nullptr, moved,
                 getArenaBytes(buffer), offset > plan.offsets.lookup(buffer));
}

static OpOperand *findFirstWrite(Value buffer, const Liveness &liveness) {
  auto getTime = [&](OpOperand *access) {
    Operation *op = access->getOwner();
    return std::pair(liveness.getSteps(op).first,
                     op->getParentRegion()->getRegionNumber());
  };
  OpOperand *first = nullptr;
  for (OpOperand *access : getAccesses(buffer))
    if (mayWrite(*access) && !isa<MoveOp>(access->getOwner()) &&
        (!first || getTime(access) < getTime(first)))
      first = access;
  return first;
}

/// Describes each buffer by the layers that it lives through.
static std::vector<BufferInfo> describeBuffers(ArrayRef<LayerRun> runs,
                                               const Liveness &liveness,
                                               const Arena &plan) {
  std::map<int64_t, LayerOp> startsAt, endsAt;
  DenseMap<Operation *, LayerOp> layerOf;
  for (const LayerRun &run : runs) {
    for (Operation *op :
         run.layer ? ArrayRef(run.ops) : ArrayRef<Operation *>()) {
      startsAt.try_emplace(liveness.getSteps(op).last, run.layer);
      endsAt[liveness.getSteps(op).first] = layerOf[op] = run.layer;
    }
  }
  std::vector<BufferInfo> buffers;
  for (auto [buffer, lifetime] : liveness.getBuffers()) {
    if (lifetime.empty() || startsAt.empty() || isExternal(buffer))
      continue;
    auto first = startsAt.lower_bound(
        std::min(lifetime.first, startsAt.rbegin()->first));
    auto last = std::prev(
        endsAt.upper_bound(std::max(lifetime.last, endsAt.begin()->first)));
    OpOperand *write = findFirstWrite(buffer, liveness);
    LayerOp writer = write && layerOf.contains(write->getOwner())
                         ? layerOf.lookup(write->getOwner())
                         : first->second;
    PortAttr port = getPort(buffer);
    buffers.push_back({port ? describePort(cast<BlockArgument>(buffer),
                                           stringifyRole(port.getRole()))
                                  .name
                            : writer.getName().str(),
                       plan.offsets.lookup(buffer), getArenaBytes(buffer),
                       int64_t(first->second.getId()),
                       int64_t(last->second.getId())});
  }
  return buffers;
}

/// Describes the buffers that are in use where the arena is fullest.
static std::vector<TensorInfo>
describePeak(func::FuncOp entry, const Liveness &liveness, const Arena &plan) {
  int64_t step = llvm::max_element(plan.liveBytes) - plan.liveBytes.begin();
  unsigned xlen = getCodegenOptions(entry).target.xlen;
  std::multimap<int64_t, Value> live;
  for (auto [buffer, lifetime] : liveness.getBuffers())
    if (lifetime.first <= step && step <= lifetime.last && !isExternal(buffer))
      live.emplace(-getArenaBytes(buffer), buffer);

  constexpr size_t kMaxListed = 12;
  live.erase(
      std::next(live.begin(), int64_t(std::min(live.size(), kMaxListed))),
      live.end());

  std::vector<TensorInfo> tensors;
  for (Value buffer : llvm::make_second_range(live)) {
    // A buffer that has been laid out is flat, but its first writer sees a
    // shape.
    OpOperand *first = findFirstWrite(buffer, liveness);
    PortAttr port = getPort(buffer);
    Value shaped =
        first && !port && cast<ShapedType>(buffer.getType()).getRank() == 1
            ? first->get()
            : buffer;
    if (auto band = shaped.getDefiningOp<memref::SubViewOp>())
      shaped = band.getSource();
    TensorInfo &tensor =
        tensors.emplace_back(port ? describePort(cast<BlockArgument>(buffer),
                                                 stringifyRole(port.getRole()))
                                  : describeBuffer(shaped, xlen));
    if (LayerOp layer = first && !port ? findLayer(first->getOwner()) : nullptr)
      tensor.name = layer.getName();
    tensor.offset = plan.offsets.lookup(buffer);
  }
  return tensors;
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
               createView(builder, state, reset.getArgument(0), plan,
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
  for (const Arena::Relocation &relocation : plan.relocations)
    relocate(relocation, arena, plan);
  for (auto [buffer, offset] : plan.offsets) {
    Operation *alloc = buffer.getDefiningOp();
    OpBuilder builder(alloc ? alloc : first);
    Value(buffer).replaceAllUsesWith(
        createView(builder, buffer, arena, plan, offset));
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
  int64_t bytes = plan.memories.empty() ? plan.bytes
                                        : plan.memories.back().offset +
                                              plan.memories.back().bytes;
  if (bytes > kMaxArenaBytes) {
    emitError(entry.getLoc(), "the arena needs ")
        << bytes << " bytes, over the limit of " << kMaxArenaBytes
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
  program.memories = plan.memories;
  program.buffers = describeBuffers(getLayerRuns(entry), liveness, plan);
  program.peak = describePeak(entry, liveness, plan);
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
  if (llvm::any_of(entry.getArguments(), isState))
    program.resetFunction = buildReset(entry, plan, arenaType).str();
  replaceBuffers(entry, plan, arenaType);
  setProgramInfo(getOperation(), program);
}
