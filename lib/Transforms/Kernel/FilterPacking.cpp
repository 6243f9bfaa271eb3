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
  FilterPacker(ImplicitLocOpBuilder &builder, PackFilterOp op,
               const WeightLayout &layout, const Target &target)
      : builder(builder), op(op), layout(layout),
        element(op.getFilter().getType().getElementType()),
        sumType(op.getBias().getElementType()) {
    Layout source = Layout::of(op.getFilter(), target);
    strides = getByteStrides(op.getFilterMap(), op.getFilter().getType(),
                             source, &origin);
    // Constants carry what is left of the zero point.
    subtrahend = op.getFilterZeroPoint() + llvm::sum_of(layout.constants);
    if (source.offset && layout.elements == 4 && subtrahend == 0 &&
        sumType.isInteger(32))
      alignment = *source.offset;
  }

  void packTable(const WeightTable &table, Value filter, Value tables);

private:
  /// Runs `body` for each trip, with both pointers moving by their steps.
  SmallVector<Value> repeat(int64_t trips, ValueRange pointers,
                            int64_t filterStep, int64_t tableStep,
                            ValueRange sums, LoopBodyFn body) {
    std::array<Cursor, 2> cursors{
        {{pointers[0], filterStep}, {pointers[1], tableStep}}};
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
  void store(Value value, Value tables, int64_t offset) {
    StoreOp::create(builder, value, tables, offset, /*ordered=*/true);
  }
  int64_t getAddress(const WeightTable &table, int64_t channel,
                     int64_t tap) const {
    auto [row, column, c] = layout.getPosition(tap);
    return origin +
           (table.groups.begin + channel / table.channels.size()) * strides[0] +
           (table.channels.begin + channel % table.channels.size()) *
               strides[1] +
           row * strides[2] + column * strides[3] + c * strides[4];
  }
  Value packElement(Value filter, int64_t from, Value tables, int64_t to);
  SmallVector<Value> packSection(const WeightTable &table, Section section,
                                 ValueRange pointers, ValueRange sums);
  void packEntry(const WeightTable &table, ValueRange pointers);

  ImplicitLocOpBuilder &builder;
  PackFilterOp op;
  const WeightLayout &layout;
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
Value FilterPacker::packElement(Value filter, int64_t from, Value tables,
                                int64_t to) {
  Value weight = LoadOp::create(builder, element, filter, from, true);
  Value wide = op.getFilterUnsigned()
                   ? Value(arith::ExtUIOp::create(builder, sumType, weight))
                   : Value(arith::ExtSIOp::create(builder, sumType, weight));
  Value stored = builder.createOrFold<arith::SubIOp>(
      wide, getConstant(sumType, subtrahend));
  Type type = builder.getIntegerType(8 * layout.weightBytes);
  if (type != sumType)
    stored = arith::TruncIOp::create(builder, type, stored);
  store(stored, tables, to);
  return wide;
}

/// Packs a section's words, and adds each weight once to its channel's sum.
SmallVector<Value> FilterPacker::packSection(const WeightTable &table,
                                             Section section,
                                             ValueRange pointers,
                                             ValueRange oldSums) {
  SmallVector<Value> sums(oldSums);
  std::set<std::pair<int64_t, int32_t>> summed;
  Type weightType = builder.getIntegerType(8 * layout.weightBytes);
  auto wordType = VectorType::get({1, 4}, builder.getI8Type());
  auto sumsType = VectorType::get({1}, sumType);
  Value ones = nullptr;

  auto packLane = [&](const WeightSlot &slot, const WordTaps &taps,
                      int64_t channel, int64_t to) {
    auto isNew = [&](int32_t tap) { return !summed.count({channel, tap}); };
    bool isWord = alignment && llvm::all_of(llvm::seq(4), [&](int i) {
                    return taps[i] >= 0 && isNew(taps[i]) &&
                           getAddress(table, channel, taps[i]) ==
                               getAddress(table, channel, taps[0]) + i;
                  });
    if (isWord && (*alignment + getAddress(table, channel, taps[0])) % 4 == 0) {
      Value word = LoadOp::create(builder, wordType, pointers[0],
                                  getAddress(table, channel, taps[0]), true);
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
    for (int64_t i = 0; i < layout.elements; ++i, to += layout.weightBytes) {
      if (taps[i] < 0) {
        store(getConstant(weightType, 0), pointers[1], to);
        continue;
      }
      Value weight = packElement(
          pointers[0], getAddress(table, channel, taps[i]), pointers[1], to);
      if (!sums.empty() && summed.insert({channel, taps[i]}).second)
        sums[channel] = arith::AddIOp::create(builder, sums[channel], weight);
    }
  };

  for (const WeightSlot &slot : table.slots) {
    if (slot.section != section)
      continue;
    for (int64_t lane = 0; lane < slot.lanes; ++lane) {
      int64_t to =
          table.base + table.getOffset(slot, 0, 0) + lane * slot.laneBytes;
      if (slot.kind == SlotKind::Weights) {
        packLane(slot, slot.taps[lane], slot.channel + lane, to);
        continue;
      }
      int64_t word = 0;
      for (int32_t tap : llvm::reverse(slot.taps[lane]))
        word = word << 8 | (tap < 0 ? 0 : layout.constants[slot.index] & 0xff);
      store(getConstant(builder.getI32Type(), word), pointers[1], to);
    }
  }
  return sums;
}

void FilterPacker::packEntry(const WeightTable &table, ValueRange pointers) {
  int64_t channels = table.groups.size() * table.channels.size();
  SmallVector<Value> sums;
  if (op.getInputZeroPoint() != 0)
    sums.assign(channels, getConstant(sumType, 0));
  sums =
      repeat(table.filterRows, pointers, strides[layout.isTransposed ? 3 : 2],
             table.rowBytes, sums, [&](ValueRange row, ValueRange rowSums) {
               SmallVector<Value> results(rowSums);
               if (table.chunks > 0)
                 results =
                     repeat(table.chunks, row, table.chunkDepth * strides[4],
                            table.chunkBytes, rowSums,
                            [&](ValueRange chunk, ValueRange chunkSums) {
                              return packSection(table, Section::Chunk, chunk,
                                                 chunkSums);
                            });
               return packSection(table, Section::Remainder, row, results);
             });

  int64_t zeroPoint = op.getInputZeroPoint();
  int64_t bias = getChannelValues(op.getBias()).front() +
                 zeroPoint * op.getFilterZeroPoint() * layout.getRows() *
                     layout.getColumns() * layout.getDepth();
  for (const WeightSlot &slot : table.slots) {
    if (slot.kind != SlotKind::Bias && slot.kind != SlotKind::Parameter)
      continue;
    Type type = builder.getIntegerType(8 * slot.laneBytes);
    for (int64_t lane = 0; lane < slot.lanes; ++lane) {
      Value value = getConstant(
          type, slot.kind == SlotKind::Bias
                    ? bias
                    : getChannelValues(op.getParameters()[slot.index]).front());
      if (slot.kind == SlotKind::Bias &&
          slot.channel + lane < int64_t(sums.size()))
        value = arith::SubIOp::create(
            builder, value,
            arith::MulIOp::create(builder, sums[slot.channel + lane],
                                  getConstant(type, zeroPoint)));
      store(value, pointers[1],
            table.base + table.getOffset(slot, 0, 0) + lane * slot.laneBytes);
    }
  }
}

void FilterPacker::packTable(const WeightTable &table, Value filter,
                             Value tables) {
  repeat(table.groupTiles, {filter, tables}, table.groups.size() * strides[0],
         table.channelTiles * table.entryBytes, {},
         [&](ValueRange group, ValueRange) {
           return repeat(table.channelTiles, group,
                         table.channels.size() * strides[1], table.entryBytes,
                         {}, [&](ValueRange entry, ValueRange) {
                           packEntry(table, entry);
                           return SmallVector<Value>();
                         });
         });
}

void rvp::buildFilterPacking(ImplicitLocOpBuilder &builder, PackFilterOp op,
                             const Target &target, Value filter, Value tables) {
  WeightLayout layout = WeightLayout::get(op.getLayout());
  FilterPacker packer(builder, op, layout, target);
  for (const WeightTable &table : layout.tables)
    packer.packTable(table, filter, tables);
}
