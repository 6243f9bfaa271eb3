//===- FuzzTFLite.cpp - Fuzzes the TFLite importer ------------------------===//

#include "FuzzImporter.h"
#include "rvp/Import/TFLite.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  rvp::fuzzImporter(data, size, [](auto file, auto *context) {
    return rvp::importTFLite(file, context);
  });
  return 0;
}
