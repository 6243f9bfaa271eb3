//===- ReaderGuard.h - Survives a crash of the reader -----------*- C++ -*-===//

#ifndef RVP_DRIVER_READERGUARD_H
#define RVP_DRIVER_READERGUARD_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace rvp {

/// MLIR's readers can crash, hang or ask for all memory on a damaged file. The
/// process cannot go on after that, so this is for tools: it prints an error
/// that names the file, and exits with status 1.
class ReaderGuard {
public:
  ReaderGuard(llvm::StringRef tool, llvm::MemoryBufferRef file);
  ReaderGuard(const ReaderGuard &) = delete;
  ReaderGuard &operator=(const ReaderGuard &) = delete;
  ~ReaderGuard() { release(); }

  void run(llvm::function_ref<void()> read);
  /// Says that the file has been read, and that what follows is not guarded.
  void release();
};

} // namespace rvp

#endif // RVP_DRIVER_READERGUARD_H
