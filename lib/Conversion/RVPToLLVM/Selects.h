//===- Selects.h - Compute only the chosen side of a select -----*- C++ -*-===//

#ifndef RVP_LIB_CONVERSION_RVPTOLLVM_SELECTS_H
#define RVP_LIB_CONVERSION_RVPTOLLVM_SELECTS_H

#include "mlir/IR/BuiltinOps.h"

namespace rvp {

/// Turns a scalar select into a branch, where instructions of P serve only one
/// of its sides. LLVM does that for its own instructions, but never moves
/// inline assembly.
void branchOnSelects(mlir::ModuleOp module);

} // namespace rvp

#endif // RVP_LIB_CONVERSION_RVPTOLLVM_SELECTS_H
