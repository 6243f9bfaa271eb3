//===- FuzzONNX.cpp - Fuzzes the ONNX importer ----------------------------===//

#include "FuzzImporter.h"
#include "rvp/Import/ONNX.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rvp::fuzzImporter(data, size, rvp::importONNX);
  return 0;
}
