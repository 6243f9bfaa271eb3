//===- EvaluatorTest.cpp - Tests of the interpreter of scalar code --------===//

#include "rvp/Analysis/Evaluator.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace rvp;

namespace {
class EvaluatorTest : public testing::Test {
protected:
  EvaluatorTest() {
    context.loadDialect<arith::ArithDialect, func::FuncDialect,
                        math::MathDialect>();
  }

  /// Parses a function of %a and %b that returns the `%r` that `op` defines.
  Block &parse(StringRef op, StringRef type, StringRef resultType) {
    module = parseSourceString<ModuleOp>(
        llvm::formatv(
            "func.func @f(%a: {1}, %b: {1}) -> {2} {{\n{0}\nreturn %r : {2} }",
            op, type, resultType)
            .str(),
        &context);
    return (*module->getOps<func::FuncOp>().begin()).front();
  }

  /// Compares the evaluator with the op's own folder on all pairs of `words`.
  void compareWithFolder(const Twine &text, StringRef type,
                         StringRef resultType, ArrayRef<int64_t> words) {
    Block &block = parse(text.str(), type, resultType);
    std::optional<Evaluator> code = Evaluator::compile(block);
    ASSERT_TRUE(code) << text.str();
    auto result = cast<OpResult>(block.getTerminator()->getOperand(0));
    unsigned compared = 0;
    for (int64_t a : words) {
      for (int64_t b : words) {
        SmallVector<Attribute> operands = {
            getWordAttr(block.getArgument(0).getType(), a),
            getWordAttr(block.getArgument(0).getType(), b)};
        operands.resize(result.getOwner()->getNumOperands());
        SmallVector<OpFoldResult> folded;
        if (failed(result.getOwner()->fold(operands, folded)) || folded.empty())
          continue;
        auto want = dyn_cast_if_present<TypedAttr>(
            dyn_cast<Attribute>(folded[result.getResultNumber()]));
        auto real = dyn_cast_if_present<FloatAttr>(want);
        if (!want || (real && real.getValue().isNaN()))
          continue;
        ++compared;
        EXPECT_TRUE(getWordAttr(result.getType(), code->run({a, b})) == want)
            << text.str() << " of " << a << " and " << b;
      }
    }
    EXPECT_GT(compared, 0U) << text.str();
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
};
} // namespace

TEST_F(EvaluatorTest, IntegerOpsAgreeWithTheirFolders) {
  const int64_t words[] = {0,    1,   3,    7,         -1,       -2,
                           -100, 127, -128, INT32_MIN, INT64_MAX};
  for (StringRef type : {"i8", "i32", "i64"}) {
    for (StringRef op :
         {"addi",  "subi",  "muli",       "andi",      "ori",
          "xori",  "shli",  "shrsi",      "shrui",     "maxsi",
          "minsi", "maxui", "minui",      "divsi",     "divui",
          "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui"})
      compareWithFolder("%r = arith." + op + " %a, %b : " + type, type, type,
                        words);
    for (StringRef op : {"mulsi", "mului"})
      compareWithFolder("%low, %r = arith." + op + "_extended %a, %b : " + type,
                        type, type, words);
    for (StringRef op : {"absi", "ctlz", "cttz", "ctpop"})
      compareWithFolder("%r = math." + op + " %a : " + type, type, type, words);
    for (StringRef is :
         {"eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"})
      compareWithFolder("%r = arith.cmpi " + is + ", %a, %b : " + type, type,
                        "i1", words);
    for (StringRef op : {"sitofp", "uitofp"})
      compareWithFolder("%r = arith." + op + " %a : " + type + " to f32", type,
                        "f32", words);
  }
  compareWithFolder("%r = arith.extui %a : i8 to i32", "i8", "i32", words);
  compareWithFolder("%r = arith.trunci %a : i32 to i1", "i32", "i1", words);
}

TEST_F(EvaluatorTest, FloatOpsAgreeWithTheirFolders) {
  SmallVector<int64_t> words;
  for (float value : {0.0F, -0.0F, 0.5F, -2.5F, 3.3F, 1e-40F, 3e38F, -INFINITY})
    words.push_back(llvm::bit_cast<int32_t>(value));
  for (StringRef op :
       {"addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"})
    compareWithFolder("%r = arith." + op + " %a, %b : f32", "f32", "f32",
                      words);
  for (StringRef op :
       {"absf", "floor", "ceil", "trunc", "round", "roundeven", "sqrt"})
    compareWithFolder("%r = math." + op + " %a : f32", "f32", "f32", words);
  compareWithFolder("%r = math.copysign %a, %b : f32", "f32", "f32", words);
  compareWithFolder("%r = arith.cmpf olt, %a, %b : f32", "f32", "i1", words);
  compareWithFolder("%r = arith.fptosi %a : f32 to i8", "f32", "i8", words);
  compareWithFolder("%r = arith.extf %a : f32 to f64", "f32", "f64", words);
}

TEST_F(EvaluatorTest, RefusesWhatItCannotComputeExactly) {
  EXPECT_FALSE(
      Evaluator::compile(parse("%r = math.rsqrt %a : f32", "f32", "f32")));
  Block &sum = parse("%r = arith.addi %a, %b : i8", "i8", "i8");
  EXPECT_FALSE(
      Evaluator::compile(sum.getArgument(0), sum.front().getResults()));
}

TEST_F(EvaluatorTest, HasTheElementaryFunctionsOfTheRuntime) {
  auto code = Evaluator::compile(parse("%r = math.exp %a : f32", "f32", "f32"));
  ASSERT_TRUE(code);
  auto bits = int32_t(code->run({llvm::bit_cast<int32_t>(1.0F), 0}));
  EXPECT_FLOAT_EQ(llvm::bit_cast<float>(bits), 2.7182818F);
}

TEST(ApplyScale, RoundsOnceOrTwice) {
  // A quarter of -2 is a tie, and a quarter of 1 becomes one by rounding twice.
  EXPECT_EQ(applyScale(-2, 1 << 30, 32, /*doubleRound=*/false), 0);
  EXPECT_EQ(applyScale(-2, 1 << 30, 32, /*doubleRound=*/true), -1);
  EXPECT_EQ(applyScale(1, 1 << 30, 32, /*doubleRound=*/false), 0);
  EXPECT_EQ(applyScale(1, 1 << 30, 32, /*doubleRound=*/true), 1);
}
