//===- Slices.h - An inference in steps of bounded length -------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_SLICES_H
#define RVP_LIB_EMIT_SLICES_H

#include "CallGraph.h"
#include "rvp/Emit/Emit.h"

namespace rvp {

/// The words at `CompiledModel::sliceOffset`, in bytes: what is left of the
/// step's budget, and whether a step is running at all.
constexpr int64_t kSliceBudget = 0, kSliceIsStepping = 4;
/// Where a suspended inference starts, which is free between two checkpoints.
constexpr int64_t kSliceScratch = 16;

/// `int resume(arena, area, progress)` starts an inference if `progress` is 0,
/// and otherwise goes on with it. It returns the next `progress`, which is
/// even.
constexpr llvm::StringLiteral kResumeFunction = "rvp.resume";
/// What a checkpoint calls.
constexpr llvm::StringLiteral kSuspendFunction = "rvp.suspend";

/// Gives each checkpoint in `parts` its cost, adds the two functions above as a
/// further part, and makes room in the arena. Returns the least slice that
/// these checkpoints allow; if that is over the model's, nothing has changed.
llvm::Expected<int64_t> finishSlices(std::vector<std::string> &parts,
                                     CompiledModel &model, CallGraph &calls,
                                     bool usesFloats, int64_t scratchBytes);

} // namespace rvp

#endif // RVP_LIB_EMIT_SLICES_H
