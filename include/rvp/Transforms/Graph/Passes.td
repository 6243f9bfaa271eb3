//===- Passes.td - Passes on the graph of tensors -------------------------===//

#ifndef RVP_TRANSFORMS_GRAPH_PASSES_TD
#define RVP_TRANSFORMS_GRAPH_PASSES_TD

include "mlir/Pass/PassBase.td"

//===----------------------------------------------------------------------===//
// Import
//===----------------------------------------------------------------------===//

def PrepareEntry : Pass<"rvp-prepare-entry", "mlir::ModuleOp"> {
  let summary = "Leave one checked function with static shapes";
  let description = [{
    Chooses the entry function, inlines what it calls and erases the other
    functions. A leading dimension of unknown size becomes 1, and shapes are
    inferred again. `dense_resource` constants become dense ones, quantized
    types become their storage types, and unsigned arguments and results get
    `rvp.unsigned`.

    Each op that is not yet part of a layer becomes one, named by its location
    or else by its kind and ordinal, as in `conv2d_0`. Ops of one name are one
    layer. `rvp.unfinished` lists the layers whose last transpose may merge with
    a later one; their regions report no result.

    All that cannot be compiled is refused in one error, with a line for each
    layer: dynamic shapes, missing resources, unknown ops and types, and sizes
    over the limits.
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "The function to compile; by default `main`, or the only public one">
  ];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::tensor::TensorDialect",
                           "mlir::tosa::TosaDialect"];
}

def LowerTosa : Pass<"rvp-lower-tosa", "mlir::ModuleOp"> {
  let summary = "Lower TOSA to linalg, tensor, arith, scf and ml_program";
  let description = [{
    Runs upstream's conversions, and covers what they leave out or get wrong:
    `rescale`, `scatter`, `resize` and the extremes of floats.
    `tosa.apply_scale` stays whole. `i4` and `i48` tensors are widened to `i8`
    and `i64`. Whatever has no lowering is refused in one error.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::index::IndexDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::math::MathDialect",
                           "mlir::ml_program::MLProgramDialect",
                           "mlir::scf::SCFDialect",
                           "mlir::tensor::TensorDialect"];
}

def MakeSignless : Pass<"rvp-make-signless", "mlir::func::FuncOp"> {
  let summary = "Replace signed and unsigned integer types by signless ones";
  let description = [{
    After TOSA is lowered, the ops alone say how an integer is read. The casts
    between `ui8` and `i8` that the lowering leaves are erased.
  }];
}

def Generalize : Pass<"rvp-generalize", "mlir::func::FuncOp"> {
  let summary = "Turn every op that computes a tensor into linalg.generic";
  let description = [{
    Covers named linalg ops, softmax, pack and unpack, arith and math on
    tensors, and `tensor.generate`, `splat`, `bitcast` and `reshape`.
  }];
  let dependentDialects = ["mlir::affine::AffineDialect",
                           "mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::math::MathDialect",
                           "mlir::tensor::TensorDialect"];
}

def ClampIndices : Pass<"rvp-clamp-indices", "mlir::func::FuncOp"> {
  let summary = "Keep every run-time index inside its tensor";
  let description = [{
    Bare metal has nowhere to report a bad index to. Unless its range is proved,
    the index of an element, and the offset and stride of a slice, are clamped
    so that all of the access lies inside the tensor.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def DropUnitDims : Pass<"rvp-drop-unit-dims", "mlir::func::FuncOp"> {
  let summary = "Drop dimensions of size 1";
  let description = [{
    Applies to generics, pads, slices and concatenations, so that the reshapes
    between them cancel. Any run of reshapes becomes at most two.
  }];
  let dependentDialects = ["mlir::affine::AffineDialect",
                           "mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::tensor::TensorDialect"];
}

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

def ShareDuplicates : Pass<"rvp-share-duplicates", "mlir::func::FuncOp"> {
  let summary = "Merge equal ops that have no region";
  let description = [{
    A `cse` within each block that leaves generics apart. Each so keeps its
    layer, and the time stays linear: `cse` compares the bodies of all generics
    that have the same operands with one another.
  }];
}

//===----------------------------------------------------------------------===//
// Simplification
//===----------------------------------------------------------------------===//

def FuseElementwise : Pass<"rvp-fuse-elementwise", "mlir::func::FuncOp"> {
  let summary = "Fuse elementwise generics into the generic that reads them";
  let description = [{
    Fuses where that saves a store and a load and repeats no work, also into a
    reduction that would otherwise read a wide temporary. Reshapes move out of
    the way. A widening op moves past slices, and a narrowing one before a
    concatenation, so that the two meet. The fused op is in the layers of both.
  }];
  let dependentDialects = ["mlir::affine::AffineDialect",
                           "mlir::tensor::TensorDialect"];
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
  let summary = "Simplify integer arithmetic by proved ranges";
  let description = [{
    In the bodies of generics, computes on `i32` what does not need `i64`,
    merges clamps, erases those that change nothing, and moves flips of a byte's
    top bit into zero points.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def LowerApplyScale : Pass<"rvp-lower-apply-scale", "mlir::func::FuncOp"> {
  let summary = "Lower tosa.apply_scale to its cheapest exact form";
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

def HoistBroadcasts : Pass<"rvp-hoist-broadcasts", "mlir::func::FuncOp"> {
  let summary = "Compute on a broadcast operand before it is broadcast";
  let description = [{
    Arithmetic that outer loops would repeat moves into a smaller generic. On
    constants, `rvp-fold-constants` then removes that too.
  }];
  let dependentDialects = ["mlir::tensor::TensorDialect"];
}

#endif // RVP_TRANSFORMS_GRAPH_PASSES_TD
