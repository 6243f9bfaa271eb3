//===- Describe.h - What rvp.program says of ops and buffers ----*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_DESCRIBE_H
#define RVP_LIB_TRANSFORMS_MEMORY_DESCRIBE_H

#include "Regions.h"
#include "rvp/Support/ProgramInfo.h"

namespace rvp {

/// Returns an integer attribute of `op`, or 0 if it has none.
int64_t getCount(mlir::Operation *op, llvm::StringRef name);

/// Describes the inputs or the outputs, given `kInputsAttr` and `kInputAttr` or
/// their counterparts.
std::vector<TensorInfo> describeTensors(mlir::func::FuncOp entry,
                                        llvm::StringRef list,
                                        llvm::StringRef role);

/// Sets `rvp.flipped` on the copies and fills that a flipped pad or
/// concatenation has become.
void markFlippedCopies(mlir::func::FuncOp entry);

/// Describes each region but for its function and whether it is packed.
std::vector<RegionInfo> describeRegions(mlir::func::FuncOp entry,
                                        llvm::ArrayRef<RegionOps> regions,
                                        unsigned xlen);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_DESCRIBE_H
