//===- Report.h - What the compiler says of its result ----------*- C++ -*-===//

#ifndef RVP_DRIVER_REPORT_H
#define RVP_DRIVER_REPORT_H

#include "rvp/Driver/Compile.h"

namespace rvp {

/// The `version` field of `--stats`.
constexpr int64_t kStatsVersion = 1;

/// One line with flash, arena and stack.
std::string formatSummary(const CompiledModel &model);

/// The text of `--explain`: what became of each layer, and why.
std::string formatExplanation(const CompiledModel &model);

/// The JSON of `--stats`.
std::string formatStats(const CompiledModel &model);

/// Returns what a user should know of the target: what was assumed of it, and
/// where other flags would give much faster code.
std::vector<std::string> getNotes(const CompiledModel &model,
                                  const CompileOptions &options);

} // namespace rvp

#endif // RVP_DRIVER_REPORT_H
