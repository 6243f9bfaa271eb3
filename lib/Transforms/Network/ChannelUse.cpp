//===- ChannelUse.cpp - Which channels a network needs --------------------===//

#include "ChannelUse.h"
#include "Requantization.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Codegen/Contraction/ConvProblem.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

/// Fewer channels than fill a word would save nothing in their readers.
constexpr int64_t kChannelUnit = 4;

static int64_t countChannels(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  return type && type.hasStaticShape() && type.getRank() > 0
             ? type.getShape().back()
             : 0;
}

/// Such a tensor is made anew for each op that uses it.
static bool isRemade(Value tensor) {
  return tensor.getDefiningOp<tensor::EmptyOp>() || ConstantReader::get(tensor);
}

unsigned ChannelUse::getNode(Value tensor, int64_t channel) {
  auto [entry, isNew] = firstNode.try_emplace(tensor, ranges.size());
  if (isNew) {
    ranges.resize(ranges.size() + countChannels(tensor));
    classes.grow(ranges.size());
  }
  return entry->second + channel;
}

void ChannelUse::pin(Value tensor) {
  if (countChannels(tensor) == 0 || isRemade(tensor))
    return;
  for (int64_t channel : llvm::seq(countChannels(tensor)))
    pinned.push_back(getNode(tensor, channel));
}

void ChannelUse::join(Value operand, Value result, int64_t offset) {
  int64_t from = countChannels(operand), to = countChannels(result);
  for (int64_t channel : llvm::seq(from)) {
    unsigned node = getNode(result, (offset + channel) % to);
    classes.join(getNode(operand, channel), node);
  }
}

std::optional<int64_t> ChannelUse::getConstant(Value tensor,
                                               int64_t channel) const {
  auto first = firstNode.find(tensor);
  std::optional<Interval> range =
      first == firstNode.end() ? std::nullopt : ranges[first->second + channel];
  return range && range->min == range->max ? std::optional(range->min)
                                           : std::nullopt;
}

/// Whether the last dimension of an operand is `coordinate`, and nothing more.
static bool endsWith(AffineMap map, ShapedType type, unsigned coordinate,
                     int64_t size) {
  return type.getRank() > 0 &&
         ConvOp::getDim(map, coordinate) == type.getRank() - 1 &&
         type.getShape().back() == size;
}

static Interval asRead(ConvOp op, std::optional<Interval> stored) {
  Interval all = Interval::of(op.getInput().getType().getElementType(),
                              op.getInputUnsigned());
  if (stored && op.getInputUnsigned() && stored->max < 0)
    stored = *stored - -(all.max + 1);
  return (stored && all.contains(*stored) ? *stored : all) -
         op.getInputZeroPoint();
}

static bool isClipped(ConvOp op) {
  return llvm::any_of(std::array{0, 1}, [&](int axis) {
    return Window{op.getSizes()[1 + axis], op.getSizes()[5 + axis],
                  op.getInputSize()[axis], op.getStrides()[axis],
                  op.getDilations()[axis], op.getPadding()[axis]}
        .isClipped();
  });
}

