//===- Realign.cpp - Copies of short, misaligned rows by words ------------===//
//
// Rows of three bytes that go to rows of four repeat their alignment every four
// rows. So those four become one point of the loops, which loads three words
// and stores four:
//
//     a    (a >> 24) | (b << 8)    (b >> 16) | (c << 16)    c >> 8
//
//===----------------------------------------------------------------------===//

#include "rvp/Codegen/Elementwise/Realign.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace rvp;

/// All the loads of a point are in registers at once.
static constexpr size_t kMaxLoads = 16;

namespace {
/// Builds the body of one point, given where each of its elements moves.
class PointBuilder {
public:
  PointBuilder(const LoopNest &copy, int64_t bytes, bool clobbersGaps)
      : source(copy.accesses.front()), target(copy.accesses.back()),
        builder(copy.getBody().back().getLoc(), source.type.getContext()),
        word(builder.getIntegerType(8 * bytes)), bytes(bytes),
        elementBytes(getElementBytes(source.type, /*xlen=*/0)),
        clobbersGaps(clobbersGaps) {
    nest.loops = copy.loops;
    nest.body = std::make_shared<Region>();
    builder.createBlock(nest.body.get());
  }

  /// `moves` takes the offset of each element in the target to its source.
  FailureOr<LoopNest> build(const std::map<int64_t, int64_t> &moves);

private:
  Value load(int64_t offset, Type type);
  Value assemble(int64_t from, int64_t first, int64_t end);

  Access source, target;
  ImplicitLocOpBuilder builder;
  Type word;
  int64_t bytes, elementBytes;
  bool clobbersGaps;
  LoopNest nest;
};
} // namespace

Value PointBuilder::load(int64_t offset, Type type) {
  for (auto [index, access] : llvm::enumerate(nest.accesses))
    if (access.form.offset == offset && access.type == type)
      return nest.getBody().getArgument(index);
  Access &access = nest.accesses.emplace_back(source);
  access.form.offset = offset;
  access.type = type;
  return nest.getBody().addArgument(type, builder.getLoc());
}

/// Returns the word at `from`, of which only bytes `first` to `end` matter.
Value PointBuilder::assemble(int64_t from, int64_t first, int64_t end) {
  int64_t skew = llvm::mod(from, bytes);
  auto bits = [&](int64_t count) {
    return arith::ConstantIntOp::create(builder, word, 8 * count);
  };
  Value low, high;
  if (first + skew < bytes)
    low = builder.createOrFold<arith::ShRUIOp>(load(from - skew, word),
                                               bits(skew));
  if (end + skew > bytes)
    high = arith::ShLIOp::create(builder, load(from - skew + bytes, word),
                                 bits(bytes - skew));
  if (low && high)
    return arith::OrIOp::create(builder, low, high);
  return low ? low : high;
}

FailureOr<LoopNest>
PointBuilder::build(const std::map<int64_t, int64_t> &moves) {
  SmallVector<Access> outputs;
  SmallVector<Value> values;
  auto store = [&](int64_t offset, Value value) {
    Access &access = outputs.emplace_back(target);
    access.form.offset = offset;
    access.type = value.getType();
    values.push_back(value);
  };
  for (auto next = moves.begin(); next != moves.end();) {
    int64_t start = next->first - llvm::mod(next->first, bytes);
    auto inWord = llvm::make_range(next, moves.lower_bound(start + bytes));
    int64_t distance = next->second - next->first;
    int64_t first = next->first - start;
    int64_t end = std::prev(inWord.end())->first + elementBytes - start;
    bool isFull = std::distance(next, inWord.end()) * elementBytes == bytes;
    if ((isFull || clobbersGaps) && llvm::all_of(inWord, [&](auto move) {
          return move.second - move.first == distance;
        }))
      store(start, assemble(start + distance, first, end));
    else
      for (auto [to, from] : inWord)
        store(to, load(from, source.type));
    next = inWord.end();
  }
  if (nest.accesses.size() > kMaxLoads)
    return failure();

  for (const Access &output : outputs) {
    nest.accesses.push_back(output);
    nest.getBody().addArgument(output.type, builder.getLoc());
  }
  nest.starts.resize(outputs.size());
  linalg::YieldOp::create(builder, values);
  nest.simplify();
  return std::move(nest);
}

