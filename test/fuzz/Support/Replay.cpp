//===- Replay.cpp - Runs a fuzzer on files, without libFuzzer -------------===//

#include "rvp/Support/InputFile.h"
#include "llvm/Support/raw_ostream.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv) {
  for (const char *path : llvm::ArrayRef(argv + 1, argv + argc)) {
    auto file = rvp::readInputFile(path, /*maxBytes=*/1 << 30);
    if (!file) {
      llvm::errs() << llvm::toString(file.takeError()) << "\n";
      return 1;
    }
    llvm::errs() << "Running: " << path << "\n";
    // A copy of the exact size lets a sanitizer see a read past the end.
    std::vector<uint8_t> bytes((*file)->getBufferStart(),
                               (*file)->getBufferEnd());
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
  return 0;
}
