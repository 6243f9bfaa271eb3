//===- Compile.cpp - From a model to code within budgets ------------------===//

#include "rvp/Driver/Compile.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Driver/Budget.h"
#include "rvp/Pipeline/Pipeline.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/TensorFile.h"

using namespace mlir;
using namespace rvp;

static llvm::Error readTensors(StringRef kind, ArrayRef<std::string> paths,
                               ArrayRef<TensorInfo> tensors,
                               std::vector<std::string> &contents) {
  if (paths.size() != tensors.size())
    return makeError("give --embed-{0} once for each {0}: the model has {1}, "
                     "and the command line {2}",
                     kind, tensors.size(), paths.size());
  for (auto [path, tensor] : llvm::zip_equal(paths, tensors))
    if (llvm::Error error =
            readTensorFile(path, tensor).moveInto(contents.emplace_back()))
      return error;
  return llvm::Error::success();
}

llvm::Error rvp::readSample(ModuleOp module, const SampleFiles &files,
                            EmitOptions &options) {
  std::optional<ProgramInfo> program = getProgramInfo(module);
  // compileModule refuses a module that has no program.
  if (!program || (files.inputs.empty() && files.outputs.empty()))
    return llvm::Error::success();
  if (llvm::Error error = readTensors("input", files.inputs, program->inputs,
                                      options.sampleInputs))
    return error;
  if (files.outputs.empty())
    return llvm::Error::success();
  return readTensors("output", files.outputs, program->outputs,
                     options.sampleOutputs);
}

/// Refuses flags that contradict what a module from a stage has recorded.
static llvm::Error checkResumable(ModuleOp source,
                                  const CompileOptions &options) {
  auto stage = getAnnotation<StageAttr>(source);
  if (!stage)
    return llvm::Error::success();
  CodegenOptions recorded = getCodegenOptions(source);
  const Target &own = recorded.target;
  llvm::Expected<Target> given =
      Target::get(options.march, options.mcpu, options.mabi);
  if (!given)
    return given.takeError();
  for (auto [flag, differs] :
       {std::pair("--march", !options.march.empty() &&
                                 given->getISAString() != own.getISAString()),
        {"--mcpu", !options.mcpu.empty() && given->cpu != own.cpu},
        {"--mabi", !options.mabi.empty() && given->abi != own.abi},
        {"--simd", !options.simd.empty() &&
                       options.simd != (recorded.packed ? "packed" : "scalar")},
        {"--optimize", options.optimize != Optimize::Speed &&
                           options.optimize != recorded.optimize},
        {"--preserve-inputs",
         options.preserveInputs && !recorded.preserveInputs}})
    if (differs)
      return makeError(
          "{0} differs from the module's {1}, with which it has passed the "
          "stage '{2}'; leave the flag out, or start from the model",
          flag, getAnnotation<TargetAttr>(source),
          stringifyStage(stage.getValue()));
  return llvm::Error::success();
}

/// Runs the stages up to `last` on a copy of `source`.
static llvm::Expected<OwningOpRef<ModuleOp>>
lower(ModuleOp source, const CompileOptions &options, Footprint goal,
      Optimize optimize, Stage last) {
  OwningOpRef<ModuleOp> module = source.clone();
  Stage first = Stage::Legalize;
  if (auto passed = getAnnotation<StageAttr>(source)) {
    if (passed.getValue() > last)
      return makeError(
          "the module is past the stage '{0}': it has passed '{1}'",
          stringifyStage(last), stringifyStage(passed.getValue()));
    if (passed.getValue() == last)
      return module;
    first = Stage(unsigned(passed.getValue()) + 1);
    CodegenOptions recorded = getCodegenOptions(source);
    if (goal.flash || goal.ram) {
      recorded.maxFlash = goal.flash;
      recorded.maxRam = goal.ram;
      setCodegenOptions(*module, recorded);
    }
    optimize = recorded.optimize;
  }

  PipelineOptions pipeline;
  pipeline.march = options.march;
  pipeline.mcpu = options.mcpu;
  pipeline.mabi = options.mabi;
  pipeline.simd = options.simd;
  pipeline.entry = options.entry;
  pipeline.optimize = stringifyOptimize(optimize).str();
  pipeline.preserveInputs = options.preserveInputs;
  pipeline.maxFlash = goal.flash;
  pipeline.maxRam = goal.ram;

  PassManager passes(source.getContext());
  passes.enableVerifier(options.verifyEach);
  buildPipeline(passes, pipeline, first, last);
  if (options.configurePasses)
    options.configurePasses(passes);
  if (failed(passes.run(*module)) || failed(verify(*module)))
    return makeError("");
  return module;
}

llvm::Expected<Compilation> rvp::compile(ModuleOp source,
                                         const CompileOptions &options) {
  if (llvm::Error error = checkResumable(source, options))
    return error;
  auto compileOnce = [&](Footprint goal,
                         Optimize optimize) -> llvm::Expected<Compilation> {
    Compilation result;
    if (llvm::Error error = lower(source, options, goal, optimize, Stage::LLVM)
                                .moveInto(result.lowered))
      return error;
    EmitOptions emit = options.emit;
    if (llvm::Error error = readSample(*result.lowered, options.sample, emit))
      return error;
    if (llvm::Error error =
            compileModule(*result.lowered, emit).moveInto(result.model))
      return error;
    return result;
  };
  return compileWithin(options.budget, options.optimize, compileOnce);
}

llvm::Expected<OwningOpRef<ModuleOp>>
rvp::compileUntil(ModuleOp source, const CompileOptions &options, Stage last) {
  if (llvm::Error error = checkResumable(source, options))
    return error;
  if (!options.budget.flash && !options.budget.ram)
    return lower(source, options, {}, options.optimize, last);

  // Only a whole build shows which goal meets the budget.
  llvm::Expected<Compilation> whole = compile(source, options);
  if (!whole)
    return whole.takeError();
  CodegenOptions met = getCodegenOptions(*whole->lowered);
  return lower(source, options, {met.maxFlash, met.maxRam}, met.optimize, last);
}
