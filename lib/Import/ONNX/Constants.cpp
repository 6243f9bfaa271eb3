//===- Constants.cpp - Constants in a model or beside it ------------------===//

#include "Constants.h"

#include "Common/Shape.h"
#include "mlir/IR/BuiltinTypes.h"
#include "rvp/Import/Limits.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using llvm::Expected;
namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace rvp::onnx {

Expected<std::string> ConstantDecoder::locate(StringRef name) const {
  if (!fs::is_regular_file(modelPath))
    return makeError("its data is in '{0}', but the model was not read from a "
                     "folder; give the model's path",
                     name);
  auto outside = [&] {
    return makeError("its data is in '{0}', outside the model's folder; save "
                     "the model again with its data beside it",
                     name);
  };
  if (path::is_absolute(name) || name.contains('\0') ||
      std::find(path::begin(name), path::end(name), "..") != path::end(name))
    return outside();
  SmallString<128> given(path::parent_path(modelPath)), folder, file;
  if (given.empty())
    given = ".";
  std::error_code error = fs::real_path(given, folder);
  path::append(given, name);
  if (error || (error = fs::real_path(given, file)))
    return makeError("cannot read its data in '{0}': {1}; keep that file "
                     "beside the model",
                     name, error.message());
  // A link may lead anywhere.
  if (std::mismatch(path::begin(folder), path::end(folder), path::begin(file),
                    path::end(file))
          .first != path::end(folder))
    return outside();
  if (!fs::is_regular_file(file))
    return makeError("its data is in '{0}', which is not a file", name);
  return std::string(file);
}

Expected<std::string>
ConstantDecoder::readExternal(const schema::Constant &constant,
                              uint64_t size) const {
  StringRef name;
  uint64_t offset = 0, length = size;
  for (const schema::Constant::Entry &entry : constant.external()) {
    StringRef value = entry.value();
    if (entry.key() == "location")
      name = value;
    else if ((entry.key() == "offset" && value.getAsInteger(10, offset)) ||
             (entry.key() == "length" && value.getAsInteger(10, length)))
      return makeError("the {0} of its data, '{1}', is not a number",
                       entry.key(), value);
  }
  if (length != size)
    return makeError("its shape needs {0} bytes, but it has {1}", size, length);
  Expected<std::string> file = locate(name);
  if (!file)
    return file.takeError();
  constexpr uint64_t kPointerBytes = 256;
  uint64_t fileSize = 0;
  if (!fs::file_size(*file, fileSize) && fileSize < kPointerBytes)
    if (auto whole = llvm::MemoryBuffer::getFile(*file);
        whole && isGitLFSPointer((*whole)->getBuffer()))
      return makeError("'{0}' is a Git LFS pointer; run `git lfs pull`", name);
  if (offset > fileSize || size > fileSize - offset)
    return makeError("its data lies past the {0} bytes of '{1}'; that file is "
                     "cut short, or from another model",
                     fileSize, name);
  auto part = llvm::MemoryBuffer::getFileSlice(*file, size, offset,
                                               /*IsVolatile=*/true);
  if (!part)
    return makeError("cannot read its data in '{0}': {1}", name,
                     part.getError().message());
  return (*part)->getBuffer().str();
}

/// Returns the numbers of a constant that has no raw data, as raw data.
static std::string packNumbers(const schema::Constant &constant,
                               ElementType type) {
  std::string bytes;
  auto append = [&](const auto &numbers) {
    for (const auto &number : numbers)
      bytes.append(reinterpret_cast<const char *>(&number),
                   llvm::divideCeil(getStoredBits(type), 8));
  };
  if (type == ElementType::Float)
    append(constant.floats());
  else if (type == ElementType::Double)
    append(constant.doubles());
  else if (type == ElementType::Int64)
    append(constant.longs());
  else if (type == ElementType::UInt32)
    append(constant.unsigned_longs());
  else
    append(constant.words());
  return bytes;
}

Expected<DenseElementsAttr>
ConstantDecoder::decode(const schema::Constant &constant) {
  std::optional<ElementType> type = toElementType(constant.type());
  if (!type)
    return makeError("{0}", explainUnsupportedType(constant.type()));
  importer::Shape shape(constant.shape().begin(), constant.shape().end());
  if (int64_t(shape.size()) > kMaxModelRank)
    return makeError("its rank, {0}, is over the limit of {1}", shape.size(),
                     kMaxModelRank);
  if (llvm::any_of(shape, [](int64_t size) { return !llvm::isUInt<31>(size); }))
    return makeError("{0} is not a shape", importer::toString(shape));
  unsigned bits = getStoredBits(*type);
  if (std::string excess = importer::checkLimits(shape, bits); !excess.empty())
    return makeError("{0}", excess);
  int64_t count = importer::countElements(shape);
  int64_t size =
      isIn(*type, kNibbles) ? (count + 1) / 2 : count * ((bits + 7) / 8);
  // Constants can share external data, so no file's size bounds this.
  totalBytes += size;
  if (totalBytes > kMaxModelFileBytes)
    return makeError("the constants are over the limit of {0} MiB",
                     kMaxModelFileBytes >> 20);

  constexpr int kExternal = 1;
  std::string storage;
  StringRef bytes = constant.raw();
  if (constant.location() == kExternal) {
    if (llvm::Error error = readExternal(constant, size).moveInto(storage))
      return error;
    bytes = storage;
  } else if (bytes.empty()) {
    bytes = storage = packNumbers(constant, *type);
  }
  if (int64_t(bytes.size()) != size)
    return makeError("its shape needs {0} bytes, but it has {1}", size,
                     bytes.size());

  auto stored = RankedTensorType::get(shape, getStoredType(context, *type));
  if (count == 0)
    return DenseElementsAttr::get(stored, ArrayRef<Attribute>());
  if (*type == ElementType::Bool) {
    SmallVector<bool> values(bytes.begin(), bytes.end());
    return DenseElementsAttr::get(stored, ArrayRef<bool>(values));
  }
  if (!isIn(*type, kNibbles))
    return DenseElementsAttr::getFromRawBuffer(
        stored, ArrayRef(bytes.data(), bytes.size()));
  SmallVector<int8_t> values(count);
  for (auto [i, value] : llvm::enumerate(values)) {
    int nibble = (bytes[i / 2] >> (i % 2 * 4)) & 15;
    value = int8_t(isUnsigned(*type) ? nibble : llvm::SignExtend32<4>(nibble));
  }
  return DenseElementsAttr::get(stored, ArrayRef(values));
}

} // namespace rvp::onnx
