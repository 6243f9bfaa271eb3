//===- FormBands.cpp - Make the layers of a segment take turns ------------===//

#include "BandOptions.h"
#include "Describe.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/RegionUtils.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Alignment.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/RamUse.h"
#include "rvp/Transforms/Memory/Passes.h"

#include <deque>
#include <map>
#include <numeric>

namespace rvp {
#define GEN_PASS_DEF_FORMBANDS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
/// The memory of a line buffer, and where its window stands.
struct LineWindow {
  Value storage;
  int64_t capacity = 0;
  /// What every start is a multiple of, so that the table has small numbers.
  int64_t unit = 0;
  std::vector<LineBuffer::Shift> shifts{};
  size_t passed = 0;
  /// The region that moves each number of bytes.
  std::map<int64_t, int64_t> movers{};
};

class SegmentBuilder {
public:
  SegmentBuilder(Segment &segment, const Liveness &liveness)
      : segment(segment), schedule(segment.getSchedule(liveness)),
        builder(segment.runs.back().ops.back()) {}

  int64_t getPeak(const RamUse &use) const {
    return use.before[schedule.steps.first] + schedule.getDemand().getTotal();
  }
  /// Spends up to `spare` bytes on windows that move less often.
  void sizeWindows(int64_t spare);
  LogicalResult build();

private:
  /// An op's region, and the line buffers whose starts are its arguments.
  struct Stage {
    int64_t index;
    BandAttr band;
    SmallVector<Value> lines{};
  };

  void allocateWindows();
  Block *addRegion(LayerOp layer, bool isPartial);
  Value scale(Value index, int64_t factor, int64_t offset = 0);
  void addMovers(Operation *op, LayerOp layer);
  Value getView(Value view, Stage &stage);
  LogicalResult addStage(const LayerRun &run, Operation *op);
  SmallVector<int64_t> getTable();

  Segment &segment;
  BandSchedule schedule;
  OpBuilder builder;
  llvm::MapVector<Value, LineWindow> windows;
  SmallVector<std::unique_ptr<Region>> regions;
  SmallVector<Stage> stages;
};

struct FormBands : rvp::impl::FormBandsBase<FormBands> {
  void runOnOperation() override;
};
} // namespace

void SegmentBuilder::sizeWindows(int64_t spare) {
  constexpr double kLeastGain = 0.25;
  for (const auto &[root, line] : schedule.lines)
    if (line.leastBytes < getArenaBytes(root) &&
        root.getDefiningOp<memref::AllocOp>())
      windows[root].capacity = line.leastBytes;
  while (true) {
    LineWindow *best = nullptr;
    int64_t extra = 0;
    double bestGain = kLeastGain;
    for (auto &[root, window] : windows) {
      // The least that lets the first move wait.
      const LineBuffer &line = schedule.lines[root];
      auto *next =
          llvm::find_if(ArrayRef(line.needs),
                        [&, &window = window](const LineBuffer::Need &need) {
                          return need.all.end - line.needs.front().all.begin >
                                 window.capacity;
                        });
      if (next == ArrayRef(line.needs).end())
        continue;
      int64_t least =
          next->all.end - line.needs.front().all.begin - window.capacity;
      for (int64_t more : {least, 2 * least}) {
        double gain = (line.getShiftCost(window.capacity) -
                       line.getShiftCost(window.capacity + more)) /
                      double(more);
        if (more <= spare && gain > bestGain)
          std::tie(best, extra, bestGain) = std::tuple(&window, more, gain);
      }
    }
    if (!best)
      return;
    best->capacity += extra;
    spare -= extra;
  }
}

void SegmentBuilder::allocateWindows() {
  for (auto &[root, window] : windows) {
    window.shifts = schedule.lines[root].getShifts(window.capacity);
    for (const LineBuffer::Shift &shift : window.shifts)
      window.unit = std::gcd(window.unit, shift.start);
    window.unit = std::max(window.unit, kArenaAlignment);
    bool hasSlack = llvm::any_of(getAccesses(root), [](OpOperand *access) {
      auto conv = dyn_cast<ConvOp>(access->getOwner());
      return conv && conv.getInputHasSlack() &&
             access == &conv.getInputMutable();
    });
    auto type = cast<MemRefType>(root.getType());
    int64_t count =
        (window.capacity + (hasSlack ? kArenaAlignment : 0)) /
        getElementBytes(type.getElementType(),
                        getCodegenOptions(root.getDefiningOp()).target.xlen);
    window.storage = memref::AllocOp::create(
        builder, root.getLoc(),
        MemRefType::get({count}, type.getElementType()));
  }
}

