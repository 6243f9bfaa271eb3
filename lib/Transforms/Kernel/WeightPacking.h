//===- WeightPacking.h - Constants in the order of reading ------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_KERNEL_WEIGHTPACKING_H
#define RVP_LIB_TRANSFORMS_KERNEL_WEIGHTPACKING_H

#include "rvp/Codegen/Contraction/ConvAnalysis.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Dialect/RVP/WeightLayout.h"
#include "rvp/Target/Target.h"

namespace rvp {

/// Returns the bytes that `op` stands for.
std::vector<char> packWeights(PackedWeightsOp op);

/// Builds the code of `op`, given the addresses of its operands.
void buildFilterPacking(mlir::ImplicitLocOpBuilder &builder, PackFilterOp op,
                        const Target &target, mlir::Value filter,
                        mlir::Value tables);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_KERNEL_WEIGHTPACKING_H
