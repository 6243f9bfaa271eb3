//===- Passes.td - Register tiles for contractions ------------------------===//

#ifndef RVP_TRANSFORMS_CONTRACTION_PASSES_TD
#define RVP_TRANSFORMS_CONTRACTION_PASSES_TD

include "mlir/Pass/PassBase.td"

def FormContractions : Pass<"rvp-form-contractions", "mlir::ModuleOp"> {
  let summary = "Turn each integer contraction into one rvp.conv";
  let description = [{
    Recognises a `linalg.generic` that sums 8- or 16-bit values or their
    products by its indexing maps and its body, never by the op that it came
    from. The `tensor.pad` before it, its bias, and the elementwise ops after it
    become part of the op. A sum that does not match stays, with the reason in
    `rvp.reason`.
  }];
  let dependentDialects = ["rvp::RVPDialect", "mlir::arith::ArithDialect",
                           "mlir::tensor::TensorDialect"];
}

def FlipActivations : Pass<"rvp-flip-activations", "mlir::ModuleOp"> {
  let summary = "Keep inner int8 tensors as q + 128";
  let description = [{
    After a ReLU with zero point -128 the unsigned value needs no add, and
    padding with it is 0. Contractions read such a tensor with the
    signed-by-unsigned dot, ops that move or compare bytes pass it on, and all
    others get an `xori` that later passes absorb. Arguments and results of the
    function are never flipped.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def SelectRequantization
    : Pass<"rvp-select-requantization", "mlir::ModuleOp"> {
  let summary = "Give each rvp.conv its cheapest exact epilogue";
  let description = [{
    Replaces `tosa.apply_scale`, the zero point and the clamp by three to five
    P operations, or by a branch-free scalar form. A form is used only where the
    channel's shifts and the range of its sums prove it exact. Whatever follows
    the first byte becomes one table.
  }];
  let dependentDialects = ["rvp::RVPDialect", "mlir::arith::ArithDialect"];
}

def Tile : Pass<"rvp-tile", "mlir::ModuleOp"> {
  let summary = "Choose buffer layouts and register tiles";
  let description = [{
    Minimises instructions plus a price for each byte of flash, and changes the
    price until the estimate fits the budgets. Buffers get their layouts here,
    with the copies and border fills that those need. The tile is recorded on
    each `rvp.conv` as `rvp.plan`.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::memref::MemRefDialect"];
  let options = [
    Option<"maxFlash", "max-flash", "int64_t", "0",
           "Bytes of code and constants, or 0 for no budget">,
    Option<"maxRam", "max-ram", "int64_t", "0",
           "Bytes of arena and stack, or 0 for no budget">,
  ];
}

def VectorizeContractions
    : Pass<"rvp-vectorize-contractions", "mlir::ModuleOp"> {
  let summary = "Turn each planned rvp.conv into a call of a kernel";
  let description = [{
    A kernel is loops over pointers round straight-line `vector.contract` ops,
    or scalar multiplies, on one register tile. Its weights, biases and
    multipliers are packed in the order in which it reads them. Layers of one
    shape share a kernel.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::func::FuncDialect",
                           "mlir::memref::MemRefDialect",
                           "mlir::scf::SCFDialect",
                           "mlir::vector::VectorDialect"];
}

def Schedule : Pass<"rvp-schedule", "mlir::ModuleOp"> {
  let summary = "Keep loads and multiplies in kernels away from their uses";
  let description = [{
    LLVM's scheduler would spill a register tile, so it is off, and this pass
    fills the cycle after a load or a multiply with a later op that is ready.
  }];
}

#endif // RVP_TRANSFORMS_CONTRACTION_PASSES_TD
