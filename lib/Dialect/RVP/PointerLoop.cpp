//===- PointerLoop.cpp - Loops that count on a pointer --------------------===//

#include "rvp/Dialect/RVP/PointerLoop.h"

#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

SmallVector<Value> rvp::buildPointerLoop(OpBuilder &builder, Location loc,
                                         int64_t trips,
                                         MutableArrayRef<Cursor> cursors,
                                         ValueRange carried, LoopBodyFn body) {
  SmallVector<Value> pointers =
      llvm::map_to_vector(cursors, [](Cursor c) { return c.pointer; });
  if (trips == 1) {
    SmallVector<Value> results = body(pointers, carried);
    for (Cursor &cursor : cursors)
      cursor.pointer = builder.createOrFold<AdvanceOp>(
          loc, cursor.pointer.getType(), cursor.pointer, cursor.step,
          /*ordered=*/true);
    return results;
  }

  // The body comes first, so that what it hoists lands before the loop.
  Region region;
  SmallVector<Type> types(ValueRange(pointers).getTypes());
  llvm::append_range(types, carried.getTypes());
  {
    OpBuilder::InsertionGuard guard(builder);
    ValueRange arguments =
        builder
            .createBlock(&region, {}, types,
                         SmallVector<Location>(types.size(), loc))
            ->getArguments();
    // A pointer that stays is the same value, so its loads can be hoisted.
    SmallVector<Value> inside(arguments.take_front(cursors.size()));
    for (auto [pointer, cursor] : llvm::zip_equal(inside, cursors))
      if (cursor.step == 0)
        pointer = cursor.pointer;
    YieldOp::create(builder, loc,
                    body(inside, arguments.drop_front(cursors.size())));
  }
  auto loop = LoopOp::create(
      builder, loc, types, trips, pointers,
      llvm::map_to_vector(cursors, [](Cursor c) { return c.step; }), carried);
  loop.getRegion().takeBody(region);
  for (auto [cursor, result] : llvm::zip(cursors, loop.getResults()))
    if (cursor.step != 0)
      cursor.pointer = result;
  return loop.getResults().drop_front(cursors.size());
}
