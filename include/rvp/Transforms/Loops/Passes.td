//===- Passes.td - Loops for what is no contraction -----------------------===//

#ifndef RVP_TRANSFORMS_LOOPS_PASSES_TD
#define RVP_TRANSFORMS_LOOPS_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerLoops : Pass<"rvp-lower-loops", "mlir::ModuleOp"> {
  let summary = "Order, vectorize and unroll the loops of each linalg op";
  let description = [{
    Each op becomes loops over pointers with constant offsets. Dimensions that
    are contiguous in every operand become one. A cost model then picks the
    innermost loop, the unrolling, and whether to work on a register of elements
    at a time: copies and fills can on any core, and 8- and 16-bit sums, minima
    and maxima can with P.

    A reduction keeps its order and stays in a register, which starts from the
    value of the fill before it. What does not change in a loop is computed
    outside it. Ops with dynamic shapes or strides get upstream's plain loops.

    The function gets the unrolling of its costliest op as `rvp.tile`, and as
    `rvp.reason` why that op has no packed form.
  }];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect",
    "mlir::vector::VectorDialect", "rvp::RVPDialect"];
}

def ReportRegions : Pass<"rvp-report-regions", "mlir::ModuleOp"> {
  let summary = "Record which regions are packed, and why others are not";
  let description = [{
    Runs once P operations are selected, and completes `rvp.program`. On the
    packed path, each region that stays scalar gets a remark.
  }];
}

#endif // RVP_TRANSFORMS_LOOPS_PASSES_TD
