//===- MemoryOps.cpp - Bands and moves ------------------------------------===//

#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

SmallVector<BandsOp::Turn> BandsOp::getTurns(Block *stage) {
  SmallVector<Turn> turns;
  for (ArrayRef<int64_t> rest = getSchedule(); !rest.empty();) {
    Block *next = &getStages()[rest.front()].front();
    if (!stage || next == stage)
      turns.push_back({next, rest.slice(1, next->getNumArguments())});
    rest = rest.drop_front(1 + next->getNumArguments());
  }
  return turns;
}

LogicalResult BandsOp::verify() {
  for (Region &stage : getStages())
    if (!llvm::all_of(stage.getArgumentTypes(), llvm::IsaPred<IndexType>))
      return emitOpError("gives its regions only indices");
  for (ArrayRef<int64_t> rest = getSchedule(); !rest.empty();) {
    if (uint64_t(rest.front()) >= getStages().size())
      return emitOpError() << "has a turn of region " << rest.front()
                           << ", but " << getStages().size() << " regions";
    size_t length = 1 + getStages()[rest.front()].getNumArguments();
    if (length > rest.size())
      return emitOpError() << "needs " << length
                           << " numbers for its last turn, but has "
                           << rest.size();
    rest = rest.drop_front(length);
  }
  if (!llvm::all_of(getSchedule(),
                    [](int64_t n) { return llvm::isUInt<31>(n); }))
    return emitOpError("needs numbers from 0 to 2^31 - 1");
  return success();
}

LogicalResult MoveOp::verify() {
  if (getBytes() % 4 != 0)
    return emitOpError() << "moves multiples of 4 bytes, not " << getBytes();
  return success();
}
