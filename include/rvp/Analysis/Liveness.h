//===- Liveness.h - When each buffer is in use ------------------*- C++ -*-===//

#ifndef RVP_ANALYSIS_LIVENESS_H
#define RVP_ANALYSIS_LIVENESS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Analysis/Touches.h"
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

/// The bytes of a buffer that are in use during some steps.
struct Piece {
  Lifetime steps;
  Span bytes;
};

/// The lifetimes of the allocations and arguments of the entry function. Its
/// ops are numbered in the order of the text, through loops and branches. Step
/// 0 is before the run, and the last step after it. An `rvp.bands` has a step
/// before it, and then one for each turn.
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

  /// Returns, in order, when which bytes of `buffer` hold a value. That is all
  /// of them for all of its lifetime, except in bands.
  llvm::SmallVector<Piece, 1> getPieces(mlir::Value buffer) const;
  /// Returns a buffer that dies at `op` and that its result can lie over, or
  /// null.
  mlir::Value findOverwritable(mlir::linalg::LinalgOp op) const;

private:
  void number(mlir::Block &block);
  void addBuffer(mlir::Value buffer);

  void addTurns(BandsOp op);

  int64_t numSteps = 1;
  unsigned xlen;
  /// For each buffer, its touches in bands with their steps.
  llvm::DenseMap<mlir::Value,
                 llvm::MapVector<mlir::Operation *,
                                 std::vector<std::pair<int64_t, Touch>>>>
      turns;
  llvm::DenseMap<mlir::Operation *, Lifetime> steps;
  llvm::MapVector<mlir::Value, Lifetime> buffers;
};

} // namespace rvp

#endif // RVP_ANALYSIS_LIVENESS_H
