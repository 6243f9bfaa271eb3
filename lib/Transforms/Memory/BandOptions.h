//===- BandOptions.h - The ways to cut one op into bands --------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_BANDOPTIONS_H
#define RVP_LIB_TRANSFORMS_MEMORY_BANDOPTIONS_H

#include "BandSchedule.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// One height of an op's bands, with estimates of what it adds.
struct BandOption {
  BandedOp banded;
  double instructions = 0;
  /// A contraction in bands reads its padding from memory. These are the bytes
  /// for that, if its input is a line buffer and if it is whole.
  int64_t besideLine = 0, besideWhole = 0;
};

/// Returns the heights worth trying, lowest first. The last is the whole op.
/// With `copiesForSpeed`, a filter gets a copy of an input that it cannot pack.
std::vector<BandOption> getBandOptions(mlir::Operation *op,
                                       const CodegenOptions &options,
                                       bool copiesForSpeed);

/// Whether `band` is a way to cut `op` that gives the same values.
bool isValidBand(mlir::Operation *op, BandAttr band);

/// Returns about by how much the layout that `op` is fast on is larger than its
/// input, or nothing if any layout serves.
std::optional<double> getLayoutGrowth(ConvOp op, const CodegenOptions &options);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_BANDOPTIONS_H
