//===- Elementary.h - The runtime's functions, at compile time --*- C++ -*-===//

#ifndef RVP_LIB_ANALYSIS_ELEMENTARY_H
#define RVP_LIB_ANALYSIS_ELEMENTARY_H

#include "mlir/IR/Operation.h"

namespace rvp {

/// Returns the function of the runtime that the math op `op` becomes on floats
/// of type `F`, or null. Folding with it changes no bit of a result.
template <typename F>
F (*getElementaryFunction(mlir::Operation *op))(F);

} // namespace rvp

#endif // RVP_LIB_ANALYSIS_ELEMENTARY_H
