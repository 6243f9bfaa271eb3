//===- rvp-translate.cpp - The steps before and after rvp-opt -------------===//

#include "mlir/IR/AsmState.h"
#include "rvp/Driver/ToolContext.h"
#include "rvp/Import/Limits.h"
#include "rvp/Import/ONNX.h"
#include "rvp/Import/TFLite.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "rvp/Support/OutputFile.h"
#include "rvp/Support/Tool.h"

using namespace llvm;
using namespace rvp;

static constexpr StringLiteral kTool = "rvp-translate";

static constexpr StringLiteral kOverview =
    R"(Translates TFLite and ONNX to MLIR, and what rvp-opt has lowered to an ELF.

Example:
  rvp-translate --import-tflite kws.tflite |
    rvp-opt --rvp-pipeline='march=rv32imc_p0p9' |
    rvp-translate --mlir-to-elf -o kws.elf
)";

namespace {
enum class Action : uint8_t {
  None,
  ImportTFLite,
  ImportONNX,
  Link,
  ListOperators,
  ListONNXOperators
};

struct Flags {
  cl::OptionCategory category{"Options"};
  cl::cat cat{category};
  cl::opt<std::string> input{cl::Positional, cl::desc("[FILE]"), cl::init("-"),
                             cat};
  cl::opt<std::string> output{
      "o", cl::desc("File to write (default: standard output)"),
      cl::value_desc("file"), cl::init("-"), cat};
  cl::opt<Action> action{
      cl::desc("What to do"),
      cl::values(clEnumValN(Action::ImportTFLite, "import-tflite",
                            "Print a TFLite model as TOSA and linalg"),
                 clEnumValN(Action::ImportONNX, "import-onnx",
                            "Print an ONNX model as TOSA and linalg"),
                 clEnumValN(Action::Link, "mlir-to-elf",
                            "Build the ELF of a module in the LLVM dialect"),
                 clEnumValN(Action::ListOperators, "list-operators",
                            "Print the TFLite operators that can be imported"),
                 clEnumValN(Action::ListONNXOperators, "list-onnx-operators",
                            "Print the ONNX operators that can be imported")),
      cl::init(Action::None), cat};
  cl::opt<std::string> entry{
      "entry",
      cl::desc(
          "Signature to import (default: serving_default, or the only one)"),
      cl::value_desc("name"), cat};
  cl::OptionCategory elfCategory{"Options of --mlir-to-elf"};
  EmitFlags emit{elfCategory};
};
} // namespace

static Expected<std::string> importModel(const Flags &flags) {
  auto file = readInputFile(flags.input, kMaxModelFileBytes);
  if (!file)
    return file.takeError();
  ToolContext context(kTool, flags.input);
  mlir::OwningOpRef<mlir::ModuleOp> module =
      flags.action == Action::ImportONNX
          ? importONNX(**file, context.getContext())
          : importTFLite(**file, context.getContext(), flags.entry);
  if (!module)
    return makeError("");
  std::string text;
  raw_string_ostream os(text);
  // The locations carry the layers' names.
  module->print(os, mlir::OpPrintingFlags().enableDebugInfo());
  return text;
}

static Expected<std::string> linkModule(const Flags &flags) {
  ToolContext context(kTool, flags.input);
  auto module = context.load();
  if (!module)
    return module.takeError();
  EmitOptions options = flags.emit.getOptions();
  if (Error error = readSample(**module, flags.emit.getSample(), options))
    return error;
  Expected<CompiledModel> model = compileModule(**module, options);
  if (!model)
    return addContext(flags.input == "-" ? "<stdin>" : flags.input.getValue(),
                      model.takeError());
  return emitExecutable(*model);
}

static Expected<std::string> translate(const Flags &flags) {
  switch (flags.action) {
  case Action::ImportTFLite:
  case Action::ImportONNX:
    return importModel(flags);
  case Action::Link:
    return linkModule(flags);
  case Action::ListOperators:
  case Action::ListONNXOperators: {
    std::string text;
    raw_string_ostream os(text);
    if (flags.action == Action::ListOperators)
      printTFLiteOperators(os);
    else
      printONNXOperators(os);
    return text;
  }
  case Action::None:
    break;
  }
  return makeError(
      "give --import-tflite, --import-onnx or --mlir-to-elf; try --help");
}

static Error run(const Flags &flags) {
  if (Error error = flags.emit.check(flags.input, flags.output.getValue()))
    return error;
  Expected<std::string> bytes = translate(flags);
  if (!bytes)
    return bytes.takeError();
  return writeOutputFile(flags.output, *bytes, flags.action == Action::Link);
}

int main(int argc, char **argv) {
  Tool tool(kTool, argc, argv);
  Flags flags;
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  tool.parseCommandLine(kOverview, {&flags.category, &flags.elfCategory});
  return tool.finish(run(flags));
}
