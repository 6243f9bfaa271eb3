//===- Passes.td - Buffers, the arena and regions -------------------------===//

#ifndef RVP_TRANSFORMS_MEMORY_PASSES_TD
#define RVP_TRANSFORMS_MEMORY_PASSES_TD

include "mlir/Pass/PassBase.td"

def DecomposeTensorOps : Pass<"rvp-decompose-tensor-ops", "mlir::ModuleOp"> {
  let summary = "Rewrite tensor ops that bufferize badly or not at all";
  let description = [{
    A pad becomes an inserted slice and fills of the border alone. A select
    between two tensors becomes an `scf.if`. A concatenation stays whole,
    because One-Shot Bufferize takes cubic time on a chain of inserted slices.
  }];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::linalg::LinalgDialect", "mlir::scf::SCFDialect", "mlir::tensor::TensorDialect"];
}

def AssignDestinations : Pass<"rvp-assign-destinations", "mlir::ModuleOp"> {
  let summary = "Give each result a destination of its own";
  let description = [{
    After this pass no two results share a buffer and no elementwise op runs in
    place, so each result can be given its own layout. A fill that starts a
    reduction is repeated just before each reduction that it starts. Reusing
    memory is left to `rvp-plan-arena`.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::bufferization::BufferizationDialect",
    "mlir::linalg::LinalgDialect"];
}

def BindEntry : Pass<"rvp-bind-entry", "mlir::ModuleOp"> {
  let summary = "Turn arguments, results and mutable globals into buffers";
  let description = [{
    The entry function loses its signature, which `rvp.inputs` and `rvp.outputs`
    record. Each input and output becomes a `memref.alloc` that carries its
    position as `rvp.input` or `rvp.output`. Each `ml_program.global` becomes
    one that carries its first value as `rvp.state`. An integer that C has no
    type for, such as `i48`, is held in the next wider one.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::bufferization::BufferizationDialect",
    "mlir::linalg::LinalgDialect", "mlir::memref::MemRefDialect",
    "mlir::tensor::TensorDialect"];
}

def HoistBuffers : Pass<"rvp-hoist-buffers", "mlir::ModuleOp"> {
  let summary = "Move every allocation to the top of the entry function";
  let description = [{
    A buffer that a loop carries, a branch yields or a select picks is copied
    into a buffer of its own, so that every address is known at compile time. A
    buffer of dynamic size is refused.
  }];
  let dependentDialects = ["mlir::memref::MemRefDialect",
                           "mlir::scf::SCFDialect"];
}

def ForwardCopies : Pass<"rvp-forward-copies", "mlir::ModuleOp"> {
  let summary = "Compute a value where it would be copied to";
  let description = [{
    Replaces the source of a `memref.copy` by its target, where nothing can tell
    the difference. Producers then write straight into outputs, states,
    concatenations and padded tensors.
  }];
}

def ExpandCopies : Pass<"rvp-expand-copies", "mlir::ModuleOp"> {
  let summary = "Rewrite memref.copy as linalg.generic";
  let dependentDialects = ["mlir::linalg::LinalgDialect"];
}

def FormRegions : Pass<"rvp-form-regions", "mlir::ModuleOp"> {
  let summary = "Number the runs of ops that belong to one layer";
  let description = [{
    Sets `rvp.region` on each op of the entry function that does work. An op
    without a layer joins the layer that it moves data for, or else is named
    after itself. A scalar that crosses between regions goes through a buffer.
  }];
  let dependentDialects = ["mlir::memref::MemRefDialect"];
}

def PlanArena : Pass<"rvp-plan-arena", "mlir::ModuleOp"> {
  let summary = "Give every buffer an offset in the arena";
  let description = [{
    Sets `rvp.offset` on each allocation and `rvp.live_bytes` on each op that
    does work. State comes first. The other buffers share the rest by lifetime,
    and an elementwise result lies over a dying operand of the same layout.
  }];
  let dependentDialects = ["mlir::memref::MemRefDialect"];
}

def OutlineRegions : Pass<"rvp-outline-regions", "mlir::ModuleOp"> {
  let summary = "Replace the entry function by a function for each region";
  let description = [{
    Each function takes the arena, and its buffers are views of that. A further
    function resets the state. The module attribute `rvp.program` lists them,
    with the place of each input and output.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::linalg::LinalgDialect",
    "mlir::memref::MemRefDialect"];
}

#endif // RVP_TRANSFORMS_MEMORY_PASSES_TD
