//===- OutputFileTest.cpp - Tests of reading and writing files ------------===//

#include "rvp/Support/OutputFile.h"

#include "rvp/Support/InputFile.h"

#include "gtest/gtest.h"

#include <csignal>
#include <filesystem>

using namespace llvm;
using namespace rvp;

namespace {
class OutputFileTest : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_FALSE(sys::fs::createUniqueDirectory("rvp-test", folder));
    older = getPath("older");
    cantFail(writeOutputFile(older, "keep"));
  }
  void TearDown() override { (void)sys::fs::remove_directories(folder); }

  std::string getPath(StringRef name) const {
    return (folder + "/" + name).str();
  }
  static std::string read(StringRef path) {
    return cantFail(readInputFile(path, 100))->getBuffer().str();
  }
  void expectUntouched() const {
    EXPECT_EQ(read(older), "keep");
    EXPECT_EQ(std::distance(
                  std::filesystem::directory_iterator(folder.str().str()), {}),
              1);
  }

  SmallString<128> folder;
  std::string older;
};
} // namespace

TEST_F(OutputFileTest, ShowsFilesOnlyOnCommit) {
  OutputFiles files;
  cantFail(files.add(older, "one"));
  cantFail(files.add(getPath("100% new"), "two"));
  EXPECT_EQ(read(older), "keep");
  cantFail(files.commit());
  EXPECT_EQ(read(older), "one");
  EXPECT_EQ(read(getPath("100% new")), "two");
}

TEST_F(OutputFileTest, LeavesNothingWhenOneOfSeveralFails) {
  {
    OutputFiles files;
    cantFail(files.add(older, "new"));
    EXPECT_TRUE(errorToBool(files.add(getPath("absent/file"), "")));
    EXPECT_TRUE(errorToBool(files.add(getPath("./older"), "twice")));
    EXPECT_TRUE(errorToBool(files.add(folder, "")));
    cantFail(files.add("/dev/full", "bytes"));
    EXPECT_EQ(toString(files.commit()),
              "cannot write /dev/full: No space left on device");
  }
  expectUntouched();
}

TEST_F(OutputFileTest, LeavesNothingWhenInterrupted) {
  auto interrupt = [&] {
    OutputFiles files;
    cantFail(files.add(older, "new"));
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(interrupt(), testing::KilledBySignal(SIGTERM), "");
  expectUntouched();
}

TEST_F(OutputFileTest, WritesThroughALink) {
  std::filesystem::create_symlink(older, getPath("link"));
  cantFail(writeOutputFile(getPath("link"), "new"));
  EXPECT_EQ(read(older), "new");
  EXPECT_TRUE(errorToBool(checkOutputPath(getPath("link"), {older})));
}

TEST_F(OutputFileTest, ReadingStopsAtTheLimit) {
  EXPECT_EQ(toString(readInputFile("/dev/zero", 10).takeError()),
            "/dev/zero: the file is larger than the limit of 10 bytes");
  EXPECT_TRUE(errorToBool(readInputFile(older, 3).takeError()));
  EXPECT_TRUE(errorToBool(readInputFile(folder, 1 << 20).takeError()));
}
