//===- ConvAnalysis.h - Facts about an rvp.conv -----------------*- C++ -*-===//

#ifndef RVP_CODEGEN_CONTRACTION_CONVANALYSIS_H
#define RVP_CODEGEN_CONTRACTION_CONVANALYSIS_H

#include "rvp/Analysis/ConvValues.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"

namespace rvp {

/// Returns the leading ops of the epilogue that can run on all lanes at once.
/// The rest need only the result of the last of them.
llvm::SmallVector<mlir::Operation *> getRegisterStage(ConvOp op);

/// Returns all of the op's problem but for its strides.
ConvProblem describeConv(ConvOp op, const CodegenOptions &options);

/// Where the elements of a buffer lie.
struct Layout {
  /// In elements.
  llvm::SmallVector<int64_t, 4> strides;
  /// The first element's place after an address aligned to a register, if
  /// known.
  std::optional<int64_t> offset;
  /// Whether a register's worth of bytes after the buffer may be read.
  bool hasSlack = false;

  static Layout of(mlir::Value buffer, const Target &target);
};

/// Returns the bytes by which each coordinate of `map` moves in a buffer, and
/// in `offset` the bytes to the origin.
AxisValues getByteStrides(mlir::AffineMap map, mlir::ShapedType type,
                          const Layout &layout, int64_t *offset = nullptr);

/// Completes `problem` with the layouts of the operands of `op`.
ConvProblem withLayouts(ConvProblem problem, ConvOp op, const Layout &input,
                        const Layout &output, const Layout &side = {});

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_CONVANALYSIS_H
