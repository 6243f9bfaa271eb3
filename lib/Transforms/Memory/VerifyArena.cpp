//===- VerifyArena.cpp - Replay the arena plan on tags --------------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/Touches.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Transforms/Memory/Passes.h"

#include <map>

namespace rvp {
#define GEN_PASS_DEF_VERIFYARENA
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
/// A value for each byte, which starts as null.
class Tags {
public:
  void set(Span bytes, Value tag) {
    if (bytes.size() <= 0)
      return;
    Value after = std::prev(starts.upper_bound(bytes.end))->second;
    starts.erase(starts.lower_bound(bytes.begin),
                 starts.upper_bound(bytes.end));
    starts.insert({{bytes.begin, tag}, {bytes.end, after}});
  }

  /// Returns the first tag in `bytes` that is `wanted` for its stretch.
  Value find(Span bytes, function_ref<bool(Span, Value)> wanted) const {
    for (auto at = std::prev(starts.upper_bound(bytes.begin));
         at->first < bytes.end && std::next(at) != starts.end(); ++at)
      if (at->second &&
          wanted(intersect(bytes, {at->first, std::next(at)->first}),
                 at->second))
        return at->second;
    return nullptr;
  }

private:
  std::map<int64_t, Value> starts{{INT64_MIN, nullptr}};
};

/// Tags each byte with the buffer that wrote it last.
class Replay {
public:
  explicit Replay(const ProgramInfo &program) : program(program) {}

  /// Returns where a touch lies; nothing if it is outside its memory.
  std::optional<Span> locate(const Touch &touch) const;
  LogicalResult apply(Operation *op, ArrayRef<Touch> touches);
  LogicalResult run(Block &block, BandsOp::Turn turn = {});

private:
  const ProgramInfo &program;
  Tags owners;
  DenseMap<Value, Tags> written;
  DenseSet<Operation *> repeated;
};

struct VerifyArena : rvp::impl::VerifyArenaBase<VerifyArena> {
  void runOnOperation() override;
};
} // namespace

std::optional<Span> Replay::locate(const Touch &touch) const {
  auto view = touch.root.getDefiningOp<memref::ViewOp>();
  std::optional<int64_t> start =
      view ? getConstantIntValue(view.getByteShift()) : std::nullopt;
  if (!start || *start < 0 ||
      *start + touch.bytes.end > view.getSource().getType().getNumElements())
    return std::nullopt;
  if (auto memory = view.getSource().getDefiningOp<MemoryOp>()) {
    if (memory.getIndex() >= program.memories.size())
      return std::nullopt;
    *start += program.memories[memory.getIndex()].offset;
  }
  return Span{*start + touch.bytes.begin, *start + touch.bytes.end};
}

/// Whether `op` is done with each byte of `operand` before it writes there.
static bool mayOverlap(Operation *op, Value operand, int64_t distance) {
  if (auto move = dyn_cast<MoveOp>(op))
    return distance == 0 || move.getDescending() == (distance > 0);
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  return linalgOp && distance == 0 && canOverwrite(linalgOp, operand);
}

LogicalResult Replay::apply(Operation *op, ArrayRef<Touch> touches) {
  auto fail = [&](StringRef what, Span bytes) -> LogicalResult {
    LayerOp layer = findLayer(op);
    return emitError(op->getLoc(), "the arena plan is wrong: ")
           << op->getName() << (layer ? " of '" + layer.getName() + "' " : " ")
           << what << ", in bytes " << bytes.begin << " to " << bytes.end;
  };
  SmallVector<Span> places;
  for (const Touch &touch : touches) {
    std::optional<Span> place = locate(touch);
    if (!place)
      return fail("reaches outside the memory of its buffer", touch.bytes);
    places.push_back(*place);
  }
  for (auto [touch, place] : llvm::zip_equal(touches, places)) {
    if (!touch.reads)
      continue;
    Value root = touch.root;
    const Tags &own = written[root];
    if (owners.find(place, [&](Span bytes, Value owner) {
          return owner != root &&
                 own.find(bytes, [](Span, Value) { return true; });
        }))
      return fail("reads a value that another buffer has overwritten", place);
    for (auto [write, target] : llvm::zip_equal(touches, places))
      if (write.writes && write.root != root &&
          intersect(place, target).size() > 0 &&
          !mayOverlap(op, root,
                      (target.begin - write.bytes.begin) -
                          (place.begin - touch.bytes.begin)))
        return fail("writes over its own operand", intersect(place, target));
  }
  for (auto [touch, place] : llvm::zip_equal(touches, places)) {
    if (!touch.writes)
      continue;
    owners.set(place, touch.root);
    written[touch.root].set(place, touch.root);
  }
  return success();
}

LogicalResult Replay::run(Block &block, BandsOp::Turn turn) {
  for (Operation &op : block) {
    if (auto bands = dyn_cast<BandsOp>(op)) {
      for (BandsOp::Turn each : bands.getTurns())
        if (failed(run(*each.stage, each)))
          return failure();
    } else if (isa_and_present<scf::SCFDialect>(op.getDialect()) &&
               op.getNumRegions() != 0) {
      // A second trip meets all that the first has left. Once is enough for
      // that, or nested loops would take exponential time.
      bool repeats =
          isa<LoopLikeOpInterface>(op) && repeated.insert(&op).second;
      for (int trip = 0; trip < (repeats ? 2 : 1); ++trip)
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            if (failed(run(inner)))
              return failure();
    } else if (failed(apply(&op, getTouches(&op, {turn})))) {
      return failure();
    }
  }
  return success();
}

void VerifyArena::runOnOperation() {
  func::FuncOp entry = getEntryFunction(getOperation());
  if (!entry)
    return signalPassFailure();
  std::optional<ProgramInfo> program = getProgramInfo(getOperation());
  if (!program) {
    emitError(entry.getLoc(), "expected rvp-plan-arena to have run");
    return signalPassFailure();
  }

  // The caller writes before a run, and reads after it.
  CodegenOptions options = getCodegenOptions(entry);
  SmallVector<Touch> before, after;
  for (auto view : entry.getOps<memref::ViewOp>()) {
    auto port = getAnnotation<PortAttr>(view);
    if (!port)
      continue;
    Span all{0, getBufferBytes(view.getType(), options.target.xlen)};
    if (port.getRole() != Role::Output)
      before.push_back({view, all, /*reads=*/false, /*writes=*/true});
    if (port.getRole() != Role::Input || options.preserveInputs)
      after.push_back({view, all, /*reads=*/true});
  }
  Replay replay(*program);
  auto applyEach = [&](Operation *op, ArrayRef<Touch> touches) {
    return llvm::all_of(touches, [&](const Touch &touch) {
      return succeeded(replay.apply(op, touch));
    });
  };
  if (!applyEach(entry, before) || failed(replay.run(entry.front())) ||
      !applyEach(entry.front().getTerminator(), after))
    return signalPassFailure();
  markAllAnalysesPreserved();
}
