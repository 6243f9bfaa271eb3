//===- EmitLoops.cpp - Code for a loop nest -------------------------------===//
//
// Each value is built once, just inside the innermost loop that changes one of
// its operands. That one rule hoists what is invariant and shares what unrolled
// points have in common. LLVM could do neither for a load, since all buffers
// lie in one arena and so may alias.
//
//===----------------------------------------------------------------------===//

#include "EmitLoops.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Codegen/Elementwise/Unrolling.h"
#include "rvp/Dialect/RVP/PointerLoop.h"
#include "rvp/Dialect/RVP/RVPOps.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace rvp;

namespace {
/// Iterations of each loop, counted from where the pointers stand.
using Point = SmallVector<int64_t>;
using Values = SmallVector<Value>;

class Emitter {
public:
  Emitter(OpBuilder &builder, Location loc, const LoopNest &nest,
          const CodegenOptions &options);

  void emit() {
    emitLoops(0, numParallel, {}, [this](auto points, Values) {
      emitTile(points);
      return Values();
    });
  }

private:
  using TileFn = function_ref<Values(ArrayRef<Point>, Values)>;
  /// What a value is built from: an op or a type, an offset, and operands.
  using Recipe = std::tuple<const void *, int64_t, std::vector<const void *>>;
  using Memo = std::map<Recipe, Values>;

  /// The outside of the nest, or the body of an open loop.
  struct Level {
    /// Where the next loop inward will go.
    OpBuilder::InsertPoint end;
    Memo memo;
  };

  Values emitLoops(size_t first, size_t last, Values carried, TileFn tile);
  SmallVector<Point> getPoints(size_t first, size_t last, int64_t count) const;
  void emitTile(ArrayRef<Point> points);
  void accumulate(ArrayRef<Point> points, ArrayRef<Point> taps,
                  MutableArrayRef<Value> results);
  void emitOp(Operation &op, const Point &point, IRMapping &mapping);
  Value read(size_t access, const Point &point);
  Value start(size_t output, const Point &point);
  void finish(size_t output, const Point &point, Value value);

  int64_t getOffset(size_t access, const Point &point) const;
  Value getCursor(size_t access) const {
    return cursors[streams.streamOf[access]];
  }
  size_t getLevel(Value value) const;
  Values buildOnce(const Recipe &recipe, size_t level, Memo &memo,
                   function_ref<Values()> build);

  OpBuilder &builder;
  Location loc;
  const LoopNest &nest;
  Streams streams;
  size_t numParallel;
  /// How many points have their ops interleaved, so that none waits for a load.
  size_t batchSize;
  /// The pointer or index of each stream.
  Values cursors;
  SmallVector<Level> levels{1};
  /// The loads of this batch that are not shared with others.
  Memo batchLoads;
};
} // namespace

Emitter::Emitter(OpBuilder &builder, Location loc, const LoopNest &nest,
                 const CodegenOptions &options)
    : builder(builder), loc(loc), nest(nest), streams(nest),
      numParallel(nest.getNumParallelLoops()) {
  double work = getBodyCost(nest, options).instructions;
  batchSize = work <= 5 ? 4 : 2;
  if (nest.isOrdered || work > 40)
    batchSize = 1;

  Type pointer = builder.getType<PointerType>();
  for (size_t leader : streams.leaders) {
    const Access &access = nest.accesses[leader];
    if (access.kind == Access::Counter) {
      cursors.push_back(
          arith::ConstantIndexOp::create(builder, loc, access.form.offset));
      continue;
    }
    Value base = AddressOp::create(builder, loc, pointer, access.buffer);
    cursors.push_back(builder.createOrFold<AdvanceOp>(loc, pointer, base,
                                                      access.form.offset));
  }
}

/// Returns how many loops are open round the definition of `value`.
size_t Emitter::getLevel(Value value) const {
  Block *block = value.getParentBlock();
  for (size_t i = levels.size() - 1; i > 0; --i)
    if (block == (i + 1 == levels.size() ? builder.getInsertionBlock()
                                         : levels[i].end.getBlock()))
      return i;
  return 0;
}

Values Emitter::buildOnce(const Recipe &recipe, size_t level, Memo &memo,
                          function_ref<Values()> build) {
  auto [entry, isNew] = memo.try_emplace(recipe);
  if (isNew) {
    OpBuilder::InsertionGuard guard(builder);
    if (level + 1 < levels.size())
      builder.restoreInsertionPoint(levels[level].end);
    entry->second = build();
  }
  return entry->second;
}

int64_t Emitter::getOffset(size_t access, const Point &point) const {
  const LinearForm &form = nest.accesses[access].form;
  size_t leader = streams.leaders[streams.streamOf[access]];
  int64_t offset = form.offset - nest.accesses[leader].form.offset;
  for (auto [index, stride] : llvm::zip_equal(point, form.strides))
    offset += index * stride;
  return offset;
}

