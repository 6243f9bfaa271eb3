//===- ScalarCode.cpp - Building and pricing scalar bodies ----------------===//

#include "ScalarCode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "rvp/Transforms/Graph/ConstantData.h"

using namespace mlir;
using namespace rvp;

Value ScalarBuilder::constant(Type type, int64_t word) {
  return arith::ConstantOp::create(*this, getWordAttr(type, word));
}

Value ScalarBuilder::convert(Value value, Type type, bool isUnsigned) {
  if (value.getType() == type)
    return value;
  if (value.getType().isIndex() || type.isIndex())
    return isUnsigned ? createOrFold<arith::IndexCastUIOp>(type, value)
                      : createOrFold<arith::IndexCastOp>(type, value);
  if (getWordWidth(type) < getWordWidth(value.getType()))
    return createOrFold<arith::TruncIOp>(type, value);
  return isUnsigned ? createOrFold<arith::ExtUIOp>(type, value)
                    : createOrFold<arith::ExtSIOp>(type, value);
}

Value ScalarBuilder::multiplyHigh(Value lhs, Value rhs) {
  return arith::MulSIExtendedOp::create(*this, lhs, rhs).getHigh();
}

Value ScalarBuilder::clamp(Value value, int64_t min, int64_t max) {
  return apply<arith::MinSIOp>(apply<arith::MaxSIOp>(value, min), max);
}

unsigned rvp::estimateCost(Operation *op) {
  if (op->hasTrait<OpTrait::IsTerminator>() ||
      isa<arith::ConstantOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp,
          arith::IndexCastOp, arith::IndexCastUIOp, arith::BitcastOp,
          linalg::IndexOp>(op))
    return 0;
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return getWordWidth(extract.getType()) <= 8 ? 2 : 3;
  if (isa<tosa::ApplyScaleOp>(op))
    return 3;
  // Many of the cores that matter have no floating-point unit.
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<FloatType>) ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>))
    return 16;
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return 4;
  if (isa<arith::SelectOp>(op))
    return 2;
  return op->getNumResults() && op->getResult(0).getType().isInteger(64) ? 2
                                                                         : 1;
}

unsigned rvp::estimateCost(Block &body) {
  unsigned cost = 0;
  body.walk([&](Operation *op) { cost += estimateCost(op); });
  return cost;
}

unsigned rvp::estimateExclusiveCost(Value value, ValueRange inputs) {
  Operation *last = value.getDefiningOp();
  unsigned cost = 0;
  DenseMap<Operation *, unsigned> usesLeft;
  SmallVector<Operation *> exclusive = {last};
  while (!exclusive.empty()) {
    Operation *op = exclusive.pop_back_val();
    cost += estimateCost(op);
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!source || source->getBlock() != last->getBlock() ||
          llvm::is_contained(inputs, operand))
        continue;
      unsigned uses = llvm::range_size(source->getUses());
      if (--usesLeft.try_emplace(source, uses).first->second == 0)
        exclusive.push_back(source);
    }
  }
  return cost;
}

int64_t rvp::countIterations(linalg::GenericOp op) {
  int64_t count = 1;
  for (int64_t size : op.getStaticLoopRanges())
    if (llvm::MulOverflow(count, size, count))
      return INT64_MAX;
  return count;
}

void rvp::eraseDeadOps(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
}
