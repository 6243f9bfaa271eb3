//===- WeightLayout.cpp - Where a kernel finds its constants --------------===//

#include "rvp/Dialect/RVP/WeightLayout.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace rvp;

void WeightTable::layOut(int64_t start) {
  constexpr auto kHead = size_t(Section::Head), kChunk = size_t(Section::Chunk),
                 kRemainder = size_t(Section::Remainder),
                 kTail = size_t(Section::Tail);
  std::array<int64_t, 4> bytes{};
  std::array<int64_t, 4> alignment{1, 1, 1, 1};
  for (const WeightSlot &slot : slots) {
    auto section = size_t(slot.section);
    int64_t size = int64_t(slot.lanes) * slot.laneBytes;
    bytes[section] = std::max(bytes[section], slot.offset + size);
    alignment[section] = std::max(alignment[section], size);
  }
  int64_t widest = *llvm::max_element(alignment);
  int64_t weights = std::max(alignment[kChunk], alignment[kRemainder]);
  auto align = [](int64_t n, int64_t to) { return (n + to - 1) & -to; };

  base = align(start, widest);
  chunkBytes = align(bytes[kChunk], weights);
  int64_t rolled = chunks * chunkBytes;
  rowBytes = rolled + align(bytes[kRemainder], weights);
  int64_t first = align(bytes[kHead], weights);
  int64_t tail = align(first + filterRows * rowBytes, alignment[kTail]);
  sectionStart = {0, first, first + rolled, tail};
  entryBytes = align(tail + bytes[kTail], widest);
}

int64_t WeightTable::getOffset(const WeightSlot &slot, int64_t row,
                               int64_t chunk) const {
  int64_t offset = sectionStart[size_t(slot.section)] + slot.offset;
  if (slot.section == Section::Chunk || slot.section == Section::Remainder)
    offset += row * rowBytes + chunk * chunkBytes;
  return offset;
}

Compression::Compression(const WeightTable &table, Storage storage) {
  if (storage == Storage::Whole || table.slots.empty()) {
    storedBytes = table.entryBytes;
  } else if (storage == Storage::Byte || storage == Storage::Nibble) {
    trips = llvm::divideCeilSigned(table.entryBytes, kTripBytes);
    scratchBytes = trips * kTripBytes;
    storedBytes = scratchBytes / 2;
  } else {
    entries = storage == Storage::Palette16 ? 16 : 4;
    unit = table.slots.front().laneBytes;
    channels =
        int64_t(llvm::alignTo(table.groups.size() * table.channels.size(),
                              table.slots.front().lanes));
    trips = llvm::divideCeilSigned(table.entryBytes, 4 * channels);
    scratchBytes = trips * 4 * channels;
    storedBytes = channels * (entries + trips * (entries == 16 ? 2 : 1));
  }
}

int64_t WeightLayout::getBytes() const {
  if (storage == Storage::Whole)
    return tables.back().getEnd();
  int64_t bytes = 0;
  for (const WeightTable &table : tables)
    bytes += table.groupTiles * table.channelTiles *
             Compression(table, storage).storedBytes;
  return bytes;
}

std::array<int64_t, 3> WeightLayout::getPosition(int64_t tap) const {
  int64_t row = tap / (getColumns() * getDepth());
  int64_t column = tap / getDepth() % getColumns();
  if (isTransposed)
    std::swap(row, column);
  return {row, column, tap % getDepth()};
}

//===----------------------------------------------------------------------===//
// As attributes
//===----------------------------------------------------------------------===//

static WeightSlot getSlot(WeightSlotAttr attr) {
  WeightSlot slot{attr.getKind(),
                  attr.getSection(),
                  int32_t(attr.getChannel()),
                  int32_t(attr.getLanes()),
                  int32_t(attr.getLaneBytes()),
                  int32_t(attr.getIndex())};
  slot.offset = int32_t(attr.getOffset());
  for (auto [i, tap] : llvm::enumerate(attr.getTaps()))
    slot.taps[i / 4][i % 4] = int32_t(tap);
  if (ArrayRef<int64_t> window = attr.getWindow(); !window.empty()) {
    slot.rows = {window[0], window[1]};
    slot.columns = {window[2], window[3]};
  }
  return slot;
}

static WeightSlotAttr getAttr(MLIRContext *context, const WeightSlot &slot) {
  SmallVector<int64_t, 8> taps, window;
  if (slot.kind == SlotKind::Weights || slot.kind == SlotKind::Constant)
    for (const WordTaps &lane : ArrayRef(slot.taps).take_front(slot.lanes))
      llvm::append_range(taps, lane);
  if (slot.rows.size() > 0 && slot.columns.size() > 0)
    window = {slot.rows.begin, slot.rows.end, slot.columns.begin,
              slot.columns.end};
  return WeightSlotAttr::get(context, slot.kind, slot.section, slot.offset,
                             slot.channel, slot.lanes, slot.laneBytes,
                             slot.index, taps, window);
}

