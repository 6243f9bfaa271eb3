//===- OutputFile.cpp - Writing files whole or not at all -----------------===//

#include "rvp/Support/OutputFile.h"

#include "rvp/Support/Error.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <filesystem>

using namespace llvm;
using namespace rvp;
namespace fs = llvm::sys::fs;

static Error cannotWrite(StringRef path, std::error_code code) {
  if (!code)
    return Error::success();
  return makeError("cannot write {0}: {1}",
                   path == "-" ? "standard output" : path, code.message());
}

/// Whether a rename would replace a device, or the file behind a descriptor.
static bool isStream(StringRef path) {
  fs::file_status status;
  return isStandardOutput(path) || path == "/dev/stderr" ||
         path.starts_with("/dev/fd/") ||
         (!fs::status(path, status) && fs::is_other(status));
}

/// Follows links, so that the rename replaces the file and not a link to it.
static std::string resolve(StringRef path) {
  std::error_code code;
  std::filesystem::path resolved = std::filesystem::weakly_canonical(
      std::filesystem::absolute(path.str(), code), code);
  return code ? path.str() : resolved.string();
}

static std::error_code writeAll(raw_fd_ostream &os, StringRef bytes) {
  os << bytes;
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code;
}

Error rvp::checkOutputPath(StringRef path, ArrayRef<std::string> inputs) {
  if (path.empty())
    return makeError("the name of an output file is empty");
  if (isStream(path))
    return Error::success();
  if (fs::is_directory(path))
    return cannotWrite(path, make_error_code(std::errc::is_a_directory));
  for (const std::string &input : inputs)
    if (fs::equivalent(path, input))
      return makeError("cannot write {0}: it is also an input", path);
  if (fs::exists(path))
    if (std::error_code code = fs::access(path, fs::AccessMode::Write))
      return cannotWrite(path, code);
  return cannotWrite(path, fs::access(sys::path::parent_path(resolve(path)),
                                      fs::AccessMode::Write));
}

OutputFiles::~OutputFiles() {
  for (const File &file : files) {
    if (file.temporary.empty())
      continue;
    (void)fs::remove(file.temporary);
    sys::DontRemoveFileOnSignal(file.temporary);
  }
}

Error OutputFiles::add(StringRef path, StringRef bytes, bool executable) {
  if (Error error = checkOutputPath(path))
    return error;
  if (isStream(path)) {
    streams.push_back({path.str(), bytes.str()});
    return Error::success();
  }
  std::string destination = resolve(path);
  for (const File &file : files)
    if (file.destination == destination)
      return makeError("cannot write {0}: two outputs have this name", path);

  // Only the last part is a pattern: the folder's name may hold a '%'.
  SmallString<128> name, temporary(sys::path::parent_path(destination));
  fs::createUniquePath(".rvp-%%%%%%%%%%%%.tmp", name, /*MakeAbsolute=*/false);
  sys::path::append(temporary, name);
  sys::RemoveFileOnSignal(temporary);
  unsigned mode = fs::all_read | fs::all_write | (executable ? fs::all_exe : 0);
  int descriptor = -1;
  if (std::error_code code = fs::openFileForWrite(
          temporary, descriptor, fs::CD_CreateNew, fs::OF_None, mode)) {
    sys::DontRemoveFileOnSignal(temporary);
    return cannotWrite(path, code);
  }
  files.push_back({path.str(), destination, temporary.str().str()});

  raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  os << bytes;
  os.close();
  std::error_code code = os.error();
  os.clear_error();
  return cannotWrite(path, code);
}

Error OutputFiles::commit() {
  // Streams go first: they can still fail, and a rename hardly can.
  for (const Stream &stream : std::exchange(streams, {})) {
    std::error_code code;
    if (stream.path == "-") {
      code = writeAll(outs(), stream.bytes);
    } else {
      raw_fd_ostream os(stream.path, code, fs::CD_OpenExisting, fs::FA_Write,
                        fs::OF_Append);
      if (!code)
        code = writeAll(os, stream.bytes);
    }
    if (code)
      return cannotWrite(stream.path, code);
  }
  for (File &file : files) {
    if (std::error_code code = fs::rename(file.temporary, file.destination))
      return cannotWrite(file.path, code);
    sys::DontRemoveFileOnSignal(std::exchange(file.temporary, {}));
  }
  files.clear();
  return Error::success();
}

Error rvp::writeOutputFile(StringRef path, StringRef bytes, bool executable) {
  OutputFiles files;
  if (Error error = files.add(path, bytes, executable))
    return error;
  return files.commit();
}
