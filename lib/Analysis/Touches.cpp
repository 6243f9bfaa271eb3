//===- Touches.cpp - The bytes that an op reads and writes ----------------===//

#include "rvp/Analysis/Touches.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/Interval.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

using KnownRange = std::optional<Interval>;

static int64_t getBytes(Value buffer) {
  Type element = getElementTypeOrSelf(buffer);
  return getElementBytes(
      element, element.isIndex()
                   ? getCodegenOptions(buffer.getParentRegion()->getParentOp())
                         .target.xlen
                   : 0);
}

static Interval apply(const LinearForm &form, ArrayRef<Interval> indices) {
  Interval sum{form.offset, form.offset};
  for (auto [stride, index] : llvm::zip_equal(form.strides, indices)) {
    sum.min += stride * (stride < 0 ? index.max : index.min);
    sum.max += stride * (stride < 0 ? index.min : index.max);
  }
  return sum;
}

static SmallVector<Interval> getIndices(ArrayRef<int64_t> sizes) {
  return llvm::map_to_vector(
      sizes, [](int64_t size) { return Interval{0, size - 1}; });
}

namespace {
class TouchFinder {
public:
  explicit TouchFinder(const Occasion &occasion) : occasion(occasion) {}
  void addOp(Operation *op);
  /// In elements.
  std::optional<int64_t> getOffset(Value view) const;

  SmallVector<Touch> touches;

private:
  KnownRange evaluate(OpFoldResult index) const;
  KnownRange evaluateTableEntry(linalg::LinalgOp op, BlockArgument entry) const;
  SmallVector<Interval> getLoops(ArrayRef<int64_t> sizes) const;
  /// Returns the elements of its root that `map` takes `indices` to in `view`.
  KnownRange locate(Value view, AffineMap map,
                    ArrayRef<Interval> indices) const;
  /// `count` is the number of distinct elements that it writes, if known.
  void add(Value view, KnownRange elements, bool reads, bool writes,
           int64_t count = 0);
  void addView(OpOperand &use, ArrayRef<Interval> indices = {});
  void addLinalg(linalg::LinalgOp op);
  void addConv(ConvOp op);

  const Occasion &occasion;
};
} // namespace

SmallVector<Interval> TouchFinder::getLoops(ArrayRef<int64_t> sizes) const {
  SmallVector<Interval> loops = getIndices(sizes);
  if (occasion.loop)
    loops[*occasion.loop] = {occasion.rows.begin, occasion.rows.end - 1};
  return loops;
}

/// A resize finds its rows in constant tables.
KnownRange TouchFinder::evaluateTableEntry(linalg::LinalgOp op,
                                           BlockArgument entry) const {
  OpOperand *operand = op.getMatchingOpOperand(entry);
  auto source =
      getRootBuffer(operand->get()).getDefiningOp<memref::GetGlobalOp>();
  if (!source || op.hasDynamicShape())
    return std::nullopt;
  auto global = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
      source, source.getNameAttr());
  auto table =
      dyn_cast_if_present<DenseIntElementsAttr>(global.getConstantInitValue());
  KnownRange at = locate(operand->get(), op.getMatchingIndexingMap(operand),
                         getLoops(op.getStaticLoopRanges()));
  if (!table || !at || !Interval{0, table.size() - 1}.contains(*at))
    return std::nullopt;
  Interval bounds{INT64_MAX, INT64_MIN};
  for (int64_t i = at->min; i <= at->max; ++i) {
    int64_t value = table.getValues<APInt>()[i].getSExtValue();
    bounds = {std::min(bounds.min, value), std::max(bounds.max, value)};
  }
  return bounds;
}

