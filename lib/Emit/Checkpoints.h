//===- Checkpoints.h - Where an inference can be suspended ------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_CHECKPOINTS_H
#define RVP_LIB_EMIT_CHECKPOINTS_H

#include "rvp/Target/Target.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
class Module;
class Value;
} // namespace llvm

namespace rvp {

/// A checkpoint's assembly has this and its number in place of its cost: that
/// of the longest path from it to the next one, which `PathLengths` finds.
constexpr llvm::StringLiteral kCostPlaceholder = "@cost";
/// This and the most trips are a comment in each loop without a checkpoint.
constexpr llvm::StringLiteral kTripsComment = "# trips ";
/// On a function that has checkpoints.
constexpr llvm::StringLiteral kSlicedFnAttr = "rvp-sliced";

/// Puts checkpoints about `spacing` instructions apart into `run` and the
/// functions below it. Each takes its cost from the word at `budget`, a value
/// of `run`'s entry block, and calls `suspend` when that is used up. Returns
/// how many bytes the code needs at `kSliceScratch`.
int64_t addCheckpoints(llvm::Function &run, llvm::Value *budget,
                       llvm::StringRef suspend, int64_t spacing,
                       const Target &target);

/// Notes the most trips of each loop of the runtime's functions.
void boundHelperLoops(llvm::Module &helpers);

} // namespace rvp

#endif // RVP_LIB_EMIT_CHECKPOINTS_H
