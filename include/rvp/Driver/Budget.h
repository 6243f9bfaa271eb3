//===- Budget.h - Searches for code that fits -------------------*- C++ -*-===//

#ifndef RVP_DRIVER_BUDGET_H
#define RVP_DRIVER_BUDGET_H

#include "rvp/Driver/Compile.h"

namespace rvp {

/// Reads a size above 0, as "65536", "64K", "1.5M" or "0x10000".
llvm::Expected<int64_t> parseByteCount(llvm::StringRef text);

/// How to steer one build.
struct Attempt {
  Optimize optimize = Optimize::Speed;
  /// What the cost models aim for.
  Footprint goal{};
  int64_t squeeze = 0;
};

/// Compiles once. It may stop when the arena is seen to pass `limit`, and give
/// only the sizes of the program, which are then lower bounds.
using CompileOnce = llvm::function_ref<llvm::Expected<Compilation>(
    const Attempt &, const Footprint &limit)>;

/// Whether the measured sizes of `model` are within `budget`.
bool fits(const CompiledModel &model, const Footprint &budget);

/// Returns the best build for `optimize` whose measured sizes fit `budget`. The
/// cost models only estimate, so their goal is lowered after each miss. If
/// nothing fits, the error gives the least that would. With `mayBePlain`, the
/// loops of `Optimize::None` are among the last resorts.
llvm::Expected<Compilation> compileWithin(const Footprint &budget,
                                          Optimize optimize, bool mayBePlain,
                                          CompileOnce compileOnce);

} // namespace rvp

#endif // RVP_DRIVER_BUDGET_H
