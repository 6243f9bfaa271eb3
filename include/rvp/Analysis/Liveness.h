//===- Liveness.h - When each buffer is in use ------------------*- C++ -*-===//

#ifndef RVP_ANALYSIS_LIVENESS_H
#define RVP_ANALYSIS_LIVENESS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/MapVector.h"

namespace rvp {

/// The steps from `first` to `last`, both included.
struct Lifetime {
  bool empty() const { return last < first; }
  void include(Lifetime other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }

  int64_t first = INT64_MAX;
  int64_t last = -1;
};

/// The lifetimes of the allocations and arguments of the entry function. Its
/// ops are numbered in the order of the text, through loops and branches. Step
/// 0 is before the run, and the last step after it.
///
/// A buffer from outside a loop lives through all of it, if the loop uses it. A
/// layer's result lives to the end of the layer, where a simulator reads it.
class Liveness {
public:
  explicit Liveness(mlir::func::FuncOp entry);

  int64_t getNumSteps() const { return numSteps; }
  /// Returns the steps of `op` and of the ops inside it.
  Lifetime getSteps(mlir::Operation *op) const;
  const llvm::MapVector<mlir::Value, Lifetime> &getBuffers() const {
    return buffers;
  }

  /// Returns a buffer that dies at `op` and that its result can lie over, or
  /// null.
  mlir::Value findOverwritable(mlir::linalg::LinalgOp op) const;

private:
  void number(mlir::Block &block);
  void addBuffer(mlir::Value buffer);

  int64_t numSteps = 1;
  llvm::DenseMap<mlir::Operation *, Lifetime> steps;
  llvm::MapVector<mlir::Value, Lifetime> buffers;
};

} // namespace rvp

#endif // RVP_ANALYSIS_LIVENESS_H
