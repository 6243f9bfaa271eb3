//===- Passes.td - Check a model and bring it to linalg ----*- tablegen -*-===//

#ifndef RVP_TRANSFORMS_LEGALIZE_PASSES_TD
#define RVP_TRANSFORMS_LEGALIZE_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrepareEntry : Pass<"rvp-prepare-entry", "mlir::ModuleOp"> {
  let summary = "Leave one checked function with static shapes";
  let description = [{
    Chooses the entry function, inlines what it calls and erases the other
    functions and any transform script. Buffers become tensors, and ops on
    vectors become generics. A loop that only walks over tiles becomes the ops
    that were tiled. A leading dimension of unknown size becomes 1, and shapes are
    inferred again. `dense_resource` constants become dense ones, quantized
    types become their storage types, and unsigned arguments and results get
    `rvp.unsigned`.

    Each op that is not yet part of a layer becomes one, named by its location
    or else by its kind and ordinal, as in `conv2d_0`. Ops of one name are one
    layer. The names go into the locations, for `rvp-mark-layers`.

    All that cannot be compiled is refused in one error, with a line for each
    layer: dynamic shapes, missing resources, unknown ops and types, and sizes
    over the limits.
  }];
  let options = [
    Option<"entry", "entry", "std::string", "",
           "The function to compile; by default `main`, or the only public one">
  ];
  let dependentDialects = ["rvp::RVPDialect", "mlir::affine::AffineDialect",
                           "mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::math::MathDialect",
                           "mlir::ml_program::MLProgramDialect",
                           "mlir::scf::SCFDialect",
                           "mlir::tensor::TensorDialect",
                           "mlir::tosa::TosaDialect",
                           "mlir::vector::VectorDialect"];
}

def MarkLayers : Pass<"rvp-mark-layers", "mlir::func::FuncOp"> {
  let summary = "Put an rvp.layer before the ops of each layer";
  let description = [{
    Reads the names that a model gives in its locations, which no later pass
    does. A loop or a branch gets layers inside, unless all of it is one layer
    and runs a constant number of times.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
}

def ThreadState : Pass<"rvp-thread-state", "mlir::func::FuncOp"> {
  let summary = "Take the loads and stores of variables out of control flow";
  let description = [{
    A variable that an `scf.for`, `scf.while` or `scf.if` uses is loaded before
    it, carried through it, and stored after it.
  }];
  let dependentDialects = ["mlir::scf::SCFDialect"];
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
    tensors, and `tensor.generate`, `splat`, `bitcast` and `reshape`. A scalar
    `tosa.apply_scale` becomes `rvp.requantize`.
  }];
  let dependentDialects = ["rvp::RVPDialect", "mlir::affine::AffineDialect",
                           "mlir::arith::ArithDialect",
                           "mlir::linalg::LinalgDialect",
                           "mlir::math::MathDialect",
                           "mlir::tensor::TensorDialect"];
}

def RaiseRescales : Pass<"rvp-raise-rescales", "mlir::func::FuncOp"> {
  let summary = "Find rescales that are spelled out in 64-bit arithmetic";
  let description = [{
    A product by a constant multiplier that is rounded and shifted, as
    `tosa-to-arith` leaves it, becomes `rvp.requantize`. The rounding term is
    checked for every shift that can occur.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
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

#endif // RVP_TRANSFORMS_LEGALIZE_PASSES_TD
