//===- Passes.td - Make generics cheaper -------------------*- tablegen -*-===//

#ifndef RVP_TRANSFORMS_SIMPLIFY_PASSES_TD
#define RVP_TRANSFORMS_SIMPLIFY_PASSES_TD

include "mlir/Pass/PassBase.td"

def FoldConstants : Pass<"rvp-fold-constants", "mlir::func::FuncOp"> {
  let summary = "Compute constant subgraphs, and inline uniform operands";
  let description = [{
    Generics, slices, pads and concatenations of constants become constants,
    unless the result is much larger than what it is made from: a broadcast or
    a fill is never stored. An input that holds one value throughout moves into
    the body that reads it, except for a factor of a reduction.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::tensor::TensorDialect"];
}

def FoldQuantization : Pass<"rvp-fold-quantization", "mlir::func::FuncOp"> {
  let summary = "Work on the bytes that floats were dequantised from";
  let description = [{
    Slices, pads, concatenations and maximum pools between a function from
    bytes to `f32` and one back work on the bytes, and the two functions become
    one table.

    A float sum of products of such values, or of constants that are multiples
    of a scale, becomes a sum of integers that is scaled once. That needs a
    proof that no float operation rounded, as with scales that are powers of
    two, or `fastmath<reassoc>` on the multiply and the add.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::tensor::TensorDialect"];
}

def ShareDuplicates : Pass<"rvp-share-duplicates", "mlir::func::FuncOp"> {
  let summary = "Merge equal ops that have no region";
  let description = [{
    A `cse` within each block that leaves generics apart. Each so keeps its
    layer, and the time stays linear: `cse` compares the bodies of all generics
    that have the same operands with one another.
  }];
}

def FuseElementwise : Pass<"rvp-fuse-elementwise", "mlir::func::FuncOp"> {
  let summary = "Fuse elementwise generics into the generic that reads them";
  let description = [{
    Fuses where that saves a store and a load and repeats no work, also into a
    reduction that would otherwise read a wide temporary. Reshapes move out of
    the way. A widening op moves past slices, and a narrowing one before a
    concatenation, so that the two meet. The fused op is in the layers of both.
  }];
  let dependentDialects = ["mlir::affine::AffineDialect",
                           "mlir::tensor::TensorDialect",
                           "rvp::RVPDialect"];
}

def FitLinearForms : Pass<"rvp-fit-linear-forms", "mlir::func::FuncOp"> {
  let summary = "Replace a quantized add or subtract by one scaled sum";
  let description = [{
    A byte that is computed from two bytes becomes
    `clamp((a * A + b * B + C) >> s)`, where constants exist that give the same
    result for all 65,536 pairs. Each byte is read as signed or unsigned, so
    that flips of the top bit vanish. The body is judged by its results, not by
    its ops. Scales that put many sums almost on a tie, such as 2.4 and 2.1,
    have no such form and keep their rescales.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def Tabulate : Pass<"rvp-tabulate", "mlir::func::FuncOp"> {
  let summary = "Replace functions of one byte by tables";
  let description = [{
    Whatever depends only on one integer with at most 256 values is evaluated
    for each of them. It becomes a constant, a multiply and add, or a clamp if
    it is one. Otherwise it becomes a `tensor.extract` from a constant, where the
    instructions saved are worth the table's bytes.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::tensor::TensorDialect"];
}

def NarrowArithmetic : Pass<"rvp-narrow-arithmetic", "mlir::func::FuncOp"> {
  let summary = "Simplify arithmetic by proved ranges";
  let description = [{
    In the bodies of generics, computes on `i32` what does not need `i64`,
    merges clamps, erases those that change nothing, and moves flips of a byte's
    top bit into zero points. A clamp of an `f32` to the largest numbers goes
    where no infinity can reach it, or where its users cannot tell.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def HoistBroadcasts : Pass<"rvp-hoist-broadcasts", "mlir::func::FuncOp"> {
  let summary = "Compute on a broadcast operand before it is broadcast";
  let description = [{
    Arithmetic that outer loops would repeat moves into a smaller generic. On
    constants, `rvp-fold-constants` then removes that too.
  }];
  let dependentDialects = ["mlir::tensor::TensorDialect"];
}

#endif // RVP_TRANSFORMS_SIMPLIFY_PASSES_TD