KnownRange TouchFinder::evaluate(OpFoldResult index) const {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return Interval{*constant, *constant};
  auto value = cast<Value>(index);
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (argument.getOwner() == occasion.turn.stage) {
      int64_t given = occasion.turn.arguments[argument.getArgNumber()];
      return Interval{given, given};
    }
    auto op = dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp());
    return op ? evaluateTableEntry(op, argument) : std::nullopt;
  }
  Operation *op = value.getDefiningOp();
  if (auto loop = dyn_cast<linalg::IndexOp>(op))
    return getLoops(loop->getParentOfType<linalg::LinalgOp>()
                        .getStaticLoopRanges())[loop.getDim()];
  if (!isa<affine::AffineApplyOp, arith::IndexCastOp, arith::IndexCastUIOp,
           arith::ExtSIOp, arith::ExtUIOp, arith::AddIOp, arith::SubIOp,
           arith::MulIOp, arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;
  // Small numbers wrap in no index or word.
  SmallVector<Interval> x;
  for (Value operand : op->getOperands()) {
    KnownRange bounds = evaluate(operand);
    if (!bounds || !bounds->fits(30))
      return std::nullopt;
    x.push_back(*bounds);
  }
  KnownRange result =
      llvm::TypeSwitch<Operation *, KnownRange>(op)
          .Case([&](affine::AffineApplyOp sum) -> KnownRange {
            AffineMap map = sum.getAffineMap();
            auto symbols = llvm::map_to_vector(
                llvm::seq(map.getNumDims(), map.getNumInputs()),
                [&](unsigned i) {
                  return getAffineDimExpr(i, map.getContext());
                });
            std::optional<LinearForm> form = getLinearForm(
                map.getResult(0).replaceSymbols(symbols), x.size());
            return form ? KnownRange(apply(*form, x)) : std::nullopt;
          })
          .Case([&](arith::AddIOp) { return apply({0, {1, 1}}, x); })
          .Case([&](arith::SubIOp) { return apply({0, {1, -1}}, x); })
          .Case([&](arith::MulIOp) {
            return x[1].min == x[1].max
                       ? KnownRange(apply({0, {x[1].min, 0}}, x))
                       : std::nullopt;
          })
          .Case([&](arith::MinSIOp) {
            return Interval{std::min(x[0].min, x[1].min),
                            std::min(x[0].max, x[1].max)};
          })
          .Case([&](arith::MaxSIOp) {
            return Interval{std::max(x[0].min, x[1].min),
                            std::max(x[0].max, x[1].max)};
          })
          .Case<arith::IndexCastUIOp, arith::ExtUIOp>([&](auto) {
            return x[0].min < 0 ? std::nullopt : KnownRange(x[0]);
          })
          .Default(KnownRange(x[0]));
  unsigned width =
      value.getType().isIndex() ? 32 : value.getType().getIntOrFloatBitWidth();
  return result && result->fits(std::min(width, 32U)) ? result : std::nullopt;
}

std::optional<int64_t> TouchFinder::getOffset(Value view) const {
  int64_t offset =
      cast<MemRefType>(view.getType()).getStridesAndOffset().second;
  if (ShapedType::isStatic(offset))
    return offset;
  auto getNumber = [&](OpFoldResult index) -> std::optional<int64_t> {
    KnownRange bounds = evaluate(index);
    return bounds && bounds->min == bounds->max ? std::optional(bounds->min)
                                                : std::nullopt;
  };
  Operation *op = view.getDefiningOp();
  if (auto cast = dyn_cast_if_present<memref::ReinterpretCastOp>(op))
    return getNumber(cast.getMixedOffsets().front());
  if (!isa_and_present<memref::SubViewOp, memref::CastOp,
                       memref::CollapseShapeOp, memref::ExpandShapeOp>(op))
    return std::nullopt;
  std::optional<int64_t> sum = getOffset(op->getOperand(0));
  auto part = dyn_cast<memref::SubViewOp>(op);
  if (!part || !sum)
    return sum;
  for (auto [index, stride] :
       llvm::zip_equal(part.getMixedOffsets(),
                       part.getSourceType().getStridesAndOffset().first)) {
    std::optional<int64_t> number = getNumber(index);
    if (!number || ShapedType::isDynamic(stride))
      return std::nullopt;
    *sum += *number * stride;
  }
  return sum;
}

KnownRange TouchFinder::locate(Value view, AffineMap map,
                               ArrayRef<Interval> indices) const {
  SmallVector<int64_t> strides =
      cast<MemRefType>(view.getType()).getStridesAndOffset().first;
  std::optional<int64_t> offset = getOffset(view);
  if (!offset || ShapedType::isDynamicShape(strides))
    return std::nullopt;
  std::optional<LinearForm> form =
      map ? getLinearForm(map, strides) : LinearForm{0, strides};
  if (!form)
    return std::nullopt;
  form->strides.resize(indices.size());
  return apply(*form, indices) - -*offset;
}

void TouchFinder::add(Value view, KnownRange elements, bool reads, bool writes,
                      int64_t count) {
  Value root = getRootBuffer(view);
  if (isa_and_present<memref::GetGlobalOp, PackedWeightsOp>(
          root.getDefiningOp()))
    return;
  Span all{0, cast<ShapedType>(root.getType()).getNumElements()};
  Span part =
      elements ? intersect(all, {elements->min, elements->max + 1}) : all;
  touches.push_back({root,
                     {part.begin * getBytes(root), part.end * getBytes(root)},
                     reads,
                     writes,
                     elements && writes && !reads && count == part.size()});
}

