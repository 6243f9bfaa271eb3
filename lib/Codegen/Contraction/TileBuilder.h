//===- TileBuilder.h - The steps of one tile --------------------*- C++ -*-===//

#ifndef RVP_LIB_CODEGEN_CONTRACTION_TILEBUILDER_H
#define RVP_LIB_CODEGEN_CONTRACTION_TILEBUILDER_H

#include "RegisterCache.h"
#include "WordCover.h"
#include "llvm/ADT/DenseMap.h"

namespace rvp {

/// Builds the tiles that share one table, and fills that table with the slots
/// that they read. Until the table is laid out, the address of a LoadSlot step
/// is the filter row that it starts at.
class TileBuilder {
public:
  TileBuilder(const ConvProblem &problem, const TilePlan &plan,
              TileProgram &program, WeightTable &table);

  /// Builds the tile of these outputs, and in `hoisted` the loads that may go
  /// before the loops round it.
  std::optional<Nest> build(Span rows, Span columns,
                            std::vector<TileOp> &hoisted);

private:
  /// One register of sums: a pixel, and a channel for each lane.
  struct Accumulator {
    int64_t row, column;
    int32_t channel, lanes;
    int32_t variable;
    /// What the next product is added to: at first the bias, then `variable`.
    int32_t source;
    /// The 64-bit sum of each lane, if the problem is wide.
    std::array<int32_t, 2> wide;
    /// A copy of the result's offset, if it has one.
    int32_t offset = -1;
  };
  struct Dot {
    std::array<int64_t, 4> order;
    int32_t accumulator;
    int32_t channel;
    std::array<int64_t, 2> addresses;
    std::array<int32_t, 2> taps;
    /// Whether the addresses are those of the halves of one word.
    bool isHalves;
  };

  bool buildBlock(Span rows, Span columns, Nest &tile);
  bool buildReductionLoops(Nest &tile);
  void start(Accumulator &accumulator);
  void startPairs();
  void startWithOffsets();
  llvm::SmallVector<int32_t, 4> getPair(int32_t first, int32_t second);
  /// Finishes the accumulators whose results fill words, and takes them out.
  void finishWords();
  bool accumulate(std::optional<int64_t> filterRow, Span depth,
                  Section section);
  void addDots(int32_t index, llvm::ArrayRef<InputWord> words,
               int64_t laneStride);
  void addDot(int32_t index, const InputWord &low, const InputWord &high,
              int64_t laneStride);
  void finish(const Accumulator &accumulator);
  bool flushInto(Nest &nest, std::vector<TileOp> *hoisted = nullptr);

  int32_t getView(int64_t low, int64_t high);
  int32_t getHalves(int64_t low, int64_t high);
  int32_t getTapsId(const WordTaps &taps);
  int32_t getSlot(const WeightSlot &slot, int64_t first, int64_t second);
  int32_t getSlotValue(int32_t slot, int64_t filterRow = 0);
  int32_t getBiasSlot(const Accumulator &accumulator, int32_t lane);
  void addParameters(const EpilogueStage &stage, const Accumulator &accumulator,
                     int32_t channel, int32_t lanes, TileOp &step);
  /// Returns the bytes to a channel of a pixel, in an operand with `strides`.
  int64_t locate(const AxisValues &strides, const Accumulator &pixel,
                 int32_t channel) const;
  /// The group and the channel within it of a tile's `channel`.
  std::pair<int64_t, int64_t> split(int32_t channel) const;

  const ConvProblem &problem;
  const TilePlan &plan;
  TileProgram &program;
  const Arithmetic &arithmetic;
  WeightTable &table;

  RegisterCache cache;
  /// The registers that accumulators hold at this point.
  int64_t held = 0;
  std::vector<Accumulator> accumulators;
  std::vector<Dot> dots;
  std::vector<WordTaps> tapsById;
  llvm::DenseMap<std::pair<uint64_t, uint64_t>, int32_t> tapsIds;
  llvm::DenseMap<std::pair<int64_t, int64_t>, int32_t> slotIds, views, halves,
      sides, slotValues, biasValues;
  std::array<int32_t, 4> sectionBytes{};
};

} // namespace rvp

#endif // RVP_LIB_CODEGEN_CONTRACTION_TILEBUILDER_H
