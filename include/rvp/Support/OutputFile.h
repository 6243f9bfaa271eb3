//===- OutputFile.h - Writing files whole or not at all ---------*- C++ -*-===//

#ifndef RVP_SUPPORT_OUTPUTFILE_H
#define RVP_SUPPORT_OUTPUTFILE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <string>
#include <vector>

namespace rvp {

/// A set of files that appear together or not at all. Until `commit`, each is a
/// temporary file beside its destination, which goes away with this object or
/// on a signal. "-" is standard output; devices and pipes are written in place.
class OutputFiles {
public:
  OutputFiles() = default;
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  llvm::Error add(llvm::StringRef path, llvm::StringRef bytes,
                  bool executable = false);
  llvm::Error commit();

private:
  struct File {
    std::string path;
    /// `path` with its links resolved.
    std::string destination;
    std::string temporary;
  };
  struct Stream {
    std::string path;
    std::string bytes;
  };
  std::vector<File> files;
  std::vector<Stream> streams;
};

/// Whether a tool that writes to `path` must keep its own text out of standard
/// output.
inline bool isStandardOutput(llvm::StringRef path) {
  return path == "-" || path == "/dev/stdout";
}

/// Writes one file whole or not at all.
llvm::Error writeOutputFile(llvm::StringRef path, llvm::StringRef bytes,
                            bool executable = false);

/// Refuses, before any long work, an output that cannot be written or that is
/// one of the `inputs`.
llvm::Error checkOutputPath(llvm::StringRef path,
                            llvm::ArrayRef<std::string> inputs = {});

} // namespace rvp

#endif // RVP_SUPPORT_OUTPUTFILE_H
