//===- Regions.h - The regions that rvp-form-regions numbered ---*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_REGIONS_H
#define RVP_LIB_TRANSFORMS_MEMORY_REGIONS_H

#include "rvp/Transforms/Memory/Buffers.h"

namespace rvp {

using RegionOps = llvm::SmallVector<mlir::Operation *>;

/// Returns the ops of each region, in the order in which they run.
inline llvm::SmallVector<RegionOps> getRegions(mlir::func::FuncOp entry) {
  llvm::SmallVector<RegionOps> regions;
  mlir::Attribute current;
  for (mlir::Operation &op : entry.front()) {
    mlir::Attribute region = op.getAttr(kRegionAttr);
    if (!region)
      continue;
    if (region != current)
      regions.emplace_back();
    current = region;
    regions.back().push_back(&op);
  }
  return regions;
}

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_REGIONS_H
