//===- WeightPacking.cpp - Constants in the order the code reads them -----===//

#include "WeightPacking.h"

using namespace mlir;
using namespace rvp;

namespace {
class Packer {
public:
  Packer(ConvOp op, const ConvProblem &problem, const TileProgram &program)
      : problem(problem), program(program), arithmetic(program.arithmetic),
        weights(op), biases(getChannelValues(op.getBias())),
        zeroPoint(op.getInputZeroPoint()), bytes(program.constantBytes) {
    for (Attribute parameter : op.getParameters())
      parameters.push_back(getChannelValues(parameter));
    for (int64_t tap = 0; tap < weights.getNumTaps(); ++tap) {
      auto [row, column, c] = getTapPosition(problem, tap);
      opTaps.push_back((row * op.getSizes()[6] + column) * problem.depth + c);
    }
  }

  std::vector<char> pack() {
    for (const Pool &pool : program.pools) {
      int64_t entry = pool.base;
      for (int64_t g = 0; g < pool.groupTiles; ++g) {
        for (int64_t o = 0; o < pool.channelTiles; ++o) {
          // A tile of several groups has all their channels, so its channels
          // are consecutive in every case.
          int64_t first =
              (pool.groups.begin + g * pool.groups.size()) * problem.channels +
              pool.channels.begin + o * pool.channels.size();
          for (const Slot &slot : pool.slots)
            packSlot(pool, slot, entry, first);
          entry += pool.entryBytes;
        }
      }
    }
    return std::move(bytes);
  }

private:
  void write(int64_t address, int64_t size, int64_t value) {
    for (int64_t i = 0; i < size; ++i)
      bytes[address + i] = char(value >> (8 * i));
  }

  /// The code multiplies stored inputs, so the bias takes their zero point out.
  int64_t getBias(const Slot &slot, int64_t channel) const {
    int64_t sum = 0;
    for (int64_t y = slot.rows.begin; y < slot.rows.end; ++y) {
      int64_t row = y * problem.columns.taps;
      for (int64_t tap = (row + slot.columns.begin) * problem.depth;
           tap < (row + slot.columns.end) * problem.depth; ++tap)
        sum += weights.get(channel, opTaps[tap]);
    }
    return int64_t(uint64_t(biases[channel]) - uint64_t(zeroPoint * sum));
  }

  void packWords(const Pool &pool, const Slot &slot, const WordTaps &taps,
                 int64_t address, int64_t channel) {
    int64_t shift = llvm::sum_of(arithmetic.constants);
    int64_t rows = slot.section == Slot::Head ? 1 : pool.filterRows;
    int64_t chunks = slot.section == Slot::Chunk ? pool.chunks : 1;
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        int64_t skip = row * problem.columns.taps * problem.depth +
                       chunk * pool.chunkDepth;
        int64_t word = address + pool.getOffset(slot, row, chunk);
        for (int64_t i = 0; i < arithmetic.elements; ++i)
          if (taps[i] >= 0)
            write(word + i * arithmetic.weightBytes, arithmetic.weightBytes,
                  slot.kind == Slot::Constant
                      ? arithmetic.constants[slot.index]
                      : weights.get(channel, opTaps[taps[i] + skip]) - shift);
      }
    }
  }

  void packSlot(const Pool &pool, const Slot &slot, int64_t entry,
                int64_t first) {
    int64_t last = first + pool.groups.size() * pool.channels.size() - 1;
    for (int64_t lane = 0; lane < slot.lanes; ++lane) {
      // A lane past the tile's last channel is never stored.
      int64_t channel = std::min(first + slot.channel + lane, last);
      int64_t address = entry + lane * slot.laneBytes;
      if (slot.kind == Slot::Weights || slot.kind == Slot::Constant)
        packWords(pool, slot, slot.taps[lane], address, channel);
      else
        write(address + pool.getOffset(slot, 0, 0), slot.laneBytes,
              slot.kind == Slot::Bias ? getBias(slot, channel)
                                      : parameters[slot.index][channel]);
    }
  }

  const ConvProblem &problem;
  const TileProgram &program;
  const Arithmetic &arithmetic;
  ConvWeights weights;
  SmallVector<int64_t> biases;
  SmallVector<SmallVector<int64_t>> parameters;
  /// The op's index of each of the problem's taps.
  std::vector<int64_t> opTaps;
  int64_t zeroPoint;
  std::vector<char> bytes;
};
} // namespace

std::vector<char> rvp::packWeights(ConvOp op, const ConvProblem &problem,
                                   const TileProgram &program) {
  return Packer(op, problem, program).pack();
}
