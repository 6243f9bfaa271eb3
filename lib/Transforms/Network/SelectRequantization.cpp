//===- SelectRequantization.cpp - The cheapest exact epilogue -------------===//

#include "Requantization.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Network/Patterns.h"
#include "rvp/Transforms/Simplify/Patterns.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

namespace rvp {
#define GEN_PASS_DEF_SELECTREQUANTIZATION
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

using ByteTable = std::array<int8_t, 256>;

static Value getResult(ConvOp op) {
  return op.getBody()->getTerminator()->getOperand(0);
}

/// Returns what the epilogue yields for each unsigned value of `byte`.
static std::optional<ByteTable> tabulate(ConvOp op, Value byte) {
  if (!byte.getType().isInteger(8) || !getResult(op).getType().isInteger(8))
    return std::nullopt;
  std::optional<Evaluator> tail = Evaluator::compile({byte}, {getResult(op)});
  if (!tail)
    return std::nullopt;
  ByteTable table;
  for (auto [index, entry] : llvm::enumerate(table))
    entry = int8_t(tail->run({int8_t(index)}));
  return table;
}

static Value buildLookup(ImplicitLocOpBuilder &builder, Value index,
                         const ByteTable &table) {
  auto type = RankedTensorType::get({256}, builder.getI8Type());
  return LookupOp::create(builder, builder.getI8Type(), index,
                          DenseIntElementsAttr::get(type, ArrayRef(table)));
}

static void shiftResult(Requantization &rule, int64_t amount) {
  rule.zeroPoint += amount;
  rule.clamp = rule.clamp - -amount;
}

/// Makes `rule` give what `table` does of its result, if the table only clamps
/// and flips the top bit.
static bool absorbTable(Requantization &rule, const ByteTable &table) {
  int64_t toOtherSign = rule.clamp.min < 0 ? 128 : -128;
  for (int64_t flip : {int64_t(0), toOtherSign}) {
    auto get = [&](int64_t value) -> int64_t {
      auto entry = int8_t(table[uint8_t(value)] ^ flip);
      return rule.clamp.min < 0 ? entry : uint8_t(entry);
    };
    Interval clamp{get(rule.clamp.min), get(rule.clamp.max)};
    if (clamp.min > clamp.max || !rule.clamp.contains(clamp) ||
        !llvm::all_of(
            llvm::seq(rule.clamp.min, rule.clamp.max + 1), [&](int64_t value) {
              return get(value) == std::clamp(value, clamp.min, clamp.max);
            }))
      continue;
    rule.clamp = clamp;
    shiftResult(rule, flip);
    return true;
  }
  return false;
}

/// Makes `rule` give an index from 0 to 255, and returns the table for it.
static ByteTable indexTable(Requantization &rule, const ByteTable &table) {
  int64_t base = rule.clamp.min < 0 ? -128 : 0;
  ByteTable indexed;
  for (auto [index, entry] : llvm::enumerate(indexed))
    entry = table[uint8_t(
        std::clamp(base + int64_t(index), rule.clamp.min, rule.clamp.max))];
  shiftResult(rule, -base);
  rule.clamp = {0, 255};
  return indexed;
}

static bool selectForm(ConvOp op, const CodegenOptions &options) {
  std::optional<Requantization> rule = matchRequantization(op);
  if (!rule)
    return false;
  std::optional<ByteTable> table;
  if (rule->result != getResult(op)) {
    table = tabulate(op, rule->result);
    if (!table)
      return false;
    table = absorbTable(*rule, *table)
                ? std::nullopt
                : std::optional(indexTable(*rule, *table));
  }

  SmallVector<int64_t> bias = getChannelValues(op.getBias());
  SmallVector<Interval> sums = getAccumulatorRanges(op);
  for (auto [start, range, addend] :
       llvm::zip_equal(bias, sums, rule->addends)) {
    start += addend;
    range = range - -addend;
  }
  EpilogueBuilder epilogue(op);
  ImplicitLocOpBuilder &builder = epilogue.builder;
  Value result = options.packed
                     ? buildPackedRequantization(epilogue, *rule, sums)
                     : nullptr;
  if (!result)
    result = buildScalarRequantization(epilogue, *rule, sums, options.target);
  if (!result)
    return false;
  if (table) {
    // The scalar clamp gets only the low byte right.
    if (!result.getDefiningOp<ClipOp>() && !options.target.hasZbb)
      result = arith::AndIOp::create(builder, result, epilogue.add(255, true));
    result = buildLookup(builder, result, *table);
  } else {
    result = arith::TruncIOp::create(builder, rule->result.getType(), result);
  }
  op.setBiasAttr(getChannelAttr(builder.getI32Type(), bias));
  epilogue.finish(result);
  return true;
}

/// If `byte` is a clamped word and `table` only clamps it further, narrows that
/// clamp and yields the byte.
static bool absorbClamp(ConvOp op, Value byte, const ByteTable &table) {
  Value word, low, high;
  if (!matchPattern(byte, m_Op<arith::TruncIOp>(m_Op<arith::MinSIOp>(
                              m_Op<arith::MaxSIOp>(matchers::m_Any(&word),
                                                   matchers::m_Any(&low)),
                              matchers::m_Any(&high)))))
    return false;
  std::optional<int64_t> least = getConstantWord(low),
                         most = getConstantWord(high);
  Requantization rule;
  rule.clamp = {least.value_or(INT32_MIN), most.value_or(INT32_MAX)};
  if (!(rule.clamp.fits(8) || rule.clamp.fitsUnsigned(8)) ||
      rule.clamp.min > rule.clamp.max || !absorbTable(rule, table) ||
      rule.zeroPoint != 0)
    return false;
  ScalarBuilder b(op.getBody()->getTerminator());
  op.getBody()->getTerminator()->setOperand(
      0,
      b.convert(b.clamp(word, rule.clamp.min, rule.clamp.max), byte.getType()));
  return true;
}

/// Replaces all that follows the first byte of the epilogue by a table, unless
/// it is a few plain instructions.
static void tabulateTail(ConvOp op) {
  for (Operation &inner : op.getBody()->without_terminator()) {
    if (inner.getNumResults() != 1 || isa<arith::ConstantOp>(inner))
      continue;
    std::optional<ByteTable> table = tabulate(op, inner.getResult(0));
    if (!table)
      continue;
    auto tail = llvm::make_range(std::next(inner.getIterator()),
                                 op.getBody()->without_terminator().end());
    if (llvm::all_of(tail,
                     [](Operation &later) {
                       return isa<arith::XOrIOp, arith::ConstantOp>(later);
                     }) ||
        absorbClamp(op, inner.getResult(0), *table))
      return;
    ImplicitLocOpBuilder builder(op.getLoc(), op.getBody()->getTerminator());
    Value index = arith::ExtUIOp::create(builder, builder.getI32Type(),
                                         inner.getResult(0));
    op.getBody()->getTerminator()->setOperand(
        0, buildLookup(builder, index, *table));
    return;
  }
}

static void dropUnusedParameters(ConvOp op) {
  SmallVector<Attribute> kept;
  for (auto [argument, values] : llvm::zip_equal(
           op.getBody()->getArguments().drop_front(), op.getParameters()))
    if (!argument.use_empty())
      kept.push_back(values);
  op.getBody()->eraseArguments(
      [sum = op.getBody()->getArgument(0)](BlockArgument argument) {
        return argument != sum && argument.use_empty();
      });
  op.setParametersAttr(ArrayAttr::get(op.getContext(), kept));
}

namespace {
struct SelectRequantization
    : rvp::impl::SelectRequantizationBase<SelectRequantization> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    RewritePatternSet set(&getContext());
    populateRequantizeLoweringPatterns(set, options);
    populateNarrowArithmeticPatterns(set);
    FrozenRewritePatternSet patterns(std::move(set));
    getOperation().walk([&](ConvOp op) {
      if (selectForm(op, options))
        return;
      moveAddendsToBias(op);
      tabulateTail(op);
      (void)applyPatternsGreedily(op.getEpilogue(), patterns);
      dropUnusedParameters(op);
    });
  }
};
} // namespace
