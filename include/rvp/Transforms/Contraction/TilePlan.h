//===- TilePlan.h - The choices that make a register tile -------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_CONTRACTION_TILEPLAN_H
#define RVP_TRANSFORMS_CONTRACTION_TILEPLAN_H

#include "mlir/IR/BuiltinAttributes.h"

#include <array>
#include <optional>
#include <string>

namespace rvp {

/// In which order a block's dots run, and so what stays in registers.
enum DotOrder : uint8_t {
  /// Filter row by filter row: its weights stay, and inputs stream by.
  kByFilterRow,
  /// Input word by input word: each is loaded once for all filter rows.
  kByInput,
  /// Tap by tap: its inputs stay, and weights stream by.
  kByWeight,
};

/// A *block* is the outputs whose accumulators are in registers together. A
/// *tile* is the blocks in one trip of the innermost loop over outputs; values
/// stay in registers from one block of a tile to the next.
struct TilePlan {
  /// Dots of words, or multiplies of elements.
  int64_t packed = 0;
  int64_t blockRows = 1;
  int64_t blockColumns = 1;
  int64_t groups = 1;
  int64_t channels = 1;
  int64_t tileRows = 1;
  int64_t tileColumns = 1;
  /// A DotOrder.
  int64_t order = kByFilterRow;
  /// The input channels in one trip of a loop over them, or 0 for no loop.
  int64_t depthChunk = 0;
  /// Whether a loop runs over the filter's rows.
  int64_t rollRows = 0;
  /// Whether the blocks of a tile run down its columns first.
  int64_t walkDown = 0;
  /// Whether weights and parameters are loaded before the loops over outputs.
  int64_t hoist = 0;
  /// Whether outputs at the leading edge get a tile no larger than they need.
  int64_t peelRows = 0;
  int64_t peelColumns = 0;
  /// Whether inputs are rearranged so that fewer forms of each weight serve.
  int64_t shareWeights = 0;

  using Field = int64_t TilePlan::*;
  static constexpr size_t kNumFields = 15;
  using Key = std::array<int32_t, kNumFields>;

  bool hasReductionLoop() const { return depthChunk != 0 || rollRows; }
  Key getKey() const;
  /// As `--explain` shows it.
  std::string describe() const;

  mlir::DictionaryAttr toAttribute(mlir::MLIRContext *context) const;
  /// Fields that `attr` leaves out keep their defaults.
  static std::optional<TilePlan> fromAttribute(mlir::Attribute attr);
};

/// Where `rvp-tile` records its plan on an `rvp.conv`.
constexpr llvm::StringLiteral kPlanAttr = "rvp.plan";
/// On an `rvp.conv` whose input buffer goes on for a register after its end.
constexpr llvm::StringLiteral kSlackAttr = "rvp.slack";

} // namespace rvp

#endif // RVP_TRANSFORMS_CONTRACTION_TILEPLAN_H
