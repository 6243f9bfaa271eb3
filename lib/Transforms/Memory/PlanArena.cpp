//===- PlanArena.cpp - Lifetimes and offsets of buffers -------------------===//

#include "Regions.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Memory/ArenaPlanner.h"
#include "rvp/Transforms/Memory/Passes.h"

#include <numeric>

namespace rvp {
#define GEN_PASS_DEF_PLANARENA
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// Whether `access` is there only to give a linalg op the extent of its loops.
static bool isShapeOnly(OpOperand &access) {
  auto op = dyn_cast<linalg::LinalgOp>(access.getOwner());
  return op && op.isDpsInput(&access) &&
         !op.payloadUsesValueFromOperand(&access);
}

/// Whether `op` reads each element of `buffer` only at the point where it
/// writes the element of its result that has the same offset.
static bool canOverwrite(linalg::LinalgOp op, Value buffer) {
  OpOperand &result = *op.getDpsInitOperand(0);
  std::optional<LinearForm> written = getAccessForm(op, result);
  if (!written || !op.getMatchingIndexingMap(&result).isPermutation())
    return false;
  auto getBytes = [](Value value) {
    return getElementBytes(getElementTypeOrSelf(value), /*xlen=*/0);
  };
  return llvm::all_of(getAccesses(buffer), [&](OpOperand *access) {
    if (access->getOwner() != op)
      return !op->isAncestor(access->getOwner());
    return getAccessForm(op, *access) == written &&
           getBytes(access->get()) == getBytes(result.get());
  });
}

/// Allocates the inputs or outputs that were deleted because nothing uses them.
static void restoreUnused(func::FuncOp entry, StringRef list, StringRef role) {
  auto tensors = entry->getAttrOfType<ArrayAttr>(list);
  if (!tensors)
    return;
  DenseSet<Attribute> present;
  for (auto alloc : entry.getOps<memref::AllocOp>())
    if (Attribute position = alloc->getAttr(role))
      present.insert(position);
  auto builder = OpBuilder::atBlockBegin(&entry.front());
  for (auto [index, tensor] :
       llvm::enumerate(tensors.getAsRange<DictionaryAttr>())) {
    Attribute position = builder.getI64IntegerAttr(static_cast<int64_t>(index));
    if (present.contains(position))
      continue;
    auto type = cast<ShapedType>(tensor.getAs<TypeAttr>(kTypeKey).getValue());
    memref::AllocOp::create(
        builder, entry.getLoc(),
        MemRefType::get(type.getShape(), type.getElementType()))
        ->setAttr(role, position);
  }
}

/// Lifetimes follow views alone, so any other way to a buffer would let a live
/// one be overwritten.
static LogicalResult checkRootsAreKnown(func::FuncOp entry) {
  WalkResult walk = entry.walk([](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands())
      if (isa<BaseMemRefType>(operand.getType()) &&
          !isa_and_nonnull<memref::AllocOp, memref::GetGlobalOp>(
              getRootBuffer(operand).getDefiningOp()))
        return emitError(op->getLoc(), "cannot plan the arena: a buffer of ")
               << op->getName() << " is no view of an allocation or a constant";
    return success();
  });
  return failure(walk.wasInterrupted());
}

namespace {
/// The stretches of the arena that buffers need. Step 0 is before the first op,
/// and the last step after the last op.
class Lifetimes {
public:
  Lifetimes(func::FuncOp entry, const CodegenOptions &options);

  /// Lets elementwise ops write over operands that die there.
  void mergeInPlace();
  std::vector<int64_t> getLiveBytes() const;

  /// The op of step `i` is `work[i - 1]`.
  SmallVector<Operation *> work;
  SmallVector<LiveRange> ranges;
  /// For each allocation other than state, its index in `ranges`.
  llvm::MapVector<Value, size_t> rangeOf;

private:
  LiveRange *findRange(Value buffer) {
    auto *found = rangeOf.find(getRootBuffer(buffer));
    return found == rangeOf.end() ? nullptr : &ranges[found->second];
  }

  DenseMap<Operation *, int64_t> steps;
};

struct PlanArena : rvp::impl::PlanArenaBase<PlanArena> {
  void runOnOperation() override;
};
} // namespace

