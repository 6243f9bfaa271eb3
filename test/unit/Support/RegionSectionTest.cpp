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
  return program;
}

static std::string print(const ProgramInfo &program) {
  return formatv("{0}", toJSON(program));
}

static std::string makeRecord(StringRef json,
                              ArrayRef<uint32_t> addresses = {10, 12, 16, 20},
                              uint32_t version = 1) {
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

TEST(RegionSection, RefusesWithTheCause) {
  std::string json = print(makeProgram());
  ProgramInfo outside = makeProgram(), huge = makeProgram();
  outside.inputs[0].offset = 9;
  huge.inputs[0].shape = {INT64_MAX, INT64_MAX};
  const std::pair<std::string, const char *> cases[] = {
      {makeRecord(json, {1, 2, 3, 4}, 2), "format version 2"},
      {makeRecord(R"({"version": 7})"), "format version 7 is newer"},
      {makeRecord(json).substr(0, 40), "but 40 are left"},
      {makeRecord(json, {1, 2, 3, 4, 5}), "2 labels for 1 regions"},
      {makeRecord(json, {1, 3, 2, 4}), "out of order"},
      {makeRecord("{"), "damaged JSON"},
      {makeRecord(std::string(100000, '[')), "limit"},
      {makeRecord("{}"), "arena_bytes"},
      {makeRecord(print(outside)), "inside the arena"},
      {makeRecord(print(huge)), "inside the arena"}};
  for (const auto &[bytes, expected] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected,
                        toString(parseRegionSection(bytes).takeError()));
}
