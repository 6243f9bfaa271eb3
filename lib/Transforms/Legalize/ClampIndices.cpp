//===- ClampIndices.cpp - Keep run-time indices in bounds -----------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Transforms/Legalize/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "llvm/ADT/TypeSwitch.h"

namespace rvp {
#define GEN_PASS_DEF_CLAMPINDICES
#include "rvp/Transforms/Legalize/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
class IndexClamper {
public:
  LogicalResult clampElement(Operation *op, MutableOperandRange indices,
                             ShapedType whole);
  LogicalResult clampSlice(OffsetSizeAndStrideOpInterface op, ShapedType whole);
  /// Returns the range that `index` has afterwards.
  Interval clamp(OpOperand &index, Interval allowed);

private:
  IntegerRanges ranges;
};
} // namespace

/// The terminator of an scf.forall holds only insertions.
static Operation *getAnchor(Operation *op) {
  return isa<scf::InParallelOp>(op->getParentOp()) ? op->getParentOp() : op;
}

Interval IndexClamper::clamp(OpOperand &index, Interval allowed) {
  Value value = index.get();
  if (Interval known = ranges.get(value); allowed.contains(known))
    return known;
  // On RV32 the cast to an index would drop the high half first.
  if (auto cast = value.getDefiningOp<arith::IndexCastOp>();
      cast && cast.getIn().getType().isInteger(64))
    value = cast.getIn();
  ScalarBuilder b(getAnchor(index.getOwner()));
  index.set(
      b.convert(b.clamp(value, allowed.min, allowed.max), b.getIndexType()));
  return allowed;
}

LogicalResult IndexClamper::clampElement(Operation *op,
                                         MutableOperandRange indices,
                                         ShapedType whole) {
  if (whole.getNumElements() == 0)
    return emitError(op->getLoc()) << op->getName() << " needs an element, but "
                                   << whole << " has none";
  for (auto [index, size] : llvm::zip_equal(indices, whole.getShape()))
    clamp(index, {0, size - 1});
  return success();
}

LogicalResult IndexClamper::clampSlice(OffsetSizeAndStrideOpInterface op,
                                       ShapedType whole) {
  for (auto [axis, extent] : llvm::enumerate(whole.getShape())) {
    int64_t last = op.getStaticSizes()[axis] - 1;
    if (last < 0)
      continue;
    bool hasOffset = op.isDynamicOffset(axis);
    int64_t start = hasOffset ? 0 : op.getStaticOffset(axis);
    Interval stride{op.getStaticStrides()[axis], op.getStaticStrides()[axis]};
    if (op.isDynamicStride(axis)) {
      int64_t steps = std::max<int64_t>(last, 1);
      stride = clamp(op->getOpOperand(op.getIndexOfDynamicStride(axis)),
                     {-(hasOffset ? extent - 1 : start) / steps,
                      (extent - 1 - start) / steps});
    }
    if (!hasOffset)
      continue;

    OpOperand &offset = op->getOpOperand(op.getIndexOfDynamicOffset(axis));
    if (!op.isDynamicStride(axis)) {
      if (last != 0 && stride.getMagnitude() > (extent - 1) / last)
        return emitError(op->getLoc())
               << "a slice of " << last + 1 << " elements with stride "
               << stride.min << " does not fit an axis of " << extent;
      clamp(offset, {std::max<int64_t>(-last * stride.min, 0),
                     extent - 1 - std::max<int64_t>(last * stride.min, 0)});
      continue;
    }
    // Both the first element and the last have to be inside.
    clamp(offset, {0, extent - 1});
    ScalarBuilder b(getAnchor(op));
    Value span = b.apply<arith::MulIOp>(op.getDynamicStride(axis), last);
    Value end = b.apply<arith::AddIOp>(offset.get(), span);
    offset.set(b.apply<arith::SubIOp>(b.clamp(end, 0, extent - 1), span));
  }
  return success();
}

namespace {
struct ClampIndices : rvp::impl::ClampIndicesBase<ClampIndices> {
  void runOnOperation() override {
    IndexClamper clamper;
    WalkResult walk = getOperation().walk([&](Operation *op) -> WalkResult {
      return llvm::TypeSwitch<Operation *, LogicalResult>(op)
          .Case<tensor::ExtractOp>([&](auto read) {
            return clamper.clampElement(op, read.getIndicesMutable(),
                                        read.getTensor().getType());
          })
          .Case<tensor::InsertOp>([&](auto write) {
            return clamper.clampElement(op, write.getIndicesMutable(),
                                        write.getDest().getType());
          })
          .Case([&](tensor::ExtractSliceOp slice) {
            return clamper.clampSlice(slice, slice.getSourceType());
          })
          .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
              [&](auto slice) {
                return clamper.clampSlice(slice, slice.getDestType());
              })
          .Case([&](tensor::PadOp pad) {
            // The source is inserted at the low padding.
            unsigned next = 0;
            for (auto [axis, low] : llvm::enumerate(pad.getStaticLow()))
              if (ShapedType::isDynamic(low))
                clamper.clamp(pad.getLowMutable()[next++],
                              {0, pad.getType().getDimSize(axis) -
                                      pad.getSourceType().getDimSize(axis)});
            return success();
          })
          .Default(success());
    });
    if (walk.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
