//===- rvp-opt.cpp - Runs the project's passes on MLIR --------------------===//

#include "mlir/InitAllPasses.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "rvp/Driver/ReaderGuard.h"
#include "rvp/Import/Limits.h"
#include "rvp/Import/MLIR.h"
#include "rvp/Pipeline/Pipeline.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "rvp/Support/OutputFile.h"
#include "rvp/Support/Tool.h"

using namespace llvm;
using namespace rvp;

static constexpr StringLiteral kOverview =
    R"(Runs the passes of rvp-mlir on MLIR.

--rvp-pipeline='OPTION=VALUE ...' runs all of them. Its options are those of
rvp-compile: march, mcpu, mabi, simd, optimize, entry, preserve-inputs, and
max-flash and max-ram in bytes. --rvp-stage-NAME runs one of the stages that
`rvp-compile --stop-after=help` lists. Each pass also has a flag of its own name,
and the other passes and flags of mlir-opt work too.

Example:
  rvp-opt --rvp-pipeline='march=rv32imc_p0p9 simd=packed' model.mlir -o low.mlir
)";

/// The flags of mlir-opt that `--help` shows.
static constexpr StringLiteral kShownFlags[] = {
    "list-passes", "mlir-print-debuginfo", "mlir-print-ir-after-all",
    "mlir-timing", "pass-pipeline"};

static Error run(StringRef input, StringRef output,
                 mlir::DialectRegistry &registry) {
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldListPasses() || config.shouldShowDialects()) {
    std::ignore = mlir::MlirOptMain(outs(), MemoryBuffer::getMemBuffer(""),
                                    registry, config);
    return Error::success();
  }
  if (Error error = checkOutputPath(output))
    return error;
  auto file = readInputFile(input, kMaxModelFileBytes);
  if (!file)
    return file.takeError();
  Expected<MemoryBufferRef> source = getMLIRSource(**file);
  if (!source)
    return addContext((*file)->getBufferIdentifier(), source.takeError());

  // The stock driver would delete an older output when it fails.
  std::string text;
  raw_string_ostream os(text);
  ReaderGuard guard("rvp-opt", *source);
  config.setPassPipelineSetupFn(
      [&guard, stock = config](mlir::PassManager &passes) {
        guard.release();
        return stock.setupPassPipeline(passes);
      });
  LogicalResult result = failure();
  guard.run([&] {
    result = mlir::MlirOptMain(os, MemoryBuffer::getMemBuffer(*source),
                               registry, config);
  });
  if (failed(result))
    return makeError("");
  return writeOutputFile(output, text);
}

int main(int argc, char **argv) {
  Tool tool("rvp-opt", argc, argv);
  cl::OptionCategory category("Options");
  cl::opt<std::string> input(cl::Positional, cl::desc("[FILE]"), cl::init("-"),
                             cl::cat(category));
  cl::opt<std::string> output(
      "o", cl::desc("File to write (default: standard output)"),
      cl::value_desc("file"), cl::init("-"), cl::cat(category));

  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  mlir::registerAllPasses();
  mlir::registerCLIOptions("rvp-opt", registry);
  for (StringRef flag : kShownFlags)
    if (cl::Option *option = cl::getRegisteredOptions().lookup(flag))
      option->addCategory(category);
  tool.parseCommandLine(kOverview, {&category});
  return tool.finish(run(input, output, registry));
}
