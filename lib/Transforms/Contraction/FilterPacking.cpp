//===- FilterPacking.cpp - Packs weights that are not constant ------------===//

#include "KernelBuilder.h"
#include "WeightPacking.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Dialect/RVP/PointerLoop.h"

#include <set>

using namespace mlir;
using namespace rvp;

namespace {
class FilterPacker {
public:
  FilterPacker(ImplicitLocOpBuilder &builder, ConvOp op,
               const ConvProblem &problem, const Arithmetic &arithmetic)
      : builder(builder), op(op), problem(problem), arithmetic(arithmetic),
        element(op.getFilter().getType().getElementType()),
        sumType(op.getBias().getElementType()) {
    Layout layout = Layout::of(op.getFilter());
    strides = getByteStrides(*op.getFilterMap(), op.getFilter().getType(),
                             layout, &origin);
    // Constants carry what is left of the zero point.
    subtrahend = op.getFilterZeroPoint() + llvm::sum_of(arithmetic.constants);
    if (layout.offset && arithmetic.elements == 4 && subtrahend == 0 &&
        !problem.isWide)
      alignment = *layout.offset;
  }

  void packPool(const Pool &pool, Value filter, Value pools);

private:
  /// Runs `body` for each trip, with both pointers moving by their steps.
  SmallVector<Value> repeat(int64_t trips, ValueRange pointers,
                            int64_t filterStep, int64_t poolStep,
                            ValueRange sums, LoopBodyFn body) {
    std::array<Cursor, 2> cursors{
        {{pointers[0], filterStep}, {pointers[1], poolStep}}};
    std::optional<int64_t> outer = alignment;
    if (trips > 1 && filterStep % 4 != 0)
      alignment.reset();
    SmallVector<Value> results =
        buildPointerLoop(builder, builder.getLoc(), trips, cursors, sums, body);
    alignment = outer;
    return results;
  }
  Value getConstant(Type type, int64_t value) {
    return arith::ConstantIntOp::create(
        builder, type, APInt(64, value).trunc(type.getIntOrFloatBitWidth()));
  }
  void store(Value value, Value pools, int64_t offset) {
    StoreOp::create(builder, value, pools, offset, /*ordered=*/true);
  }
  int64_t getAddress(const Pool &pool, int64_t channel, int64_t tap) const {
    auto [row, column, c] = getTapPosition(problem, tap);
    return origin +
           (pool.groups.begin + channel / pool.channels.size()) * strides[0] +
           (pool.channels.begin + channel % pool.channels.size()) * strides[1] +
           row * strides[2] + column * strides[3] + c * strides[4];
  }
  Value packElement(Value filter, int64_t from, Value pools, int64_t to);
  SmallVector<Value> packSection(const Pool &pool, Slot::Section section,
                                 ValueRange pointers, ValueRange sums);
  void packEntry(const Pool &pool, ValueRange pointers);

  ImplicitLocOpBuilder &builder;
  ConvOp op;
  const ConvProblem &problem;
  const Arithmetic &arithmetic;
  Type element, sumType;
  /// In the order g, o, ky, kx, c.
  AxisValues strides;
  int64_t origin = 0;
  int64_t subtrahend = 0;
  /// The filter's address, where whole words of it can be copied.
  std::optional<int64_t> alignment;
};
} // namespace

/// Copies one weight, and returns it as it was.
Value FilterPacker::packElement(Value filter, int64_t from, Value pools,
                                int64_t to) {
  Value weight = LoadOp::create(builder, element, filter, from, true);
  Value wide = op.getFilterUnsigned()
                   ? Value(arith::ExtUIOp::create(builder, sumType, weight))
                   : Value(arith::ExtSIOp::create(builder, sumType, weight));
  Value stored = builder.createOrFold<arith::SubIOp>(
      wide, getConstant(sumType, subtrahend));
  Type type = builder.getIntegerType(8 * arithmetic.weightBytes);
  if (type != sumType)
    stored = arith::TruncIOp::create(builder, type, stored);
  store(stored, pools, to);
  return wide;
}

