//===- Compile.cpp - From a model to code within budgets ------------------===//

#include "rvp/Driver/Compile.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/RamUse.h"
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

llvm::Expected<Target> rvp::getTarget(const CompileOptions &options) {
  std::optional<Chip> chip;
  if (!options.chip.empty())
    if (llvm::Error error = Chip::get(options.chip).moveInto(chip))
      return addContext("--chip", std::move(error));
  return getTarget(options.march, options.mcpu, options.mabi, chip);
}

/// Refuses flags that contradict what a module from a stage has recorded.
static llvm::Error checkResumable(ModuleOp source,
                                  const CompileOptions &options) {
  auto stage = getAnnotation<StageAttr>(source);
  if (!stage)
    return llvm::Error::success();
  CodegenOptions recorded = getCodegenOptions(source);
  const Target &own = recorded.target;
  llvm::Expected<Target> given = getTarget(options);
  if (!given)
    return given.takeError();
  auto isRecorded = [&](StringRef what) {
    return (what == "inputs" && recorded.externalInputs) ||
           (what == "outputs" && recorded.externalOutputs) ||
           (what == "state" && recorded.externalState);
  };
  for (auto [flag, differs] :
       {std::pair("--march", !options.march.empty() &&
                                 given->getISAString() != own.getISAString()),
        {"--mcpu", !options.mcpu.empty() && given->cpu != own.cpu},
        {"--mabi", !options.mabi.empty() && given->abi != own.abi},
        {"--simd", !options.simd.empty() &&
                       options.simd != (recorded.packed ? "packed" : "scalar")},
        {"--optimize", options.optimize != Optimize::Speed &&
                           options.optimize != recorded.optimize},
        {"--chip", !options.chip.empty() &&
                       (!recorded.chip ||
                        toJSON(*recorded.chip) !=
                            toJSON(llvm::cantFail(Chip::get(options.chip))))},
        {"--keep-channels", options.keepChannels && !recorded.keepChannels},
        {"--quantized-io", options.quantizedIO && !recorded.quantizedIO},
        {"--slice", options.slice != 0 && options.slice != recorded.slice},
        {"--external", !llvm::all_of(options.external, isRecorded)},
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

/// Returns a copy of `source`, which if it is from a stage has the new goal.
static OwningOpRef<ModuleOp> prepare(ModuleOp source, const Attempt &attempt) {
  OwningOpRef<ModuleOp> module = source.clone();
  const Footprint &goal = attempt.goal;
  if (getAnnotation<StageAttr>(source) &&
      (goal.flash || goal.ram || !goal.banks.empty())) {
    CodegenOptions recorded = getCodegenOptions(source);
    recorded.maxFlash = goal.flash;
    recorded.maxRam = goal.ram;
    recorded.banks = goal.banks;
    recorded.squeeze = attempt.squeeze;
    setCodegenOptions(*module, recorded);
  }
  return module;
}

/// Runs the stages up to `last` that `module` has not passed.
static llvm::Error lower(ModuleOp module, const CompileOptions &options,
                         const Attempt &attempt, Stage last) {
  Stage first = Stage::Legalize;
  Optimize optimize = attempt.optimize;
  if (auto passed = getAnnotation<StageAttr>(module)) {
    if (passed.getValue() >= last)
      return llvm::Error::success();
    first = Stage(unsigned(passed.getValue()) + 1);
    optimize = getCodegenOptions(module).optimize;
  }
  PipelineOptions pipeline;
  pipeline.march = options.march;
  pipeline.mcpu = options.mcpu;
  pipeline.mabi = options.mabi;
  pipeline.chip = options.chip;
  pipeline.keepChannels = options.keepChannels;
  pipeline.quantizedIO = options.quantizedIO;
  pipeline.external = options.external;
  pipeline.slice = options.slice;
  pipeline.simd = options.simd;
  pipeline.entry = options.entry;
  pipeline.optimize = stringifyOptimize(optimize).str();
  pipeline.preserveInputs = options.preserveInputs;
  pipeline.maxFlash = attempt.goal.flash;
  pipeline.maxRam = attempt.goal.ram;
  pipeline.banks = attempt.goal.banks;
  pipeline.squeeze = attempt.squeeze;

  PassManager passes(module.getContext());
  passes.enableVerifier(options.verifyEach);
  buildPipeline(passes, pipeline, first, last);
  if (options.configurePasses)
    options.configurePasses(passes);
  return failed(passes.run(module)) ? makeError("") : llvm::Error::success();
}

static llvm::Expected<Compilation> compileOnce(ModuleOp source,
                                               const CompileOptions &options,
                                               const Attempt &attempt,
                                               const Footprint &limit) {
  OwningOpRef<ModuleOp> module = prepare(source, attempt);
  Compilation result;
  ProgramInfo &program = result.model.program;
  if (limit.ram || !limit.banks.empty()) {
    // Tiles and code take the time, so see first whether the arena can fit.
    if (llvm::Error error = lower(*module, options, attempt, Stage::Buffers))
      return error;
    if (getAnnotation<StageAttr>(*module).getValue() == Stage::Buffers &&
        getCodegenOptions(*module).getArenaGoal() == 0) {
      func::FuncOp entry = getEntryFunction(*module);
      if (!entry)
        return makeError("");
      program.arenaBytes = RamUse(entry, Liveness(entry)).getPeak();
      if (!fits(result.model, limit))
        return result;
    }
    if (llvm::Error error = lower(*module, options, attempt, Stage::Regions))
      return error;
    program = getProgramInfo(*module).value_or(ProgramInfo());
    if (!fits(result.model, limit))
      return result;
  }

  if (llvm::Error error = lower(*module, options, attempt, Stage::LLVM))
    return error;
  if (failed(verify(*module)))
    return makeError("");
  EmitOptions emit = options.emit;
  if (llvm::Error error = readSample(*module, options.sample, emit))
    return error;
  if (llvm::Error error = compileModule(*module, emit).moveInto(result.model))
    return error;
  result.lowered = std::move(module);
  return result;
}

llvm::Expected<Compilation> rvp::compile(ModuleOp source,
                                         const CompileOptions &options) {
  if (llvm::Error error = checkResumable(source, options))
    return error;
  // A module from a stage has settled what it favours.
  bool isResumed = bool(getAnnotation<StageAttr>(source));
  return compileWithin(options.budget,
                       isResumed ? Optimize::Speed : options.optimize,
                       !isResumed && options.simd != "packed",
                       [&](const Attempt &attempt, const Footprint &limit) {
                         return compileOnce(source, options, attempt, limit);
                       });
}

llvm::Expected<OwningOpRef<ModuleOp>>
rvp::compileUntil(ModuleOp source, const CompileOptions &options, Stage last) {
  if (llvm::Error error = checkResumable(source, options))
    return error;
  if (auto passed = getAnnotation<StageAttr>(source);
      passed && passed.getValue() > last)
    return makeError("the module is past the stage '{0}': it has passed '{1}'",
                     stringifyStage(last), stringifyStage(passed.getValue()));

  // Only a whole build shows which setting is the least, or meets the budget.
  Attempt attempt{options.optimize};
  const Footprint &budget = options.budget;
  if (budget.flash || budget.ram || !budget.banks.empty() ||
      options.optimize == Optimize::Size || options.optimize == Optimize::Ram) {
    llvm::Expected<Compilation> whole = compile(source, options);
    if (!whole)
      return whole.takeError();
    CodegenOptions met = getCodegenOptions(*whole->lowered);
    attempt = {
        met.optimize, {met.maxFlash, met.maxRam, met.banks}, met.squeeze};
  }
  OwningOpRef<ModuleOp> module = prepare(source, attempt);
  if (llvm::Error error = lower(*module, options, attempt, last))
    return error;
  if (failed(verify(*module)))
    return makeError("");
  return module;
}
