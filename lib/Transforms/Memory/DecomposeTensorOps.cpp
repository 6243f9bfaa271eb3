//===- DecomposeTensorOps.cpp - Prepare ops for bufferization -------------===//

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Transforms/Memory/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace rvp {
#define GEN_PASS_DEF_DECOMPOSETENSOROPS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;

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
  Value empty = tensor::EmptyOp::create(rewriter, loc, type, ValueRange());
  Value result = tensor::InsertSliceOp::create(
      rewriter, loc, pad.getSource(), empty, mixed(low), mixed(inner), steps);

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
    getOperation().walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      llvm::TypeSwitch<Operation *>(op).Case<tensor::PadOp, arith::SelectOp>(
          [&](auto op) { decompose(rewriter, op); });
    });
  }
};
} // namespace