Block *SegmentBuilder::addRegion(LayerOp layer, bool isPartial) {
  Block *block = builder.createBlock(
      regions.emplace_back(std::make_unique<Region>()).get());
  if (layer)
    cast<LayerOp>(builder.clone(*layer))
        .setPartial(isPartial || layer.getPartial());
  builder.setInsertionPoint(YieldOp::create(builder, builder.getUnknownLoc()));
  return block;
}

Value SegmentBuilder::scale(Value index, int64_t factor, int64_t offset) {
  return affine::AffineApplyOp::create(
      builder, index.getLoc(),
      AffineMap::get(1, 0, builder.getAffineDimExpr(0) * factor + offset),
      index);
}

/// Adds the regions that move the line buffers which `op` is the first to use.
void SegmentBuilder::addMovers(Operation *op, LayerOp layer) {
  for (const Touch &touch : getTouches(op)) {
    auto *found = windows.find(touch.root);
    if (found == windows.end())
      continue;
    LineWindow &window = found->second;
    for (const LineBuffer::Shift &shift : window.shifts) {
      if (shift.bytes == 0 ||
          !window.movers.try_emplace(shift.bytes, regions.size()).second)
        continue;
      Value distance = addRegion(layer, /*isPartial=*/true)
                           ->addArgument(builder.getIndexType(), op->getLoc());
      MoveOp::create(builder, op->getLoc(), window.storage,
                     scale(distance, window.unit), window.storage, shift.bytes,
                     /*descending=*/false);
    }
  }
}

/// Returns `view` as it lies in memory during a turn. That of a line buffer
/// reaches outside its window, where the turn does not look.
Value SegmentBuilder::getView(Value view, Stage &stage) {
  Value root = getRootBuffer(view);
  if (root.getDefiningOp<memref::GetGlobalOp>())
    return view;
  auto type = cast<MemRefType>(view.getType());
  auto [strides, first] = type.getStridesAndOffset();
  OpFoldResult offset = builder.getIndexAttr(first);
  if (auto *found = windows.find(root); found != windows.end()) {
    Block *block = builder.getInsertionBlock();
    size_t index = llvm::find(stage.lines, root) - stage.lines.begin();
    if (index == stage.lines.size()) {
      stage.lines.push_back(root);
      block->addArgument(builder.getIndexType(), view.getLoc());
    }
    int64_t bytes =
        getElementBytes(type.getElementType(),
                        getCodegenOptions(root.getDefiningOp()).target.xlen);
    offset = scale(block->getArgument(index + bool(stage.band)),
                   -found->second.unit / bytes, first);
    root = found->second.storage;
  }
  auto layout = StridedLayoutAttr::get(
      builder.getContext(), isa<Value>(offset) ? ShapedType::kDynamic : first,
      strides);
  return memref::ReinterpretCastOp::create(
      builder, view.getLoc(),
      MemRefType::get(type.getShape(), type.getElementType(), layout), root,
      offset, getAsIndexOpFoldResult(builder.getContext(), type.getShape()),
      getAsIndexOpFoldResult(builder.getContext(), strides));
}

/// Returns the dimension of the result of `op` that `loop` runs along.
static std::optional<unsigned> getResultDim(Operation *op, unsigned loop) {
  if (auto conv = dyn_cast<ConvOp>(op))
    return ConvOp::getDim(conv.getOutputMap(), loop);
  auto generic = cast<linalg::GenericOp>(op);
  return ConvOp::getDim(
      generic.getMatchingIndexingMap(generic.getDpsInitOperand(0)), loop);
}

