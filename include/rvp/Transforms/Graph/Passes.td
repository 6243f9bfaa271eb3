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
    or else by its kind and ordinal, as in `conv2d_0`.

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

def LowerTosa : Pass<"rvp-lower-tosa", "mlir::func::FuncOp"> {
  let summary = "Lower TOSA to linalg, tensor and arith";
  let description = [{
    Runs upstream's conversions, and covers what they leave out.
    `tosa.apply_scale` stays whole. `i4` and `i48` tensors are widened to `i8`
    and `i64`. Whatever has no lowering is refused in one error.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::index::IndexDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::math::MathDialect",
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

#endif // RVP_TRANSFORMS_GRAPH_PASSES_TD
