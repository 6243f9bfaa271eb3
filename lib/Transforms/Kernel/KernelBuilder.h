//===- KernelBuilder.h - A tile program as IR -------------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_KERNEL_KERNELBUILDER_H
#define RVP_LIB_TRANSFORMS_KERNEL_KERNELBUILDER_H

#include "rvp/Codegen/Contraction/ConvAnalysis.h"
#include "rvp/Codegen/Contraction/TileProgram.h"

namespace rvp {

/// The addresses that a kernel works on. Those that it does not need are null.
struct KernelArguments {
  /// By PointerId. Those of the op's operands are of their origins.
  std::array<mlir::Value, kNumPointers> pointers;
  /// The epilogue's table, and the RAM that weights are expanded into.
  mlir::Value lookup, scratch;
};

/// Builds the loops and steps of `program`.
void buildKernel(mlir::ImplicitLocOpBuilder &builder, ConvOp op,
                 const ConvProblem &problem, const TileProgram &program,
                 const KernelArguments &arguments);

/// Returns `acc` plus the dot products of the rows of `lhs` and `rhs`.
mlir::Value buildDot(mlir::ImplicitLocOpBuilder &builder, mlir::Value acc,
                     mlir::Value lhs, bool lhsUnsigned, mlir::Value rhs,
                     bool rhsUnsigned);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_KERNEL_KERNELBUILDER_H
