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

def RVPToLLVM : Pass<"convert-rvp-to-llvm", "mlir::ModuleOp"> {
  let summary = "Lower rvp ops for one generation of P";
  let description = [{
    Register ops become inline `.insn` directives, since LLVM has no intrinsics
    for them. Vectors become integers: LLVM would split any that reached it.
  }];
  let dependentDialects = ["mlir::LLVM::LLVMDialect"];
}

#endif // RVP_CONVERSION_PASSES_TD
