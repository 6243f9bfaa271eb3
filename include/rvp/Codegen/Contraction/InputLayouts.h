//===- InputLayouts.h - Layouts that a tile reads well ----------*- C++ -*-===//

#ifndef RVP_CODEGEN_CONTRACTION_INPUTLAYOUTS_H
#define RVP_CODEGEN_CONTRACTION_INPUTLAYOUTS_H

#include "rvp/Codegen/Contraction/ConvAnalysis.h"

namespace rvp {

/// A layout that the tiler gives to a buffer of its own making.
struct PaddedLayout : Layout {
  /// For each dimension, the elements of border before and after it.
  llvm::SmallVector<std::pair<int64_t, int64_t>, 4> halo;
  /// The dimensions, outermost first.
  llvm::SmallVector<unsigned, 4> order;
  /// The elements that the buffer must hold.
  int64_t size = 0;

  bool operator==(const PaddedLayout &other) const {
    return strides == other.strides && halo == other.halo;
  }
};

/// A box of elements in a buffer.
struct Box {
  int64_t offset;
  llvm::SmallVector<int64_t, 4> sizes;
  llvm::SmallVector<int64_t, 4> strides;
};

/// Returns the dimension of the input of `op` that follows `axis`, if any.
std::optional<unsigned> getInputDim(ConvOp op, Axis axis);

/// Returns the layouts worth trying for the input of `op`, the plainest first.
/// All of them have the dimension `outermost` first, if that is given.
std::vector<PaddedLayout>
proposeLayouts(ConvOp op, const ConvProblem &problem,
               std::optional<unsigned> outermost = std::nullopt);

/// Lets `problem` read the halo of `layout` in place of dropping taps, on each
/// axis where the halo is wide enough. Returns the boxes to fill with the zero
/// point. The input's origin moves to the corner of the halo that is read, and
/// `layout` and `shape` change to suit.
llvm::SmallVector<Box> useHalo(ConvOp op, ConvProblem &problem,
                               PaddedLayout &layout,
                               llvm::SmallVectorImpl<int64_t> &shape);

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_INPUTLAYOUTS_H
