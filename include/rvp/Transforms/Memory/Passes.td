//===- Passes.td - Buffers, layouts and the arena ----------*- tablegen -*-===//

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
    Each input, output and `ml_program.global` becomes a memref argument of the
    entry function, with an `rvp.port` that says which it is. An integer that C has no
    type for, such as `i48`, is held in the next wider one.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::bufferization::BufferizationDialect",
    "mlir::linalg::LinalgDialect", "mlir::memref::MemRefDialect",
    "mlir::tensor::TensorDialect",
                           "rvp::RVPDialect"];
}

def PinBuffers : Pass<"rvp-pin-buffers", "mlir::ModuleOp"> {
  let summary = "Give each buffer that flows through control one address";
  let description = [{
    A buffer that a loop carries or a branch yields is copied into a buffer of
    its own, so that every address is known at compile time. That is right only
    straight after bufferization, while nothing writes a buffer once it has been
    yielded. A buffer of dynamic size is refused.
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

def ShiftState : Pass<"rvp-shift-state", "mlir::ModuleOp"> {
  let summary = "Move a streaming model's state once";
  let description = [{
    A state that is copied to the start of a buffer and later back, and loses
    its first bytes on either way, becomes that buffer. One `rvp.move` then does
    the work of both copies.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "rvp::RVPDialect"];
}

def PlanBands : Pass<"rvp-plan-bands", "mlir::ModuleOp"> {
  let summary = "Choose which layers run together, a few rows at a time";
  let description = [{
    Does nothing unless the module's `rvp.target` limits RAM and whole tensors
    would pass the limit. A shortest path over the cuts between layers then
    finds the segments that fit for the fewest instructions, and each of their
    ops gets an `rvp.band`. If none fit, it finds those with the lowest peak.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::memref::MemRefDialect", "rvp::RVPDialect"];
}

def PlanTiles : Pass<"rvp-plan-tiles", "mlir::ModuleOp"> {
  let summary = "Choose buffer layouts and register tiles";
  let description = [{
    Minimises instructions plus a price for each byte of flash, and changes the
    price until the estimate fits the budgets. Buffers get their layouts here,
    with the copies and border fills that those need. The tile is recorded on
    each `rvp.conv` as its `plan`.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::memref::MemRefDialect",
                           "rvp::RVPDialect"];
}

def FormBands : Pass<"rvp-form-bands", "mlir::ModuleOp"> {
  let summary = "Make the ops of each segment take turns";
  let description = [{
    Each op with an `rvp.band` is tiled through its `TilingInterface`, and
    becomes a region of one `rvp.bands`. A band runs when a later op needs its
    result. A buffer that only the segment uses shrinks to a window of rows,
    which `rvp.move` shifts when a band would pass its end.
  }];
  let dependentDialects = ["mlir::affine::AffineDialect",
                           "mlir::arith::ArithDialect",
                           "mlir::memref::MemRefDialect", "rvp::RVPDialect"];
}

def PlanArena : Pass<"rvp-plan-arena", "mlir::ModuleOp"> {
  let summary = "Give every buffer an offset in the arena";
  let description = [{
    The entry function then takes only the arena, and each buffer is a view of
    that. State comes first, and a further function resets it. The other buffers
    share the rest by lifetime, and an elementwise result lies over a dying operand of the same layout. In bands, a result lies over the rows
    that have been read. What does not fit the first bank goes to the others.
    The module's `rvp.program` gets the place of
    each input and output.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::linalg::LinalgDialect",
    "mlir::memref::MemRefDialect", "rvp::RVPDialect"];
}

def VerifyArena : Pass<"rvp-verify-arena", "mlir::ModuleOp"> {
  let summary = "Prove that the arena plan overwrites no live byte";
  let description = [{
    Replays the entry function, turn by turn, on bytes that say which buffer
    wrote them last. Fails if an op, or the caller, would read another's.
  }];
}

def OutlineRegions : Pass<"rvp-outline-regions", "mlir::ModuleOp"> {
  let summary = "Make a function of each layer's ops, and mark its call";
  let description = [{
    Each function takes the arena and any scalars that it needs. The entry
    function keeps the loops and branches round layers, and an `rvp.marker`
    before each call. `rvp.program` gets a region for each layer that does work.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
}

#endif // RVP_TRANSFORMS_MEMORY_PASSES_TD
