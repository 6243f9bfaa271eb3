//===- Describe.h - What the reports say of tensors and layers --*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_DESCRIBE_H
#define RVP_LIB_TRANSFORMS_MEMORY_DESCRIBE_H

#include "rvp/Analysis/LayerRuns.h"
#include "rvp/Support/ProgramInfo.h"

namespace rvp {

/// Describes an input or an output of the entry function, but for its offset.
TensorInfo describePort(mlir::BlockArgument port,
                        const llvm::Twine &defaultName);

/// Flags the copies and fills that a flipped pad or concatenation has become.
void markFlippedCopies(mlir::func::FuncOp entry);

/// Returns the buffer that the main op of `run` computes, or helps to fill.
mlir::Value getWholeResult(const LayerRun &run);

/// Describes `buffer` in row-major order, but for its name and its offset.
TensorInfo describeBuffer(mlir::Value buffer, unsigned xlen);

/// Gives `marker` the place of the result of a run's main op, if that is known.
void describeResult(const LayerRun &run, const ProgramInfo &program,
                    unsigned xlen, MarkerInfo &marker);

/// Lists the shapes that come into a run, then that of its result.
std::string describeShapes(const LayerRun &run);

/// Counts the multiply-accumulates of one pass through `ops`.
int64_t countMacs(llvm::ArrayRef<mlir::Operation *> ops);

/// Counts the constants that `ops` read, but for those in `seen`.
int64_t countWeightBytes(llvm::ArrayRef<mlir::Operation *> ops,
                         llvm::DenseSet<mlir::Attribute> &seen, unsigned xlen);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_DESCRIBE_H