Value Emitter::read(size_t index, const Point &point) {
  const Access &access = nest.accesses[index];
  Value cursor = getCursor(index);
  // The load behind an address takes the offset.
  if (access.kind == Access::Address)
    return cursor;
  int64_t offset = getOffset(index, point);
  size_t level = access.isShared ? getLevel(cursor) : levels.size() - 1;
  Recipe recipe{
      access.type.getAsOpaquePointer(), offset, {cursor.getAsOpaquePointer()}};
  Memo &memo = access.isShared ? levels[level].memo : batchLoads;
  return buildOnce(recipe, level, memo, [&]() -> Values {
    if (access.kind == Access::Element)
      return {LoadOp::create(builder, loc, access.type, cursor, offset)};
    return {builder.createOrFold<arith::AddIOp>(
        loc, cursor, arith::ConstantIndexOp::create(builder, loc, offset))};
  })[0];
}

void Emitter::emitOp(Operation &op, const Point &point, IRMapping &mapping) {
  if (op.getNumRegions() != 0) {
    builder.clone(op, mapping);
    return;
  }
  int64_t offset = 0;
  if (isa<LoadOp>(op))
    offset = getOffset(
        cast<BlockArgument>(getRootBuffer(op.getOperand(0))).getArgNumber(),
        point);
  Recipe recipe{&op, offset, {}};
  size_t level = 0;
  for (Value operand : op.getOperands()) {
    operand = mapping.lookupOrDefault(operand);
    level = std::max(level, getLevel(operand));
    std::get<2>(recipe).push_back(operand.getAsOpaquePointer());
  }
  Values results = buildOnce(recipe, level, levels[level].memo, [&] {
    Operation *clone = builder.clone(op, mapping);
    if (auto load = dyn_cast<LoadOp>(clone))
      load.setOffset(offset);
    Values folded;
    if (failed(builder.tryFold(clone, folded)) || folded.empty())
      return Values(clone->getResults());
    clone->erase();
    return folded;
  });
  mapping.map(op.getResults(), results);
}

Value Emitter::start(size_t output, const Point &point) {
  size_t index = nest.getNumInputs() + output;
  BlockArgument argument = nest.getBody().getArgument(index);
  Value value = nest.starts[output];
  if (!value && argument.use_empty() && numParallel == nest.loops.size())
    return {};
  if (!value)
    value = LoadOp::create(builder, loc, nest.accesses[index].type,
                           getCursor(index), getOffset(index, point));
  if (value.getType() == argument.getType())
    return value;
  auto type = cast<VectorType>(argument.getType());
  value = builder.createOrFold<vector::BroadcastOp>(loc, type, value);
  if (!nest.getYielded()[output].getDefiningOp<DotOp>())
    return value;
  // Only one of the partial sums takes the start.
  SmallVector<int32_t> first(type.getNumElements());
  first.front() = -1;
  return builder.createOrFold<arith::AndIOp>(
      loc, value,
      arith::ConstantOp::create(builder, loc, builder.getI32VectorAttr(first)));
}

void Emitter::finish(size_t output, const Point &point, Value value) {
  size_t index = nest.getNumInputs() + output;
  Type type = nest.accesses[index].type;
  if (value.getType() != type) {
    // The lanes hold partial results, which combine as the elements did.
    StringAttr combiner =
        nest.getYielded()[output].getDefiningOp()->getName().getIdentifier();
    bool isSum = combiner == DotOp::getOperationName();
    Value lanes = value;
    int64_t count = cast<VectorType>(lanes.getType()).getDimSize(0);
    for (int64_t half = count / 2; half > 0 && !isSum; half /= 2) {
      SmallVector<int64_t> mask(count, vector::ShuffleOp::kPoisonIndex);
      std::iota(mask.begin(), mask.begin() + half, half);
      Value upper = vector::ShuffleOp::create(builder, loc, lanes, lanes, mask);
      lanes = builder.create(loc, combiner, {lanes, upper}, lanes.getType())
                  ->getResult(0);
    }
    value = vector::ExtractOp::create(builder, loc, lanes, 0);
    for (int64_t i = 1; i < count && isSum; ++i)
      value = arith::AddIOp::create(
          builder, loc, value,
          vector::ExtractOp::create(builder, loc, lanes, i));
  }
  StoreOp::create(builder, loc, value, getCursor(index),
                  getOffset(index, point));
}

