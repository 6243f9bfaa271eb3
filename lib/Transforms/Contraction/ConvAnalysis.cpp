//===- ConvAnalysis.cpp - Facts about an rvp.conv -------------------------===//

#include "ConvAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "rvp/Transforms/Memory/Buffers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace rvp;

static int64_t getBytes(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
}

static int64_t countTaps(ConvOp op) {
  return llvm::product_of(op.getSizes().take_back(3));
}

ConvWeights::ConvWeights(ConvOp op)
    : numTaps(countTaps(op)), zeroPoint(op.getFilterZeroPoint()) {
  auto attr = cast<DenseIntElementsAttr>(*op.getWeights());
  data = attr.getRawData();
  bytes = getBytes(attr.getType());
  splat = attr.isSplat();
}

int64_t ConvWeights::get(int64_t channel, int64_t tap) const {
  int64_t index = splat ? 0 : channel * numTaps + tap;
  if (bytes == 1)
    return int8_t(data[index]) - zeroPoint;
  return int16_t(llvm::support::endian::read16le(&data[2 * index])) - zeroPoint;
}

Interval ConvWeights::getRange() const {
  Interval range{get(0, 0), get(0, 0)};
  for (int64_t i = 0, e = int64_t(data.size() / bytes); i < e; ++i)
    range = {std::min(range.min, get(0, i)), std::max(range.max, get(0, i))};
  return range;
}

SmallVector<int64_t> rvp::getChannelValues(Attribute attr) {
  return llvm::map_to_vector(
      cast<DenseIntElementsAttr>(attr),
      [](const APInt &value) { return value.getSExtValue(); });
}

DenseIntElementsAttr rvp::getChannelAttr(Type type, ArrayRef<int64_t> values) {
  SmallVector<APInt> words = llvm::map_to_vector(values, [&](int64_t value) {
    return APInt(64, value).trunc(type.getIntOrFloatBitWidth());
  });
  return DenseIntElementsAttr::get(
      RankedTensorType::get({int64_t(values.size())}, type), words);
}

static Interval getInputRange(ConvOp op) {
  return Interval::of(op.getInput().getType().getElementType(),
                      op.getInputUnsigned());
}

Interval rvp::getFilterRange(ConvOp op) {
  if (!op.getFilter())
    return ConvWeights(op).getRange();
  return Interval::of(op.getFilter().getType().getElementType(),
                      op.getFilterUnsigned()) -
         op.getFilterZeroPoint();
}

/// Returns the sums of each channel's negative and of its positive weights.
static SmallVector<Interval> sumWeightsBySign(ConvOp op) {
  if (op.getFilter()) {
    int64_t most = getFilterRange(op).getMagnitude() * countTaps(op);
    return SmallVector<Interval>(op.getNumChannels(), {-most, most});
  }
  ConvWeights weights(op);
  SmallVector<Interval> sums(op.getNumChannels());
  for (auto [channel, sum] : llvm::enumerate(sums)) {
    for (int64_t tap = 0; tap < weights.getNumTaps(); ++tap) {
      int64_t weight = weights.get(int64_t(channel), tap);
      sum.min += std::min<int64_t>(weight, 0);
      sum.max += std::max<int64_t>(weight, 0);
    }
  }
  return sums;
}

SmallVector<Interval> rvp::getAccumulatorRanges(ConvOp op) {
  Interval input = getInputRange(op) - op.getInputZeroPoint();
  // A tap outside the input counts as 0.
  input = {std::min<int64_t>(input.min, 0), std::max<int64_t>(input.max, 0)};
  SmallVector<Interval> ranges = sumWeightsBySign(op);
  for (auto [range, bias] :
       llvm::zip_equal(ranges, getChannelValues(op.getBias()))) {
    // So large a bias leaves every bound that callers ask about.
    int64_t start = std::clamp(bias, -(int64_t(1) << 61), int64_t(1) << 61);
    range = {start + range.min * input.max + range.max * input.min,
             start + range.min * input.min + range.max * input.max};
  }
  return ranges;
}

