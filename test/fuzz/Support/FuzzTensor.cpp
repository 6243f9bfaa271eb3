//===- FuzzTensor.cpp - Fuzzes the reader of tensor files -----------------===//

#include "rvp/Support/TensorFile.h"

using namespace llvm;
using namespace rvp;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const std::vector<int64_t> shapes[] = {
      {}, {1}, {1, 4}, {2, 3, 2}, {3, 0}};
  StringRef contents(reinterpret_cast<const char *>(data), size);
  for (const char *type : {"bool", "int8", "bfloat16", "float32", "int64"}) {
    for (const std::vector<int64_t> &shape : shapes) {
      TensorInfo tensor;
      tensor.type = type;
      tensor.shape = shape;
      std::optional<TensorData> read =
          expectedToOptional(parseTensor(contents, tensor));
      if (!read)
        continue;
      if (int64_t(read->bytes.size()) !=
          read->entries.value_or(1) * tensor.getNumBytes())
        reportFatalInternalError("an accepted tensor has the wrong size");
      std::string first = read->bytes.substr(0, tensor.getNumBytes());
      if (cantFail(parseTensor(formatNpy(type, shape, first), tensor)).bytes !=
          first)
        reportFatalInternalError("a tensor changes when written and read");
    }
  }
  return 0;
}
