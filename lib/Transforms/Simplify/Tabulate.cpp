//===- Tabulate.cpp - Replace functions of one byte by tables -------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Codegen/Elementwise/Vectorize.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Simplify/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

namespace rvp {
#define GEN_PASS_DEF_TABULATE
#include "rvp/Transforms/Simplify/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

/// What a table must save in one inference, for each byte that it adds.
constexpr double kInstructionsPerByte = 0.25;
constexpr double kInstructionsPerByteForSize = 16;

namespace {
/// An integer with at most 256 values.
struct Key {
  Value value;
  Interval range;

  /// A byte from memory is loaded zero-extended, and so needs no offset.
  bool isRawByte() const {
    return value.getType().isInteger(8) && range.min == -128 &&
           range.max == 127;
  }
};

/// A function of a key, by its results in the order of the key's values.
struct Function {
  Key key;
  Type type;
  SmallVector<int64_t> results;
};
} // namespace

/// Builds `function` as `key * factor + offset`, if it is that.
static Value buildAffine(ScalarBuilder &b, const Function &function) {
  if (!function.type.isInteger())
    return nullptr;
  unsigned width = getWordWidth(function.type);
  for (bool isUnsigned : {false, true}) {
    if (isUnsigned && !function.key.isRawByte())
      break;
    auto read = [&](size_t index) -> uint64_t {
      int64_t key = function.key.range.min + index;
      return isUnsigned ? static_cast<uint8_t>(key) : key;
    };
    ArrayRef<int64_t> results = function.results;
    uint64_t factor = static_cast<uint64_t>(results[1]) - results[0];
    uint64_t offset = results[0] - factor * read(0);
    if (llvm::all_of(llvm::seq(results.size()), [&](size_t index) {
          return llvm::SignExtend64(read(index) * factor + offset, width) ==
                 results[index];
        })) {
      Value key = b.convert(function.key.value, function.type, isUnsigned);
      key = b.apply<arith::MulIOp>(key, factor);
      if (width == 8 && static_cast<int8_t>(offset) == -128)
        return b.apply<arith::XOrIOp>(key, offset);
      return b.apply<arith::AddIOp>(key, offset);
    }
  }
  return nullptr;
}

/// Builds `function` as a clamp of a byte, if it is that. Either side may be
/// flipped. P does each of these ops on a whole register.
static Value buildByteClamp(ScalarBuilder &b, const Function &function) {
  if (!function.key.isRawByte() || !function.type.isInteger(8))
    return nullptr;
  for (int8_t inputFlip : {0, -128}) {
    for (int8_t outputFlip : {0, -128}) {
      auto at = [&](int x) {
        return function.results[(x ^ inputFlip) + 128] ^ outputFlip;
      };
      int64_t min = at(-128), max = at(127);
      if (min > max || !llvm::all_of(llvm::seq(-128, 128), [&](int x) {
            return at(x) == std::clamp<int64_t>(x, min, max);
          }))
        continue;
      Value x = function.key.value;
      if (inputFlip)
        x = b.apply<arith::MinUIOp>(b.apply<arith::MaxUIOp>(x, min ^ inputFlip),
                                    max ^ inputFlip);
      else
        x = b.clamp(x, min, max);
      return b.apply<arith::XOrIOp>(x, inputFlip ^ outputFlip);
    }
  }
  return nullptr;
}

static bool isNonNegative(const Function &function) {
  return *llvm::min_element(function.results) >= 0;
}

/// The narrowest type that holds the results; unsigned if none is negative.
static Type getEntryType(const Function &function) {
  if (!function.type.isIntOrIndex())
    return function.type;
  Interval range{*llvm::min_element(function.results),
                 *llvm::max_element(function.results)};
  unsigned width = 8;
  while (width < 64 && !range.fits(width + isNonNegative(function)))
    width *= 2;
  return IntegerType::get(function.type.getContext(), width);
}

static Value buildTable(ScalarBuilder &b, const Function &function,
                        Operation *generic) {
  const Key &key = function.key;
  int64_t size = function.results.size();
  ConstantWriter entries(RankedTensorType::get({size}, getEntryType(function)));
  for (auto [index, result] : llvm::enumerate(function.results))
    entries.set(key.isRawByte() ? index ^ 128 : index, result);
  OpBuilder outside(generic);
  Value table =
      arith::ConstantOp::create(outside, generic->getLoc(), entries.finish());

  Value index = b.convert(key.value, b.getIndexType(), key.isRawByte());
  if (!key.isRawByte())
    index = b.apply<arith::SubIOp>(index, key.range.min);
  return b.convert(tensor::ExtractOp::create(b, table, index), function.type,
                   isNonNegative(function));
}

/// Maps each value of `body` to the earliest key that alone decides it.
static DenseMap<Value, Key> findKeys(Block &body) {
  IntegerRanges ranges;
  DenseMap<Value, Key> keys;
  auto addIfSmall = [&](Value value) {
    if (!value.getType().isIntOrIndex() || !getWordWidth(value.getType()))
      return;
    // A constant operand may bound a byte, but it is cheapest to read it whole.
    Interval range = isa<BlockArgument>(value) && value.getType().isInteger(8)
                         ? Interval::ofWidth(8)
                         : ranges.get(value);
    // An index that the body always looks up is inside that table.
    for (Operation *user : value.getUsers()) {
      auto lookup = dyn_cast<tensor::ExtractOp>(user);
      if (lookup && lookup->getBlock() == &body &&
          lookup.getIndices().size() == 1 && range.min < 0)
        range = {0, lookup.getTensor().getType().getDimSize(0) - 1};
    }
    if (range.fits(31) && range.min < range.max && range.max - range.min < 256)
      keys[value] = {value, range};
  };
  llvm::for_each(body.getArguments(), addIfSmall);
  for (Operation &op : body.without_terminator()) {
    std::optional<Key> common;
    bool decided = Evaluator::supports(&op);
    for (Value operand : op.getOperands()) {
      if (matchPattern(operand, m_Constant()))
        continue;
      Key key = keys.lookup(operand);
      decided &= key.value && (!common || common->value == key.value);
      common = key;
    }
    for (Value result : op.getResults()) {
      if (decided && common)
        keys[result] = *common;
      else
        addIfSmall(result);
    }
  }
  return keys;
}

/// Returns a cheaper way to compute `value` from `key`, or null.
static Value rewrite(Value value, Key key, linalg::GenericOp generic,
                     double instructionsPerByte) {
  // A table that pays without P is kept with it, or P would be the slower.
  CodegenOptions scalar = getCodegenOptions(generic);
  scalar.packed = false;
  double cost = estimateExclusiveCost(value, key.value, scalar);
  std::optional<Evaluator> code = Evaluator::compile(key.value, value);
  if (cost < 2 || !code)
    return nullptr;
  unsigned count = key.range.max - key.range.min + 1;
  std::iota(code->getInputLanes(0), code->getInputLanes(0) + count,
            key.range.min);
  code->runLanes(count);
  Function function{key,
                    value.getType(),
                    {code->getResultLanes(), code->getResultLanes() + count}};

  ScalarBuilder b(value.getDefiningOp());
  if (llvm::all_equal(function.results))
    return b.constant(function.type, function.results.front());
  if (Value affine = buildAffine(b, function))
    return affine;
  if (Value clamp = buildByteClamp(b, function))
    return clamp;

  Type entry = getEntryType(function);
  unsigned entryBytes = getWordWidth(entry) / 8;
  unsigned lookupCost = entryBytes == 1 ? 2 : 3;
  if (cost <= lookupCost || !ConstantWriter::supports(entry) ||
      beatsTable(generic, getCodegenOptions(generic)))
    return nullptr;
  // The code that goes has a size too, and so have the tables that it reads.
  double addedBytes = count * entryBytes - 4.0 * cost;
  for (auto lookup : generic.getBody()->getOps<tensor::ExtractOp>())
    if (lookup.getTensor().hasOneUse() &&
        Evaluator::compile(key.value, lookup.getResult()))
      addedBytes -= lookup.getTensor().getType().getNumElements();
  double saved =
      static_cast<double>(cost - lookupCost) * countIterations(generic);
  if (saved < addedBytes * instructionsPerByte)
    return nullptr;
  return buildTable(b, function, generic);
}

static void tabulate(linalg::GenericOp generic, double instructionsPerByte) {
  Block &body = *generic.getBody();
  DenseMap<Value, Key> keys = findKeys(body);
  SmallVector<std::pair<Value, Key>> candidates;
  for (Operation &op : body) {
    for (Value value : op.getResults()) {
      Key key = keys.lookup(value);
      bool isInner =
          value.hasOneUse() && value.user_begin()->getNumResults() &&
          keys.lookup(value.user_begin()->getResult(0)).value == key.value;
      if (key.value && key.value != value && !isInner && !value.use_empty())
        candidates.emplace_back(value, key);
    }
  }
  // A value that several others share is a candidate of its own, because its
  // cost is not counted as theirs.
  for (auto [value, key] : candidates) {
    if (Value cheaper = rewrite(value, key, generic, instructionsPerByte))
      value.replaceAllUsesWith(cheaper);
  }
  eraseDeadOps(body);
}

namespace {
struct Tabulate : rvp::impl::TabulateBase<Tabulate> {
  void runOnOperation() override {
    double price = getCodegenOptions(getOperation()).optimize == Optimize::Size
                       ? kInstructionsPerByteForSize
                       : kInstructionsPerByte;
    getOperation().walk(
        [&](linalg::GenericOp generic) { tabulate(generic, price); });
  }
};
} // namespace
