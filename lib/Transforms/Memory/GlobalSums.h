//===- GlobalSums.h - Let a global pool take its input in bands -*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_MEMORY_GLOBALSUMS_H
#define RVP_LIB_TRANSFORMS_MEMORY_GLOBALSUMS_H

#include "rvp/Dialect/RVP/RVPOps.h"

namespace rvp {

/// Whether `op` adds up whole planes, in a way that `splitSum` can rewrite.
bool isGlobalSum(ConvOp op);

/// Replaces such an op by a linalg reduction into words, which can run a few
/// rows at a time, and an op for its epilogue.
void splitSum(ConvOp op);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_MEMORY_GLOBALSUMS_H
