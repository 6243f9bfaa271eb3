//===- RegionSectionTest.cpp - Tests of the region section ----------------===//

#include "rvp/Support/RegionSection.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

#include "gtest/gtest.h"

using namespace llvm;
using namespace rvp;

static ProgramInfo makeProgram() {
  ProgramInfo program;
  program.arenaBytes = 16;
  program.inputs = {{"x", "int16", {2, 2}, 8, {}, false, 0.1, -3}};
  program.regions.emplace_back().name = "caf\xc3\xa9";
  program.regions[0].output = {"y", "int8", {2}, 0, {4}, true, {}, {}};
  program.markers = {{0, "", 0, program.regions[0].output}};
  return program;
}

static std::string print(const ProgramInfo &program) {
  return formatv("{0}", toJSON(program));
}

static std::string makeRecord(StringRef json,
                              ArrayRef<uint32_t> addresses = {10, 12, 16, 20},
                              uint32_t version = kRegionSectionVersion) {
  std::string bytes;
  raw_string_ostream os(bytes);
  support::endian::Writer writer(os, endianness::little);
  writer.write(ArrayRef<uint32_t>{version, 4, uint32_t(addresses.size() - 3),
                                  uint32_t(json.size())});
  writer.write(addresses);
  os << json;
  bytes.resize(alignTo(bytes.size(), 8));
  return bytes;
}

TEST(RegionSection, ReadsTheRecordsOfTwoModels) {
  std::string json = print(makeProgram());
  auto records = cantFail(
      parseRegionSection(makeRecord(json) + makeRecord(json, {30, 32, 34})));
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(records[0].labels, (std::vector<uint64_t>{12, 16}));
  EXPECT_EQ(records[1].runBegin, 30U);
  EXPECT_EQ(records[1].runEnd, 34U);
  EXPECT_EQ(records[1].program.inputs[0].scale, 0.1);
  EXPECT_EQ(print(records[1].program), json);
}

TEST(RegionSection, GivesEachRegionOfVersion1AMarker) {
  constexpr StringLiteral kReleased =
      R"({"version": 1, "arena_bytes": 8, "inputs": [], "outputs": [],
      "regions": [{"name": "a", "function": "model_a", "macs": 6},
                  {"name": "b", "function": "model_b",
                   "output": {"type": "int8", "shape": [2], "offset": 4}}]})";
  auto records = cantFail(
      parseRegionSection(makeRecord(kReleased, {10, 12, 14, 16, 20}, 1)));
  const std::vector<MarkerInfo> &markers = records.front().program.markers;
  ASSERT_EQ(markers.size(), 2U);
  EXPECT_EQ(markers[0].macs, 6);
  EXPECT_EQ(markers[1].region, 1);
  EXPECT_EQ(markers[1].function, "model_b");
  EXPECT_EQ(markers[1].output.value_or(TensorInfo()).offset, 4);
}

TEST(RegionSection, RefusesWithTheCause) {
  std::string json = print(makeProgram());
  ProgramInfo outside = makeProgram(), huge = makeProgram();
  outside.inputs[0].offset = 9;
  huge.inputs[0].shape = {INT64_MAX, INT64_MAX};
  const std::pair<std::string, const char *> cases[] = {
      {makeRecord(json, {1, 2, 3, 4}, 3), "format version 3"},
      {makeRecord(R"({"version": 7})"), "format version 7 is newer"},
      {makeRecord(json).substr(0, 40), "but 40 are left"},
      {makeRecord(json, {1, 2, 3, 4, 5}), "2 labels for 1 markers"},
      {makeRecord(json, {2, 1, 3, 4}), "out of order"},
      {makeRecord("{"), "damaged JSON"},
      {makeRecord(std::string(100000, '[')), "limit"},
      {makeRecord("{}"), "arena_bytes"},
      {makeRecord(print(outside)), "inside the arena"},
      {makeRecord(print(huge)), "inside the arena"}};
  for (const auto &[bytes, expected] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected,
                        toString(parseRegionSection(bytes).takeError()));
}
