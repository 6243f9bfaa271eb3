//===- ToolContext.cpp - What the compiling tools share -------------------===//

#include "rvp/Driver/ToolContext.h"

#include "mlir/IR/Diagnostics.h"
#include "rvp/Dialect/RVP/Layers.h"
#include "rvp/Driver/ReaderGuard.h"
#include "rvp/Import/Limits.h"
#include "rvp/Import/LoadModel.h"
#include "rvp/Pipeline/Pipeline.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "rvp/Support/OutputFile.h"
#include "rvp/Support/Text.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace rvp;
namespace cl = llvm::cl;

ToolContext::ToolContext(StringRef tool, StringRef path)
    : tool(tool), path(path) {
  DialectRegistry registry;
  registerDialects(registry);
  registerTranslations(registry);
  context.appendDialectRegistry(registry);
  // An op may hold megabytes of weights.
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { print(diagnostic); });
}

void ToolContext::print(Diagnostic &diagnostic) const {
  llvm::raw_ostream &os = llvm::errs();
  switch (diagnostic.getSeverity()) {
  case DiagnosticSeverity::Error:
    llvm::WithColor::error(os, tool);
    break;
  case DiagnosticSeverity::Warning:
    llvm::WithColor::warning(os, tool);
    break;
  case DiagnosticSeverity::Note:
    llvm::WithColor::note(os, tool);
    break;
  case DiagnosticSeverity::Remark:
    // Remarks say why a layer is scalar, which --explain shows.
    return;
  }

  Location loc = diagnostic.getLocation();
  if (auto place = loc->findInstanceOf<FileLineColLoc>()) {
    os << place.getFilename().getValue() << ':';
    if (place.getLine() != 0)
      os << place.getLine() << ':' << place.getColumn() << ':';
    os << ' ';
  } else if (!isa<UnknownLoc>(loc)) {
    os << path << ": ";
  }
  if (LayerName layer = getLayerName(loc))
    os << "layer '" << makePrintable(layer.name) << "' ("
       << makePrintable(layer.op) << "): ";
  os << diagnostic << '\n';
  for (Diagnostic &note : diagnostic.getNotes())
    print(note);
}

llvm::Expected<OwningOpRef<ModuleOp>> ToolContext::load(StringRef entry) {
  auto file = readInputFile(path, kMaxModelFileBytes);
  if (!file)
    return file.takeError();
  OwningOpRef<ModuleOp> module;
  auto read = [&] { module = loadModel(**file, &context, entry); };
  if (isMLIR(**file))
    ReaderGuard(tool, **file).run(read);
  else
    read();
  if (module)
    return module;
  return makeError("");
}

EmitFlags::EmitFlags(cl::OptionCategory &category)
    : name("name",
           cl::desc("Prefix of the C symbols and macros (default: model)"),
           cl::value_desc("prefix"), cl::init("model"), cl::cat(category)),
      markers("markers", cl::desc("How a profile tells the layers apart"),
              cl::values(
                  clEnumValN(Markers::Labels, "labels",
                             "Addresses in an ELF section; no cost (default)"),
                  clEnumValN(Markers::Counters, "counters",
                             "Also read mcycle and minstret, for real boards"),
                  clEnumValN(Markers::None, "none", "No markers")),
              cl::init(Markers::Labels), cl::cat(category)),
      layerSections("layer-sections",
                    cl::desc("Give each layer's code and weights sections of "
                             "their own, for a linker script to place"),
                    cl::cat(category)),
      embedInputs("embed-input",
                  cl::desc("Build in this input; once for each input"),
                  cl::value_desc("x.npy"), cl::cat(category)),
      embedOutputs("embed-output",
                   cl::desc("Build in the output that those inputs must give, "
                            "as a self-test; once for each output"),
                   cl::value_desc("y.npy"), cl::cat(category)) {}

EmitOptions EmitFlags::getOptions() const {
  EmitOptions options;
  options.name = name;
  options.markers = markers;
  options.layerSections = layerSections;
  return options;
}

SampleFiles EmitFlags::getSample() const {
  return {{embedInputs.begin(), embedInputs.end()},
          {embedOutputs.begin(), embedOutputs.end()}};
}

llvm::Error EmitFlags::check(StringRef model,
                             ArrayRef<std::string> outputs) const {
  if (llvm::Error error = checkSymbolPrefix(name))
    return addContext("--name", std::move(error));
  // This is where exporters put the weights of an ONNX model.
  std::vector<std::string> inputs{model.str(), model.str() + ".data"};
  llvm::append_range(inputs, embedInputs);
  llvm::append_range(inputs, embedOutputs);
  for (const std::string &output : outputs)
    if (llvm::Error error = checkOutputPath(output, inputs))
      return error;
  return llvm::Error::success();
}
