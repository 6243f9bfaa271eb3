//===- Expansion.cpp - Narrow weights, in flash and back ------------------===//

#include "Expansion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "rvp/Dialect/RVP/PointerLoop.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

using namespace mlir;
using namespace rvp;

/// Returns where weight `index` of `channel` lies in an expanded entry.
static int64_t getPlace(const Compression &form, int64_t channel,
                        int64_t index) {
  return (index / form.unit * form.channels + channel) * form.unit +
         index % form.unit;
}

static void compressEntry(const Compression &form, Storage storage,
                          ArrayRef<char> entry, std::vector<char> &stored) {
  auto at = [&](int64_t index) {
    return index < int64_t(entry.size()) ? entry[index] : char(0);
  };
  if (storage == Storage::Byte) {
    for (int64_t i = 0; i < form.storedBytes; ++i)
      stored.push_back(at(2 * i));
    return;
  }
  if (storage == Storage::Nibble) {
    // A word holds one word's nibbles below those of the next.
    for (int64_t i = 0; i < form.storedBytes; ++i)
      stored.push_back(
          char((at(i / 4 * 8 + i % 4) & 15) | at(i / 4 * 8 + 4 + i % 4) * 16));
    return;
  }
  int64_t bits = llvm::Log2_64(form.entries);
  for (int64_t channel = 0; channel < form.channels; ++channel) {
    SmallVector<char, 16> palette;
    std::vector<char> indices(form.trips * bits / 2);
    for (int64_t i = 0; i < 4 * form.trips &&
                        getPlace(form, channel, i) < int64_t(entry.size());
         ++i) {
      char weight = entry[getPlace(form, channel, i)];
      int64_t index = llvm::find(palette, weight) - palette.begin();
      if (index == int64_t(palette.size()))
        palette.push_back(weight);
      indices[i * bits / 8] =
          char(indices[i * bits / 8] | index << (i * bits % 8));
    }
    assert(int64_t(palette.size()) <= form.entries && "the plan was checked");
    palette.resize(form.entries);
    llvm::append_range(stored, llvm::concat<char>(palette, indices));
  }
}

std::vector<char> rvp::compress(const WeightLayout &layout,
                                ArrayRef<char> whole) {
  if (layout.storage == Storage::Whole)
    return whole;
  std::vector<char> stored;
  for (const WeightTable &table : layout.tables)
    for (int64_t start = table.base; start < table.getEnd();
         start += table.entryBytes)
      compressEntry(Compression(table, layout.storage), layout.storage,
                    whole.slice(start, table.entryBytes), stored);
  return stored;
}

static void repeat(ScalarBuilder &b, int64_t trips, Cursor from, Cursor to,
                   function_ref<void(Value, Value)> body) {
  std::array<Cursor, 2> cursors{from, to};
  buildPointerLoop(b, b.getLoc(), trips, cursors, {},
                   [&](ValueRange pointers, ValueRange) {
                     body(pointers[0], pointers[1]);
                     return SmallVector<Value>();
                   });
}

/// Returns the low and the high nibbles of the word at `from`, as bytes.
static std::array<Value, 2> expandNibbles(ScalarBuilder &b, Value from,
                                          int64_t offset, bool packed) {
  if (packed) {
    auto type = VectorType::get({4}, b.getI8Type());
    Value word = LoadOp::create(b, type, from, offset, /*ordered=*/true);
    Value four =
        arith::ConstantOp::create(b, DenseElementsAttr::get(type, int8_t(4)));
    Value low =
        arith::ShRSIOp::create(b, arith::ShLIOp::create(b, word, four), four);
    return {low, arith::ShRSIOp::create(b, word, four)};
  }
  // Multiplying a sign bit by 30 sets the four bits above it.
  Value word =
      LoadOp::create(b, b.getI32Type(), from, offset, /*ordered=*/true);
  auto extend = [&](Value nibbles) {
    Value signs =
        b.apply<arith::MulIOp>(b.apply<arith::AndIOp>(nibbles, 0x08080808), 30);
    return b.apply<arith::OrIOp>(b.apply<arith::AndIOp>(nibbles, 0x0f0f0f0f),
                                 signs);
  };
  return {extend(word), extend(b.apply<arith::ShRUIOp>(word, 4))};
}

void rvp::buildExpansion(ImplicitLocOpBuilder &builder,
                         const WeightTable &table, Storage storage, bool packed,
                         Value stored, Value scratch) {
  ScalarBuilder b(builder.getLoc(), builder);
  Compression form(table, storage);
  auto load = [&](Value from, int64_t offset) -> Value {
    return LoadOp::create(b, b.getI8Type(), from, offset, /*ordered=*/true);
  };
  auto store = [&](Value value, Value to, int64_t offset) {
    StoreOp::create(b, value, to, offset, /*ordered=*/true);
  };
  if (form.entries == 0) {
    constexpr int64_t kStored = Compression::kTripBytes / 2;
    return repeat(
        b, form.trips, {stored, kStored}, {scratch, 2 * kStored},
        [&](Value from, Value to) {
          for (int64_t i = 0; i < kStored && storage == Storage::Byte; ++i)
            store(b.convert(load(from, i), b.getI16Type()), to, 2 * i);
          for (int64_t i = 0; i < kStored && storage == Storage::Nibble; i += 4)
            for (auto [half, word] :
                 llvm::enumerate(expandNibbles(b, from, i, packed)))
              store(word, to, 2 * i + 4 * int64_t(half));
        });
  }
  int64_t bits = llvm::Log2_64(form.entries);
  repeat(b, form.channels, {stored, form.storedBytes / form.channels},
         {scratch, form.unit}, [&](Value palette, Value column) {
           Value indices =
               AdvanceOp::create(b, palette.getType(), palette, form.entries);
           repeat(b, form.trips, {indices, bits / 2},
                  {column, 4 * form.channels}, [&](Value from, Value to) {
                    Value byte;
                    for (int64_t i = 0; i < 4; ++i) {
                      int64_t shift = i * bits % 8;
                      if (shift == 0)
                        byte = b.convert(load(from, i * bits / 8),
                                         b.getI32Type(), /*isUnsigned=*/true);
                      Value index = b.apply<arith::ShRUIOp>(byte, shift);
                      if (shift + bits < 8)
                        index = b.apply<arith::AndIOp>(index, form.entries - 1);
                      store(load(IndexOp::create(b, palette.getType(), palette,
                                                 index),
                                 0),
                            to, getPlace(form, 0, i));
                    }
                  });
         });
}
