//===- ShareShuffles.cpp - One shuffle for many rows of a window ----------===//

#include "ShareShuffles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace rvp;

/// Lists what the tree of `kind` ops at `value` combines, from left to right.
static void collectTerms(Value value, OperationName kind,
                         SmallVectorImpl<Value> &terms) {
  Operation *op = value.getDefiningOp();
  if (!op || op->getName() != kind || value.hasNUsesOrMore(2))
    return terms.push_back(value);
  for (Value operand : op->getOperands())
    collectTerms(operand, kind, terms);
}

Value rvp::shareShuffles(ImplicitLocOpBuilder &builder, Value value) {
  Operation *root = value.getDefiningOp();
  if (!isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                       arith::MaxUIOp>(root))
    return value;
  SmallVector<Value> terms;
  collectTerms(value, root->getName(), terms);

  llvm::MapVector<ArrayRef<int64_t>, SmallVector<vector::ShuffleOp>> byMask;
  SmallVector<Value> loaded, others;
  for (Value term : terms) {
    if (auto shuffle = term.getDefiningOp<vector::ShuffleOp>())
      byMask[shuffle.getMask()].push_back(shuffle);
    else
      (isa<BlockArgument>(term) ? loaded : others).push_back(term);
  }
  if (byMask.size() + loaded.size() + others.size() == terms.size())
    return value;

  // The columns of a window combine the same words, so each pair is built once.
  DenseMap<std::pair<Value, Value>, Value> built;
  auto combine = [&](Value lhs, Value rhs) {
    if (!lhs)
      return rhs;
    Value &both = built[{lhs, rhs}];
    if (!both)
      both = static_cast<OpBuilder &>(builder)
                 .create(builder.getLoc(), root->getName().getIdentifier(),
                         {lhs, rhs}, value.getType())
                 ->getResult(0);
    return both;
  };
  Value result;
  for (Value term : llvm::concat<Value>(loaded, others))
    result = combine(result, term);
  for (auto &[mask, shuffles] : byMask) {
    Value low, high;
    for (vector::ShuffleOp shuffle : shuffles) {
      low = combine(low, shuffle.getV1());
      high = combine(high, shuffle.getV2());
    }
    result =
        combine(result, vector::ShuffleOp::create(builder, low, high, mask));
  }
  return result;
}