WeightLayout WeightLayout::get(WeightLayoutAttr attr) {
  WeightLayout layout{llvm::to_vector<5>(attr.getFilter()),
                      attr.getTransposed(),
                      attr.getElements(),
                      attr.getWeightBytes(),
                      llvm::to_vector<2>(attr.getConstants()),
                      {},
                      attr.getStorage()};
  int64_t end = 0;
  for (WeightTableAttr each : attr.getTables()) {
    WeightTable &table = layout.tables.emplace_back();
    llvm::append_range(table.slots, llvm::map_range(each.getSlots(), getSlot));
    table.groups = {each.getFirstGroup(),
                    each.getFirstGroup() + each.getGroups()};
    table.channels = {each.getFirstChannel(),
                      each.getFirstChannel() + each.getChannels()};
    table.groupTiles = each.getGroupTiles();
    table.channelTiles = each.getChannelTiles();
    table.filterRows = each.getFilterRows();
    table.chunks = each.getChunks();
    table.chunkDepth = each.getChunkDepth();
    table.layOut(end);
    end = table.getEnd();
  }
  return layout;
}

WeightLayoutAttr WeightLayout::toAttribute(MLIRContext *context) const {
  auto getTable = [&](const WeightTable &table) {
    return WeightTableAttr::get(
        context, table.groups.begin, table.groups.size(), table.groupTiles,
        table.channels.begin, table.channels.size(), table.channelTiles,
        table.filterRows, table.chunks, table.chunkDepth,
        llvm::map_to_vector(table.slots, [&](const WeightSlot &slot) {
          return getAttr(context, slot);
        }));
  };
  return WeightLayoutAttr::get(context, filter, isTransposed, elements,
                               weightBytes, constants,
                               llvm::map_to_vector(tables, getTable), storage);
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

using EmitError = function_ref<InFlightDiagnostic()>;

static bool areCounts(ArrayRef<int64_t> values, int64_t least) {
  return llvm::all_of(values, [&](int64_t value) {
    return value >= least && llvm::isInt<31>(value);
  });
}

LogicalResult WeightSlotAttr::verify(EmitError emitError, SlotKind kind,
                                     Section, int64_t offset, int64_t channel,
                                     int64_t lanes, int64_t laneBytes,
                                     int64_t index, ArrayRef<int64_t> taps,
                                     ArrayRef<int64_t> window) {
  if (lanes < 1 || lanes > 2 || laneBytes > 8 ||
      !llvm::isPowerOf2_64(laneBytes))
    return emitError() << "a slot has 1 or 2 lanes of 1, 2, 4 or 8 bytes, not "
                       << lanes << " of " << laneBytes;
  if (!areCounts({offset, channel, index}, 0) || !areCounts(window, 0) ||
      !areCounts(taps, -1))
    return emitError()
           << "a slot's numbers must be from 0 to 2^30, or a tap -1";
  bool hasTaps = kind == SlotKind::Weights || kind == SlotKind::Constant;
  if (int64_t(taps.size()) != (hasTaps ? 4 * lanes : 0) ||
      (!window.empty() && window.size() != 4))
    return emitError() << "a slot has 4 taps for each lane of weights and a "
                          "window of 4 numbers or none, not "
                       << taps.size() << " and " << window.size();
  return success();
}

LogicalResult WeightTableAttr::verify(EmitError emitError, int64_t firstGroup,
                                      int64_t groups, int64_t groupTiles,
                                      int64_t firstChannel, int64_t channels,
                                      int64_t channelTiles, int64_t filterRows,
                                      int64_t chunks, int64_t chunkDepth,
                                      ArrayRef<WeightSlotAttr>) {
  if (areCounts({firstGroup, firstChannel, chunks, chunkDepth}, 0) &&
      areCounts({groups, groupTiles, channels, channelTiles, filterRows}, 1))
    return success();
  return emitError() << "a table needs at least one tile, channel and filter "
                        "row, and numbers from 0 to 2^30";
}

LogicalResult
WeightLayoutAttr::verify(EmitError emitError, ArrayRef<int64_t> filter,
                         bool transposed, int64_t elements, int64_t weightBytes,
                         ArrayRef<int64_t> constants,
                         ArrayRef<WeightTableAttr> tables, Storage) {
  if (filter.size() != 5 || !areCounts(filter, 1) || tables.empty() ||
      elements < 1 || elements > 4 || weightBytes < 1 || weightBytes > 8)
    return emitError() << "a layout needs a filter of 5 sizes, a table, and "
                          "lanes of 1 to 4 weights of up to 8 bytes";
  int64_t rows = filter[transposed ? 3 : 2];
  int64_t columns = filter[transposed ? 2 : 3], depth = filter[4];
  for (WeightTableAttr table : tables) {
    if (table.getFirstGroup() + table.getGroups() * table.getGroupTiles() >
            filter[0] ||
        table.getFirstChannel() +
                table.getChannels() * table.getChannelTiles() >
            filter[1])
      return emitError() << "a table has tiles past the " << filter[0]
                         << " groups of " << filter[1] << " channels";
    for (WeightSlotAttr slot : table.getSlots()) {
      int64_t moved = (table.getFilterRows() - 1) * columns * depth;
      if (slot.getSection() == Section::Chunk)
        moved += (table.getChunks() - 1) * table.getChunkDepth();
      ArrayRef<int64_t> window = slot.getWindow();
      bool isInside =
          window.empty() || (window[1] <= rows && window[3] <= columns);
      if (slot.getKind() == SlotKind::Weights)
        isInside &=
            *llvm::max_element(slot.getTaps()) + moved < rows * columns * depth;
      if (slot.getKind() == SlotKind::Constant)
        isInside &= slot.getIndex() < int64_t(constants.size());
      if (!isInside || (!slot.getTaps().empty() &&
                        slot.getLaneBytes() != elements * weightBytes))
        return emitError() << slot << " does not fit the layout's filter, "
                           << "constants and lanes";
    }
  }
  return success();
}
