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

static std::string getSpelling(Optimize optimize) {
  switch (optimize) {
  case Optimize::Speed:
    return "speed";
  case Optimize::Size:
    return "size";
  case Optimize::None:
    return "none";
  }
  llvm_unreachable("unknown value of Optimize");
}

static LogicalResult lower(ModuleOp module, const CompileOptions &options,
                           Footprint goal, Optimize optimize) {
  PipelineOptions pipeline;
  pipeline.march = options.march;
  pipeline.mcpu = options.mcpu;
  pipeline.mabi = options.mabi;
  pipeline.simd = options.simd;
  pipeline.entry = options.entry;
  pipeline.optimize = getSpelling(optimize);
  pipeline.preserveInputs = options.preserveInputs;
  pipeline.maxFlash = goal.flash;
  pipeline.maxRam = goal.ram;

  PassManager passes(module.getContext());
  passes.enableVerifier(options.verifyEach);
  buildPipeline(passes, pipeline);
  if (options.configurePasses)
    options.configurePasses(passes);
  return success(succeeded(passes.run(module)) && succeeded(verify(module)));
}

llvm::Expected<Compilation> rvp::compile(ModuleOp source,
                                         const CompileOptions &options) {
  auto compileOnce = [&](Footprint goal,
                         Optimize optimize) -> llvm::Expected<Compilation> {
    Compilation result;
    result.lowered = source.clone();
    if (failed(lower(*result.lowered, options, goal, optimize)))
      return makeError("");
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
