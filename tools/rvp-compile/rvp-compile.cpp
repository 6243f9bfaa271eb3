//===- rvp-compile.cpp - Compiles a model in one step ---------------------===//

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "rvp/Driver/Budget.h"
#include "rvp/Driver/Report.h"
#include "rvp/Driver/ToolContext.h"
#include "rvp/Pipeline/Pipeline.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/OutputFile.h"
#include "rvp/Support/Tool.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace rvp;

static constexpr StringLiteral kTool = "rvp-compile";

static constexpr StringLiteral kOverview =
    R"(Compiles a TFLite, ONNX, TOSA or linalg model to bare-metal RISC-V code.

Examples:
  rvp-compile kws.tflite -o kws.elf
  rvp-compile kws.tflite --march=rv32imc_p0p9 --emit=obj --name=kws -o kws.o
)";

namespace {
enum class Format : uint8_t { Elf, Object, Assembly, LLVM, MLIR };

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::cat cat{category};
  cl::opt<std::string> model{cl::Positional, cl::desc("MODEL"), cat};
  cl::opt<std::string> output{"o",
                              cl::desc("File to write; - is standard output"),
                              cl::value_desc("file"), cat};
  cl::opt<std::string> march{
      "march",
      cl::desc(
          "ISA, with p0p9, p0p20 or no P, or host (default: rv32imc_p0p9)"),
      cl::value_desc("isa"), cat};
  cl::opt<std::string> mabi{
      "mabi", cl::desc("ABI (default: the widest float ABI that the ISA has)"),
      cl::value_desc("abi"), cat};
  cl::opt<std::string> mcpu{"mcpu",
                            cl::desc("Core preset; --mcpu=help lists them"),
                            cl::value_desc("name"), cat};
  cl::opt<std::string> chip{"chip",
                            cl::desc("A core with its caches and flash, or a "
                                     "file; --chip=help lists them"),
                            cl::value_desc("name"), cat};
  cl::opt<bool> andesDSP{"mext-dsp",
                         cl::desc("The core has Andes' P, as in its GCC"), cat};
  cl::opt<std::string> simd{
      "simd", cl::desc("packed (default where the ISA has P) or scalar"),
      cl::value_desc("kind"), cat};
  cl::opt<Optimize> optimize{
      "optimize", cl::desc("What to favour"),
      cl::values(
          clEnumValN(Optimize::Speed, "speed", "Fewest instructions (default)"),
          clEnumValN(Optimize::Size, "size", "Least flash"),
          clEnumValN(Optimize::Ram, "ram", "Least RAM"),
          clEnumValN(Optimize::None, "none",
                     "Plain scalar loops, as a baseline")),
      cl::init(Optimize::Speed), cat};
  cl::opt<Format> format{
      "emit", cl::desc("What to write"),
      cl::values(
          clEnumValN(Format::Elf, "elf", "A program for a simulator (default)"),
          clEnumValN(Format::Object, "obj", "An object and its C header"),
          clEnumValN(Format::Assembly, "asm", "The object as assembly"),
          clEnumValN(Format::LLVM, "llvm", "LLVM IR"),
          clEnumValN(Format::MLIR, "mlir", "The LLVM dialect")),
      cl::init(Format::Elf), cat};
  cl::opt<std::string> stopAfter{
      "stop-after",
      cl::desc("Write the MLIR after a stage; --stop-after=help lists them"),
      cl::value_desc("stage"), cat};
  cl::opt<std::string> entry{
      "entry",
      cl::desc("TFLite signature or MLIR function (default: serving_default "
               "or main, or the only one)"),
      cl::value_desc("name"), cat};
  cl::opt<std::string> maxFlash{
      "max-flash", cl::desc("Budget for code and constants, as 65536 or 64K"),
      cl::value_desc("bytes"), cat};
  cl::opt<std::string> maxRam{"max-ram", cl::desc("Budget for arena and stack"),
                              cl::value_desc("bytes"), cat};
  cl::list<std::string> banks{
      "banks",
      cl::desc("Split the arena over memories of these sizes, as 128K,128K"),
      cl::value_desc("bytes"), cl::CommaSeparated, cat};
  cl::list<std::string> external{
      "external",
      cl::desc("Of inputs, outputs and state, those in the caller's memory"),
      cl::value_desc("list"), cl::CommaSeparated, cat};
  cl::opt<int64_t> slice{
      "slice",
      cl::desc("Add a step function that runs at most this many instructions"),
      cl::value_desc("count"), cat};
  cl::opt<bool> preserveInputs{
      "preserve-inputs", cl::desc("Keep the inputs intact across a run"), cat};
  cl::opt<bool> quantizedIO{
      "quantized-io",
      cl::desc("Take and give the integers behind float inputs and outputs"),
      cat};
  cl::opt<bool> keepChannels{
      "keep-channels", cl::desc("Compute dead and constant channels too"), cat};
  cl::opt<std::string> stats{"stats",
                             cl::desc("Write sizes and layers as JSON"),
                             cl::value_desc("file"), cat};
  cl::opt<bool> explain{"explain", cl::desc("Print what became of each layer"),
                        cat};
  cl::opt<bool> verifyEach{"verify-each",
                           cl::desc("Verify the IR after each pass"),
                           cl::Hidden, cat};
  EmitFlags emit{category};
};
} // namespace

