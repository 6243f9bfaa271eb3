//===- ScalarCode.cpp - Building and pricing scalar bodies ----------------===//

#include "rvp/Transforms/Utils/ScalarCode.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "rvp/Analysis/ConstantData.h"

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

void rvp::eraseDeadOps(Block &body) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
}
