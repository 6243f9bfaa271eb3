//===- Passes.td - The pass that starts the pipeline ----------------------===//

#ifndef RVP_PIPELINE_PASSES_TD
#define RVP_PIPELINE_PASSES_TD

include "mlir/Pass/PassBase.td"

def SetTarget : Pass<"rvp-set-target", "mlir::ModuleOp"> {
  let summary = "Record what to compile for";
  let description = [{
    Checks the options and records them as the module's `rvp.target` attribute,
    which every later pass and `rvp-translate` read.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
  let options = [
    Option<"march", "march", "std::string", "", "ISA string">,
    Option<"mcpu", "mcpu", "std::string", "", "Core preset">,
    Option<"mabi", "mabi", "std::string", "", "ABI">,
    Option<"simd", "simd", "std::string", "", "packed or scalar">,
    Option<"optimize", "optimize", "std::string", "", "speed, size or none">,
    Option<"preserveInputs", "preserve-inputs", "bool", "false",
           "Keep inputs intact across a run">,
  ];
}

#endif // RVP_PIPELINE_PASSES_TD