static Error parseBudget(const cl::opt<std::string> &flag, int64_t &bytes) {
  if (!flag.getNumOccurrences())
    return Error::success();
  return addContext("--" + flag.ArgStr, parseByteCount(flag).moveInto(bytes));
}

static Expected<CompileOptions> getOptions(const Flags &flags) {
  CompileOptions options;
  options.march = flags.march;
  options.mcpu = flags.mcpu;
  options.mabi = flags.mabi;
  options.chip = flags.chip;
  Expected<rvp::Target> target = getTarget(options);
  if (!target)
    return target.takeError();
  if (flags.andesDSP) {
    options.march = target->getISAString() + "_xandesdsp";
    if (Error error = getTarget(options).takeError())
      return addContext("--mext-dsp", std::move(error));
  }

  if (flags.slice.getNumOccurrences() && flags.slice < 1)
    return makeError(
        "--slice must be a number of instructions above 0, not {0}",
        flags.slice.getValue());
  options.slice = flags.slice;
  options.external.assign(flags.external.begin(), flags.external.end());
  options.keepChannels = flags.keepChannels;
  options.quantizedIO = flags.quantizedIO;
  options.simd = flags.simd;
  options.entry = flags.entry;
  options.optimize = flags.optimize;
  options.preserveInputs = flags.preserveInputs;
  options.verifyEach = flags.verifyEach;
  options.sample = flags.emit.getSample();
  options.emit = flags.emit.getOptions();
  if (Error error = parseBudget(flags.maxFlash, options.budget.flash))
    return error;
  if (Error error = parseBudget(flags.maxRam, options.budget.ram))
    return error;

  for (const std::string &bank : flags.banks)
    if (Error error = addContext(
            "--banks",
            parseByteCount(bank).moveInto(options.budget.banks.emplace_back())))
      return error;

  // An ELF's start-up code holds the sample; otherwise the self-test does.
  if (flags.format != Format::Elf) {
    options.emit.selfTest = !options.sample.outputs.empty();
    if (!options.emit.selfTest && !options.sample.inputs.empty())
      return makeError("outside an ELF, --embed-input is for the self-test, "
                       "which needs --embed-output too");
  }
  return options;
}

static std::string getHeaderPath(const Flags &flags) {
  SmallString<128> path(flags.output);
  sys::path::replace_extension(path, "h");
  return std::string(path);
}

static Error checkPaths(const Flags &flags) {
  if (flags.model.empty())
    return makeError("no model is given; try --help");
  if (flags.output.empty())
    return makeError("no output file is given; add -o FILE");
  std::vector<std::string> outputs{flags.output};
  if (flags.format == Format::Object) {
    if (flags.output == "-" || flags.output == getHeaderPath(flags))
      return makeError("--emit=obj writes the header beside the object, so -o "
                       "must name a file such as model.o");
    if (Error error = checkHeaderPath(getHeaderPath(flags)))
      return error;
    outputs.push_back(getHeaderPath(flags));
  }
  if (flags.stats.getNumOccurrences())
    outputs.push_back(flags.stats);
  return flags.emit.check(flags.model, outputs);
}