bool rvp::hasBoundedSums(ConvOp op) {
  // The code starts from the bias less the zero point's share.
  int64_t input =
      getInputRange(op).getMagnitude() + std::abs(op.getInputZeroPoint());
  return llvm::all_of(
      llvm::zip_equal(sumWeightsBySign(op), getChannelValues(op.getBias())),
      [&](auto channel) {
        auto [sums, bias] = channel;
        return llvm::isInt<32>(bias) &&
               llvm::isInt<32>(std::abs(bias) + (sums.max - sums.min) * input);
      });
}

SmallVector<Operation *> rvp::getRegisterStage(ConvOp op) {
  SmallVector<Operation *> stage;
  Block *body = op.getBody();
  Value last = body->getArgument(0);
  auto isParameter = [&](Value value) {
    return isa<BlockArgument>(value) && value != body->getArgument(0) &&
           value.hasOneUse();
  };
  while (last.getType().isInteger(32) && llvm::all_equal(last.getUsers()) &&
         !last.use_empty()) {
    Operation *next = *last.user_begin();
    if (!isa<MulQOp, MulHOp, MulHAddOp, ClipOp, MinOp, MaxOp, arith::AddIOp>(
            next) ||
        !llvm::all_of(next->getOperands(), [&](Value operand) {
          return operand == last || isParameter(operand);
        }))
      break;
    stage.push_back(next);
    last = next->getResult(0);
  }
  return stage;
}

/// Roughly the instructions of one op of an epilogue.
static int64_t getScalarCost(Operation *op, const Target &target) {
  int64_t cost =
      TypeSwitch<Operation *, int64_t>(op)
          .Case<arith::ConstantOp, arith::TruncIOp, arith::ExtUIOp, YieldOp>(
              [](auto) { return 0; })
          .Case([](LookupOp) { return 2; })
          .Case<arith::MinSIOp, arith::MaxSIOp, arith::SelectOp>(
              [&](auto) { return target.hasZbb ? 1 : 2; })
          .Case([](tosa::ApplyScaleOp) { return 8; })
          .Default([](Operation *) { return 1; });
  bool isDouble = op->getNumResults() == 1 &&
                  getBytes(op->getResultTypes()[0]) * 8 > target.xlen;
  return isDouble ? 4 * cost : cost;
}

static void describeEpilogue(ConvOp op, const Target &target,
                             ConvProblem &problem) {
  SmallVector<Operation *> registerStage = getRegisterStage(op);
  problem.registerStage.cost = int64_t(registerStage.size());
  for (Operation &inner : *op.getBody()) {
    if (llvm::is_contained(registerStage, &inner))
      continue;
    problem.laneStage.cost += getScalarCost(&inner, target);
    problem.reservedRegisters |= isa<LookupOp>(inner);
  }
  if (problem.laneStage.cost > 2)
    problem.epilogueRegisters = problem.laneStage.cost > 14 ? 6 : 2;

  for (auto [index, attr] : llvm::enumerate(op.getParameters())) {
    BlockArgument argument = op.getBody()->getArgument(index + 1);
    if (argument.use_empty())
      continue;
    EpilogueStage &stage =
        llvm::is_contained(registerStage, *argument.user_begin())
            ? problem.registerStage
            : problem.laneStage;
    bool isUniform = cast<DenseElementsAttr>(attr).isSplat();
    stage.parameters.push_back(
        {unsigned(index), getBytes(argument.getType()), isUniform});
    problem.isUniform &= isUniform;
  }
}

/// Splits `value` into signed bytes.
static SmallVector<int64_t, 2> splitIntoBytes(int64_t value) {
  SmallVector<int64_t, 2> parts;
  for (; value != 0; value -= parts.back())
    parts.push_back(std::clamp<int64_t>(value, -128, 127));
  return parts;
}

static std::optional<Arithmetic> getPackedArithmetic(ConvOp op,
                                                     const ConvProblem &problem,
                                                     Interval weights,
                                                     const Target &target) {
  Arithmetic dots;
  dots.isPacked = true;
  dots.lanes = target.xlen / 32;
  dots.elements = 4 / problem.inputBytes;
  dots.weightBytes = problem.inputBytes;
  Type element = op.getInput().getType().getElementType();
  Interval storable = Interval::of(element, false);
  bool isUniform = !problem.isDynamic && weights.min == weights.max;

  if (problem.inputBytes == 2) {
    if (op.getInputUnsigned() || !storable.contains(weights))
      return std::nullopt;
    if (target.generation == PGeneration::P0p9 && !problem.isWide &&
        !hasBoundedSums(op))
      dots.cost = 4;
  } else if (problem.isDynamic) {
    if (getBytes(op.getFilter().getType()) != 1)
      return std::nullopt;
    dots.constants = splitIntoBytes(-op.getFilterZeroPoint());
  } else if (!storable.contains(weights)) {
    int64_t shift = weights.max > storable.max ? weights.max - storable.max
                                               : weights.min - storable.min;
    if (!storable.contains(weights - shift) || std::abs(shift) > 256)
      return std::nullopt;
    dots.constants = splitIntoBytes(shift);
    isUniform = false;
  }
  if (isUniform) {
    dots.storesWeights = false;
    dots.constants = {weights.min};
  }
  return dots;
}

