//===- Passes.td - Form contractions and their epilogues ---*- tablegen -*-===//

#ifndef RVP_TRANSFORMS_NETWORK_PASSES_TD
#define RVP_TRANSFORMS_NETWORK_PASSES_TD

include "mlir/Pass/PassBase.td"

def FormContractions : Pass<"rvp-form-contractions", "mlir::ModuleOp"> {
  let summary = "Turn each integer contraction into one rvp.conv";
  let description = [{
    Recognises a `linalg.generic` that sums 8- or 16-bit values or their
    products by its indexing maps and its body, never by the op that it came
    from. The `tensor.pad` before it, its bias, and the elementwise ops after it
    become part of the op. A sum that does not match stays, with the reason on
    its `rvp.layer`.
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
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "rvp::RVPDialect"];
}

def SelectRequantization
    : Pass<"rvp-select-requantization", "mlir::ModuleOp"> {
  let summary = "Give each rvp.conv its cheapest exact epilogue";
  let description = [{
    Replaces `rvp.requantize`, the zero point and the clamp by three to five
    P operations, or by a branch-free scalar form. A form is used only where the
    channel's shifts and the range of its sums prove it exact. Whatever follows
    the first byte becomes one table.
  }];
  let dependentDialects = ["rvp::RVPDialect", "mlir::arith::ArithDialect"];
}

def LowerRequantize : Pass<"rvp-lower-requantize", "mlir::func::FuncOp"> {
  let summary = "Lower rvp.requantize to its cheapest exact form";
  let description = [{
    Chooses by the proved ranges of the operands, and by the clamp that follows:

    | Form | Where |
    | --- | --- |
    | Q31 or high multiply, then a rounding shift or a second multiply | packed |
    | 32-bit multiply, add and shift | the product fits a word |
    | high multiply of the value shifted left | scalar RV32 |
    | 64-bit arithmetic | otherwise |

    The epilogue of an `rvp.conv` is left alone.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "rvp::RVPDialect"];
}

#endif // RVP_TRANSFORMS_NETWORK_PASSES_TD
