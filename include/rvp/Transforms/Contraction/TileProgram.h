//===- TileProgram.h - Loops and steps of a contraction ---------*- C++ -*-===//
//
// A tile program is a kernel before it is IR: cheap enough for the cost model
// to build hundreds of them, and exact enough that their steps are the
// instructions. Its weights are symbols, so one program serves every layer of
// its shape.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_TRANSFORMS_CONTRACTION_TILEPROGRAM_H
#define RVP_TRANSFORMS_CONTRACTION_TILEPROGRAM_H

#include "rvp/Transforms/Contraction/ConvProblem.h"
#include "rvp/Transforms/Contraction/TilePlan.h"

#include <vector>

namespace rvp {

/// The taps that the elements of one input word meet, as indices into
/// [KY, KX, C]; -1 where an element meets none and its weight is 0.
using WordTaps = std::array<int32_t, 4>;

/// One register's worth of constants.
struct Slot {
  enum Kind : uint8_t { Weights, Constant, Bias, Parameter };
  /// A pool is its biases, then for each filter row the chunks of a loop over
  /// input channels and the remainder, then its parameters.
  enum Section : uint8_t { Head, Chunk, Remainder, Tail };

  Kind kind;
  Section section;
  /// The first lane's channel, counted from the tile's first.
  int32_t channel = 0;
  int32_t lanes = 1;
  int32_t laneBytes = 4;
  /// Which constant or parameter.
  int32_t index = 0;
  /// For weights and constants, each lane's taps in the first loop trip.
  std::array<WordTaps, 2> taps{};
  /// For a bias, the taps whose zero point it takes out.
  Span rows{}, columns{};
  /// Bytes from the start of the section.
  int32_t offset = 0;
};

/// The constants of the tiles that have the same number of channels, in the
/// order in which the code reads them. One entry follows another for each tile.
struct Pool {
  std::vector<Slot> slots;
  /// The first tile's channels, and how many such tiles follow on each axis.
  Span groups, channels;
  int64_t groupTiles = 1;
  int64_t channelTiles = 1;
  /// The trips of the reduction loops.
  int64_t filterRows = 1;
  int64_t chunks = 0;
  int64_t chunkDepth = 0;
  /// Bytes from the start of all constants.
  int64_t base = 0;
  std::array<int64_t, 4> sectionStart{};
  int64_t chunkBytes = 0;
  int64_t rowBytes = 0;
  int64_t entryBytes = 0;

  /// Bytes from the start of an entry.
  int64_t getOffset(const Slot &slot, int64_t row, int64_t chunk) const;
};

enum PointerId : uint8_t { kInput, kOutput, kConstants };
constexpr unsigned kNumPointers = 3;

/// One instruction, or an epilogue. Operands are numbered variables, which a
/// later step may assign again.
struct Step {
  enum Kind : uint8_t {
    /// result = input[address]
    LoadInput,
    /// result = the pool's slot `slot`, at constants[address]
    LoadSlot,
    /// result = halves `lowHalf` of operand 0 and `highHalf` of operand 1
    Combine,
    /// result = 0
    Clear,
    /// result = operand 0 + operand 1 * operand 2; with no operand 2, the sum
    Accumulate,
    /// result = operand 0 + lane `lane` of operand 1, in 64 bits
    Widen,
    /// result = the epilogue's register stage of the operands
    Rescale,
    /// output[address] = the lane stage of lane `lane` and the other operands
    Store,
    /// pointer += address
    Move,
  };

  Kind kind;
  PointerId pointer = kInput;
  uint8_t lane = 0;
  uint8_t width = 0, lowHalf = 0, highHalf = 0;
  /// For Accumulate: whether the weights are one of the constants.
  bool byConstant = false;
  int32_t slot = -1;
  int32_t result = -1;
  llvm::SmallVector<int32_t, 4> operands{};
  /// From the operand's start while the program is being built, then from the
  /// pointer.
  int64_t address = 0;

  bool accessesMemory() const {
    return kind == LoadInput || kind == LoadSlot || kind == Store;
  }
};

/// Straight-line steps, then the children in order, all `trips` times.
struct Nest {
  std::vector<Step> steps;
  std::vector<Nest> children;
  int64_t trips = 1;
  /// The bytes by which a trip moves each pointer.
  std::array<int64_t, kNumPointers> strides{};
  /// The pointer that the loop compares with its end.
  PointerId counter = kInput;
  /// The variables that one trip passes to the next.
  llvm::SmallVector<int32_t, 0> carried;
  /// For a reduction loop, the part of the pool that a trip moves over.
  enum Reduction : uint8_t { None, Chunks, Rows } reduction = None;
};

struct TileCost {
  double instructions = 0;
  int64_t codeBytes = 0;
  int64_t constantBytes = 0;
};

struct TileProgram {
  Arithmetic arithmetic;
  /// One nest for each pool.
  std::vector<Nest> nests;
  std::vector<Pool> pools;
  int64_t constantBytes = 0;
  int32_t numVariables = 0;
};

/// Returns the program of `plan`, or nothing if the plan runs out of registers,
/// would need a misaligned load, or is too long to be worth its code.
std::optional<TileProgram> buildTileProgram(const ConvProblem &problem,
                                            const TilePlan &plan);

/// Turns addresses into offsets that an instruction can hold, and adds the
/// steps that move the pointers.
void placePointers(const ConvProblem &problem, TileProgram &program);

TileCost getCost(const ConvProblem &problem, const TileProgram &program);

/// The registers for accumulators, inputs and constants.
/// Of the 28 that code may use, three are pointers, one ends the innermost
/// loop, and one lets a load run ahead of its use.
constexpr int64_t kTileRegisters = 23;

/// The products of a halfword and a byte, signed or not, that fit in 32 bits.
constexpr int64_t kMaxNarrowTaps = 256;

} // namespace rvp

#endif // RVP_TRANSFORMS_CONTRACTION_TILEPROGRAM_H
