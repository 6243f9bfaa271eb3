//===- Tool.h - What every tool's main function does ------------*- C++ -*-===//
//
//   int main(int argc, char **argv) {
//     rvp::Tool tool("rvp-sim", argc, argv);
//     tool.parseCommandLine("Runs ...\n\nExample: ...", {&category});
//     return tool.finish(run());
//   }
//
//===----------------------------------------------------------------------===//

#ifndef RVP_SUPPORT_TOOL_H
#define RVP_SUPPORT_TOOL_H

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/InitLLVM.h"

namespace rvp {

/// Ends the process with status 1, where no error can be returned.
[[noreturn]] void exitWithError(const char *reason);
/// Makes `exitWithError` print this line in place of its reason, unless it is
/// empty.
void setFatalMessage(std::string line);

/// Sets up `--version`, and turns a closed pipe, a file size limit and a lack
/// of memory into an error with exit status 1.
class Tool {
public:
  Tool(llvm::StringRef name, int &argc, char **&argv);

  /// `--help` lists only the options of `categories`. A bad command line exits
  /// with status 1.
  void
  parseCommandLine(llvm::StringRef overview,
                   llvm::ArrayRef<const llvm::cl::OptionCategory *> categories);

  /// Flushes standard output, prints `error` if it is one, and returns the exit
  /// status: 1 after an error, else `status`. An error with an empty message
  /// has been reported already.
  int finish(llvm::Error error, int status = 0);

private:
  llvm::InitLLVM init;
  llvm::StringRef name;
  int argc;
  char **argv;
};

} // namespace rvp

#endif // RVP_SUPPORT_TOOL_H
