//===- ReadMLIR.cpp - Read MLIR text and bytecode -------------------------===//

#include "Common/FileChecks.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "rvp/Import/Limits.h"
#include "rvp/Import/MLIR.h"
#include "rvp/Support/Error.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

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

llvm::Expected<llvm::MemoryBufferRef>
rvp::getMLIRSource(llvm::MemoryBufferRef file) {
  if (isBytecode(file))
    return file;
  StringRef text = file.getBuffer();
  text.consume_front("\xef\xbb\xbf");
  if (text.contains('\0'))
    return makeError(
        "not a TFLite or ONNX model, MLIR bytecode or MLIR text in UTF-8: "
        "it starts with the bytes {0}",
        llvm::toHex(text.take_front(8)));
  if (nestsTooDeeply(text))
    return makeError("the text is over the nesting limit of {0}",
                     kMaxModelNesting);
  return llvm::MemoryBufferRef(text, file.getBufferIdentifier());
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

OwningOpRef<ModuleOp> rvp::readMLIR(llvm::MemoryBufferRef file,
                                    MLIRContext *context) {
  if (failed(checkModelFile(file, context)))
    return nullptr;
  if (llvm::Error error = getMLIRSource(file).moveInto(file)) {
    emitFileError(file, context) << toString(std::move(error));
    return nullptr;
  }
  // The module may refer to the bytes of resources, so it shares their owner.
  StringRef bytes = file.getBuffer();
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(bytes, file.getBufferIdentifier()),
      SMLoc());
  // Bytecode has no lines, and TOSA's parsers can fail without a word.
  bool hasPlace = false, isOnTosa = false;
  OwningOpRef<ModuleOp> module;
  {
    ScopedDiagnosticHandler observer(context, [&](Diagnostic &error) {
      if (!isBytecode(file) && !isa<UnknownLoc>(error.getLocation())) {
        hasPlace = true;
        isOnTosa |= concernsTosa(error, bytes);
      }
      return failure();
    });
    module = parseSourceFile<ModuleOp>(sources, ParserConfig(context));
  }
  if (module)
    return module;
  if (hasPlace ? isOnTosa : bytes.contains("tosa"))
    emitFileError(file, context)
        << "the file is damaged, or holds another version of TOSA than 1.0 as "
           "MLIR 22 writes it; export it again with a current converter, or "
           "give the .tflite file that it came from";
  else if (!hasPlace)
    emitFileError(file, context)
        << "the file is damaged, or of another version of MLIR than 22";
  return nullptr;
}
