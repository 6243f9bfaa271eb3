//===- RegionSection.cpp - The region section of an ELF file --------------===//

#include "rvp/Support/RegionSection.h"

#include "rvp/Support/Error.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;

/// Parses the record at the start of `bytes`, and drops it from them.
static Expected<RegionRecord> consumeRecord(StringRef &bytes) {
  constexpr uint64_t headerBytes = 16;
  if (bytes.size() < headerBytes)
    return makeError("a record's header is cut short");
  DataExtractor data(bytes, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  uint64_t offset = 0;
  uint32_t version = data.getU32(&offset);
  uint32_t pointerBytes = data.getU32(&offset);
  uint64_t count = data.getU32(&offset);
  uint64_t jsonBytes = data.getU32(&offset);
  if (version < 1 || version > kRegionSectionVersion)
    return makeError("format version {0} is not from 1 to {1}, which this tool "
                     "reads; use the tools of the release that compiled it",
                     version, kRegionSectionVersion);
  if (pointerBytes != 4 && pointerBytes != 8)
    return makeError("addresses have 4 or 8 bytes, not {0}", pointerBytes);
  uint64_t size = headerBytes + (count + 3) * pointerBytes + jsonBytes;
  if (size > bytes.size())
    return makeError("a record needs {0} bytes, but {1} are left", size,
                     bytes.size());

  RegionRecord record;
  record.runBegin = data.getUnsigned(&offset, pointerBytes);
  for (uint64_t i = 0; i <= count; ++i)
    record.labels.push_back(data.getUnsigned(&offset, pointerBytes));
  record.runEnd = data.getUnsigned(&offset, pointerBytes);
  Expected<ProgramInfo> program =
      parseProgramInfo(bytes.substr(offset, jsonBytes));
  if (!program)
    return program.takeError();
  record.program = std::move(*program);
  std::vector<MarkerInfo> &markers = record.program.markers;
  if (version == 1) {
    markers.clear();
    for (auto [index, region] : enumerate(record.program.regions))
      markers.push_back(
          {int64_t(index), region.function, region.macs, region.output});
  }
  if (count != 0 && count != markers.size())
    return makeError("a record has {0} labels for {1} markers", count,
                     markers.size());
  if (record.runBegin > *min_element(record.labels) ||
      *max_element(record.labels) > record.runEnd)
    return makeError("a record's addresses are out of order");
  bytes = bytes.substr(alignTo(size, kRegionRecordAlign));
  return record;
}

Expected<std::vector<RegionRecord>> rvp::parseRegionSection(StringRef bytes) {
  std::vector<RegionRecord> records;
  while (!bytes.empty()) {
    Expected<RegionRecord> record = consumeRecord(bytes);
    if (!record)
      return addContext("section " + kRegionSectionName, record.takeError());
    records.push_back(std::move(*record));
  }
  return records;
}
