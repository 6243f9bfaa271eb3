//===- ShortenEpilogues.cpp - Epilogues that a search finds ---------------===//

#include "Requantization.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Analysis/ConvValues.h"
#include "rvp/Analysis/OpCost.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Network/Passes.h"
#include "rvp/Transforms/Utils/ScalarCode.h"

#include <cmath>

namespace rvp {
#define GEN_PASS_DEF_SHORTENEPILOGUES
#include "rvp/Transforms/Network/Passes.h.inc"
} // namespace rvp

using namespace mlir;
using namespace rvp;

namespace {
/// The ops of an epilogue from the sum up to its clip, each of which takes the
/// one before and a constant by channel. Clipped, they never fall with the sum.
class Scaling {
public:
  static std::optional<Scaling> match(ConvOp op);

  /// Runs all but the last `skipped` ops.
  int64_t apply(size_t channel, int64_t sum, size_t skipped = 0) const;
  double getSlope(size_t channel) const;
  Interval getClamp() {
    return clip.getIsUnsigned()
               ? Interval{0, int64_t(llvm::maxUIntN(clip.getBits()))}
               : Interval::ofWidth(clip.getBits() + 1);
  }

  enum Kind : uint8_t { Add, MulQ, MulH, RoundedMulH, MulHAdd };
  struct Step {
    Kind kind;
    SmallVector<int64_t> constants;
    Value input;
  };
  SmallVector<Step, 4> steps;
  ClipOp clip;
};

/// `(sum + start) * factor / 2^32 + offset`, rounded down.
struct Fit {
  int64_t start, factor, offset;
};
} // namespace

std::optional<Scaling> Scaling::match(ConvOp op) {
  Scaling scaling;
  Value last = op.getBody()->getArgument(0);
  while (last.getType().isInteger(32) && !last.use_empty() &&
         llvm::all_equal(last.getUsers())) {
    Operation *next = *last.user_begin();
    if ((scaling.clip = dyn_cast<ClipOp>(next)))
      return scaling.steps.empty() ? std::nullopt : std::optional(scaling);
    auto constant = dyn_cast<BlockArgument>(next->getOperands().back());
    if (!isa<arith::AddIOp, MulQOp, MulHOp, MulHAddOp>(next) || !constant ||
        constant.getArgNumber() == 0 ||
        constant.getArgNumber() > op.getParameters().size() ||
        !llvm::all_of(next->getOperands().drop_back(),
                      [&](Value operand) { return operand == last; }))
      break;
    auto high = dyn_cast<MulHOp>(next);
    Kind kind = high                   ? (high.getRound() ? RoundedMulH : MulH)
                : isa<MulQOp>(next)    ? MulQ
                : isa<MulHAddOp>(next) ? MulHAdd
                                       : Add;
    scaling.steps.push_back(
        {kind,
         getChannelValues(op.getParameters()[constant.getArgNumber() - 1]),
         last});
    if (kind != Add && *llvm::min_element(scaling.steps.back().constants) < 0)
      break;
    last = next->getResult(0);
  }
  return std::nullopt;
}

int64_t Scaling::apply(size_t channel, int64_t sum, size_t skipped) const {
  for (const Step &step : ArrayRef(steps).drop_back(skipped)) {
    int64_t constant = step.constants[channel];
    if (step.kind == Add)
      sum += constant;
    else if (step.kind == MulQ)
      sum = (sum * constant + (int64_t(1) << 30)) >> 31;
    else
      sum = (step.kind == MulHAdd ? sum : 0) +
            ((sum * constant +
              (step.kind == RoundedMulH ? int64_t(1) << 31 : 0)) >>
             32);
  }
  return sum;
}

double Scaling::getSlope(size_t channel) const {
  double slope = 1;
  for (const Step &step : steps)
    if (step.kind != Add && step.kind != MulHAdd)
      slope *= std::ldexp(double(step.constants[channel]),
                          step.kind == MulQ ? -31 : -32);
  return slope;
}

/// Searches for constants that step up at the same sums as a channel does. Both
/// never fall, so that proves them equal on all of `sums`.
static std::optional<Fit> fit(const Scaling &scaling, size_t channel,
                              Interval sums, Interval clamp) {
  auto at = [&](int64_t sum) {
    return std::clamp(scaling.apply(channel, sum), clamp.min, clamp.max);
  };
  int64_t least = at(sums.min), most = at(sums.max);
  if (least == most)
    return Fit{0, 0, least};
  double slope = scaling.getSlope(channel);
  if (slope >= 0.49)
    return std::nullopt;

  // Each is a sum that gives at least, or less than, a value.
  SmallVector<std::pair<int64_t, int64_t>, 256> reaching{}, below{};
  for (int64_t value = least + 1, last = sums.min; value <= most; ++value) {
    auto step = int64_t(1 / slope);
    int64_t low = std::min(last + step - 2, sums.max),
            high = std::min(last + step + 2, sums.max);
    if (at(low) >= value || at(high) < value)
      std::tie(low, high) = std::pair(last - 1, sums.max);
    while (high - low > 1)
      (at(low + (high - low) / 2) < value ? low : high) =
          low + (high - low) / 2;
    reaching.emplace_back(last = high, value);
    below.emplace_back(low, value);
  }
  if (least > clamp.min)
    reaching.emplace_back(sums.min, least);
  if (most < clamp.max)
    below.emplace_back(sums.max, most + 1);

  constexpr int64_t kUnit = int64_t(1) << 32, kOffsets = 1 << 14;
  for (int64_t change : {0, 1, -1, 2, -2}) {
    int64_t factor = std::llround(std::ldexp(slope, 32)) + change;
    Interval constant{INT64_MIN, INT64_MAX};
    for (auto [sum, value] : reaching)
      constant.min = std::max(constant.min, value * kUnit - sum * factor);
    for (auto [sum, value] : below)
      constant.max = std::min(constant.max, value * kUnit - sum * factor - 1);
    if (factor <= 0 || constant.min > constant.max)
      continue;
    // From here down, the product is never negative, as joined results need.
    int64_t first = (sums.min * factor + constant.min) >> 32;
    for (int64_t offset = first; offset > first - kOffsets; --offset) {
      int64_t start =
          llvm::divideCeilSigned(constant.min - offset * kUnit, factor);
      if (start * factor + offset * kUnit <= constant.max &&
          (sums - -start).fits(31))
        return Fit{start, factor, offset};
    }
  }
  return std::nullopt;
}

