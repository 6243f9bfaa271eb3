//===- Tool.cpp - What every tool's main function does --------------------===//

#include "rvp/Support/Tool.h"

#include "rvp/Support/Error.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <csignal>
#include <cstdlib>

using namespace llvm;
using namespace rvp;

static std::string &getFatalMessage() {
  static std::string line;
  return line;
}

void rvp::setFatalMessage(std::string line) {
  getFatalMessage() = std::move(line);
}

void rvp::exitWithError(const char *reason) {
  if (getFatalMessage().empty())
    errs() << "error: " << reason << "\n";
  else
    errs() << getFatalMessage() << "\n";
  sys::RunInterruptHandlers();
  std::_Exit(1);
}

Tool::Tool(StringRef name, int &argc, char **&argv)
    : init(argc, argv, /*InstallPipeSignalExitHandler=*/false), name(name),
      argc(argc), argv(argv) {
  // With these ignored, the write fails and its caller reports why.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitWithError("out of memory"); });
  install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitWithError(reason); });
  setBugReportMsg("This is a fault in rvp-mlir. Please report it, with the "
                  "command and the lines below.\n");
  cl::SetVersionPrinter([name](raw_ostream &os) {
    os << name << " " RVP_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });
}

void Tool::parseCommandLine(StringRef overview,
                            ArrayRef<const cl::OptionCategory *> categories) {
  cl::HideUnrelatedOptions(categories);
  cl::ParseCommandLineOptions(argc, argv, overview);
}

int Tool::finish(Error error, int status) {
  outs().flush();
  std::error_code code = outs().error();
  outs().clear_error();
  if (!error && code)
    error = makeError("cannot write standard output: {0}", code.message());
  if (error) {
    status = 1;
    std::string message = toString(std::move(error));
    if (!message.empty())
      WithColor::error(errs(), name) << message << "\n";
  }
  errs().clear_error();
  return status;
}