void TouchFinder::addView(OpOperand &use, ArrayRef<Interval> indices) {
  auto type = cast<MemRefType>(use.get().getType());
  if (!type.hasStaticShape())
    return add(use.get(), std::nullopt, true, mayWrite(use));
  SmallVector<Interval> all = getIndices(type.getShape());
  bool isResult = mayWrite(use) &&
                  isa<LaunchOp, PackFilterOp, memref::CopyOp>(use.getOwner());
  add(use.get(),
      locate(use.get(), AffineMap(), indices.empty() ? all : indices),
      !isResult && !isa<memref::StoreOp>(use.getOwner()), mayWrite(use),
      isResult ? type.getNumElements() : 0);
}

void TouchFinder::addLinalg(linalg::LinalgOp op) {
  SmallVector<Interval> loops = getLoops(op.getStaticLoopRanges());
  for (OpOperand &operand : op->getOpOperands()) {
    bool reads = op.payloadUsesValueFromOperand(&operand),
         writes = op.isDpsInit(&operand);
    if (!isa<MemRefType>(operand.get().getType()) || (!reads && !writes))
      continue;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    int64_t count = map.isProjectedPermutation(/*allowZeroInResults=*/true);
    for (auto [loop, range] : llvm::enumerate(loops))
      if (map.isFunctionOfDim(loop))
        count *= range.max - range.min + 1;
    add(operand.get(), locate(operand.get(), map, loops), reads, writes, count);
  }
  if (hasFlag(op, Flag::ClobbersGaps))
    touches.back().bytes = toWords(touches.back().bytes);
}

void TouchFinder::addConv(ConvOp op) {
  ArrayRef<int64_t> sizes = op.getSizes();
  SmallVector<Interval> outputs = getLoops(sizes.take_front(5)),
                        inputs = outputs;
  for (unsigned axis : {0, 1}) {
    Interval &rows = inputs[1 + axis];
    rows = apply({-op.getPadding()[axis],
                  {op.getStrides()[axis], op.getDilations()[axis]}},
                 {rows, {0, sizes[5 + axis] - 1}});
    for (int64_t *end : {&rows.min, &rows.max})
      *end = std::clamp<int64_t>(*end, 0, op.getInputSize()[axis] - 1);
  }
  inputs[4] = {0, sizes[7] - 1};
  add(op.getInput(), locate(op.getInput(), op.getInputMap(), inputs), true,
      false);
  if (op.getFilter())
    addView(op->getOpOperand(1));
  if (op.getSide())
    add(op.getSide(), locate(op.getSide(), *op.getSideMap(), outputs), true,
        false);
  int64_t count = 1;
  for (Interval range : outputs)
    count *= range.max - range.min + 1;
  add(op.getOutput(), locate(op.getOutput(), op.getOutputMap(), outputs), false,
      true, count);
}

void TouchFinder::addOp(Operation *op) {
  if (auto conv = dyn_cast<ConvOp>(op))
    return addConv(conv);
  if (auto move = dyn_cast<MoveOp>(op)) {
    auto bytes = int64_t(move.getBytes());
    KnownRange from = move.getFrom() ? evaluate(move.getFrom()) : Interval();
    Span source = from
                      ? Span{from->min, from->max + bytes}
                      : Span{0, getBufferBytes(move.getSource().getType(), 64)};
    touches.push_back({getRootBuffer(move.getSource()), source, true});
    touches.push_back(
        {getRootBuffer(move.getTarget()), {0, bytes}, false, true, true});
    return;
  }
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      addOp(&inner);
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
      linalgOp && !linalgOp.hasDynamicShape())
    return addLinalg(linalgOp);
  if (auto load = dyn_cast<memref::LoadOp>(op);
      load && load.getMemRefType().hasStaticShape()) {
    SmallVector<Interval> indices = getIndices(load.getMemRefType().getShape());
    for (auto [range, index] : llvm::zip_equal(indices, load.getIndices()))
      if (KnownRange known = evaluate(index); known && range.contains(*known))
        range = *known;
    return addView(load.getMemrefMutable(), indices);
  }
  if (!isa<ViewLikeOpInterface, MemoryOp>(op))
    for (OpOperand &use : op->getOpOperands())
      if (isa<MemRefType>(use.get().getType()))
        addView(use);
}

SmallVector<Touch> rvp::getTouches(Operation *op, const Occasion &occasion) {
  TouchFinder finder(occasion);
  finder.addOp(op);
  return std::move(finder.touches);
}

std::optional<int64_t> rvp::getByteOffset(Value view,
                                          const Occasion &occasion) {
  std::optional<int64_t> offset = TouchFinder(occasion).getOffset(view);
  return offset ? std::optional(*offset * getBytes(view)) : std::nullopt;
}
