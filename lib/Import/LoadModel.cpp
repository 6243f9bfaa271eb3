//===- LoadModel.cpp - Read a model in any format -------------------------===//

#include "rvp/Import/LoadModel.h"

#include "FileChecks.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "rvp/Import/Limits.h"
#include "rvp/Import/TFLite.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/MemoryBuffer.h"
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

/// Returns the text of `file` as UTF-8 with no byte-order mark.
static FailureOr<std::string> readText(llvm::MemoryBufferRef file,
                                       MLIRContext *context) {
  StringRef bytes = file.getBuffer();
  ArrayRef<char> chars(bytes.data(), bytes.size());
  std::string text;
  // Windows PowerShell redirects output as UTF-16.
  if (!llvm::hasUTF16ByteOrderMark(chars) ||
      !llvm::convertUTF16ToUTF8String(chars, text)) {
    bytes.consume_front("\xef\xbb\xbf");
    text = bytes.str();
  }
  if (StringRef(text).contains('\0'))
    return emitFileError(file, context)
           << "not a TFLite model, MLIR text or MLIR bytecode: it starts with "
              "the bytes "
           << llvm::toHex(bytes.take_front(8));
  if (nestsTooDeeply(text))
    return emitFileError(file, context)
           << "the text is over the nesting limit of " << kMaxModelNesting;
  return text;
}

/// Returns whether the operation that `error` is about is one of TOSA's.
static bool concernsTosa(const Diagnostic &error, StringRef text) {
  if (StringRef(error.str()).contains("tosa"))
    return true;
  auto location = dyn_cast<FileLineColLoc>(error.getLocation());
  if (!location || location.getLine() == 0)
    return false;
  for (unsigned line = 1; line < location.getLine(); ++line)
    text = text.split('\n').second;
  return text.split('\n').first.contains("tosa.");
}

/// Whether `read` returns, tried in a child process. On some damage MLIR's
/// bytecode reader crashes, asks for all memory or loops for ever.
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

static OwningOpRef<ModuleOp> parse(StringRef bytes, bool isText,
                                   llvm::MemoryBufferRef file,
                                   MLIRContext *context) {
  // The module may refer to the bytes of resources, so it shares their owner.
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(bytes, file.getBufferIdentifier()),
      SMLoc());
  OwningOpRef<ModuleOp> module;
  auto read = [&] {
    module = parseSourceFile<ModuleOp>(sources, ParserConfig(context));
  };
  // Bytecode has no lines, and TOSA's parsers can fail without a word.
  bool hasPlace = false, isOnTosa = false;
  if (isText) {
    ScopedDiagnosticHandler observer(context, [&](Diagnostic &error) {
      hasPlace = true;
      isOnTosa |= concernsTosa(error, bytes);
      return failure();
    });
    read();
  } else if (returnsSafely(context, bytes.size(), read)) {
    read();
  }
  if (module)
    return module;
  if (hasPlace ? isOnTosa : bytes.contains("tosa"))
    emitFileError(file, context)
        << "the file is damaged, or holds another version of TOSA than 1.0 as "
           "MLIR 22 writes it; export it again with a current converter, or "
           "give "
           "the .tflite file that it came from";
  else if (!hasPlace)
    emitFileError(file, context)
        << "the file is damaged, or of another version of MLIR than 22";
  return nullptr;
}

OwningOpRef<ModuleOp> rvp::loadModel(llvm::MemoryBufferRef file,
                                     MLIRContext *context) {
  if (hasTFLiteIdentifier(file.getBuffer()))
    return importTFLite(file, context);
  if (failed(checkModelFile(file, context)))
    return nullptr;
  if (isBytecode(file))
    return parse(file.getBuffer(), /*isText=*/false, file, context);
  FailureOr<std::string> text = readText(file, context);
  if (failed(text))
    return nullptr;
  return parse(*text, /*isText=*/true, file, context);
}
