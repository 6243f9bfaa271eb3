//===- TensorFileTest.cpp - Tests of .npy and raw tensors -----------------===//

#include "rvp/Support/TensorFile.h"

#include "gtest/gtest.h"

using namespace llvm;
using namespace rvp;

static TensorInfo makeTensor(StringRef type, std::vector<int64_t> shape) {
  TensorInfo tensor;
  tensor.name = "x";
  tensor.type = type;
  tensor.shape = std::move(shape);
  return tensor;
}

static std::string makeNpy(StringRef header, StringRef data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = char(header.size());
  return ("\x93NUMPY" + std::string{version, 0} + length + header + data).str();
}

/// The bytes, or the error.
static std::string read(StringRef contents, const TensorInfo &tensor) {
  Expected<TensorData> data = parseTensor(contents, tensor);
  return data ? data->bytes : toString(data.takeError());
}

TEST(TensorFile, WritesWhatNumPyWrites) {
  std::string header =
      "{'descr': '<u2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(formatNpy("bfloat16", {2}, "abcd"), makeNpy(header + "\n", "abcd"));
}

TEST(TensorFile, ReadsEveryLayout) {
  TensorInfo matrix = makeTensor("int16", {2, 3});
  EXPECT_EQ(read("aAbBcCdDeEfF", matrix), "aAbBcCdDeEfF");
  EXPECT_EQ(read(makeNpy("{'descr':'>i2','fortran_order':True,'shape':(2,3)}",
                         "AaDdBbEeCcFf"),
                 matrix),
            "aAbBcCdDeEfF");
  for (char version : {1, 2, 3})
    EXPECT_EQ(
        read(
            makeNpy(
                R"({"shape": (2L, 3L,), "fortran_order": False, "descr": "=i2"})",
                "aAbBcCdDeEfF", version),
            matrix),
        "aAbBcCdDeEfF");
  EXPECT_EQ(read("\2\1", makeTensor("bool", {2})), "\1\1");
}

TEST(TensorFile, TellsASeriesFromOneTensor) {
  auto parse = [](ArrayRef<int64_t> shape, StringRef bytes) {
    TensorData data = cantFail(parseTensor(formatNpy("int8", shape, bytes),
                                           makeTensor("int8", {1, 2})));
    return std::pair(data.entries.value_or(0), data.replacesBatch);
  };
  using Result = std::pair<int64_t, bool>;
  EXPECT_EQ(parse({1, 2}, "ab"), Result(0, false));
  EXPECT_EQ(parse({2}, "ab"), Result(0, false));
  EXPECT_EQ(parse({1, 1, 2}, "ab"), Result(1, false));
  EXPECT_EQ(parse({3, 1, 2}, "abcdef"), Result(3, false));
  EXPECT_EQ(parse({3, 2}, "abcdef"), Result(3, true));
}

TEST(TensorFile, RefusesWithTheCause) {
  TensorInfo tensor = makeTensor("int8", {1, 2});
  tensor.scale = 0.5;
  const std::pair<std::string, const char *> cases[] = {
      {"", "empty"},
      {"abc", "its 3 bytes are not the 2 of tensor 'x'"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
      {"PK\3\4", ".npz"},
      {formatNpy("uint8", {1, 2}, "ab"),
       "the type is uint8, but tensor 'x' is int8"},
      {formatNpy("float32", {1, 2}, "abcdefgh"), "quantise it with scale"},
      {formatNpy("int8", {2, 1}, "ab"),
       "the shape is (2, 1), but tensor 'x' has the shape (1, 2)"},
      {formatNpy("int8", {0, 2}, ""), "no entry"},
      {formatNpy("int8", {1, 2}, "a"), "cut short"},
      {formatNpy("int8", {1, 2}, "abc"), "too long"},
      {formatNpy("int8", {INT64_MAX, 2}, "ab"), "cut short"},
      {formatNpy("int8", {1, 2}, "ab").substr(0, 30), "header is cut short"},
      {makeNpy("{'descr': '|i1'}", "ab"), "damaged"},
      {makeNpy("{'descr': [('a', '|i1')]}", "ab"), "records"},
      {makeNpy("{'descr':'|O','fortran_order':False,'shape':()}", ""),
       "the type is '|O'"},
      {makeNpy("{}", "ab", 4), "version 4"}};
  for (const auto &[contents, expected] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, expected, read(contents, tensor));
}