bool ChannelUse::visit(ConvOp op) {
  ArrayRef<int64_t> sizes = op.getSizes();
  bool mixes = mixesChannels(op);
  if (!op.getOthers().empty() || !op.getResult() ||
      (!mixes && sizes[kChannel] != 1))
    return false;
  Value input = op.getInput(), result = op.getResult();
  bool hasInput =
      endsWith(op.getInputMap(), op.getInput().getType(),
               mixes ? kChannel : kGroup, sizes[mixes ? 7 : kGroup]) &&
      !isRemade(input);
  bool hasResult = endsWith(op.getOutputMap(), op.getOutput().getType(),
                            mixes ? kChannel : kGroup, op.getNumChannels());
  if (!mixes && !(hasInput && hasResult))
    return false;
  if (!hasInput)
    pin(input);
  if (!hasResult)
    pin(result);
  if (!mixes)
    join(input, result);
  unsigned first = hasInput ? getNode(input, 0) : 0;
  std::optional<Evaluator> epilogue = Evaluator::compile(*op.getBody());
  if (!hasResult || !epilogue) {
    getNode(result, 0);
    return true;
  }

  std::optional<Requantization> rule = matchRequantization(op);
  ConvWeights weights(op);
  SmallVector<int64_t> biases = getChannelValues(op.getBias());
  auto parameters = llvm::map_to_vector(op.getParameters(), getChannelValues);
  SmallVector<Interval> inputs;
  bool hasPadding = isClipped(op);
  for (int64_t c : llvm::seq(sizes[mixes ? 7 : kGroup])) {
    Interval &range = inputs.emplace_back(
        asRead(op, hasInput ? ranges[first + c] : std::nullopt));
    if (hasPadding)
      range = {std::min<int64_t>(range.min, 0),
               std::max<int64_t>(range.max, 0)};
  }
  for (int64_t channel : llvm::seq(op.getNumChannels())) {
    unsigned node = getNode(result, channel);
    if (!llvm::isInt<32>(biases[channel]))
      continue;
    Interval sum{biases[channel], biases[channel]};
    for (int64_t tap = 0; tap < weights.getNumTaps();) {
      for (Interval x : mixes ? ArrayRef(inputs) : ArrayRef(inputs[channel])) {
        int64_t weight = weights.get(channel, tap++);
        sum = {sum.min + std::min(weight * x.min, weight * x.max),
               sum.max + std::max(weight * x.min, weight * x.max)};
      }
    }
    if (!sum.fits(32))
      continue;
    // A requantization only rises with the sum.
    std::optional<Interval> scaled;
    if (Interval moved = sum - -(rule ? rule->addends[channel] : 0);
        rule && moved.fits(32))
      scaled = Interval{rule->apply(channel, moved.min),
                        rule->apply(channel, moved.max)};
    if (sum.min == sum.max || (scaled && scaled->min == scaled->max)) {
      SmallVector<int64_t> arguments{sum.min};
      for (const SmallVector<int64_t> &values : parameters)
        arguments.push_back(values[channel]);
      int64_t value = epilogue->run(arguments);
      ranges[node] = {value, value};
    } else if (scaled &&
               rule->result == op.getBody()->getTerminator()->getOperand(0) &&
               scaled->fits(getWordWidth(rule->result.getType()))) {
      ranges[node] = scaled;
    }
  }
  return true;
}

bool ChannelUse::isAlongChannels(linalg::GenericOp op, OpOperand &operand) {
  ArrayRef<AffineExpr> own = op.getMatchingIndexingMap(&operand).getResults();
  return !own.empty() &&
         own.back() == op.getIndexingMapsArray().back().getResults().back();
}

bool ChannelUse::visit(linalg::GenericOp op) {
  if (op.getNumResults() != 1 || countChannels(op.getResult(0)) == 0 ||
      op.hasIndexSemantics() || op.hasDynamicShape())
    return false;
  auto loop = dyn_cast<AffineDimExpr>(
      op.getIndexingMapsArray().back().getResults().back());
  if (!loop || llvm::any_of(op->getOpOperands(), [&](OpOperand &operand) {
        return llvm::any_of(
            op.getMatchingIndexingMap(&operand).getResults().drop_back(
                isAlongChannels(op, operand)),
            [&](AffineExpr expr) {
              return expr.isFunctionOfDim(loop.getPosition());
            });
      }))
    return false;
  Value result = op.getResult(0);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isAlongChannels(op, operand))
      pin(operand.get());
    else if (!isRemade(operand.get()))
      join(operand.get(), result);
  }

  std::optional<Evaluator> body = Evaluator::compile(*op.getBody());
  for (int64_t channel : llvm::seq(countChannels(result))) {
    unsigned node = getNode(result, channel);
    SmallVector<int64_t> arguments;
    for (OpOperand &operand : op->getOpOperands()) {
      std::optional<int64_t> value = getConstantWord(operand.get());
      std::optional<ConstantReader> reader = ConstantReader::get(operand.get());
      if (!op.payloadUsesValueFromOperand(&operand))
        value = 0;
      else if (reader &&
               (reader->isSplat() || (isAlongChannels(op, operand) &&
                                      reader->getType().getRank() == 1)))
        value = (*reader)[channel];
      else if (isAlongChannels(op, operand))
        value = getConstant(operand.get(), channel);
      if (!value)
        break;
      arguments.push_back(*value);
    }
    if (!body || arguments.size() != op->getNumOperands() ||
        !op.getIndexingMapsArray().back().isProjectedPermutation())
      continue;
    // A reduction must settle at its first step, as a maximum does.
    int64_t value = arguments.back() = body->run(arguments);
    if (op.getNumReductionLoops() == 0 || body->run(arguments) == value)
      ranges[node] = {value, value};
  }
  return true;
}

