//===- Requantization.cpp - The usual epilogue of a quantised layer -------===//

#include "Requantization.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

int64_t Requantization::apply(size_t channel, int64_t sum) const {
  return std::clamp(
      applyScale(sum, multipliers[channel], shifts[channel], roundsTwice) +
          zeroPoint + offsets[channel],
      clamp.min, clamp.max);
}

/// Returns the value that `value` has in each channel, if it is constant there.
static std::optional<SmallVector<int64_t>> getByChannel(ConvOp op,
                                                        Value value) {
  std::optional<Evaluator> code =
      Evaluator::compile(op.getBody()->getArguments().drop_front(), {value});
  if (!code)
    return std::nullopt;
  auto parameters = llvm::map_to_vector(op.getParameters(), getChannelValues);
  SmallVector<int64_t> values;
  for (int64_t i = 0; i < op.getNumChannels(); ++i)
    values.push_back(code->run(llvm::map_to_vector(
        parameters, [&](const SmallVector<int64_t> &p) { return p[i]; })));
  return values;
}

static Operation *getOnlyUser(Value value) {
  return value.hasOneUse() ? *value.user_begin() : nullptr;
}

/// Returns the operand of a binary `op` that is not `value`.
static Value getOther(Operation *op, Value value) {
  return op->getOperand(op->getOperand(0) == value);
}

/// Follows `value` through the clamp to the narrow result.
static bool matchClamp(Value value, Requantization &rule) {
  rule.clamp = Interval::of(value.getType(), false);
  while (Operation *user = getOnlyUser(value)) {
    if (isa<arith::TruncIOp>(user)) {
      rule.result = user->getResult(0);
      Type type = rule.result.getType();
      return (type.isInteger(8) || type.isInteger(16)) &&
             rule.clamp.min <= rule.clamp.max &&
             (Interval::of(type, false).contains(rule.clamp) ||
              Interval::of(type, true).contains(rule.clamp));
    }
    if (!isa<arith::MinSIOp, arith::MaxSIOp>(user))
      return false;
    std::optional<int64_t> constant = getConstantWord(getOther(user, value));
    if (!constant)
      return false;
    if (isa<arith::MinSIOp>(user))
      rule.clamp = {std::min(rule.clamp.min, *constant),
                    std::min(rule.clamp.max, *constant)};
    else
      rule.clamp = {std::max(rule.clamp.min, *constant),
                    std::max(rule.clamp.max, *constant)};
    value = user->getResult(0);
  }
  return false;
}

/// Follows `value` through additions of constants, and returns their total in
/// each channel.
static SmallVector<int64_t> matchAddends(ConvOp op, Value &value) {
  SmallVector<int64_t> totals(op.getNumChannels());
  while (auto sum = dyn_cast_if_present<arith::AddIOp>(getOnlyUser(value))) {
    std::optional<SmallVector<int64_t>> addends =
        getByChannel(op, getOther(sum, value));
    if (!addends)
      break;
    for (auto [total, addend] : llvm::zip_equal(totals, *addends))
      total += addend;
    value = sum;
  }
  return totals;
}

void rvp::moveAddendsToBias(ConvOp op) {
  Value first = op.getBody()->getArgument(0), last = first;
  if (!first.getType().isInteger(32))
    return;
  SmallVector<int64_t> bias = getChannelValues(op.getBias());
  for (auto [start, addend] : llvm::zip_equal(bias, matchAddends(op, last)))
    start += addend;
  if (last == first)
    return;
  op.setBiasAttr(getChannelAttr(first.getType(), bias));
  last.replaceAllUsesWith(first);
}

std::optional<Requantization> rvp::matchRequantization(ConvOp op) {
  Value sum = op.getBody()->getArgument(0);
  if (!sum.getType().isInteger(32))
    return std::nullopt;
  Requantization rule;
  rule.addends = matchAddends(op, sum);
  Operation *user = getOnlyUser(sum);

  auto scale = dyn_cast_if_present<RequantizeOp>(user);
  if (!scale || scale.getValue() != sum || !scale.getType().isInteger(32))
    return std::nullopt;
  auto multipliers = getByChannel(op, scale.getMultiplier());
  auto shifts = getByChannel(op, scale.getShift());
  Value scaled = scale.getResult();
  rule.offsets = matchAddends(op, scaled);
  SmallVector<int64_t> sorted = rule.offsets;
  llvm::sort(sorted);
  rule.zeroPoint = sorted[sorted.size() / 2];
  for (int64_t &offset : rule.offsets)
    offset -= rule.zeroPoint;
  rule.roundsTwice = scale.getRounding() == Rounding::Double;
  if (!Interval{sorted.front(), sorted.back()}.fits(17) ||
      (rule.roundsTwice && sorted.front() != sorted.back()))
    return std::nullopt;
  if (!multipliers || !shifts || *llvm::min_element(*multipliers) < 0 ||
      *llvm::min_element(*shifts) < 2 || *llvm::max_element(*shifts) > 62 ||
      !matchClamp(scaled, rule))
    return std::nullopt;
  rule.multipliers = std::move(*multipliers);
  rule.shifts = std::move(*shifts);

  // A clamp of the narrow value, as tosa.clamp leaves it, is part of the rule.
  while (isa_and_present<arith::MinSIOp, arith::MaxSIOp>(
             user = getOnlyUser(rule.result)) &&
         Interval::of(rule.result.getType(), false).contains(rule.clamp)) {
    std::optional<int64_t> bound = getConstantWord(getOther(user, rule.result));
    if (!bound)
      break;
    for (int64_t *end : {&rule.clamp.min, &rule.clamp.max})
      *end = isa<arith::MinSIOp>(user) ? std::min(*end, *bound)
                                       : std::max(*end, *bound);
    rule.result = user->getResult(0);
  }
  return rule;
}

EpilogueBuilder::EpilogueBuilder(ConvOp op)
    : builder(op.getLoc(), op.getContext()), op(op),
      block(std::make_unique<Block>()) {
  block->addArgument(builder.getI32Type(), op.getLoc());
  builder.setInsertionPointToEnd(block.get());
}

Value EpilogueBuilder::add(ArrayRef<int64_t> values, bool mayBeImmediate) {
  if (mayBeImmediate && llvm::all_equal(values) &&
      llvm::isInt<12>(values.front()))
    return arith::ConstantIntOp::create(builder, values.front(), 32);
  parameters.push_back(getChannelAttr(builder.getI32Type(), values));
  return block->addArgument(builder.getI32Type(), op.getLoc());
}

Value EpilogueBuilder::add(int64_t value, bool mayBeImmediate) {
  return add(SmallVector<int64_t>(op.getNumChannels(), value), mayBeImmediate);
}

void EpilogueBuilder::finish(Value result) {
  YieldOp::create(builder, result);
  op.getEpilogue().getBlocks().clear();
  op.getEpilogue().push_back(block.release());
  op.setParametersAttr(builder.getArrayAttr(parameters));
}
