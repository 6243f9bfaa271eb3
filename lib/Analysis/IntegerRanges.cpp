//===- IntegerRanges.cpp - Proved bounds of scalars in bodies -------------===//

#include "rvp/Analysis/IntegerRanges.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace rvp;

/// These keep a query cheap in a long model and beside large constants.
constexpr unsigned kMaxDepth = 64;
constexpr int64_t kMaxScannedElements = 1 << 16;

static unsigned getWidth(Value value) {
  return getWordWidth(getElementTypeOrSelf(value));
}

static Interval join(Interval a, Interval b) {
  return {std::min(a.min, b.min), std::max(a.max, b.max)};
}

static std::optional<Interval> scan(Attribute attr) {
  auto elements = dyn_cast_if_present<DenseIntElementsAttr>(attr);
  if (!elements || elements.empty() ||
      (!elements.isSplat() && elements.size() > kMaxScannedElements))
    return std::nullopt;
  Interval range{INT64_MAX, INT64_MIN};
  for (APInt element : elements) {
    range = join(range, {element.getSExtValue(), element.getSExtValue()});
    if (elements.isSplat())
      break;
  }
  return range;
}

/// The result is monotonic in each operand, up to its rounding.
static std::optional<Interval> boundScaled(Interval value, Interval multiplier,
                                           Interval shift) {
  if (shift.min < 0 || shift.max > 62)
    return std::nullopt;
  Interval range{INT64_MAX, INT64_MIN};
  for (int64_t a : {value.min, value.max}) {
    for (int64_t b : {multiplier.min, multiplier.max}) {
      int64_t product = 0;
      // The rounding term needs the last bit.
      if (llvm::MulOverflow(a, b, product) || !llvm::isInt<63>(product))
        return std::nullopt;
      for (int64_t amount : {shift.min, shift.max})
        range = join(range,
                     {product >> amount, (product >> amount) + (product != 0)});
    }
  }
  return range;
}

std::optional<Interval> IntegerRanges::inferInduction(LoopLikeOpInterface loop,
                                                      Value variable) {
  auto variables = loop.getLoopInductionVars();
  auto counted = dyn_cast<scf::ForOp>(*loop);
  if (!variables || !llvm::is_contained(*variables, variable) ||
      (counted && counted.getUnsignedCmp()))
    return std::nullopt;
  size_t position = llvm::find(*variables, variable) - variables->begin();
  auto bound = [&](const std::optional<SmallVector<OpFoldResult>> &all) {
    if (std::optional<int64_t> value = getConstantIntValue((*all)[position]))
      return Interval{*value, *value};
    return get(cast<Value>((*all)[position]));
  };
  Interval first = bound(loop.getLoopLowerBounds()),
           end = bound(loop.getLoopUpperBounds()),
           step = bound(loop.getLoopSteps());
  // The count must not wrap, also where an index has 32 bits.
  if (!first.fits(31) || !end.fits(31) || !step.fits(31) || step.min < 1 ||
      end.max <= first.min ||
      !Interval{0, end.max + step.max}.fits(getWidth(variable)))
    return std::nullopt;
  int64_t last = end.max - 1;
  if (first.min == first.max && step.min == step.max)
    last -= (last - first.min) % step.min;
  return Interval{first.min, last};
}

std::optional<Interval> IntegerRanges::inferArgument(BlockArgument argument) {
  Operation *owner = argument.getOwner()->getParentOp();
  if (!owner)
    return std::nullopt;
  unsigned index = argument.getArgNumber();
  if (auto conv = dyn_cast<ConvOp>(owner)) {
    if (index > 0)
      return scan(conv.getParameters()[index - 1]);
    SmallVector<Interval> sums = getAccumulatorRanges(conv);
    return llvm::accumulate(sums, sums.front(), join);
  }
  if (auto loop = dyn_cast<LoopLikeOpInterface>(owner))
    return inferInduction(loop, argument);
  auto generic = dyn_cast<linalg::GenericOp>(owner);
  if (!generic || !generic.hasPureTensorSemantics() ||
      index >= generic.getNumDpsInputs())
    return std::nullopt;
  return get(generic->getOperand(index));
}

std::optional<Interval> IntegerRanges::inferTensor(Value tensor) {
  Attribute attr;
  if (matchPattern(tensor, m_Constant(&attr)))
    return scan(attr);
  // Little is gained from bytes, and stopping at them keeps queries local.
  Operation *op = tensor.getDefiningOp();
  if (!op || getWidth(tensor) <= 8)
    return std::nullopt;
  if (isa<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
          tensor::ExtractSliceOp>(op))
    return get(op->getOperand(0));
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return std::nullopt;

  unsigned number = cast<OpResult>(tensor).getResultNumber();
  OpOperand *init = generic.getDpsInitOperand(number);
  AffineMap map = generic.getMatchingIndexingMap(init);
  Value yielded = generic.getBody()->getTerminator()->getOperand(number);
  if (map.isPermutation())
    return get(yielded);
  auto sum = yielded.getDefiningOp<arith::AddIOp>();
  Value accumulator = generic.getMatchingBlockArgument(init);
  if (!sum || !map.isProjectedPermutation() ||
      !llvm::is_contained(sum.getOperands(), accumulator))
    return std::nullopt;

  Interval term = get(sum.getOperand(sum.getLhs() == accumulator ? 1 : 0));
  Interval range = join(term, {0, 0}), start = get(init->get());
  SmallVector<int64_t> sizes = generic.getStaticLoopRanges();
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (!map.isFunctionOfDim(dim) &&
        (llvm::MulOverflow(range.min, size, range.min) ||
         llvm::MulOverflow(range.max, size, range.max)))
      return std::nullopt;
  if (llvm::AddOverflow(range.min, start.min, range.min) ||
      llvm::AddOverflow(range.max, start.max, range.max))
    return std::nullopt;
  return range;
}