/// Makes one point of `count` iterations of `loop` and all the loops inside it.
static FailureOr<LoopNest> gatherPoint(LoopNest nest, size_t loop,
                                       int64_t count, int64_t bytes,
                                       bool clobbersGaps) {
  LinearForm &from = nest.accesses.front().form;
  LinearForm &to = nest.accesses.back().form;
  std::map<int64_t, int64_t> moves{{to.offset, from.offset}};
  for (size_t i = loop; i < nest.loops.size(); ++i) {
    int64_t extent = i == loop ? count : nest.loops[i].extent;
    if (moves.size() * extent > kMaxLoads * bytes)
      return failure();
    for (auto [target, source] : std::map(moves))
      for (int64_t step = 1; step < extent; ++step)
        moves[target + (step * to.strides[i])] =
            source + (step * from.strides[i]);
    nest.loops[i].extent /= extent;
    from.strides[i] *= extent;
    to.strides[i] *= extent;
  }
  return PointBuilder(nest, bytes, clobbersGaps).build(moves);
}

/// Whether no word of the target holds elements of two points, where a point
/// is `count` iterations of `loop`.
static bool havePointsOwnWords(const LoopNest &nest, size_t loop, int64_t count,
                               int64_t bytes) {
  const LinearForm &form = nest.accesses.back().form;
  // The bytes from the start of the first word to the end of the last element.
  int64_t span = llvm::mod(form.offset, bytes) + 1;
  for (size_t i = nest.loops.size(); i-- > 0;) {
    int64_t stride = form.strides[i], extent = nest.loops[i].extent;
    if (stride <= 0 || (i < loop && span > stride) ||
        (i == loop && count < extent && span > stride))
      return false;
    span += stride * (extent - 1);
  }
  return true;
}

FailureOr<SmallVector<LoopNest, 3>>
rvp::realign(const LoopNest &nest, int64_t bytes, bool clobbersGaps) {
  const Access &source = nest.accesses.front(), &target = nest.accesses.back();
  // Unlike a buffer in the arena, a constant may end inside a word.
  if (nest.accesses.size() != 2 || nest.getNumInputs() != 1 || nest.isOrdered ||
      nest.getYielded().front() != nest.getBody().getArgument(0) ||
      source.kind != Access::Element ||
      source.buffer.getDefiningOp<memref::GetGlobalOp>() ||
      std::min(source.alignment, target.alignment) < bytes ||
      nest.loops.size() < 2 || nest.getNumParallelLoops() != nest.loops.size())
    return failure();

  // Rows are the innermost loop; those round the next must keep the alignment.
  size_t loop = nest.loops.size() - 2;
  auto getPeriod = [&](size_t i) {
    return bytes / std::gcd(bytes, std::gcd(source.form.strides[i],
                                            target.form.strides[i]));
  };
  if (llvm::any_of(llvm::seq(loop), [&](size_t i) { return getPeriod(i) > 1; }))
    return failure();
  int64_t extent = nest.loops[loop].extent;
  int64_t count = std::min(getPeriod(loop), extent), rest = extent % count;
  clobbersGaps &= havePointsOwnWords(nest, loop, count, bytes);

  SmallVector<LoopNest, 3> parts{nest};
  parts.front().narrow(loop, 0, extent - rest);
  FailureOr<LoopNest> words =
      gatherPoint(parts.front(), loop, count, bytes, clobbersGaps);
  if (failed(words))
    return failure();
  parts.front() = std::move(*words);
  if (rest != 0) {
    parts.emplace_back(nest).narrow(loop, extent - rest, rest);
    parts.back().simplify();
  }
  return parts;
}
