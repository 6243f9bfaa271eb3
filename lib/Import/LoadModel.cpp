//===- LoadModel.cpp - Read a model in any format -------------------------===//

#include "rvp/Import/LoadModel.h"

#include "FileChecks.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"
#include "rvp/Import/ParserGuard.h"
#include "rvp/Import/TFLite.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace rvp;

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

static OwningOpRef<ModuleOp> parse(llvm::MemoryBufferRef file,
                                   MLIRContext *context) {
  if (llvm::Error error = checkParserReturns(file, context)) {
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

OwningOpRef<ModuleOp> rvp::loadModel(llvm::MemoryBufferRef file,
                                     MLIRContext *context, StringRef entry) {
  if (hasTFLiteIdentifier(file.getBuffer()))
    return importTFLite(file, context, entry);
  if (failed(checkModelFile(file, context)))
    return nullptr;
  if (isBytecode(file))
    return parse(file, context);
  FailureOr<std::string> text = readText(file, context);
  if (failed(text))
    return nullptr;
  return parse({*text, file.getBufferIdentifier()}, context);
}
