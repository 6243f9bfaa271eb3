//===- OpCost.cpp - What scalar code costs --------------------------------===//

#include "rvp/Analysis/OpCost.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

static Cost getFloatCost(Operation *op, Type type,
                         const CodegenOptions &options) {
  const Target &target = options.target;
  constexpr Cost kHelperCall{40, 14};
  bool isNative = type.isF64() ? target.hasD : target.hasF;
  Cost cost = isNative ? Cost::straight(1) : kHelperCall;
  double count = isa<math::MathDialect>(op->getDialect()) ? 25 : 1;
  // With an FPU these stand in line.
  if (isNative && options.optimize != Optimize::Size &&
      isa<math::ExpOp, math::TanhOp>(op))
    return {35, 220};
  if (type.getIntOrFloatBitWidth() < 32)
    count += 30;
  return {cost.instructions * count, cost.bytes * count};
}

static double countInstructions(Operation *op, const CodegenOptions &options) {
  if (isa<tensor::ExtractOp, LookupOp>(op))
    return getWordWidth(op->getResult(0).getType()) <= 8 ? 2 : 3;
  if (isa<RequantizeOp>(op))
    return options.packed ? 3 : 5;
  if (isa<VectorType>(op->getResult(0).getType()))
    return 1;
  if (isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(op))
    return options.target.hasZbb ? 1 : 2;
  if (isa<arith::SelectOp, arith::MulSIExtendedOp, math::AbsIOp>(op))
    return 2;
  // A division is one instruction, but of many cycles.
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    return 4;
  return isa<math::MathDialect>(op->getDialect()) && !isa<math::AbsFOp>(op) ? 12
                                                                            : 1;
}

Cost rvp::estimateCost(Operation *op, const CodegenOptions &options) {
  if (op->getNumRegions() != 0) {
    Cost cost = Cost::straight(3);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        cost += estimateCost(block, options);
    return cost;
  }
  if (op->getNumResults() == 0 ||
      isa<arith::ConstantOp, arith::TruncIOp, arith::ExtSIOp, arith::ExtUIOp,
          arith::IndexCastOp, arith::IndexCastUIOp, arith::BitcastOp,
          linalg::IndexOp>(op))
    return {};

  Type result = op->getResult(0).getType();
  Type type =
      op->getNumOperands() ? op->getOperands().back().getType() : result;
  if (isa<FloatType>(result) && !isa<LoadOp, tensor::ExtractOp>(op))
    type = result;
  if (isa<FloatType>(type) &&
      !isa<arith::SelectOp, arith::NegFOp, math::AbsFOp>(op))
    return getFloatCost(op, type, options);
  bool isDouble =
      type.isInteger() && type.getIntOrFloatBitWidth() > options.target.xlen;
  return Cost::straight(countInstructions(op, options) * (isDouble ? 4 : 1));
}

Cost rvp::estimateCost(Block &body, const CodegenOptions &options) {
  Cost cost;
  for (Operation &op : body)
    cost += estimateCost(&op, options);
  return cost;
}

InstructionKind rvp::getInstructionKind(Operation *op,
                                        const CodegenOptions &options) {
  if (isa<LoadOp, LookupOp>(op)) {
    unsigned bits = getWordWidth(op->getResult(0).getType());
    return bits != 0 && bits < 32 ? InstructionKind::NarrowLoad
                                  : InstructionKind::Load;
  }
  if (isa<StoreOp>(op))
    return InstructionKind::Store;
  if (auto high = dyn_cast<MulHOp>(op))
    return high.getRound() || options.target.xlen == 64
               ? InstructionKind::PackedMultiply
               : InstructionKind::Multiply;
  if (isa<arith::MulIOp>(op))
    return InstructionKind::Multiply;
  if (isa<DotOp, MulAddOp, MulHAddOp>(op))
    return InstructionKind::Dot;
  if (isa<MulQOp>(op))
    return InstructionKind::PackedMultiply;
  if (isa<ClipOp, ClipHalvesOp>(op))
    return InstructionKind::Clip;
  bool isWordOp = isa<AddOp, SubOp>(op) && options.target.xlen == 32 &&
                  getElementTypeOrSelf(op->getResult(0)).isInteger(32);
  return isa<RVPDialect>(op->getDialect()) && !isWordOp &&
                 !isa<AdvanceOp, IndexOp, DiffersOp, LessOp>(op)
             ? InstructionKind::Packed
             : InstructionKind::Plain;
}

double rvp::estimateExclusiveCost(Value value, ValueRange inputs,
                                  const CodegenOptions &options) {
  Operation *last = value.getDefiningOp();
  double cost = 0;
  DenseMap<Operation *, unsigned> usesLeft;
  SmallVector<Operation *> exclusive = {last};
  while (!exclusive.empty()) {
    Operation *op = exclusive.pop_back_val();
    cost += estimateCost(op, options).instructions;
    for (Value operand : op->getOperands()) {
      Operation *source = operand.getDefiningOp();
      if (!source || source->getBlock() != last->getBlock() ||
          llvm::is_contained(inputs, operand))
        continue;
      unsigned uses = llvm::range_size(source->getUses());
      if (--usesLeft.try_emplace(source, uses).first->second == 0)
        exclusive.push_back(source);
    }
  }
  return cost;
}

std::optional<int64_t> rvp::getTripCount(Operation *loop) {
  if (auto own = dyn_cast<LoopOp>(loop))
    return own.getTrips();
  auto counted = dyn_cast<scf::ForOp>(loop);
  std::optional<APInt> trips =
      counted ? counted.getStaticTripCount() : std::nullopt;
  if (!trips)
    return std::nullopt;
  return trips->getLimitedValue(INT32_MAX);
}

int64_t rvp::countRuns(Operation *op, int64_t unknownTrips, Block *scope) {
  int64_t runs = 1;
  for (; op->getBlock() != scope && op->getParentOp(); op = op->getParentOp()) {
    Operation *loop = op->getParentOp();
    if (auto bands = dyn_cast<BandsOp>(loop))
      runs *= int64_t(bands.getTurns(op->getBlock()).size());
    else if (isa<LoopOp, LoopLikeOpInterface>(loop))
      runs *= getTripCount(loop).value_or(unknownTrips);
    runs = std::min<int64_t>(runs, INT32_MAX);
  }
  return std::max<int64_t>(runs, 1);
}

double rvp::countIterations(linalg::GenericOp op) {
  auto count = double(countRuns(op));
  for (int64_t size : op.getStaticLoopRanges())
    count *= double(size);
  return count;
}
