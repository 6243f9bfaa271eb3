//===- DecomposeTensorOps.cpp - Prepare ops for bufferization -------------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace rvp {
#define GEN_PASS_DEF_DECOMPOSETENSOROPS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;

static Value createEmpty(OpBuilder &builder, Location loc,
                         RankedTensorType type) {
  return tensor::EmptyOp::create(builder, loc, type, ValueRange());
}

/// Inserts the source into an empty tensor and fills the boxes round it, where
/// upstream would fill the whole first.
static void decompose(RewriterBase &rewriter, tensor::PadOp pad) {
  Value value = pad.getConstantPaddingValue();
  RankedTensorType type = pad.getResultType();
  if (!value || !type.hasStaticShape() || !pad.getLow().empty() ||
      !pad.getHigh().empty())
    return;
  if (value.getParentBlock() == pad.getBody())
    value = rewriter.clone(*value.getDefiningOp())->getResult(0);

  Location loc = pad.getLoc();
  auto mixed = [&](ArrayRef<int64_t> values) {
    return getAsIndexOpFoldResult(rewriter.getContext(), values);
  };
  ArrayRef<int64_t> low = pad.getStaticLow(), high = pad.getStaticHigh();
  ArrayRef<int64_t> inner = pad.getSourceType().getShape();
  auto steps = mixed(SmallVector<int64_t>(type.getRank(), 1));
  Value result = tensor::InsertSliceOp::create(rewriter, loc, pad.getSource(),
                                               createEmpty(rewriter, loc, type),
                                               mixed(low), mixed(inner), steps);

  SmallVector<int64_t> offsets(type.getRank(), 0), sizes(type.getShape());
  auto fill = [&](int64_t dim, int64_t offset, int64_t size) {
    if (size == 0)
      return;
    offsets[dim] = offset;
    sizes[dim] = size;
    Value box = tensor::ExtractSliceOp::create(
        rewriter, loc, result, mixed(offsets), mixed(sizes), steps);
    box = linalg::FillOp::create(rewriter, loc, value, box).getResult(0);
    result = tensor::InsertSliceOp::create(rewriter, loc, box, result,
                                           mixed(offsets), mixed(sizes), steps);
  };
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    fill(dim, 0, low[dim]);
    fill(dim, low[dim] + inner[dim], high[dim]);
    offsets[dim] = low[dim];
    sizes[dim] = inner[dim];
  }
  rewriter.replaceOp(pad, result);
}

template <typename OpTy>
static void decomposeAggregate(RewriterBase &rewriter, OpTy op) {
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
}

/// Goes through one dimension, which needs no shape at run time.
static void decompose(RewriterBase &rewriter, tensor::ReshapeOp reshape) {
  auto from = cast<ShapedType>(reshape.getSource().getType());
  auto to = cast<ShapedType>(reshape.getType());
  if (!from.hasStaticShape() || !to.hasStaticShape())
    return;
  Location loc = reshape.getLoc();
  auto flat = to.getNumElements() == 1 ? to.clone(ArrayRef<int64_t>())
                                       : to.clone({to.getNumElements()});
  auto group = [&](ShapedType type) {
    return SmallVector<ReassociationIndices>(
        flat.getRank(), llvm::to_vector<2>(llvm::seq(type.getRank())));
  };
  Value value = reshape.getSource();
  if (from != flat)
    value = tensor::CollapseShapeOp::create(rewriter, loc, flat, value,
                                            group(from));
  if (to != flat)
    value = tensor::ExpandShapeOp::create(rewriter, loc, to, value, group(to));
  rewriter.replaceOp(reshape, value);
}

static void decompose(RewriterBase &rewriter, tensor::BitcastOp bitcast) {
  auto type = dyn_cast<RankedTensorType>(bitcast.getType());
  if (!type || !type.hasStaticShape())
    return;
  rewriter.replaceOpWithNewOp<linalg::MapOp>(
      bitcast, bitcast.getSource(),
      createEmpty(rewriter, bitcast.getLoc(), type),
      [&](OpBuilder &body, Location loc, ValueRange args) {
        Value bits =
            arith::BitcastOp::create(body, loc, type.getElementType(), args[0]);
        linalg::YieldOp::create(body, loc, bits);
      });
}

static void decompose(RewriterBase &rewriter, arith::SelectOp select) {
  if (!isa<TensorType>(select.getType()) ||
      isa<TensorType>(select.getCondition().getType()))
    return;
  auto yield = [](Value value) {
    return [=](OpBuilder &body, Location loc) {
      scf::YieldOp::create(body, loc, value);
    };
  };
  rewriter.replaceOpWithNewOp<scf::IfOp>(select, select.getCondition(),
                                         yield(select.getTrueValue()),
                                         yield(select.getFalseValue()));
}

namespace {
struct DecomposeTensorOps
    : rvp::impl::DecomposeTensorOpsBase<DecomposeTensorOps> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    // Packing leaves pads, so it goes first.
    getOperation().walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      if (auto pack = dyn_cast<linalg::PackOp>(op))
        (void)linalg::lowerPack(rewriter, pack);
      else if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
        (void)linalg::lowerUnPack(rewriter, unpack);
    });
    getOperation().walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      llvm::TypeSwitch<Operation *>(op)
          .Case<tensor::PadOp, tensor::ReshapeOp, tensor::BitcastOp,
                arith::SelectOp>([&](auto op) { decompose(rewriter, op); })
          .Case<tensor::ConcatOp, linalg::SoftmaxOp>(
              [&](auto op) { decomposeAggregate(rewriter, op); });
    });
  }
};
} // namespace
