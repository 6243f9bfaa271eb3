//===- TileLoop.h - A loop that walks over tiles ----------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LEGALIZE_TILELOOP_H
#define RVP_LIB_TRANSFORMS_LEGALIZE_TILELOOP_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace rvp {

/// How the values in a loop change from one trip to the next. What it builds
/// goes before the loop.
class TileLoop {
public:
  explicit TileLoop(mlir::scf::ForOp loop);

  /// What the loop does to one of the tensors that it carries.
  struct Update {
    /// What each trip makes.
    mlir::Value tile;
    /// Where that goes; null if it is all of the tensor.
    mlir::tensor::InsertSliceOp insert;
    /// The dimension along which the tiles lie side by side, and their size.
    std::optional<unsigned> dim;
    int64_t step = 0;
    /// Otherwise, the ops that go on from the last trip's tile, in their order.
    llvm::SmallVector<mlir::linalg::GenericOp, 1> sums;
  };
  /// Fails unless no trip reads what another wrote, but to accumulate.
  std::optional<Update> getUpdate(unsigned index);
  /// Returns result `index` with `whole`, of `sizes`, in place of all tiles; or
  /// null.
  mlir::Value place(unsigned index, const Update &update, mlir::Value whole,
                    llvm::ArrayRef<mlir::OpFoldResult> sizes);

  bool isInvariant(mlir::Value value);
  bool isInvariant(mlir::OpFoldResult size);
  /// Whether the body of `op` means the same in every trip and at any place.
  bool hasFixedBody(mlir::linalg::GenericOp op);
  /// Returns what each trip adds to `index`, if that is fixed.
  std::optional<int64_t> getStep(mlir::OpFoldResult index);
  /// Returns the sum of `size` over all trips, if it is `step` in each but the
  /// last, and no more in that; or null.
  mlir::OpFoldResult getExtent(mlir::OpFoldResult size, int64_t step);
  /// Returns `value` as it is in the first trip.
  mlir::Value getFirst(mlir::Value value);
  mlir::OpFoldResult getFirst(mlir::OpFoldResult index);

  /// Whether `slice` takes a tile from a tensor that the loop does not change,
  /// or one that no trip has written yet.
  bool readsFixedTensor(mlir::tensor::ExtractSliceOp slice);
  /// Whether the box at `offsets` is proved to lie in `tensor`, as far as sizes
  /// are known. An index that is not is clamped, and in each trip on its own.
  static bool isInside(mlir::Value tensor,
                       llvm::ArrayRef<mlir::OpFoldResult> offsets,
                       llvm::ArrayRef<mlir::OpFoldResult> sizes);

  mlir::scf::ForOp loop;
  mlir::OpBuilder builder;
  std::optional<int64_t> trips;

private:
  std::optional<int64_t> evaluate(mlir::Value index, int64_t trip);

  llvm::DenseMap<mlir::Value, bool> invariant;
  llvm::DenseMap<mlir::Value, std::optional<int64_t>> steps;
  mlir::IRMapping first;
};

/// Each returns the tensor that the loop leaves after `update` of its result
/// `index`, built without the loop; or null. The first lengthens a loop of each
/// op, which undoes tiling. The second gives each op one more loop.
mlir::Value joinTiles(TileLoop &loop, unsigned index,
                      const TileLoop::Update &update);
mlir::Value stackTiles(TileLoop &loop, unsigned index,
                       const TileLoop::Update &update);

/// Returns the size of a dimension of `tile`, or null.
mlir::OpFoldResult getSize(mlir::Value tile, unsigned dim);
/// Whether the steps of the reduction `op` may be taken in any order.
bool isCommutative(mlir::linalg::GenericOp op);
/// Returns `value` before any casts of its shape.
mlir::Value skipCasts(mlir::Value value);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LEGALIZE_TILELOOP_H