static Expected<std::string> render(Format format, Compilation &compilation) {
  switch (format) {
  case Format::Elf:
    return emitExecutable(compilation.model);
  case Format::Object:
    return compilation.model.object;
  case Format::Assembly:
    return emitListing(compilation.model);
  case Format::LLVM:
    return emitLLVMIR(*compilation.lowered, compilation.model.options);
  case Format::MLIR:
    break;
  }
  std::string text;
  raw_string_ostream(text) << *compilation.lowered << '\n';
  return text;
}

static Error writeFiles(const Flags &flags, Compilation &compilation) {
  const CompiledModel &model = compilation.model;
  Expected<std::string> bytes = render(flags.format, compilation);
  if (!bytes)
    return bytes.takeError();
  OutputFiles files;
  if (Error error =
          files.add(flags.output, *bytes, flags.format == Format::Elf))
    return error;
  if (flags.format == Format::Object)
    if (Error error = files.add(getHeaderPath(flags), emitHeader(model)))
      return error;
  if (!flags.stats.empty())
    if (Error error = files.add(flags.stats, formatStats(model)))
      return error;

  std::string report =
      (flags.explain ? formatExplanation(model) : "") + formatSummary(model);
  if (isStandardOutput(flags.output) || isStandardOutput(flags.stats))
    errs() << report;
  else if (Error error = files.add("-", report))
    return error;
  return files.commit();
}

static Error writeStage(const Flags &flags, mlir::ModuleOp source,
                        const CompileOptions &options) {
  std::optional<Stage> stage = symbolizeStage(flags.stopAfter);
  if (!stage)
    return makeError("there is no stage '{0}'; --stop-after=help lists them",
                     flags.stopAfter.getValue());
  if (flags.format.getNumOccurrences() || !flags.stats.empty() || flags.explain)
    return makeError("--stop-after writes MLIR, so it cannot go with --emit, "
                     "--stats or --explain");
  auto module = compileUntil(source, options, *stage);
  if (!module)
    return module.takeError();
  std::string text;
  raw_string_ostream os(text);
  (*module)->print(os);
  return writeOutputFile(flags.output, text);
}

static Error run(const Flags &flags) {
  if (flags.stopAfter == "help") {
    for (const StageInfo &info : getStages())
      outs() << formatv("{0,-10} {1}\n", stringifyStage(info.stage),
                        info.summary);
    return Error::success();
  }
  if (flags.mcpu == "help" || flags.chip == "help") {
    outs() << (flags.mcpu == "help" ? describeCPUs() : describeChips());
    return Error::success();
  }
  // A wrong flag is refused before a large model is read.
  Expected<CompileOptions> options = getOptions(flags);
  if (!options)
    return options.takeError();
  if (Error error = checkPaths(flags))
    return error;

  mlir::DefaultTimingManager timings;
  mlir::applyDefaultTimingManagerCLOptions(timings);
  mlir::TimingScope timing = timings.getRootScope();
  options->configurePasses = [&](mlir::PassManager &passes) {
    // It fails only after a diagnostic, on flags that cannot be combined.
    std::ignore = mlir::applyPassManagerCLOptions(passes);
    passes.enableTiming(timing);
  };

  ToolContext context(kTool, flags.model);
  auto source = context.load(flags.entry);
  if (!source)
    return source.takeError();
  if (flags.stopAfter.getNumOccurrences())
    return writeStage(flags, **source, *options);
  Expected<Compilation> compilation = compile(**source, *options);
  if (!compilation)
    return compilation.takeError();
  for (const std::string &note : getNotes(compilation->model, *options))
    WithColor::note(errs(), kTool) << note << '\n';
  return writeFiles(flags, *compilation);
}

int main(int argc, char **argv) {
  Tool tool(kTool, argc, argv);
  // LLVM has flags of these names, for its own developers.
  for (StringRef name : {"stats", "stop-after"})
    if (cl::Option *taken = cl::getRegisteredOptions().lookup(name))
      taken->removeArgument();
  Flags flags;
  registerPasses();
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  tool.parseCommandLine(kOverview, {&flags.category});
  return tool.finish(run(flags));
}
