//===- Passes.td - Loops over pointers and registers -------*- tablegen -*-===//

#ifndef RVP_TRANSFORMS_KERNEL_PASSES_TD
#define RVP_TRANSFORMS_KERNEL_PASSES_TD

include "mlir/Pass/PassBase.td"

def Tile : Pass<"rvp-tile", "mlir::ModuleOp"> {
  let summary = "Cut each rvp.conv into the register tiles of its plan";
  let description = [{
    Each op becomes an `rvp.launch` of a kernel: `rvp.loop` ops round
    straight-line `vector.contract` ops, or scalar multiplies. Its weights become
    an op that says in which order the kernel reads them. Layers of one shape
    share a kernel.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::func::FuncDialect",
    "mlir::memref::MemRefDialect", "mlir::vector::VectorDialect",
                           "rvp::RVPDialect"];
}

def PackWeights : Pass<"rvp-pack-weights", "mlir::ModuleOp"> {
  let summary = "Put weights, biases and multipliers in a kernel's order";
  let description = [{
    `rvp.packed_weights` becomes a constant, and `rvp.pack_filter` a kernel that
    writes the same bytes at run time.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::func::FuncDialect",
    "mlir::memref::MemRefDialect", "mlir::vector::VectorDialect",
                           "rvp::RVPDialect"];
}

def PlacePointers : Pass<"rvp-place-pointers", "mlir::ModuleOp"> {
  let summary = "Move pointers so that every offset fits an instruction";
  let description = [{
    An `rvp.loop` becomes an `scf.while` that ends on a pointer, and an
    `rvp.launch` a call. Each argument of a kernel that is only loaded from,
    stored to and passed to loops stays in one register, which moves whenever an
    access is out of reach.
  }];
  let dependentDialects = ["mlir::func::FuncDialect", "mlir::scf::SCFDialect",
                           "rvp::RVPDialect"];
}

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

    The function's `rvp.work` gets the unrolling of its costliest op, and why
    that op has no packed form.
  }];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::memref::MemRefDialect", "mlir::scf::SCFDialect",
    "mlir::vector::VectorDialect", "rvp::RVPDialect"];
}

def LowerBands : Pass<"rvp-lower-bands", "mlir::ModuleOp"> {
  let summary = "Run the turns of each rvp.bands from a table";
  let description = [{
    The schedule becomes a constant, and the op one loop round a switch. Each
    `rvp.move` becomes a loop over whole registers.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect",
                           "mlir::scf::SCFDialect", "rvp::RVPDialect"];
}

def ReportRegions : Pass<"rvp-report-regions", "mlir::ModuleOp"> {
  let summary = "Record which regions are packed, and why others are not";
  let description = [{
    Runs once P operations are selected, and completes `rvp.program`. A region is
    packed if the loop or launch that runs the most ops uses P. On the packed
    path, each region that stays scalar gets a remark.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
}

def Schedule : Pass<"rvp-schedule", "mlir::ModuleOp"> {
  let summary = "Keep loads and multiplies in kernels away from their uses";
  let description = [{
    LLVM's scheduler would spill a register tile, so it is off, and this
    pass orders each block for the core's latencies and units. An op goes early
    only if the block still fits the registers.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
}

#endif // RVP_TRANSFORMS_KERNEL_PASSES_TD
