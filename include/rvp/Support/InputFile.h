//===- InputFile.h - Reading a file of bounded size -------------*- C++ -*-===//

#ifndef RVP_SUPPORT_INPUTFILE_H
#define RVP_SUPPORT_INPUTFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace rvp {

/// Reads a file, a pipe or, for "-", standard input. More than `maxBytes` is
/// refused, and errors name the file. The buffer ends with a null.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readInputFile(llvm::StringRef path, uint64_t maxBytes);

/// Whether the text is what Git LFS leaves in place of a large file.
inline bool isGitLFSPointer(llvm::StringRef bytes) {
  return bytes.starts_with("version https://git-lfs");
}

} // namespace rvp

#endif // RVP_SUPPORT_INPUTFILE_H
