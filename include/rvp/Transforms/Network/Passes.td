//===- Passes.td - Form contractions and their epilogues ---*- tablegen -*-===//

#ifndef RVP_TRANSFORMS_NETWORK_PASSES_TD
#define RVP_TRANSFORMS_NETWORK_PASSES_TD

include "mlir/Pass/PassBase.td"

def QuantizeEdges : Pass<"rvp-quantize-edges", "mlir::func::FuncOp"> {
  let summary = "Take and give the integers behind float edges";
  let description = [{
    If the module's `rvp.target` asks for it, an argument that is only quantised
    and a result that is only dequantised become the integers, with their
    `rvp.scale` and `rvp.zero_point`.
  }];
  let dependentDialects = ["mlir::tensor::TensorDialect"];
}

def SplitHalfwords : Pass<"rvp-split-halfwords", "mlir::func::FuncOp"> {
  let summary = "Multiply halfwords by bytes, a byte at a time";
  let description = [{
    Where each weight serves few outputs, the input becomes a plane of high and
    one of low bytes. The byte dots then take the weights as they are stored.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
      "mlir::tensor::TensorDialect"];
}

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

def DropChannels : Pass<"rvp-drop-channels", "mlir::func::FuncOp"> {
  let summary = "Remove dead and constant channels";
  let description = [{
    A channel goes if only zero weights read it, or if its bounds meet, so that
    its readers can have it in their biases. Channels are followed through
    depthwise and elementwise layers, pools, pads, slices, concatenations and
    flattening. What is left is rounded up to four.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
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

def ShortenEpilogues : Pass<"rvp-shorten-epilogues", "mlir::func::FuncOp"> {
  let summary = "Fit one multiply to each channel, or one table to all";
  let description = [{
    Searches each channel for a high multiply and two offsets that step up at
    the same sums as its epilogue. If every channel has them, a tile can clamp
    its results in pairs and store four at once. Where an epilogue ends in a
    table and its sums are few, a longer table does the clamp too.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "rvp::RVPDialect"];
}

def NarrowState : Pass<"rvp-narrow-state", "mlir::ModuleOp"> {
  let summary = "Keep a state in the type that its reader wants";
  let description = [{
    A variable that is only read through a function to a narrower type stores
    the result of that function. A float state between quantised layers so
    becomes bytes.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
      "mlir::linalg::LinalgDialect", "mlir::tensor::TensorDialect"];
}

def QuantizeBits : Pass<"rvp-quantize-bits", "mlir::func::FuncOp"> {
  let summary = "Quantise floats with integer arithmetic, where there is no FPU";
  let description = [{
    A function from `f32` to at most 256 integers that is proved never to fall
    is a list of steps, which are found by running it. The code estimates the
    step from the float's bits, and corrects that by one comparison with the
    list.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
      "mlir::tensor::TensorDialect"];
}

def TabulateChannels : Pass<"rvp-tabulate-channels", "mlir::func::FuncOp"> {
  let summary = "Look up a function of one byte and one channel";
  let description = [{
    A multiply and an add by channel, or a PReLU however it is spelled, becomes
    256 bytes for each channel, where the tensor has enough pixels to pay for
    them.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
      "mlir::tensor::TensorDialect"];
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

def AddSideInputs : Pass<"rvp-add-side-inputs", "mlir::func::FuncOp"> {
  let summary = "Give contractions a second input for their epilogue";
  let description = [{
    A residual add of bytes joins the `rvp.conv` before it. A filter whose zero
    point takes its weights past a byte gets one sum of the inputs for each
    pixel, in place of a second dot for each channel.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
      "mlir::tensor::TensorDialect", "rvp::RVPDialect"];
}

def NarrowFloats : Pass<"rvp-narrow-floats", "mlir::func::FuncOp"> {
  let summary = "Store float weights as halves";
  let description = [{
    In a model whose file compresses its weights, or where flash is short, an
    `f32` constant that halves hold exactly is stored so, and widened in
    registers.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

#endif // RVP_TRANSFORMS_NETWORK_PASSES_TD
