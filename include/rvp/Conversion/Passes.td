//===- Passes.td - Conversions to rvp and to LLVM -------------------------===//

#ifndef RVP_CONVERSION_PASSES_TD
#define RVP_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def VectorToRVP : Pass<"convert-vector-to-rvp", "mlir::ModuleOp"> {
  let summary = "Select P operations";
  let description = [{
    Replaces `vector.contract` of words, `arith` on register-wide vectors,
    clamps to a power of two, and multiply-adds by their `rvp` ops. Does nothing
    to scalar code.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
}

def RVPToArith : Pass<"convert-rvp-to-arith", "mlir::func::FuncOp"> {
  let summary = "Give register ops their scalar twins";
  let description = [{
    Replaces each register op that the target cannot run, or all of them in
    scalar code, by `arith` on its lanes. A block whose vectors cannot stay in
    registers then computes on scalars alone.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::math::MathDialect",
                           "mlir::vector::VectorDialect"];
}

def RVPToLLVM : Pass<"convert-rvp-to-llvm", "mlir::ModuleOp"> {
  let summary = "Lower rvp ops for one generation of P";
  let description = [{
    Register ops become inline `.insn` directives, since LLVM has no intrinsics
    for them. Vectors become integers: LLVM would split any that reached it.
    Those that serve one side of a scalar `arith.select` move into an `scf.if`.
  }];
  let dependentDialects = ["mlir::LLVM::LLVMDialect", "mlir::scf::SCFDialect"];
}

#endif // RVP_CONVERSION_PASSES_TD