static void fitOneMultiply(ConvOp op, Scaling &scaling,
                           ArrayRef<Interval> ranges) {
  SmallVector<int64_t> biases = getChannelValues(op.getBias()), factors,
                       offsets;
  for (auto [channel, sums] : llvm::enumerate(ranges)) {
    std::optional<Fit> found = fit(scaling, channel, sums, scaling.getClamp());
    if (!found)
      return;
    biases[channel] += found->start;
    factors.push_back(found->factor);
    offsets.push_back(found->offset);
  }
  EpilogueBuilder epilogue(op);
  ImplicitLocOpBuilder &b = epilogue.builder;
  Value high = MulHOp::create(b, epilogue.getSum(), epilogue.add(factors));
  IRMapping mapping;
  mapping.map(scaling.clip.getInput(),
              Value(arith::AddIOp::create(b, high, epilogue.add(offsets))));
  for (Operation &rest :
       llvm::make_range(scaling.clip->getIterator(),
                        op.getBody()->getTerminator()->getIterator())) {
    for (Value operand : rest.getOperands()) {
      if (mapping.contains(operand))
        continue;
      if (auto parameter = dyn_cast<BlockArgument>(operand))
        mapping.map(operand,
                    epilogue.add(getChannelValues(
                        op.getParameters()[parameter.getArgNumber() - 1])));
      else
        b.clone(*operand.getDefiningOp(), mapping);
    }
    b.clone(rest, mapping);
  }
  op.setBiasAttr(getChannelAttr(b.getI32Type(), biases));
  epilogue.finish(mapping.lookup(op.getBody()->getTerminator()->getOperand(0)));
}

/// Where few values can occur, one table does the clip and the add before it.
static bool widenTable(ConvOp op, Scaling &scaling, ArrayRef<Interval> ranges,
                       double bytePrice) {
  auto lookup = scaling.clip->hasOneUse()
                    ? dyn_cast<LookupOp>(*scaling.clip->user_begin())
                    : nullptr;
  if (!lookup)
    return false;
  const Scaling::Step &last = scaling.steps.back();
  bool takesAdd = last.kind == Scaling::Add && llvm::all_equal(last.constants);
  Interval reach{0, 0}, clamp = scaling.getClamp();
  for (auto [channel, sums] : llvm::enumerate(ranges))
    reach = {
        std::min(reach.min, scaling.apply(channel, sums.min, takesAdd) - 1),
        std::max(reach.max, scaling.apply(channel, sums.max, takesAdd) + 1)};
  double saved =
      double((1 + takesAdd) * op.getOutput().getType().getNumElements() *
             countRuns(op));
  if (saved < bytePrice * double(reach.max - reach.min - 256) ||
      reach.max - reach.min > 1 << 14)
    return false;

  auto entries =
      cast<DenseIntElementsAttr>(lookup.getTable()).getValues<int8_t>();
  SmallVector<int8_t> table;
  for (int64_t index : llvm::seq(reach.min, reach.max + 1))
    table.push_back(
        entries[std::clamp(index + (takesAdd ? last.constants.front() : 0),
                           clamp.min, clamp.max) -
                lookup.getFirst()]);
  lookup.setTableAttr(DenseIntElementsAttr::get(
      RankedTensorType::get({int64_t(table.size())}, lookup.getType()), table));
  lookup.setFirst(reach.min);
  lookup.getIndexMutable().set(takesAdd ? last.input : scaling.clip.getInput());
  eraseDeadOps(*op.getBody());
  return true;
}

namespace {
struct ShortenEpilogues : rvp::impl::ShortenEpiloguesBase<ShortenEpilogues> {
  void runOnOperation() override {
    CodegenOptions options = getCodegenOptions(getOperation());
    double bytePrice =
        std::ldexp(options.chip ? options.chip->getCyclesPerFlashByte() : 2,
                   2 * int(options.squeeze));
    getOperation().walk([&](ConvOp op) {
      std::optional<Scaling> scaling = Scaling::match(op);
      if (!scaling || scaling->clip.getBits() > 8 || !op.getOthers().empty() ||
          !op.getInput().getType().getElementType().isInteger(8) ||
          !llvm::all_of(op.getBody()->getArgumentTypes(),
                        [](Type type) { return type.isInteger(32); }))
        return;
      SmallVector<Interval> ranges = getAccumulatorRanges(op);
      if (llvm::all_of(ranges, [](Interval sums) { return sums.fits(30); }) &&
          (options.optimize == Optimize::Size ||
           !widenTable(op, *scaling, ranges, bytePrice)))
        fitOneMultiply(op, *scaling, ranges);
    });
  }
};
} // namespace