/// Packs a section's words, and adds each weight once to its channel's sum.
SmallVector<Value> FilterPacker::packSection(const Pool &pool,
                                             Slot::Section section,
                                             ValueRange pointers,
                                             ValueRange oldSums) {
  SmallVector<Value> sums(oldSums);
  std::set<std::pair<int64_t, int32_t>> summed;
  Type weightType = builder.getIntegerType(8 * arithmetic.weightBytes);
  auto wordType = VectorType::get({1, 4}, builder.getI8Type());
  auto sumsType = VectorType::get({1}, sumType);
  Value ones = nullptr;

  auto packLane = [&](const Slot &slot, const WordTaps &taps, int64_t channel,
                      int64_t to) {
    auto isNew = [&](int32_t tap) { return !summed.count({channel, tap}); };
    bool isWord = alignment && llvm::all_of(llvm::seq(4), [&](int i) {
                    return taps[i] >= 0 && isNew(taps[i]) &&
                           getAddress(pool, channel, taps[i]) ==
                               getAddress(pool, channel, taps[0]) + i;
                  });
    if (isWord && (*alignment + getAddress(pool, channel, taps[0])) % 4 == 0) {
      Value word = LoadOp::create(builder, wordType, pointers[0],
                                  getAddress(pool, channel, taps[0]), true);
      store(word, pointers[1], to);
      if (sums.empty())
        return;
      for (int32_t tap : taps)
        summed.insert({channel, tap});
      if (!ones)
        ones = arith::ConstantOp::create(
            builder, DenseElementsAttr::get(wordType, int8_t(1)));
      Value sum = vector::BroadcastOp::create(builder, sumsType, sums[channel]);
      sum = buildDot(builder, sum, ones, false, word, op.getFilterUnsigned());
      sums[channel] = vector::ExtractOp::create(builder, sum, 0);
      return;
    }
    for (int64_t i = 0; i < arithmetic.elements;
         ++i, to += arithmetic.weightBytes) {
      if (taps[i] < 0) {
        store(getConstant(weightType, 0), pointers[1], to);
        continue;
      }
      Value weight = packElement(
          pointers[0], getAddress(pool, channel, taps[i]), pointers[1], to);
      if (!sums.empty() && summed.insert({channel, taps[i]}).second)
        sums[channel] = arith::AddIOp::create(builder, sums[channel], weight);
    }
  };

  for (const Slot &slot : pool.slots) {
    if (slot.section != section)
      continue;
    for (int64_t lane = 0; lane < slot.lanes; ++lane) {
      int64_t to =
          pool.base + pool.getOffset(slot, 0, 0) + lane * slot.laneBytes;
      if (slot.kind == Slot::Weights) {
        packLane(slot, slot.taps[lane], slot.channel + lane, to);
        continue;
      }
      int64_t word = 0;
      for (int32_t tap : llvm::reverse(slot.taps[lane]))
        word =
            word << 8 | (tap < 0 ? 0 : arithmetic.constants[slot.index] & 0xff);
      store(getConstant(builder.getI32Type(), word), pointers[1], to);
    }
  }
  return sums;
}

void FilterPacker::packEntry(const Pool &pool, ValueRange pointers) {
  int64_t channels = pool.groups.size() * pool.channels.size();
  SmallVector<Value> sums;
  if (problem.hasZeroPoint)
    sums.assign(channels, getConstant(sumType, 0));
  sums = repeat(
      pool.filterRows, pointers, strides[problem.isTransposed ? 3 : 2],
      pool.rowBytes, sums, [&](ValueRange row, ValueRange rowSums) {
        SmallVector<Value> results(rowSums);
        if (pool.chunks > 0)
          results = repeat(
              pool.chunks, row, pool.chunkDepth * strides[4], pool.chunkBytes,
              rowSums, [&](ValueRange chunk, ValueRange chunkSums) {
                return packSection(pool, Slot::Chunk, chunk, chunkSums);
              });
        return packSection(pool, Slot::Remainder, row, results);
      });

  int64_t zeroPoint = op.getInputZeroPoint();
  int64_t bias = getChannelValues(op.getBias()).front() +
                 zeroPoint * op.getFilterZeroPoint() * problem.rows.taps *
                     problem.columns.taps * problem.depth;
  for (const Slot &slot : pool.slots) {
    if (slot.kind != Slot::Bias && slot.kind != Slot::Parameter)
      continue;
    Type type = builder.getIntegerType(8 * slot.laneBytes);
    for (int64_t lane = 0; lane < slot.lanes; ++lane) {
      Value value = getConstant(
          type, slot.kind == Slot::Bias
                    ? bias
                    : getChannelValues(op.getParameters()[slot.index]).front());
      if (slot.kind == Slot::Bias && slot.channel + lane < int64_t(sums.size()))
        value = arith::SubIOp::create(
            builder, value,
            arith::MulIOp::create(builder, sums[slot.channel + lane],
                                  getConstant(type, zeroPoint)));
      store(value, pointers[1],
            pool.base + pool.getOffset(slot, 0, 0) + lane * slot.laneBytes);
    }
  }
}

void FilterPacker::packPool(const Pool &pool, Value filter, Value pools) {
  repeat(pool.groupTiles, {filter, pools}, pool.groups.size() * strides[0],
         pool.channelTiles * pool.entryBytes, {},
         [&](ValueRange group, ValueRange) {
           return repeat(pool.channelTiles, group,
                         pool.channels.size() * strides[1], pool.entryBytes, {},
                         [&](ValueRange entry, ValueRange) {
                           packEntry(pool, entry);
                           return SmallVector<Value>();
                         });
         });
}

void rvp::buildFilterPacking(ImplicitLocOpBuilder &builder, ConvOp op,
                             const ConvProblem &problem,
                             const TileProgram &program, Value filter,
                             Value pools) {
  FilterPacker packer(builder, op, problem, program.arithmetic);
  for (const Pool &pool : program.pools)
    packer.packPool(pool, filter, pools);
}
