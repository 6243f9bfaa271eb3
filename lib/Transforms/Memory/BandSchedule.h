//===- BandSchedule.h - The order of the bands of a segment -----*- C++ -*-===//
//
// A segment is a stretch of layers that run together, a few rows (a band) at a
// time. All of this reasons on stretches of bytes, so it holds for any op and
// any layout, and gains where rows are the outermost dimension.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_BANDSCHEDULE_H
#define RVP_LIB_TRANSFORMS_MEMORY_BANDSCHEDULE_H

#include "rvp/Analysis/LayerRuns.h"
#include "rvp/Analysis/Liveness.h"

#include <vector>

namespace rvp {

/// An op, and the bytes that each of its bands touches.
struct BandedOp {
  /// Without `band` the op is one band.
  BandedOp(mlir::Operation *op, BandAttr band);

  struct Use {
    mlir::Value root;
    bool writes = false;
    /// Whether some band leaves older bytes between those that it writes.
    bool leavesGaps = false;
    /// For each band: its own bytes, and those of it and all later ones.
    std::vector<Span> own, rest;
  };

  mlir::Operation *op;
  BandAttr band;
  int64_t count = 1;
  llvm::SmallVector<Use, 3> uses;
};

/// A buffer that is made and used up inside a segment. Only a window of it is
/// in memory, which moves on when a band would pass its end.
struct LineBuffer {
  /// What one turn needs: the bytes from earlier turns, and all of them.
  struct Need {
    size_t turn;
    Span held, all;
  };
  /// Before `turn`, the window moves to `start` and takes `bytes` along.
  struct Shift {
    size_t turn;
    int64_t start, bytes;
  };

  /// Returns the moves of a window of `capacity` bytes, the first to its start.
  std::vector<Shift> getShifts(int64_t capacity) const;
  /// Returns about the instructions that those take.
  double getShiftCost(int64_t capacity) const;

  std::vector<Need> needs;
  /// The smallest window.
  int64_t leastBytes = 0;
  bool leavesGaps = false;
};

/// Runs each band as late as it can be: when a later op needs its result.
class BandSchedule {
public:
  /// `ops` are in the order of the text, and must outlive this.
  BandSchedule(llvm::ArrayRef<const BandedOp *> ops, const Liveness &liveness);

  struct Turn {
    size_t op;
    int64_t band;
  };

  /// The most that the segment adds to the bytes in use before it.
  struct Demand {
    int64_t getTotal() const { return lines + results; }
    int64_t lines = 0, results = 0;
  };
  /// A buffer takes `getScale` times the bytes that its type has.
  Demand
  getDemand(llvm::function_ref<double(mlir::Value)> getScale = nullptr) const;

  std::vector<Turn> turns;
  llvm::MapVector<mlir::Value, LineBuffer> lines;
  Lifetime steps;

private:
  /// An op's use of a buffer.
  using User = std::pair<size_t, const BandedOp::Use *>;

  void runNext(size_t op);
  /// Returns what each turn that touches `root` needs of it.
  std::vector<LineBuffer::Need> getNeeds(mlir::Value root) const;
  /// Returns how far `result` must start below `operand` to lie over it.
  int64_t getLead(mlir::Value result, mlir::Value operand) const;

  llvm::ArrayRef<const BandedOp *> ops;
  llvm::MapVector<mlir::Value, llvm::SmallVector<User, 4>> users;
  /// For each op, pairs of its own use and an earlier op's that it must follow.
  std::vector<llvm::SmallVector<std::pair<const BandedOp::Use *, User>, 4>>
      waits;
  /// For each op, the turn of each band that has run.
  std::vector<std::vector<size_t>> turnsOf;
  /// The other buffers that start here, and those that end here.
  llvm::SmallVector<mlir::Value> results, operands;
};

/// Whether `run` can take turns with other layers.
bool mayJoinSegment(const LayerRun &run);

/// The layers that `rvp-plan-bands` has put in one segment.
struct Segment {
  BandSchedule getSchedule(const Liveness &liveness);

  llvm::SmallVector<LayerRun> runs;

private:
  std::vector<BandedOp> ops;
  std::vector<const BandedOp *> pointers;
};

std::vector<Segment> getSegments(mlir::func::FuncOp entry);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_BANDSCHEDULE_H
