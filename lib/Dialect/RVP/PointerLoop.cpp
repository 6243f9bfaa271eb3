//===- PointerLoop.cpp - Loops that count on a pointer --------------------===//

#include "rvp/Dialect/RVP/PointerLoop.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

ValueRange
rvp::buildLoopUntil(OpBuilder &builder, Location loc, ValueRange state,
                    size_t counter, Value end,
                    function_ref<SmallVector<Value>(ValueRange)> body) {
  auto loop = scf::WhileOp::create(
      builder, loc, state.getTypes(), state,
      [&](OpBuilder &, Location, ValueRange args) {
        SmallVector<Value> next = body(args);
        Value more = DiffersOp::create(builder, loc, next[counter], end);
        scf::ConditionOp::create(builder, loc, more, next);
      },
      [&](OpBuilder &, Location, ValueRange args) {
        scf::YieldOp::create(builder, loc, args);
      });
  return loop.getResults();
}

SmallVector<Value> rvp::buildPointerLoop(OpBuilder &builder, Location loc,
                                         int64_t trips,
                                         MutableArrayRef<Cursor> cursors,
                                         ValueRange carried, LoopBodyFn body) {
  auto advance = [&](Value pointer, int64_t bytes) -> Value {
    if (bytes == 0)
      return pointer;
    return AdvanceOp::create(builder, loc, pointer.getType(), pointer, bytes,
                             /*ordered=*/true);
  };
  SmallVector<Value> pointers =
      llvm::map_to_vector(cursors, [](Cursor c) { return c.pointer; });
  if (trips == 1) {
    SmallVector<Value> results = body(pointers, carried);
    for (Cursor &cursor : cursors)
      cursor.pointer = advance(cursor.pointer, cursor.step);
    return results;
  }

  SmallVector<unsigned> moving;
  SmallVector<Value> inits;
  for (auto [index, cursor] : llvm::enumerate(cursors)) {
    if (cursor.step == 0)
      continue;
    moving.push_back(index);
    inits.push_back(cursor.pointer);
  }
  // Where no pointer moves, a copy of the first one counts the trips.
  int64_t step = moving.empty() ? 1 : cursors[moving.front()].step;
  if (moving.empty())
    inits.push_back(pointers.front());
  size_t numPointers = inits.size();
  Value end = advance(inits.front(), trips * step);
  llvm::append_range(inits, carried);

  ValueRange last = buildLoopUntil(
      builder, loc, inits, /*counter=*/0, end, [&](ValueRange args) {
        for (auto [index, arg] : llvm::zip(moving, args))
          pointers[index] = arg;
        SmallVector<Value> results =
            body(pointers, args.drop_front(numPointers));
        SmallVector<Value> next{advance(args.front(), step)};
        for (size_t i = 1; i < numPointers; ++i)
          next.push_back(advance(args[i], cursors[moving[i]].step));
        llvm::append_range(next, results);
        return next;
      });
  for (auto [index, result] : llvm::zip(moving, last))
    cursors[index].pointer = result;
  return SmallVector<Value>(last.drop_front(numPointers));
}
