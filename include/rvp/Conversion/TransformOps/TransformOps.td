//===- TransformOps.td - The patterns, for transform scripts --------------===//

#ifndef RVP_CONVERSION_TRANSFORMOPS_TRANSFORMOPS_TD
#define RVP_CONVERSION_TRANSFORMOPS_TRANSFORMOPS_TD

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"

class RVP_PatternsOp<string name, string populate>
    : Op<Transform_Dialect, "apply_patterns.rvp." # name,
         [DeclareOpInterfaceMethods<PatternDescriptorOpInterface>]> {
  let description = "Collects the patterns of `rvp::" # populate # "`.";
  let assemblyFormat = "attr-dict";
  let extraClassDefinition = [{
    void $cppClass::populatePatterns(::mlir::RewritePatternSet &patterns) {
      ::rvp::}] # populate # [{(patterns);
    }
  }];
}

def ApplyRVPUntilePatternsOp
    : RVP_PatternsOp<"untile", "populateUntilePatterns"> {
  let summary = "whole ops from loops over their tiles";
}

def ApplyRVPRaiseRescalesPatternsOp
    : RVP_PatternsOp<"raise_rescales", "populateRaiseRescalePatterns"> {
  let summary = "rvp.requantize from 64-bit arithmetic";
}

def ApplyRVPNarrowArithmeticPatternsOp
    : RVP_PatternsOp<"narrow_arithmetic", "populateNarrowArithmeticPatterns"> {
  let summary = "simplify integers by their proved ranges";
}

def ApplyVectorToRVPPatternsOp
    : RVP_PatternsOp<"vector_to_rvp", "populateVectorToRVPPatterns"> {
  let summary = "register ops from ops on vectors of one register";
}

def ApplyRVPToArithPatternsOp
    : RVP_PatternsOp<"rvp_to_arith", "populateRVPToArithPatterns"> {
  let summary = "the scalar twins of register ops";
}

#endif // RVP_CONVERSION_TRANSFORMOPS_TRANSFORMOPS_TD
