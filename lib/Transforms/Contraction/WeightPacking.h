//===- WeightPacking.h - Constants in the order of reading ------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_CONTRACTION_WEIGHTPACKING_H
#define RVP_LIB_TRANSFORMS_CONTRACTION_WEIGHTPACKING_H

#include "ConvAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "rvp/Transforms/Contraction/TileProgram.h"

namespace rvp {

/// Returns the bytes of the pools of `program`, for an op with constant
/// weights.
std::vector<char> packWeights(ConvOp op, const ConvProblem &problem,
                              const TileProgram &program);

/// Builds the code that writes those bytes to `pools` at run time, for an op
/// whose weights are in the buffer at `filter`. Its bias and parameters must be
/// the same in all channels, and no tap may fall outside its input.
void buildFilterPacking(mlir::ImplicitLocOpBuilder &builder, ConvOp op,
                        const ConvProblem &problem, const TileProgram &program,
                        mlir::Value filter, mlir::Value pools);

/// Returns the filter row, filter column and input channel of `tap`, as the op
/// numbers them.
inline std::array<int64_t, 3> getTapPosition(const ConvProblem &problem,
                                             int64_t tap) {
  int64_t row = tap / (problem.columns.taps * problem.depth);
  int64_t column = tap / problem.depth % problem.columns.taps;
  if (problem.isTransposed)
    std::swap(row, column);
  return {row, column, tap % problem.depth};
}

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_CONTRACTION_WEIGHTPACKING_H