bool ChannelUse::visitMovement(Operation *op) {
  if (!isa<tensor::PadOp, tensor::ConcatOp, tensor::ExtractSliceOp>(op) &&
      !isReshape(op))
    return false;
  Value source = op->getOperand(0), result = op->getResult(0);
  int64_t from = countChannels(source), to = countChannels(result),
          rank = cast<ShapedType>(result.getType()).getRank();
  auto concat = dyn_cast<tensor::ConcatOp>(op);
  if (to == 0 || (!concat && op->getNumOperands() != 1) ||
      llvm::any_of(op->getOperands(), [](Value operand) {
        return countChannels(operand) == 0 || isRemade(operand);
      }))
    return false;
  std::optional<int64_t> padding;
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    padding = pad.getConstantPaddingValue()
                  ? getConstantWord(pad.getConstantPaddingValue())
                  : std::nullopt;
    if (!padding || from != to)
      return false;
  }
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
      slice && (from != to || slice.getStaticSizes().back() != to ||
                slice.getStaticStrides().back() != 1))
    return false;
  if (isReshape(op) &&
      (std::max(from, to) % std::min(from, to) != 0 || std::min(from, to) == 1))
    return false;

  // A flattened tensor has each channel once for every pixel.
  bool isAlong = concat && int64_t(concat.getDim()) == rank - 1;
  int64_t offset = 0;
  getNode(result, 0);
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    int64_t count = countChannels(operand),
            span = isAlong ? count : std::max(count, to);
    for (int64_t i = 0; i < span; ++i) {
      unsigned in = getNode(operand, i % count),
               out = getNode(result, (offset + i) % to);
      classes.join(in, out);
      std::optional<Interval> range = ranges[in], other = ranges[out];
      if (padding)
        other = {*padding, *padding};
      else if (isAlong || (index == 0 && i < to))
        other = range;
      ranges[out] =
          range && other
              ? std::optional(Interval{std::min(range->min, other->min),
                                       std::max(range->max, other->max)})
              : std::nullopt;
    }
    offset += isAlong ? count : 0;
  }
  return true;
}

bool ChannelUse::isRead(ConvOp op, int64_t channel) const {
  if (std::optional<int64_t> value = getConstant(op.getInput(), channel))
    if (!isClipped(op) || asRead(op, Interval{*value, *value}).min == 0)
      return false;
  ConvWeights weights(op);
  int64_t depth = op.getSizes()[7];
  bool isByChannel = endsWith(op.getOutputMap(), op.getOutput().getType(),
                              kChannel, op.getNumChannels());
  unsigned first = firstNode.lookup(op.getResult());
  for (int64_t output = 0; output < op.getNumChannels(); ++output)
    if (!isByChannel || isKept[classes[first + output]])
      for (int64_t tap = channel; tap < weights.getNumTaps(); tap += depth)
        if (weights.get(output, tap) != 0)
          return true;
  return false;
}

void ChannelUse::findKept() {
  classes.compress();
  isKept.resize(classes.getNumClasses());
  for (unsigned node : pinned)
    isKept[classes[node]] = true;
  for (bool changed = true; std::exchange(changed, false);) {
    for (Operation *op : llvm::reverse(ops)) {
      Value result = op->getResult(0);
      int64_t count = countChannels(result),
              kept = int64_t(getKept(result).size());
      auto conv = dyn_cast<ConvOp>(op);
      int64_t wanted =
          std::min(count, conv ? int64_t(llvm::alignTo(
                                     std::max<int64_t>(kept, 1), kChannelUnit))
                               : 2);
      for (unsigned node = firstNode.lookup(result); kept < wanted; ++node) {
        changed |= !isKept[classes[node]];
        isKept[classes[node]] = true;
        kept = int64_t(getKept(result).size());
      }
      if (!conv || !mixesChannels(conv) || !firstNode.contains(conv.getInput()))
        continue;
      unsigned first = firstNode.lookup(conv.getInput());
      for (int64_t channel : llvm::seq(countChannels(conv.getInput())))
        if (!isKept[classes[first + channel]] && isRead(conv, channel))
          changed = isKept[classes[first + channel]] = true;
    }
  }
}

ChannelUse::ChannelUse(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          pin(argument);
    auto conv = dyn_cast<ConvOp>(op);
    auto generic = dyn_cast<linalg::GenericOp>(op);
    if (conv ? visit(conv) : generic ? visit(generic) : visitMovement(op)) {
      ops.push_back(op);
      return;
    }
    for (ValueRange values :
         {ValueRange(op->getOperands()), ValueRange(op->getResults())})
      for (Value value : values)
        pin(value);
  });
  findKept();
}

SmallVector<int64_t> ChannelUse::getKept(Value tensor) const {
  auto first = firstNode.find(tensor);
  return llvm::filter_to_vector(
      llvm::seq(countChannels(tensor)), [&](int64_t channel) {
        return first == firstNode.end() ||
               isKept[classes[first->second + channel]];
      });
}
