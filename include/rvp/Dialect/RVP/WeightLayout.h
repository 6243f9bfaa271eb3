//===- WeightLayout.h - Where a kernel finds its constants ------*- C++ -*-===//
//
// These are the attributes as plain structs, which a search can build by the
// thousand.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_DIALECT_RVP_WEIGHTLAYOUT_H
#define RVP_DIALECT_RVP_WEIGHTLAYOUT_H

#include "rvp/Dialect/RVP/RVPAttrs.h"

#include <array>
#include <vector>

namespace rvp {

/// A half-open range of taps, outputs or channels.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t size() const { return end - begin; }
  bool operator==(const Span &other) const {
    return begin == other.begin && end == other.end;
  }
  bool operator!=(const Span &other) const { return !(*this == other); }
};

/// The taps that the elements of one input word meet, as indices into
/// [KY, KX, C]; -1 where an element meets none and its weight is 0.
using WordTaps = std::array<int32_t, 4>;

/// See WeightSlotAttr.
struct WeightSlot {
  SlotKind kind;
  Section section;
  int32_t channel = 0;
  int32_t lanes = 1;
  int32_t laneBytes = 4;
  int32_t index = 0;
  /// Each lane's, in the first trip of the loops over the filter.
  std::array<WordTaps, 2> taps{};
  Span rows{}, columns{};
  int32_t offset = 0;
};

/// See WeightTableAttr.
struct WeightTable {
  /// Works out the sizes below, for a table that starts at or after `start`.
  void layOut(int64_t start);
  /// Bytes from the start of an entry.
  int64_t getOffset(const WeightSlot &slot, int64_t row, int64_t chunk) const;
  int64_t getEnd() const {
    return base + groupTiles * channelTiles * entryBytes;
  }

  std::vector<WeightSlot> slots;
  Span groups, channels;
  int64_t groupTiles = 1;
  int64_t channelTiles = 1;
  int64_t filterRows = 1;
  int64_t chunks = 0;
  int64_t chunkDepth = 0;

  /// Bytes from the start of all tables.
  int64_t base = 0;
  std::array<int64_t, 4> sectionStart{};
  int64_t chunkBytes = 0;
  int64_t rowBytes = 0;
  int64_t entryBytes = 0;
};

/// See WeightLayoutAttr.
struct WeightLayout {
  static WeightLayout get(WeightLayoutAttr attr);
  WeightLayoutAttr toAttribute(mlir::MLIRContext *context) const;

  /// As stored.
  int64_t getBytes() const;
  /// The filter's size as the taps count it.
  int64_t getRows() const { return filter[isTransposed ? 3 : 2]; }
  int64_t getColumns() const { return filter[isTransposed ? 2 : 3]; }
  int64_t getDepth() const { return filter[4]; }
  /// Returns the indices KY, KX and C of `tap` in the filter.
  std::array<int64_t, 3> getPosition(int64_t tap) const;

  llvm::SmallVector<int64_t, 5> filter;
  bool isTransposed = false;
  int64_t elements = 4;
  int64_t weightBytes = 1;
  llvm::SmallVector<int64_t, 2> constants;
  std::vector<WeightTable> tables;
  Storage storage = Storage::Whole;
};

/// How the entries of one table are compressed.
struct Compression {
  /// A trip of the loop that expands bytes or nibbles writes this much.
  static constexpr int64_t kTripBytes = 32;

  Compression(const WeightTable &table, Storage storage);

  /// For a palette: its entries, and the channels whose weights take turns in
  /// the table, `unit` bytes at a time.
  int64_t entries = 0, channels = 1, unit = 1;
  /// A trip for a palette writes four weights of one channel.
  int64_t trips = 0;
  /// Of an entry: as stored, and expanded.
  int64_t storedBytes = 0, scratchBytes = 0;
};

} // namespace rvp

#endif // RVP_DIALECT_RVP_WEIGHTLAYOUT_H
