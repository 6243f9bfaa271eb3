//===- InputFile.cpp - Reading a file of bounded size ---------------------===//

#include "rvp/Support/InputFile.h"

#include "rvp/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

using namespace llvm;
using namespace rvp;
namespace fs = llvm::sys::fs;

static Error tooLarge(uint64_t maxBytes) {
  return makeError("the file is larger than the limit of {0} bytes", maxBytes);
}

static Expected<std::unique_ptr<MemoryBuffer>>
readOpenFile(fs::file_t file, StringRef name, uint64_t maxBytes) {
  fs::file_status status;
  if (std::error_code code = fs::status(file, status))
    return errorCodeToError(code);
  if (fs::is_directory(status))
    return makeError("this is a folder, not a file");
  if (status.getSize() > maxBytes)
    return tooLarge(maxBytes);

  // A pipe has no size, so read until the end and count.
  constexpr size_t chunkBytes = 1 << 16;
  SmallVector<char, 0> bytes;
  bytes.reserve(status.getSize() + chunkBytes);
  while (true) {
    size_t used = bytes.size();
    bytes.resize_for_overwrite(used + chunkBytes);
    Expected<size_t> count =
        fs::readNativeFile(file, MutableArrayRef(bytes).drop_front(used));
    if (!count)
      return count.takeError();
    bytes.truncate(used + *count);
    if (*count == 0)
      return std::make_unique<SmallVectorMemoryBuffer>(std::move(bytes), name);
    if (bytes.size() > maxBytes)
      return tooLarge(maxBytes);
  }
}

Expected<std::unique_ptr<MemoryBuffer>> rvp::readInputFile(StringRef path,
                                                           uint64_t maxBytes) {
  bool isStdin = path == "-";
  StringRef name = isStdin ? "<stdin>" : path;
  Expected<fs::file_t> file =
      isStdin ? fs::getStdinHandle() : fs::openNativeFileForRead(path);
  if (!file)
    return addContext(name, file.takeError());
  auto buffer = readOpenFile(*file, name, maxBytes);
  if (!isStdin)
    (void)fs::closeFile(*file);
  if (!buffer)
    return addContext(name, buffer.takeError());
  return buffer;
}
