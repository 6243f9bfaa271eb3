//===- ParserGuard.cpp - Input that MLIR's readers die on -----------------===//

#include "rvp/Import/ParserGuard.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "rvp/Import/Limits.h"
#include "rvp/Support/Error.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SourceMgr.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace rvp;

/// Whether MLIR's parser, which recurses, could run out of stack on `text`.
static bool nestsTooDeeply(StringRef text) {
  // An affine expression recurses once for each operator.
  constexpr int64_t kMaxOperators = 10 * kMaxModelNesting;
  int64_t depth = 0, numOperators = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    StringRef pair = text.substr(i, 2);
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\';
    } else if (pair == "//") {
      i = std::min(text.find_first_of("\r\n", i), text.size());
    } else if (pair == "->" || pair == ">=" || pair == "<=") {
      ++i;
    } else if (StringRef("([{<").contains(c)) {
      ++depth;
    } else if (StringRef(")]}>").contains(c)) {
      depth = std::max<int64_t>(depth - 1, 0);
    } else if (c == ',' || c == ':' || c == '=') {
      numOperators = 0;
    } else if (StringRef("+-*").contains(c) || text.substr(i, 3) == "div" ||
               text.substr(i, 3) == "mod") {
      ++numOperators;
    }
    if (depth > kMaxModelNesting || numOperators > kMaxOperators)
      return true;
  }
  return false;
}

/// Whether `read` returns, tried in a child process.
static bool returnsSafely(MLIRContext *context, size_t numBytes,
                          function_ref<void()> read) {
  // A child has none of the pool's threads.
  bool wasThreaded = context->isMultithreadingEnabled();
  context->disableMultithreading();
  pid_t child = fork();
  if (child == 0) {
    rlim_t seconds = 3 + (numBytes >> 20);
    rlimit time = {seconds, seconds}, core = {0, 0};
    setrlimit(RLIMIT_CPU, &time);
    setrlimit(RLIMIT_CORE, &core);
    llvm::sys::unregisterHandlers();
    close(STDERR_FILENO);
    ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
    read();
    _exit(0);
  }
  // If no child can be started, the file is read untried.
  int status = 0;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  context->enableMultithreading(wasThreaded);
  return status == 0;
}

llvm::Error rvp::checkParserReturns(llvm::MemoryBufferRef file,
                                    MLIRContext *context) {
  if (!isBytecode(file) && nestsTooDeeply(file.getBuffer()))
    return makeError("the text is over the nesting limit of {0}",
                     kMaxModelNesting);
  auto read = [&] {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(
        llvm::MemoryBuffer::getMemBufferCopy(file.getBuffer()), SMLoc());
    std::ignore =
        parseSourceFile<ModuleOp>(sources, ParserConfig(context)).release();
  };
  if (returnsSafely(context, file.getBufferSize(), read))
    return llvm::Error::success();
  return makeError("the file is damaged, or of another version of MLIR than "
                   "22: MLIR's reader crashes or hangs on it");
}
