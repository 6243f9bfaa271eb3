//===- TilePlan.h - The choices that make a register tile -------*- C++ -*-===//

#ifndef RVP_CODEGEN_CONTRACTION_TILEPLAN_H
#define RVP_CODEGEN_CONTRACTION_TILEPLAN_H

#include "rvp/Dialect/RVP/RVPAttrs.h"

#include <array>
#include <optional>
#include <string>

namespace rvp {

/// A *block* is the outputs whose accumulators are in registers together. A
/// *tile* is the blocks in one trip of the innermost loop over outputs; values
/// stay in registers from one block of a tile to the next.
/// TilePlanAttr describes the fields.
struct TilePlan {
  static TilePlan get(TilePlanAttr attr);
  TilePlanAttr toAttribute(mlir::MLIRContext *context) const;

  using Key = std::array<int32_t, 20>;

  bool hasReductionLoop() const { return depthChunk != 0 || rollRows; }
  Key getKey() const;
  /// As `--explain` shows it.
  std::string describe() const;

  bool packed = false;
  int64_t blockRows = 1;
  int64_t blockColumns = 1;
  int64_t groups = 1;
  int64_t channels = 1;
  int64_t tileRows = 1;
  int64_t tileColumns = 1;
  DotOrder order = DotOrder::ByFilterRow;
  int64_t depthChunk = 0;
  bool rollRows = false;
  bool walkDown = false;
  bool hoist = false;
  bool peelRows = false;
  bool peelColumns = false;
  bool shareWeights = false;
  bool split = false;
  bool narrow = false;
  int64_t spare = 0;
  bool joinResults = false;
  bool pairBiases = false;
};

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_TILEPLAN_H
