//===- TileProgram.h - Loops and steps of a contraction ---------*- C++ -*-===//
//
// A tile program is a kernel before it is IR: cheap enough for the cost model
// to build hundreds of them, and exact enough that their steps are the
// instructions. Its weights are symbols, so one program serves every layer of
// its shape.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_CODEGEN_CONTRACTION_TILEPROGRAM_H
#define RVP_CODEGEN_CONTRACTION_TILEPROGRAM_H

#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Codegen/Contraction/TilePlan.h"

#include <vector>

namespace rvp {

/// With split weights, biases and multipliers are at `kChannels`. With narrow
/// ones, `kConstants` is RAM, into which they are expanded from `kStored`.
enum PointerId : uint8_t {
  kInput,
  kOutput,
  kConstants,
  kChannels,
  kSide,
  kStored
};
constexpr unsigned kNumPointers = 6;

/// One instruction, or an epilogue. Operands are numbered variables, which a
/// later step may assign again.
struct TileOp {
  enum Kind : uint8_t {
    /// result = input[address]
    LoadInput,
    /// result = the table's slot `slot`, at constants[address]
    LoadSlot,
    /// result = side[address], in every lane if `lane` is 1
    LoadSide,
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
    /// result, result + 1 = operand 0, operand 1
    CopyPair,
    /// result = the bytes of sums 0 and 2 in its two halves; operands 1 and 3
    /// are their multipliers, and operand 4 their offsets
    RescalePair,
    /// result = the byte of sum 0 with multiplier 1, on a copy of its offset
    RescaleOnto,
    /// output[address] = operand 0 + operand 1 * operand 2, which is 256
    StoreWord,
    /// The loop that expands the weights at stored[address] to the constants
    Expand,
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
  /// From the operand's start, in the first trip of all loops.
  int64_t address = 0;

  bool accessesMemory() const {
    return kind == LoadInput || kind == LoadSlot || kind == LoadSide ||
           kind == Store || kind == StoreWord;
  }
};

/// The parameters that joined results read, which follow those of the op: the
/// offsets of one channel twice, those of two channels, and 256.
enum JoinParameter : uint8_t { kSameOffsets, kOtherOffsets, kByteFactor };

/// Straight-line steps, then the children in order, all `trips` times.
struct Nest {
  std::vector<TileOp> steps;
  std::vector<Nest> children;
  int64_t trips = 1;
  /// The bytes by which a trip moves each pointer.
  std::array<int64_t, kNumPointers> strides{};
  /// The variables that one trip passes to the next.
  llvm::SmallVector<int32_t, 0> carried;
  /// For a reduction loop, the part of the table that a trip moves over.
  enum Reduction : uint8_t { None, Chunks, Rows } reduction = None;
};

struct TileCost {
  /// Or cycles, where a core is named.
  double instructions = 0;
  int64_t codeBytes = 0;
  int64_t constantBytes = 0;
  int64_t scratchBytes = 0;
};

struct TileProgram {
  Arithmetic arithmetic;
  /// One nest for each table.
  std::vector<Nest> nests;
  /// With all the slots that the steps name.
  std::vector<WeightTable> tables;
  /// For split weights, the same in two parts.
  std::vector<WeightTable> weightTables, channelTables;
  Storage storage = Storage::Whole;
  /// As stored: what `kConstants` or `kStored` goes over, and `kChannels`.
  int64_t constantBytes = 0, channelBytes = 0;
  int64_t scratchBytes = 0;
  int32_t numVariables = 0;
};

/// Returns the program of `plan`, or nothing if the plan runs out of registers,
/// would need a misaligned load, or is too long to be worth its code.
std::optional<TileProgram> buildTileProgram(const ConvProblem &problem,
                                            const TilePlan &plan);

/// Whether four results of a block lie side by side, so that they can be
/// joined.
bool fillsWords(const ConvProblem &problem, const TilePlan &plan);

/// Returns where `program` reads its constants: one layout, or if they are
/// split that of the weights and that of the rest.
llvm::SmallVector<WeightLayout, 2> getWeightLayouts(const ConvProblem &problem,
                                                    const TileProgram &program);

/// On a named core, the cycles are a bound unless it `schedules` the code.
TileCost getCost(const ConvProblem &problem, const TileProgram &program,
                 bool schedules = false);

/// The registers for accumulators, inputs and constants.
/// Of those that code may use, three are pointers, one ends the innermost
/// loop, and one lets a load run ahead of its use.
constexpr int64_t kTileRegisters = MachineModel::kRegisters - 5;

/// In a block of this many instructions, what it needs once or not at all can
/// wait on the stack: the loop's end, and in a reduction the result's pointer.
constexpr size_t kLongBlock = 160;
inline int64_t getTileRegisters(size_t instructions, bool isReduction) {
  return kTileRegisters + (instructions < kLongBlock ? 0 : 1 + isReduction);
}

/// The products of a halfword and a byte, signed or not, that fit in 32 bits.
constexpr int64_t kMaxNarrowTaps = 256;

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_TILEPROGRAM_H
