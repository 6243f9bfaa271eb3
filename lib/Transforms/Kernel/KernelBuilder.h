//===- KernelBuilder.h - A tile program as IR -------------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_KERNEL_KERNELBUILDER_H
#define RVP_LIB_TRANSFORMS_KERNEL_KERNELBUILDER_H

#include "rvp/Codegen/Contraction/ConvAnalysis.h"
#include "rvp/Codegen/Contraction/TileProgram.h"

namespace rvp {

/// Builds the loops and steps of `program`. `arguments` are the addresses of
/// the input's origin, the packed weights, the table if the epilogue of `op`
/// has one, and the output's origin.
void buildKernel(mlir::ImplicitLocOpBuilder &builder, ConvOp op,
                 const ConvProblem &problem, const TileProgram &program,
                 mlir::ValueRange arguments);

/// Returns `acc` plus the dot products of the rows of `lhs` and `rhs`.
mlir::Value buildDot(mlir::ImplicitLocOpBuilder &builder, mlir::Value acc,
                     mlir::Value lhs, bool lhsUnsigned, mlir::Value rhs,
                     bool rhsUnsigned);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_KERNEL_KERNELBUILDER_H
