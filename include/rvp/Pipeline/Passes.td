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
    Option<"optimize", "optimize", "std::string", "", "speed, size, ram or none">,
    Option<"preserveInputs", "preserve-inputs", "bool", "false",
           "Keep inputs intact across a run">,
    Option<"maxFlash", "max-flash", "int64_t", "0",
           "Bytes of code and constants, or 0 for no budget">,
    Option<"maxRam", "max-ram", "int64_t", "0",
           "Bytes of arena and stack, or 0 for no budget">,
    ListOption<"banks", "banks", "int64_t",
               "Bytes of each memory that the arena is split over">,
    Option<"squeeze", "squeeze", "int64_t", "0",
           "How often to make a byte of a loop's code four times as dear">,
    Option<"chip", "chip", "std::string", "", "A chip's name or file">,
    Option<"keepChannels", "keep-channels", "bool", "false",
           "Compute dead and constant channels too">,
    Option<"quantizedIO", "quantized-io", "bool", "false",
           "Take and give the integers behind float inputs and outputs">,
    ListOption<"external", "external", "std::string",
               "Which of inputs, outputs and state lie outside the arena">,
    Option<"slice", "slice", "int64_t", "0",
           "The most instructions of one step, or 0 for no steps">,
  ];
}

def EnterStage : Pass<"rvp-enter-stage", "mlir::ModuleOp"> {
  let summary = "Record which stage runs";
  let description = [{
    Sets the module's `rvp.stage`, from which `rvp-compile` knows where to go on.
    A module that has one must come from the stage before.
  }];
  let dependentDialects = ["rvp::RVPDialect"];
  let options = [Option<"stage", "stage", "std::string", "", "Its name">];
}

#endif // RVP_PIPELINE_PASSES_TD