Lifetimes::Lifetimes(func::FuncOp entry, const CodegenOptions &options) {
  SmallVector<RegionOps> regions = getRegions(entry);
  for (const RegionOps &ops : regions)
    llvm::append_range(work, ops);
  int64_t end = 1;
  for (Operation *op : work)
    steps[op] = end++;

  for (auto alloc : entry.getOps<memref::AllocOp>()) {
    if (alloc->hasAttr(kStateAttr))
      continue;
    LiveRange range{getBufferBytes(alloc.getType(), options.target.xlen), end,
                    -1};
    auto useAt = [&](int64_t step) {
      range.first = std::min(range.first, step);
      range.last = std::max(range.last, step);
    };
    for (OpOperand *access : getAccesses(alloc))
      if (!isShapeOnly(*access))
        useAt(steps.lookup(
            entry.front().findAncestorOpInBlock(*access->getOwner())));
    bool isInput = alloc->hasAttr(kInputAttr);
    if (isInput)
      useAt(0);
    if (alloc->hasAttr(kOutputAttr) || (isInput && options.preserveInputs))
      useAt(end);
    rangeOf[alloc] = ranges.size();
    ranges.push_back(range.last < 0 ? LiveRange() : range);
  }

  // A region's result can be inspected when the region ends.
  for (const RegionOps &ops : regions)
    if (Operation *main = getMainOp(ops))
      if (LiveRange *range = findRange(getResultBuffer(main)))
        range->last = std::max(range->last, steps[ops.back()]);
}

void Lifetimes::mergeInPlace() {
  for (Operation *each : work) {
    auto op = dyn_cast<linalg::LinalgOp>(each);
    if (!op || op.getNumDpsInits() != 1)
      continue;
    int64_t step = steps[op];
    Value result = getRootBuffer(op.getDpsInits().front());
    LiveRange *born = findRange(result);
    if (!born || born->first != step)
      continue;
    for (OpOperand *input : op.getDpsInputOperands()) {
      Value operand = getRootBuffer(input->get());
      LiveRange *dying = findRange(operand);
      if (!dying || dying == born || dying->last != step ||
          !canOverwrite(op, operand))
        continue;
      dying->bytes = std::max(dying->bytes, born->bytes);
      dying->last = born->last;
      *born = LiveRange();
      rangeOf[result] = rangeOf[operand];
      break;
    }
  }
}

std::vector<int64_t> Lifetimes::getLiveBytes() const {
  std::vector<int64_t> bytes(work.size() + 3);
  for (const LiveRange &range : ranges) {
    bytes[range.first] += range.bytes;
    bytes[range.last + 1] -= range.bytes;
  }
  std::partial_sum(bytes.begin(), bytes.end(), bytes.begin());
  return bytes;
}

void PlanArena::runOnOperation() {
  func::FuncOp entry = getEntryFunction(getOperation());
  if (!entry || failed(checkRootsAreKnown(entry)))
    return signalPassFailure();
  CodegenOptions options = getCodegenOptions(entry);
  restoreUnused(entry, kInputsAttr, kInputAttr);
  restoreUnused(entry, kOutputsAttr, kOutputAttr);
  Builder builder(&getContext());
  auto record = [&](Operation *op, StringRef name, int64_t bytes) {
    op->setAttr(name, builder.getI64IntegerAttr(bytes));
  };

  int64_t stateBytes = 0;
  for (auto alloc : entry.getOps<memref::AllocOp>()) {
    if (!alloc->hasAttr(kStateAttr))
      continue;
    record(alloc, kOffsetAttr, stateBytes);
    stateBytes += static_cast<int64_t>(llvm::alignTo(
        getBufferBytes(alloc.getType(), options.target.xlen), kArenaAlignment));
  }

  Lifetimes lifetimes(entry, options);
  lifetimes.mergeInPlace();
  ArenaPlan plan = planArena(lifetimes.ranges);
  if (stateBytes + plan.bytes > kMaxArenaBytes) {
    emitError(entry.getLoc(), "the arena needs ")
        << stateBytes + plan.bytes << " bytes, over the limit of "
        << kMaxArenaBytes << " that the code can address; use smaller tensors";
    return signalPassFailure();
  }
  for (auto [buffer, range] : lifetimes.rangeOf)
    record(buffer.getDefiningOp(), kOffsetAttr,
           stateBytes + plan.offsets[range]);
  std::vector<int64_t> liveBytes = lifetimes.getLiveBytes();
  for (auto [index, op] : llvm::enumerate(lifetimes.work))
    record(op, kLiveBytesAttr, stateBytes + liveBytes[index + 1]);
  record(entry, kStateBytesAttr, stateBytes);
  record(entry, kArenaBytesAttr,
         std::max(stateBytes + plan.bytes, kArenaAlignment));
}