/// Runs the body at each of `taps` in the reductions for each of `points`.
void Emitter::accumulate(ArrayRef<Point> points, ArrayRef<Point> taps,
                         MutableArrayRef<Value> results) {
  Block &body = nest.getBody();
  size_t numInputs = nest.getNumInputs(), numOutputs = nest.starts.size();
  size_t width = std::min(batchSize, points.size());
  size_t depth = batchSize / width;
  for (size_t tap = 0; tap < taps.size(); tap += depth) {
    for (size_t first = 0; first < points.size(); first += width) {
      ArrayRef<Point> row = points.drop_front(first).take_front(width);
      SmallVector<Point> batch;
      for (const Point &offset : taps.drop_front(tap).take_front(depth)) {
        for (Point point : row) {
          llvm::copy(ArrayRef(offset).drop_front(numParallel),
                     point.begin() + numParallel);
          batch.push_back(point);
        }
      }
      SmallVector<IRMapping, 4> mappings(batch.size());
      for (auto [point, mapping] : llvm::zip_equal(batch, mappings))
        for (size_t i = 0; i < numInputs; ++i)
          mapping.map(body.getArgument(i), read(i, point));

      for (size_t begin = 0; begin < batch.size(); begin += row.size()) {
        auto getResults = [&](size_t i) {
          return results.slice((first + i) * numOutputs, numOutputs);
        };
        for (size_t i = 0; i < row.size(); ++i)
          mappings[begin + i].map(body.getArguments().drop_front(numInputs),
                                  getResults(i));
        for (Operation &op : body.without_terminator())
          for (size_t i = begin; i < begin + row.size(); ++i)
            emitOp(op, batch[i], mappings[i]);
        for (size_t i = 0; i < row.size(); ++i)
          for (auto [result, yielded] :
               llvm::zip_equal(getResults(i), nest.getYielded()))
            result = mappings[begin + i].lookupOrDefault(yielded);
      }
    }
    batchLoads.clear();
  }
}

void Emitter::emitTile(ArrayRef<Point> points) {
  // One trip of a rolled reduction serves the whole tile.
  bool isRolled = llvm::any_of(ArrayRef(nest.loops).drop_front(numParallel),
                               std::mem_fn(&Loop::isRolled));
  size_t count = isRolled ? points.size() : batchSize;
  size_t numOutputs = nest.starts.size();
  for (size_t first = 0; first < points.size(); first += count) {
    ArrayRef<Point> part = points.drop_front(first).take_front(count);
    Values results;
    for (const Point &point : part)
      for (size_t output = 0; output < numOutputs; ++output)
        results.push_back(start(output, point));
    results = emitLoops(numParallel, nest.loops.size(), results,
                        [&](ArrayRef<Point> taps, Values partial) {
                          accumulate(part, taps, partial);
                          return partial;
                        });
    for (auto [index, result] : llvm::enumerate(results))
      finish(index % numOutputs, part[index / numOutputs], result);
  }
}

/// Lists `count` iterations of loop `first`, by all of the loops up to `last`.
SmallVector<Point> Emitter::getPoints(size_t first, size_t last,
                                      int64_t count) const {
  SmallVector<Point> points{Point(nest.loops.size())};
  for (size_t loop = first; loop < last; ++loop) {
    SmallVector<Point> outer = std::exchange(points, {});
    for (Point &point : outer)
      for (int64_t end = loop == first ? count : nest.loops[loop].extent;
           point[loop] < end; ++point[loop])
        points.push_back(point);
  }
  return points;
}

/// Builds the loops from `first` up to `last`, round calls of `tile`.
Values Emitter::emitLoops(size_t first, size_t last, Values carried,
                          TileFn tile) {
  if (first == last)
    return tile(getPoints(first, last, 1), carried);
  Loop loop = nest.loops[first];
  if (!loop.isRolled())
    return tile(getPoints(first, last, loop.extent), carried);

  SmallVector<Cursor> pointers;
  SmallVector<size_t> pointerStreams;
  SmallVector<std::pair<size_t, int64_t>> counters;
  size_t numCarried = carried.size();
  for (auto [stream, leader] : llvm::enumerate(streams.leaders)) {
    const Access &access = nest.accesses[leader];
    int64_t step = access.form.strides[first] * loop.unroll;
    if (access.kind != Access::Counter) {
      pointers.push_back({cursors[stream], step});
      pointerStreams.push_back(stream);
    } else if (step != 0) {
      counters.emplace_back(stream, step);
      carried.push_back(cursors[stream]);
    }
  }
  auto enter = [&](ValueRange addresses, ValueRange values) {
    for (auto [stream, address] : llvm::zip_equal(pointerStreams, addresses))
      cursors[stream] = address;
    for (auto [counter, value] :
         llvm::zip_equal(counters, values.drop_front(numCarried)))
      cursors[counter.first] = value;
    return Values(values.take_front(numCarried));
  };

  Values outside = cursors;
  levels.back().end = builder.saveInsertionPoint();
  levels.emplace_back();
  carried = buildPointerLoop(
      builder, loc, loop.extent / loop.unroll, pointers, carried,
      [&](ValueRange addresses, ValueRange values) {
        Values next = enter(addresses, values);
        next = loop.unroll == 1
                   ? emitLoops(first + 1, last, next, tile)
                   : tile(getPoints(first, last, loop.unroll), next);
        for (auto [stream, step] : counters)
          next.push_back(arith::AddIOp::create(
              builder, loc, cursors[stream],
              arith::ConstantIndexOp::create(builder, loc, step)));
        return next;
      });
  levels.pop_back();
  carried =
      enter(llvm::map_to_vector(pointers, [](Cursor c) { return c.pointer; }),
            carried);
  if (int64_t rest = loop.extent % loop.unroll)
    carried = tile(getPoints(first, last, rest), carried);
  cursors = outside;
  return carried;
}

void rvp::emitLoops(OpBuilder &builder, Location loc, const LoopNest &nest,
                    const CodegenOptions &options) {
  Emitter(builder, loc, nest, options).emit();
}
