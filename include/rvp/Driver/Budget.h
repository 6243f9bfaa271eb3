//===- Budget.h - Searches for code that fits -------------------*- C++ -*-===//

#ifndef RVP_DRIVER_BUDGET_H
#define RVP_DRIVER_BUDGET_H

#include "rvp/Driver/Compile.h"

namespace rvp {

/// Reads a size above 0, as "65536", "64K", "1.5M" or "0x10000".
llvm::Expected<int64_t> parseByteCount(llvm::StringRef text);

/// Compiles once, with `goal` as the budget of the pipeline's cost model.
using CompileOnce = llvm::function_ref<llvm::Expected<Compilation>(
    Footprint goal, Optimize optimize)>;

/// Returns the first compilation whose measured sizes fit `budget`. The cost
/// model only estimates code and stack, so its goal is lowered after each miss.
/// If nothing fits, the error gives the least that would.
llvm::Expected<Compilation> compileWithin(Footprint budget, Optimize optimize,
                                          CompileOnce compileOnce);

} // namespace rvp

#endif // RVP_DRIVER_BUDGET_H