std::optional<ConstantIntRanges> IntegerRanges::infer(Value value) {
  unsigned width = getWidth(value);
  auto convert =
      [&](std::optional<Interval> range) -> std::optional<ConstantIntRanges> {
    if (!range || !range->fits(width))
      return std::nullopt;
    return ConstantIntRanges::fromSigned(APInt(64, range->min).trunc(width),
                                         APInt(64, range->max).trunc(width));
  };
  if (isa<ShapedType>(value.getType()))
    return convert(inferTensor(value));
  if (auto argument = dyn_cast<BlockArgument>(value))
    return convert(inferArgument(argument));

  Operation *op = value.getDefiningOp();
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return lookup(extract.getTensor());
  if (auto index = dyn_cast<linalg::IndexOp>(op)) {
    auto loops = op->getParentOfType<linalg::LinalgOp>();
    int64_t size = loops ? loops.getStaticLoopRanges()[index.getDim()] : 0;
    return size > 0 ? convert(Interval{0, size - 1}) : std::nullopt;
  }
  if (!llvm::all_of(op->getOperandTypes(), [](Type type) {
        return type.isIntOrIndex() && getWordWidth(type);
      }))
    return std::nullopt;
  auto operand = [&](unsigned number) { return get(op->getOperand(number)); };
  if (isa<math::AbsIOp>(op) && operand(0).min != INT64_MIN)
    return convert(Interval{0, operand(0).getMagnitude()});
  if (isa<RequantizeOp>(op))
    return convert(boundScaled(operand(0), operand(1), operand(2)));
  if (isa<MulQOp, MulHOp>(op) && width == 32) {
    int64_t shift = isa<MulQOp>(op) ? 31 : 32;
    return convert(boundScaled(operand(0), operand(1), {shift, shift}));
  }
  if (auto shift = dyn_cast<RoundingShiftOp>(op)) {
    int64_t amount = shift.getAmount();
    return convert(boundScaled(operand(0), {1, 1}, {amount, amount}));
  }
  if (isa<arith::MulSIExtendedOp>(op) && value == op->getResult(1))
    return convert(boundScaled(operand(0), operand(1), {width, width}));

  auto inferrable = dyn_cast<InferIntRangeInterface>(op);
  if (!inferrable)
    return std::nullopt;
  std::optional<ConstantIntRanges> result;
  inferrable.inferResultRanges(
      llvm::map_to_vector<3>(op->getOperands(),
                             [&](Value operand) { return lookup(operand); }),
      [&](Value which, const ConstantIntRanges &range) {
        if (which == value)
          result = range;
      });
  return result;
}

ConstantIntRanges IntegerRanges::lookup(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  std::optional<ConstantIntRanges> range;
  if (depth < kMaxDepth || getConstantWord(value))
    range = infer(value);
  // An index may have only 32 bits, in which a larger one would have wrapped.
  if (range && value.getType().isIndex() &&
      !(range->smin().isSignedIntN(32) && range->smax().isSignedIntN(32)))
    range.reset();
  return known
      .try_emplace(value,
                   range.value_or(ConstantIntRanges::maxRange(getWidth(value))))
      .first->second;
}

Interval IntegerRanges::get(Value value) {
  ConstantIntRanges range = lookup(value);
  return {range.smin().getSExtValue(), range.smax().getSExtValue()};
}

Interval rvp::getObservedInterval(Value value, Interval range) {
  unsigned width = getWidth(value);
  Interval observed = range;
  int64_t offset = 0;
  while (width < 64 && value.hasOneUse()) {
    Operation *user = *value.user_begin();
    std::optional<int64_t> constant;
    if (user->getNumOperands() == 2)
      constant = getConstantWord(user->getOperand(1));
    if (!constant)
      break;
    int64_t bound = std::clamp(*constant - offset, observed.min, observed.max);
    if (isa<arith::MaxSIOp>(user)) {
      observed.min = bound;
    } else if (isa<arith::MinSIOp>(user)) {
      observed.max = bound;
    } else if (isa<arith::AddIOp>(user)) {
      offset += *constant;
      if (!Interval{range.min + offset, range.max + offset}.fits(width))
        break;
    } else {
      break;
    }
    value = user->getResult(0);
  }
  return observed;
}
