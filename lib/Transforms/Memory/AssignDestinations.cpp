//===- AssignDestinations.cpp - A buffer for each result ------------------===//

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Memory/Passes.h"

namespace rvp {
#define GEN_PASS_DEF_ASSIGNDESTINATIONS
#include "rvp/Transforms/Memory/Passes.h.inc"
} // namespace rvp

using namespace mlir;

/// Unlike `tensor.empty`, two of these are never merged.
static Value allocate(OpBuilder &builder, Location loc, Type type) {
  return bufferization::AllocTensorOp::create(
      builder, loc, cast<RankedTensorType>(type), ValueRange());
}

static bool isStaticTensor(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.hasStaticShape();
}

/// Whether the owner of `init` writes all of it and reads none.
static bool isOverwritten(OpOperand &init) {
  auto op = dyn_cast<linalg::LinalgOp>(init.getOwner());
  if (!op)
    return isa<rvp::ConvOp>(init.getOwner());
  return !op.payloadUsesValueFromOperand(&init) &&
         op.getMatchingIndexingMap(&init).isProjectedPermutation();
}

/// Whether `init` is a slice that is computed and put back where it came from.
static bool isUpdatedInPlace(DestinationStyleOpInterface op, OpOperand &init) {
  auto slice = init.get().getDefiningOp<tensor::ExtractSliceOp>();
  Value result = op.getTiedOpResult(&init);
  if (!slice || !result.hasOneUse())
    return false;
  auto insert = dyn_cast<tensor::InsertSliceOp>(*result.user_begin());
  return insert && insert.getDest() == slice.getSource();
}

/// Returns the scalar that every element of `tensor` equals, or null.
static Value getFillValue(OpBuilder &builder, Location loc, Value tensor) {
  SplatElementsAttr splat;
  if (matchPattern(tensor, m_Constant(&splat)))
    return arith::ConstantOp::create(builder, loc,
                                     splat.getSplatValue<TypedAttr>());
  if (auto op = tensor.getDefiningOp<tensor::SplatOp>())
    return op.getInput();
  auto op = tensor.getDefiningOp<linalg::LinalgOp>();
  if (!op || op->getNumResults() != 1 ||
      !isOverwritten(*op.getDpsInitOperand(0)))
    return {};
  Value value = op.getBlock()->getTerminator()->getOperand(0);
  if (auto constant = value.getDefiningOp<arith::ConstantOp>();
      constant && op->isAncestor(constant))
    return builder.clone(*constant)->getResult(0);
  return rvp::getYieldedScalar(op);
}

static void assignDestinations(DestinationStyleOpInterface op) {
  OpBuilder builder(op);
  Location loc = op.getLoc();
  for (OpOperand &init : op.getDpsInitsMutable()) {
    if (!isStaticTensor(init.get()) || isUpdatedInPlace(op, init))
      continue;
    Type type = init.get().getType();
    Operation *producer = init.get().getDefiningOp();
    if (isOverwritten(init))
      init.set(allocate(builder, loc, type));
    else if (Value value = getFillValue(builder, loc, init.get()))
      init.set(linalg::FillOp::create(builder, loc, value,
                                      allocate(builder, loc, type))
                   .getResult(0));
    if (producer && isOpTriviallyDead(producer))
      producer->erase();
  }
}

namespace {
struct AssignDestinations
    : rvp::impl::AssignDestinationsBase<AssignDestinations> {
  void runOnOperation() override {
    getOperation().walk(
        [](DestinationStyleOpInterface op) { assignDestinations(op); });
    getOperation().walk([](tensor::EmptyOp empty) {
      if (!isStaticTensor(empty))
        return;
      for (OpOperand &use : llvm::make_early_inc_range(empty->getUses())) {
        OpBuilder builder(use.getOwner());
        use.set(allocate(builder, use.getOwner()->getLoc(), empty.getType()));
      }
      empty.erase();
    });
  }
};
} // namespace
