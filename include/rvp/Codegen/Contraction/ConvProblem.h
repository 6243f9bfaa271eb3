//===- ConvProblem.h - A contraction as the tiler sees it -------*- C++ -*-===//

#ifndef RVP_CODEGEN_CONTRACTION_CONVPROBLEM_H
#define RVP_CODEGEN_CONTRACTION_CONVPROBLEM_H

#include "rvp/Dialect/RVP/WeightLayout.h"
#include "rvp/Target/MachineModel.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace rvp {

/// The coordinates of an operand. `kChannel` is `c` of the input and `o` of the
/// output.
enum Axis : uint8_t { kBatch, kRow, kColumn, kGroup, kChannel };
using AxisValues = std::array<int64_t, 5>;

/// How a filter slides along one axis.
struct Window {
  int64_t outputs = 1;
  int64_t taps = 1;
  int64_t inputs = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;

  int64_t getInput(int64_t output, int64_t tap) const {
    return output * stride + tap * dilation - padding;
  }
  /// The taps of `output` that fall inside the input.
  Span getTaps(int64_t output) const;
  /// The outputs that lose no tap.
  Span getInterior() const;
  /// The inputs that the filter needs before the first and after the last.
  std::pair<int64_t, int64_t> getHalo() const {
    return {std::max<int64_t>(padding, 0),
            std::max<int64_t>(getInput(outputs - 1, taps - 1) + 1 - inputs, 0)};
  }
  bool isClipped() const { return getInterior().size() != outputs; }
};

/// How products are summed: words by dots, or elements by multiplies and adds.
struct Arithmetic {
  bool isPacked = false;
  /// The accumulators in one register, each for an output channel.
  int64_t lanes = 1;
  /// The elements that one lane takes at a time.
  int64_t elements = 1;
  /// The bytes of a stored weight.
  int64_t weightBytes = 1;
  /// A weight is its stored value, if it has one, plus these constants, each of
  /// which takes a dot of its own. They carry a filter's zero point, and all of
  /// a filter that has one value.
  bool storesWeights = true;
  llvm::SmallVector<int64_t, 2> constants;
  /// The instructions of one multiply-accumulate step.
  int64_t cost = 1;
};

/// The two stages of an epilogue: one on whole registers, and one on each lane.
struct EpilogueStage {
  struct Parameter {
    unsigned index;
    int64_t bytes;
    bool isUniform;
    /// Whether it is the element of the side input, and no constant.
    bool isSide = false;
  };
  llvm::SmallVector<Parameter, 4> parameters;
  int64_t cost = 0;
  /// One for each instruction of `cost`.
  llvm::SmallVector<InstructionKind, 8> kinds;
};

/// Shapes, byte strides and costs: all that tiles depend on, and no IR.
struct ConvProblem {
  int64_t batches = 1;
  int64_t groups = 1;
  /// The output and the input channels of one group.
  int64_t channels = 1;
  int64_t depth = 1;
  Window rows;
  Window columns;
  /// Whether rows and columns are those of the op the other way round.
  bool isTransposed = false;

  AxisValues inputStrides{};
  AxisValues outputStrides{};
  /// The size of an element of the side input, or 0 if there is none.
  int64_t sideBytes = 0;
  AxisValues sideStrides{};
  int64_t inputBytes = 1;
  /// The first input element's address modulo 8.
  int64_t inputAlignment = 0;
  /// Whether a register's worth of bytes after the input may be read.
  bool mayReadPastInput = false;

  /// Whether a bias depends on which taps fall inside the input.
  bool hasZeroPoint = false;
  /// Whether sums need 64 bits, although the part in one loop trip does not.
  bool isWide = false;
  /// Whether all channels have the same weights, bias and parameters.
  bool isUniform = false;
  /// Whether the weights are packed anew on each run.
  bool isDynamic = false;
  /// The fewest bits that the weights could be stored in, and for a palette,
  /// whether it has room for the zeros that mask a word.
  Storage storage = Storage::Whole;
  bool storesZero = true;
  /// The layers that have these weights.
  int64_t weightUsers = 1;

  Arithmetic scalar;
  std::optional<Arithmetic> packed;
  EpilogueStage registerStage;
  EpilogueStage laneStage;
  /// The registers that the epilogue needs beside its operands.
  int64_t epilogueRegisters = 0;
  /// The registers that it needs throughout: for the addresses of a table and
  /// of the side input.
  int64_t reservedRegisters = 0;
  MachineModel machine;
  /// What a loop must stay within, and what each byte of a longer one costs.
  int64_t icacheBytes = 0;
  double missCycles = 0;
  /// Where RAM lies behind a cache: its size and line, and the cost of a miss.
  int64_t dcacheBytes = 0, lineBytes = 0, ramLineCycles = 0;
  int64_t registerBytes = 4;
  /// Whether one instruction joins the same halves of two registers.
  bool joinsEqualHalves = false;
  /// Whether one instruction copies two registers.
  bool copiesPairs = false;
  /// Whether the epilogue is a high multiply, an add and a clamp to a byte, of
  /// which the first gives 15 bits. Results can then go on as halves of words.
  bool mayJoinResults = false;
  /// The first output's address modulo 4, or -1 if that is not known.
  int64_t outputAlignment = -1;

  int64_t getOutputs() const {
    return batches * rows.outputs * columns.outputs * groups * channels;
  }
  int64_t getMacs() const {
    return getOutputs() * rows.taps * columns.taps * depth;
  }

  /// Makes columns the axis that is closer together in the input, and merges
  /// axes that have no window and follow each other in memory.
  void canonicalize();
  /// Equal for problems that get the same code.
  std::vector<int64_t> getKey() const;
};

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_CONVPROBLEM_H
