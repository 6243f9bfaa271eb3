//===- ChipTest.cpp - Chips that a file describes -------------------------===//

#include "rvp/Support/Chip.h"

#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

using namespace rvp;

TEST(Chip, ReadsWhatItWrites) {
  Chip chip = llvm::cantFail(Chip::get("BL616"));
  EXPECT_EQ(toJSON(llvm::cantFail(
                Chip::parse(llvm::formatv("{0}", toJSON(chip)).str()))),
            toJSON(chip));
}

TEST(Chip, NamesTheFieldAndTheValue) {
  for (auto [text, message] :
       {std::pair("[]", "a JSON object"),
        {R"({"core": "d45"})", "'mhz'"},
        {R"({"cores": "d45"})", "no field 'cores'"},
        {R"({"core": "d45", "mhz": -1})", "from 1 to 100000, but is -1"},
        {R"({"core": "d45", "mhz": 1, "line": 24})", "power of two, but is 24"},
        {R"({"core": "d45", "mhz": 1, "icache": 100})", "one has 100"}})
    EXPECT_NE(llvm::toString(Chip::parse(text).takeError()).find(message),
              std::string::npos)
        << text;
}
