//===- TextTest.cpp - Names that come from files --------------------------===//

#include "rvp/Support/Text.h"

#include "gtest/gtest.h"

using namespace rvp;

TEST(Text, KeepsWhatATerminalOnlyShows) {
  EXPECT_EQ(makePrintable("conv/é \\ 層"), "conv/é \\ 層");
}

TEST(Text, EscapesControlsAndDamagedCharacters) {
  EXPECT_EQ(makePrintable("é\n\x1b[2J"), "é\\x0a\\x1b[2J");
  // U+009B starts a control sequence too.
  EXPECT_EQ(makePrintable("\xc2\x9bJ"), "\\xc2\\x9bJ");
  EXPECT_EQ(makePrintable("\xe5x\xe5"), "\\xe5x\\xe5");
}

TEST(Text, ReplacesWhatIsNotUTF8) {
  EXPECT_EQ(toValidUTF8("é\xff"), "é\uFFFD");
}
