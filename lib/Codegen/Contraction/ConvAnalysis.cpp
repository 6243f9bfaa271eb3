//===- ConvAnalysis.cpp - Facts about an rvp.conv -------------------------===//

#include "rvp/Codegen/Contraction/ConvAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Alignment.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/OpCost.h"
#include <bitset>

using namespace mlir;
using namespace rvp;

static int64_t getBytes(Type type) {
  return getElementTypeOrSelf(type).getIntOrFloatBitWidth() / 8;
}

SmallVector<Operation *> rvp::getRegisterStage(ConvOp op) {
  SmallVector<Operation *> stage;
  Block *body = op.getBody();
  Value last = body->getArgument(0);
  auto isParameter = [&](Value value) {
    // The lanes are channels, and one load of the side input serves them all.
    if (op.getSide() && value == body->getArguments().back() &&
        (op.getSideMap()->isFunctionOfDim(kGroup) ||
         op.getSideMap()->isFunctionOfDim(kChannel)))
      return false;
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

static void describeEpilogue(ConvOp op, const CodegenOptions &options,
                             ConvProblem &problem) {
  SmallVector<Operation *> registerStage = getRegisterStage(op);
  for (Operation &inner : *op.getBody()) {
    bool inLanes = llvm::is_contained(registerStage, &inner);
    EpilogueStage &stage = inLanes ? problem.registerStage : problem.laneStage;
    if (auto count =
            inLanes ? 1 : int64_t(estimateCost(&inner, options).instructions)) {
      stage.cost += count;
      stage.kinds.append(count - 1, InstructionKind::Plain);
      stage.kinds.push_back(getInstructionKind(&inner, options));
    }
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
  if (!op.getSide())
    return;
  BlockArgument side = op.getBody()->getArguments().back();
  problem.sideBytes = getBytes(side.getType());
  ++problem.reservedRegisters;
  if (!side.use_empty())
    (llvm::is_contained(registerStage, *side.user_begin())
         ? problem.registerStage
         : problem.laneStage)
        .parameters.push_back(
            {side.getArgNumber() - 1, problem.sideBytes, false, true});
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

static bool mayJoinResults(ConvOp op) {
  SmallVector<Operation *> stage = getRegisterStage(op);
  if (stage.size() != 3 || op.getParameters().size() != 2 ||
      op.getBody()->getOperations().size() != 5 ||
      !op.getOutput().getType().getElementType().isInteger(8))
    return false;
  auto scale = dyn_cast<MulHOp>(stage[0]);
  auto clip = dyn_cast<ClipOp>(stage[2]);
  if (!scale || scale.getRound() ||
      scale.getRhs() != op.getBody()->getArgument(1) ||
      !isa<arith::AddIOp>(stage[1]) || !clip || !clip.getIsUnsigned() ||
      clip.getBits() != 8 || !isa<arith::TruncIOp>(clip->getNextNode()))
    return false;
  return llvm::all_of(
      llvm::zip_equal(getAccumulatorRanges(op),
                      getChannelValues(op.getParameters()[0]),
                      getChannelValues(op.getParameters()[1])),
      [](auto channel) {
        auto [sums, factor, offset] = channel;
        if (!sums.fits(32) || factor < 0)
          return false;
        Interval high{sums.min * factor >> 32, sums.max * factor >> 32};
        return high.fitsUnsigned(16) && (high - -offset).fits(16);
      });
}

/// Finds how few bits could hold the constant weights, which are in `range`.
static void describeStorage(ConvOp op, Interval range, ConvProblem &problem) {
  if (problem.inputBytes == 2 || !range.fits(8)) {
    problem.storage = range.fits(8) ? Storage::Byte : Storage::Whole;
    return;
  }
  ConvWeights weights(op);
  size_t most = 0, mostWithZero = 0;
  for (int64_t channel = 0; channel < op.getNumChannels() && most <= 16;
       ++channel) {
    std::bitset<256> seen;
    for (int64_t tap = 0; tap < weights.getNumTaps(); ++tap)
      seen.set(uint8_t(weights.get(channel, tap)));
    most = std::max(most, seen.count());
    mostWithZero = std::max(mostWithZero, seen.set(0).count());
  }
  // Nibbles expand five times as fast as a palette.
  if (range.fits(4))
    problem.storage = Storage::Nibble;
  else if (most <= 16 && weights.getNumTaps() >= 64)
    problem.storage = most <= 4 ? Storage::Palette4 : Storage::Palette16;
  problem.storesZero = range.fits(4) || mostWithZero <= (most <= 4 ? 4U : 16U);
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
  problem.machine = MachineModel::get(target);
  problem.registerBytes = target.getRegisterBytes();
  problem.joinsEqualHalves = target.generation == PGeneration::P0p20;

  problem.copiesPairs = options.packed && target.xlen == 32 &&
                        target.hasPairs &&
                        target.generation == PGeneration::P0p9;
  problem.mayJoinResults = options.packed && target.xlen == 32 &&
                           !problem.isDynamic && mayJoinResults(op);
  Interval weights = getFilterRange(op);
  bool isUniform = !problem.isDynamic && weights.min == weights.max;
  problem.isUniform = isUniform && op.getBias().isSplat();
  describeEpilogue(op, options, problem);
  if (!problem.isDynamic && !isUniform)
    describeStorage(op, weights, problem);
  if (options.chip) {
    problem.icacheBytes = options.chip->icacheBytes;
    problem.dcacheBytes = options.chip->dcacheBytes;
    problem.lineBytes = options.chip->lineBytes;
    problem.ramLineCycles = options.chip->ramLineCycles;
    problem.missCycles = options.chip->getCyclesPerFlashByte();
  }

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

Layout Layout::of(Value buffer, const Target &target) {
  auto type = cast<MemRefType>(buffer.getType());
  Layout layout;
  llvm::append_range(layout.strides, type.getStridesAndOffset().first);
  // Unlike a buffer in the arena, a constant may end inside a word.
  Alignment alignment = getAlignment(buffer, target.xlen);
  if (alignment.modulus >= target.getRegisterBytes() &&
      !getRootBuffer(buffer).getDefiningOp<memref::GetGlobalOp>())
    layout.offset = alignment.remainder /
                    getElementBytes(type.getElementType(), target.xlen);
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
                             const Layout &input, const Layout &output,
                             const Layout &side) {
  if (op.getSide())
    problem.sideStrides =
        getByteStrides(*op.getSideMap(), op.getSide().getType(), side);
  int64_t start = input.offset.value_or(0) * problem.inputBytes;
  problem.inputStrides =
      getByteStrides(op.getInputMap(), op.getInput().getType(), input, &start);
  int64_t first = output.offset.value_or(0);
  problem.outputStrides = getByteStrides(
      op.getOutputMap(), op.getOutput().getType(), output, &first);
  problem.mayJoinResults &= output.offset.has_value();
  problem.outputAlignment = problem.mayJoinResults ? first & 3 : -1;
  problem.inputAlignment = start & (problem.registerBytes - 1);
  problem.mayReadPastInput = input.hasSlack;
  if (!input.offset)
    problem.packed.reset();
  problem.canonicalize();
  return problem;
}