ConvProblem rvp::describeConv(ConvOp op, const CodegenOptions &options) {
  const Target &target = options.target;
  ArrayRef<int64_t> sizes = op.getSizes();
  ConvProblem problem;
  problem.batches = sizes[0];
  problem.groups = sizes[3];
  problem.channels = sizes[4];
  problem.depth = sizes[7];
  auto getWindow = [&](unsigned i) {
    return Window{sizes[1 + i],         sizes[5 + i],
                  op.getInputSize()[i], op.getStrides()[i],
                  op.getDilations()[i], op.getPadding()[i]};
  };
  problem.rows = getWindow(0);
  problem.columns = getWindow(1);
  problem.inputBytes = getBytes(op.getInput().getType());
  problem.hasZeroPoint = op.getInputZeroPoint() != 0;
  problem.isWide = getBytes(op.getBias().getType()) == 8;
  problem.isDynamic = bool(op.getFilter());
  problem.registerBytes = target.getRegisterBytes();
  problem.joinsEqualHalves = target.generation == PGeneration::P0p20;

  Interval weights = getFilterRange(op);
  bool isUniform = !problem.isDynamic && weights.min == weights.max;
  problem.isUniform = isUniform && op.getBias().isSplat();
  describeEpilogue(op, target, problem);

  Arithmetic &scalar = problem.scalar;
  while (!llvm::isIntN(8 * scalar.weightBytes, weights.min) ||
         !llvm::isIntN(8 * scalar.weightBytes, weights.max))
    scalar.weightBytes *= 2;
  if (isUniform) {
    scalar.storesWeights = false;
    scalar.constants = {weights.min};
  }
  // P 0.9 has a scalar multiply-add, of which a plain sum makes no use.
  bool isFused = options.packed && target.generation == PGeneration::P0p9;
  scalar.cost = isFused && !(isUniform && weights.min == 1) ? 1 : 2;
  if (options.packed)
    problem.packed = getPackedArithmetic(op, problem, weights, target);
  return problem;
}

Layout Layout::of(Value buffer) {
  auto [strides, offset] =
      cast<MemRefType>(buffer.getType()).getStridesAndOffset();
  Layout layout;
  layout.strides.assign(strides.begin(), strides.end());
  if (ShapedType::isStatic(offset) &&
      getRootBuffer(buffer).getDefiningOp<memref::AllocOp>())
    layout.offset = offset;
  return layout;
}

AxisValues rvp::getByteStrides(AffineMap map, ShapedType type,
                               const Layout &layout, int64_t *offset) {
  AxisValues strides{};
  int64_t bytes = getElementBytes(type.getElementType(), 64);
  // The matcher lets only linear maps through.
  LinearForm form = getLinearForm(map, layout.strides).value_or(LinearForm());
  for (auto [total, stride] : llvm::zip(strides, form.strides))
    total = stride * bytes;
  if (offset)
    *offset += form.offset * bytes;
  return strides;
}

ConvProblem rvp::withLayouts(ConvProblem problem, ConvOp op,
                             const Layout &input, const Layout &output) {
  int64_t start = input.offset.value_or(0) * problem.inputBytes;
  problem.inputStrides =
      getByteStrides(op.getInputMap(), op.getInput().getType(), input, &start);
  problem.outputStrides =
      getByteStrides(op.getOutputMap(), op.getOutput().getType(), output);
  problem.inputAlignment = start & (problem.registerBytes - 1);
  problem.mayReadPastInput = input.hasSlack;
  if (!input.offset)
    problem.packed.reset();
  problem.canonicalize();
  return problem;
}
