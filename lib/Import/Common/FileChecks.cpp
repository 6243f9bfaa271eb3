//===- FileChecks.cpp - Files that cannot be a model ----------------------===//

#include "FileChecks.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "rvp/Import/Limits.h"
#include "rvp/Import/ONNX.h"
#include "rvp/Support/InputFile.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

InFlightDiagnostic rvp::emitFileError(llvm::MemoryBufferRef file,
                                      MLIRContext *context) {
  return emitError(
      FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0));
}

bool rvp::hasTFLiteIdentifier(StringRef bytes) {
  return bytes.substr(4).starts_with("TFL3");
}

namespace {
struct Magic {
  StringRef prefix;
  const char *advice;
};
} // namespace

static constexpr const char *kUnpack =
    "this is a compressed archive; unpack it, and give the model inside";

static constexpr Magic kMagics[] = {
    {"\x89HDF",
     "this is a Keras HDF5 file; convert it with tf.lite.TFLiteConverter"},
    {"PK\x03\x04",
     "this is a zip archive, such as a Keras or PyTorch file; convert the "
     "model to TFLite or ONNX, or unpack a model file that is inside"},
    {"\x1f\x8b", kUnpack},
    {"BZh", kUnpack},
    {"\xfd"
     "7zXZ",
     kUnpack},
    {"\x28\xb5\x2f\xfd", kUnpack},
    {"\x7f"
     "ELF",
     "this is an ELF file, not a model; run it with rvp-sim"},
    {"\x93NUMPY",
     "this is a NumPy array, not a model; give it to rvp-sim with --input"},
    {"GGUF", "this is a GGUF file; export the model to ONNX, TFLite or TOSA"},
};

static const char *recognizeText(StringRef text) {
  text.consume_front("\xef\xbb\xbf");
  text = text.ltrim();
  if (text.empty())
    return "the file is empty but for white space";
  for (StringRef tag : {"<!doctype", "<html", "<head", "<?xml", "<!--"})
    if (text.starts_with_insensitive(tag))
      return "this is an HTML page, not a model; download the raw file instead";
  // The identifier TFL3, spelt out.
  static const llvm::Regex kIdentifier(
      "0x54,[[:space:]]*0x46,[[:space:]]*0x4c,[[:space:]]*0x33",
      llvm::Regex::IgnoreCase);
  if (kIdentifier.match(text))
    return "this is a C array of a TFLite model; give the .tflite file, or "
           "turn the array back into one with `xxd -r -p`";
  if (text.starts_with("{") && text.drop_front().ltrim().starts_with("\""))
    return "this is JSON, not a model; give a .tflite or .onnx file, or MLIR";
  return nullptr;
}

static const char *recognizeWrongFile(StringRef bytes) {
  if (bytes.empty())
    return "the file is empty";
  if (rvp::hasTFLiteIdentifier(bytes) || rvp::isONNX(bytes))
    return nullptr;
  if (rvp::isGitLFSPointer(bytes))
    return "this is a Git LFS pointer, not the model; run `git lfs pull`";
  for (const Magic &magic : kMagics)
    if (bytes.starts_with(magic.prefix))
      return magic.advice;
  if (bytes.substr(4).starts_with("TOSA"))
    return "this is a TOSA flatbuffer; give TOSA as MLIR text or bytecode";
  if (bytes.substr(4).starts_with("ORTM"))
    return "this is onnxruntime's own format; give the .onnx file";
  if (bytes.substr(4).starts_with("ET1"))
    return "this is an ExecuTorch program; export the model to ONNX, TFLite or "
           "TOSA";
  if (bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5)
    return "this is a Python pickle; export the model to ONNX, TFLite or TOSA";
  if (bytes.starts_with("\x08\x01\x12"))
    return "this is a TensorFlow SavedModel; convert its folder with "
           "tf.lite.TFLiteConverter";
  constexpr size_t kHeadBytes = 8192;
  StringRef head = bytes.take_front(kHeadBytes);
  return bytes.size() > kHeadBytes && head.ltrim().empty()
             ? nullptr
             : recognizeText(head);
}

LogicalResult rvp::checkModelFile(llvm::MemoryBufferRef file,
                                  MLIRContext *context) {
  if (int64_t(file.getBufferSize()) > kMaxModelFileBytes)
    return emitFileError(file, context)
           << "the file has " << file.getBufferSize()
           << " bytes, over the limit of " << (kMaxModelFileBytes >> 20)
           << " MiB";
  if (const char *advice = recognizeWrongFile(file.getBuffer()))
    return emitFileError(file, context) << advice;
  return success();
}
