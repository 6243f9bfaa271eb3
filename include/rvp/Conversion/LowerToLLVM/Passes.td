//===- Passes.td - The last steps to the LLVM dialect ---------------------===//

#ifndef RVP_CONVERSION_LOWERTOLLVM_PASSES_TD
#define RVP_CONVERSION_LOWERTOLLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandMath : Pass<"rvp-expand-math", "mlir::ModuleOp"> {
  let summary = "Rewrite what LLVM would call the C library for";
  let description = [{
    Transcendental functions become calls of the runtime's, which have the names
    that C gives them. `f16` and `bf16` go through `f32`. Rounding, square root
    and remainder are left to LLVM and the runtime, which are exact.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::func::FuncDialect",
    "mlir::math::MathDialect", "mlir::scf::SCFDialect"];
}

def FlattenConstants : Pass<"rvp-flatten-constants", "mlir::ModuleOp"> {
  let summary = "Hold each constant once, as an aligned array of bytes";
  let description = [{
    LLVM takes far longer over a shaped array than over a flat one. Constants
    with equal bytes become one, and unused ones are dropped.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::memref::MemRefDialect"];
}

def FinalizeToLLVM : Pass<"rvp-finalize-to-llvm", "mlir::ModuleOp"> {
  let summary = "Convert upstream dialects to LLVM for the module's target";
  let description = [{
    An index is one register wide, a function takes the arena as a bare pointer,
    and each access states its natural alignment.
  }];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::LLVM::LLVMDialect"];
}

#endif // RVP_CONVERSION_LOWERTOLLVM_PASSES_TD
