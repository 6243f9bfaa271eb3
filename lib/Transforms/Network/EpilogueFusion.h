//===- EpilogueFusion.h - Fuse the users of a contraction -------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_EPILOGUEFUSION_H
#define RVP_LIB_TRANSFORMS_NETWORK_EPILOGUEFUSION_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "rvp/Dialect/RVP/RVPOps.h"

namespace rvp {

/// Returns the element of `tensor` for each channel of `op`, if it is constant
/// and the same for all pixels. `map` takes (n, y, x, g, o) to its indices.
std::optional<llvm::SmallVector<int64_t>>
getValuesByChannel(ConvOp op, mlir::Value tensor, mlir::AffineMap map);

/// Fuses the only user of `op` into its epilogue, if that is a reshape or an
/// elementwise op whose other operands depend on the channel alone.
bool fuseUser(mlir::RewriterBase &rewriter, ConvOp op);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_EPILOGUEFUSION_H
