//===- WeightPacking.cpp - Constants in the order the code reads them -----===//

#include "WeightPacking.h"
#include "Expansion.h"
#include "rvp/Analysis/ConvValues.h"

using namespace mlir;
using namespace rvp;

namespace {
class Packer {
public:
  explicit Packer(PackedWeightsOp op)
      : layout(WeightLayout::get(op.getLayout())),
        weights(op.getWeights(), op.getFilterZeroPoint()),
        biases(getChannelValues(op.getBias())),
        zeroPoint(op.getInputZeroPoint()),
        bytes(layout.tables.back().getEnd()) {
    for (Attribute parameter : op.getParameters())
      parameters.push_back(getChannelValues(parameter));
    for (int64_t tap = 0; tap < weights.getNumTaps(); ++tap) {
      auto [row, column, c] = layout.getPosition(tap);
      opTaps.push_back((row * layout.filter[3] + column) * layout.getDepth() +
                       c);
    }
  }

  std::vector<char> pack() {
    for (const WeightTable &table : layout.tables) {
      int64_t entry = table.base;
      for (int64_t g = 0; g < table.groupTiles; ++g) {
        for (int64_t o = 0; o < table.channelTiles; ++o) {
          // A tile of several groups has all their channels, so its channels
          // are consecutive in every case.
          int64_t first = (table.groups.begin + g * table.groups.size()) *
                              layout.filter[1] +
                          table.channels.begin + o * table.channels.size();
          for (const WeightSlot &slot : table.slots)
            packSlot(table, slot, entry, first);
          entry += table.entryBytes;
        }
      }
    }
    return compress(layout, bytes);
  }

private:
  void write(int64_t address, int64_t size, int64_t value) {
    for (int64_t i = 0; i < size; ++i)
      bytes[address + i] = char(value >> (8 * i));
  }

  /// The code multiplies stored inputs, so the bias takes their zero point out.
  int64_t getBias(const WeightSlot &slot, int64_t channel) const {
    int64_t sum = 0;
    for (int64_t y = slot.rows.begin; y < slot.rows.end; ++y) {
      int64_t row = y * layout.getColumns();
      for (int64_t tap = (row + slot.columns.begin) * layout.getDepth();
           tap < (row + slot.columns.end) * layout.getDepth(); ++tap)
        sum += weights.get(channel, opTaps[tap]);
    }
    return int64_t(uint64_t(biases[channel]) - uint64_t(zeroPoint * sum));
  }

  void packWords(const WeightTable &table, const WeightSlot &slot,
                 const WordTaps &taps, int64_t address, int64_t channel) {
    int64_t shift = llvm::sum_of(layout.constants);
    int64_t rows = slot.section == Section::Head ? 1 : table.filterRows;
    int64_t chunks = slot.section == Section::Chunk ? table.chunks : 1;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        int64_t skip = row * layout.getColumns() * layout.getDepth() +
                       chunk * table.chunkDepth;
        int64_t word = address + table.getOffset(slot, row, chunk);
        for (int64_t i = 0; i < layout.elements; ++i)
          if (taps[i] >= 0)
            write(word + i * layout.weightBytes, layout.weightBytes,
                  slot.kind == SlotKind::Constant
                      ? layout.constants[slot.index]
                      : weights.get(channel, opTaps[taps[i] + skip]) - shift);
      }
    }
  }

  void packSlot(const WeightTable &table, const WeightSlot &slot, int64_t entry,
                int64_t first) {
    int64_t last = first + table.groups.size() * table.channels.size() - 1;
    for (int64_t lane = 0; lane < slot.lanes; ++lane) {
      // A lane past the tile's last channel is never stored.
      int64_t channel = std::min(first + slot.channel + lane, last);
      int64_t address = entry + lane * slot.laneBytes;
      if (slot.kind == SlotKind::Weights || slot.kind == SlotKind::Constant)
        packWords(table, slot, slot.taps[lane], address, channel);
      else
        write(address + table.getOffset(slot, 0, 0), slot.laneBytes,
              slot.kind == SlotKind::Bias ? getBias(slot, channel)
                                          : parameters[slot.index][channel]);
    }
  }

  WeightLayout layout;
  ConvWeights weights;
  SmallVector<int64_t> biases;
  SmallVector<SmallVector<int64_t>> parameters;
  /// The op's index of each of the layout's taps.
  std::vector<int64_t> opTaps;
  int64_t zeroPoint;
  std::vector<char> bytes;
};
} // namespace

std::vector<char> rvp::packWeights(PackedWeightsOp op) {
  return Packer(op).pack();
}
