//===- Startup.h - The program round a model, for simulators ----*- C++ -*-===//

#ifndef RVP_LIB_EMIT_STARTUP_H
#define RVP_LIB_EMIT_STARTUP_H

#include "rvp/Emit/Emit.h"

namespace rvp {

/// Returns the assembly of a machine-mode program that runs the model once and
/// prints its outputs through HTIF.
std::string getStartupAssembly(const CompiledModel &model);

} // namespace rvp

#endif // RVP_LIB_EMIT_STARTUP_H