LogicalResult SegmentBuilder::addStage(const LayerRun &run, Operation *op) {
  addMovers(op, run.layer);
  auto band = getAnnotation<BandAttr>(op);
  Stage &stage = stages.emplace_back(
      Stage{int64_t(regions.size()), band && !band.isWhole() ? band : nullptr});
  Block *block =
      addRegion(run.layer, op != run.getMainOp() ||
                               getWholeResult(run) != getResultBuffer(op));
  Value row = stage.band
                  ? block->addArgument(builder.getIndexType(), op->getLoc())
                  : nullptr;

  IRMapping mapping;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (isa<MemRefType>(operand.getType()) && !mapping.contains(operand))
        mapping.map(operand, getView(operand, stage));
  });
  Operation *whole = builder.clone(*op, mapping);
  whole->removeDiscardableAttr(BandAttr::name);
  if (!stage.band)
    return success();

  builder.setInsertionPoint(whole);
  SmallVector<OpFoldResult> offsets, sizes;
  for (Range range : cast<TilingInterface>(whole).getIterationDomain(builder)) {
    offsets.push_back(range.offset);
    sizes.push_back(range.size);
  }
  offsets[band.getLoop()] = scale(row, band.getStep());
  sizes[band.getLoop()] = builder.getIndexAttr(band.getRows());
  bool isTiled = succeeded(cast<TilingInterface>(whole).getTiledImplementation(
      builder, offsets, sizes));
  whole->erase();
  if (!isTiled)
    return op->emitOpError(
        "cannot run in bands unless its input holds its padding");
  if (std::optional<unsigned> dim = getResultDim(op, band.getLoop());
      dim && run.layer)
    annotate(&block->front(), BandAttr::get(op->getContext(), 0, *dim,
                                            band.getRows(), band.getExtent()));
  return success();
}

SmallVector<int64_t> SegmentBuilder::getTable() {
  SmallVector<int64_t> table;
  for (auto [index, turn] : llvm::enumerate(schedule.turns)) {
    const Stage &stage = stages[turn.op];
    SmallVector<int64_t> starts;
    for (Value root : stage.lines) {
      LineWindow &window = windows[root];
      if (size_t next = window.passed + 1;
          next < window.shifts.size() && window.shifts[next].turn == index) {
        const LineBuffer::Shift &shift = window.shifts[next];
        if (shift.bytes != 0)
          table.append({window.movers[shift.bytes],
                        (shift.start - window.shifts[window.passed].start) /
                            window.unit});
        window.passed = next;
      }
      starts.push_back(window.shifts[window.passed].start / window.unit);
    }
    table.push_back(stage.index);
    if (stage.band)
      table.push_back(stage.band.getStart(turn.band) / stage.band.getStep());
    table.append(starts);
  }
  return table;
}

LogicalResult SegmentBuilder::build() {
  Operation *last = segment.runs.back().ops.back();
  allocateWindows();
  for (const LayerRun &run : segment.runs)
    for (Operation *op : run.ops)
      if (failed(addStage(run, op)))
        return failure();
  builder.setInsertionPoint(last);
  auto bands =
      BandsOp::create(builder, last->getLoc(), getTable(), regions.size());
  for (auto [stage, region] : llvm::zip_equal(bands.getStages(), regions))
    stage.takeBody(*region);
  for (const LayerRun &run : segment.runs)
    for (Operation *op : run.ops)
      op->erase();
  return success();
}

static LogicalResult verify(const Segment &segment) {
  for (const LayerRun &run : segment.runs) {
    if (!mayJoinSegment(run))
      return run.ops.front()->emitError(
          "a layer in bands must be outside all loops, and have only "
          "contractions and linalg.generic ops on fixed buffers");
    for (Operation *op : run.ops)
      if (auto band = getAnnotation<BandAttr>(op);
          band && !isValidBand(op, band))
        return op->emitOpError("cannot be cut as ") << band;
  }
  return success();
}

void FormBands::runOnOperation() {
  func::FuncOp entry = getEntryFunction(getOperation());
  if (!entry)
    return signalPassFailure();
  std::vector<Segment> segments = getSegments(entry);
  if (segments.empty())
    return;
  if (llvm::any_of(segments,
                   [](const Segment &each) { return failed(verify(each)); }))
    return signalPassFailure();

  Liveness liveness(entry);
  RamUse use(entry, liveness);
  std::deque<SegmentBuilder> builders;
  for (Segment &segment : segments)
    builders.emplace_back(segment, liveness);
  int64_t goal = getCodegenOptions(entry).getArenaGoal();
  for (SegmentBuilder &builder : builders)
    builder.sizeWindows(goal - builder.getPeak(use));
  for (SegmentBuilder &builder : builders)
    if (failed(builder.build()))
      return signalPassFailure();
  entry.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}
