//===- PlanTiles.cpp - Choose layouts and register tiles ------------------===//

#include "NetworkPlanner.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "rvp/Transforms/Utils/TensorOps.h"

namespace rvp {
#define GEN_PASS_DEF_PLANTILES
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

static Value createView(ImplicitLocOpBuilder &builder, Value storage,
                        const Box &box) {
  auto layout =
      StridedLayoutAttr::get(builder.getContext(), box.offset, box.strides);
  auto type = MemRefType::get(box.sizes, getElementTypeOrSelf(storage), layout);
  return memref::ReinterpretCastOp::create(builder, type, storage, box.offset,
                                           box.sizes, box.strides);
}

/// Allocates a buffer like `original` in `layout`, and returns its view.
static Value createBuffer(ImplicitLocOpBuilder &builder, Value original,
                          const PaddedLayout &layout) {
  auto type = cast<MemRefType>(original.getType());
  Value storage = memref::AllocOp::create(
      builder, MemRefType::get({layout.size}, type.getElementType()));
  return createView(builder, storage,
                    {*layout.offset, SmallVector<int64_t, 4>(type.getShape()),
                     layout.strides});
}

/// Cuts `mover`, which copies or fills the input of `op`, into bands along
/// `loop`. Low ones keep it from running ahead of `op`.
static void moveInBands(linalg::GenericOp mover, unsigned loop, ConvOp op) {
  constexpr int64_t kLeastPoints = 128, kMostAhead = 256, kMaxBands = 256;
  auto band = getAnnotation<BandAttr>(op);
  if (!band || band.isWhole())
    return;
  SmallVector<int64_t> extents = mover.getStaticLoopRanges();
  int64_t extent = extents[loop],
          stride = band.getLoop() == kBatch
                       ? 1
                       : op.getStrides()[band.getLoop() - 1];
  int64_t pitch = cast<MemRefType>(mover.getOutputs().front().getType())
                      .getStridesAndOffset()
                      .first[loop];
  int64_t rows = std::min({band.getRows() * stride,
                           kLeastPoints * extent / llvm::product_of(extents),
                           kMostAhead / std::max<int64_t>(pitch, 1)});
  rows = std::clamp<int64_t>(rows, llvm::divideCeilSigned(extent, kMaxBands),
                             extent);
  annotate(mover, BandAttr::get(op.getContext(), band.getSegment(), loop, rows,
                                extent));
}

/// Fills the part of the halo that `op` reads, and makes it part of the input.
static void readHalo(ImplicitLocOpBuilder &builder, ConvOp op,
                     ConvProblem problem, PaddedLayout layout) {
  if (layout.hasSlack)
    op.setInputHasSlack(true);
  ShapedType type = op.getInput().getType();
  SmallVector<int64_t, 4> shape(type.getShape());
  SmallVector<Box> borders = useHalo(op, problem, layout, shape);
  if (borders.empty())
    return;

  Value storage = getRootBuffer(op.getInput());
  Type element = type.getElementType();
  Value zeroPoint = arith::ConstantIntOp::create(
      builder, element,
      APInt(64, op.getInputZeroPoint()).trunc(element.getIntOrFloatBitWidth()));
  for (const Box &border : borders)
    moveInBands(createCopy(builder, op.getLoc(), zeroPoint,
                           createView(builder, storage, border)),
                0, op);
  op.getInputMutable().assign(
      createView(builder, storage, {*layout.offset, shape, layout.strides}));
  op.setInputSize({problem.rows.inputs, problem.columns.inputs});
  op.setPadding({problem.rows.padding, problem.columns.padding});
}

/// Tiles have their strides in their code, so an operand whose strides are not
/// known goes through a buffer of its own.
static void fixStrides(ConvOp op) {
  std::ignore = memref::foldMemRefCast(op);
  for (OpOperand &operand : op->getOpOperands()) {
    Value given = operand.get();
    auto type = cast<MemRefType>(given.getType());
    if (ShapedType::isStaticShape(type.getStridesAndOffset().first))
      continue;
    OpBuilder builder(op);
    Value dense = memref::AllocOp::create(
        builder, op.getLoc(),
        MemRefType::get(type.getShape(), type.getElementType()));
    operand.set(dense);
    if (op.isDpsInit(&operand)) {
      builder.setInsertionPointAfter(op);
      createCopy(builder, op.getLoc(), dense, given);
    } else {
      builder.setInsertionPoint(op);
      createCopy(builder, op.getLoc(), given, dense);
    }
  }
}

namespace {
struct PlanTiles : rvp::impl::PlanTilesBase<PlanTiles> {
  void runOnOperation() override {
    func::FuncOp function = getEntryFunction(getOperation());
    if (!function)
      return signalPassFailure();
    function.walk(fixStrides);
    NetworkPlanner planner(function, getCodegenOptions(function));
    if (planner.contractions.empty())
      return;
    planner.plan();

    for (NetworkPlanner::Buffer &buffer : planner.buffers) {
      if (!buffer.layout)
        continue;
      ImplicitLocOpBuilder builder(buffer.value.getLoc(),
                                   buffer.value.getDefiningOp());
      buffer.value.replaceAllUsesWith(
          createBuffer(builder, buffer.value, *buffer.layout));
      buffer.value.getDefiningOp()->erase();
    }
    for (NetworkPlanner::Contraction &contraction : planner.contractions) {
      ConvOp op = contraction.op;
      ImplicitLocOpBuilder builder(op.getLoc(), op);
      std::optional<PaddedLayout> layout = contraction.copy;
      if (layout) {
        Value copy = createBuffer(builder, op.getInput(), *layout);
        linalg::GenericOp mover =
            createCopy(builder, op.getLoc(), op.getInput(), copy);
        if (contraction.band)
          moveInBands(mover, layout->order.front(), op);
        // A band must leave alone the words of its neighbours.
        if (!contraction.band || layout->strides[layout->order.front()] *
                                         contraction.problem.inputBytes %
                                         contraction.problem.registerBytes ==
                                     0)
          setFlag(mover, Flag::ClobbersGaps);
        op.getInputMutable().assign(copy);
      } else if (contraction.input) {
        layout = planner.buffers[*contraction.input].layout;
      }
      if (layout)
        readHalo(builder, op, contraction.problem, *layout);
      op.setPlanAttr(contraction.tile.plan.toAttribute(&getContext()));
    }
  }
};
} // namespace
