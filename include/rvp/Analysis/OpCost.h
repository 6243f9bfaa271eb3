//===- OpCost.h - What scalar code costs ------------------------*- C++ -*-===//

#ifndef RVP_ANALYSIS_OPCOST_H
#define RVP_ANALYSIS_OPCOST_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Target/MachineModel.h"

namespace rvp {

/// Instructions run, and bytes of code.
struct Cost {
  /// Of so many instructions, each of which runs once.
  static Cost straight(double instructions) {
    // Compressed and full instructions mix.
    return {instructions, instructions * 3.5};
  }
  Cost &operator+=(Cost other) {
    instructions += other.instructions;
    bytes += other.bytes;
    return *this;
  }

  double instructions = 0;
  double bytes = 0;
};

/// Returns about what a scalar op takes, in a loop that keeps its constants in
/// registers.
Cost estimateCost(mlir::Operation *op, const CodegenOptions &options);
Cost estimateCost(mlir::Block &body, const CodegenOptions &options);

/// Returns what the main instruction of a scalar or register op is.
InstructionKind getInstructionKind(mlir::Operation *op,
                                   const CodegenOptions &options);

/// Returns the instructions of the ops that only `value` needs, back to
/// `inputs`.
double estimateExclusiveCost(mlir::Value value, mlir::ValueRange inputs,
                             const CodegenOptions &options);

/// Returns the number of trips of a loop, if it is constant.
std::optional<int64_t> getTripCount(mlir::Operation *loop);

/// What a cost model takes for a number of trips that is not constant.
constexpr int64_t kGuessedTrips = 8;

/// Returns how often the loops round `op` run it, up to `scope` if that is
/// given.
int64_t countRuns(mlir::Operation *op, int64_t unknownTrips = kGuessedTrips,
                  mlir::Block *scope = nullptr);

/// Returns about how often the body of `op` runs in one inference.
double countIterations(mlir::linalg::GenericOp op);

} // namespace rvp

#endif // RVP_ANALYSIS_OPCOST_H
