//===- Vectorize.cpp - Loop nests on a register of elements ---------------===//

#include "rvp/Codegen/Elementwise/Vectorize.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

static bool isBitwiseOp(Operation *op) {
  return isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op);
}

static bool isSignedExtremum(Operation *op) {
  return isa_and_nonnull<arith::MinSIOp, arith::MaxSIOp>(op);
}

static bool isExtremum(Operation *op) {
  return isSignedExtremum(op) ||
         isa_and_nonnull<arith::MinUIOp, arith::MaxUIOp>(op);
}

bool rvp::isBitwise(const LoopNest &nest) {
  return llvm::all_of(nest.getBody().without_terminator(), [](Operation &op) {
    return isBitwiseOp(&op) || isa<arith::ConstantOp>(op);
  });
}

/// Returns `scalar` in each lane of `word`, an integer or a vector.
static Value splat(OpBuilder &builder, Location loc, Value scalar, Type word) {
  if (auto vector = dyn_cast<VectorType>(word)) {
    if (scalar.getType() != vector.getElementType())
      scalar = builder.createOrFold<arith::TruncIOp>(
          loc, vector.getElementType(), scalar);
    return builder.createOrFold<vector::BroadcastOp>(loc, word, scalar);
  }
  unsigned bits = scalar.getType().getIntOrFloatBitWidth();
  scalar = builder.createOrFold<arith::BitcastOp>(
      loc, builder.getIntegerType(bits), scalar);
  unsigned laneBits = 8 * getElementBytes(scalar.getType(), /*xlen=*/0);
  APInt ones =
      APInt::getSplat(word.getIntOrFloatBitWidth(), APInt(laneBits, 1));
  return builder.createOrFold<arith::MulIOp>(
      loc, builder.createOrFold<arith::ExtUIOp>(loc, word, scalar),
      arith::ConstantIntOp::create(builder, loc, word, ones));
}

namespace {
/// Rebuilds a scalar body on lanes as narrow as its elements. Bodies widen
/// those to compute, so this has to prove that the narrow result is the same.
class LaneBuilder {
public:
  LaneBuilder(Block &scalar, Block &wide, Type word, unsigned bits)
      : scalar(scalar), builder(word.getContext()), word(word), bits(bits) {
    builder.setInsertionPointToEnd(&wide);
    for (auto [from, to] :
         llvm::zip(scalar.getArguments(), wide.getArguments())) {
      if (to.getType() == word)
        lanes[from] = to;
      else
        uniform.map(from, to);
    }
  }

  /// Returns the low bits of `value` in each lane, or null.
  Value getWrapped(Value value);
  /// The op that had no form on lanes.
  Operation *obstacle = nullptr;

private:
  Value build(Operation *op);
  /// Returns `value` clamped to the signed range of a lane, or null.
  Value getSaturated(Value value);
  Value getUniform(Value value);
  Interval getBounds(Value value) { return ranges.get(value); }
  template <typename OpTy>
  Value combine(Location loc, Value lhs, Value rhs) {
    return lhs && rhs ? builder.createOrFold<OpTy>(loc, lhs, rhs) : Value();
  }
  Value combineLike(Operation *op, Value lhs, Value rhs);

  Block &scalar;
  OpBuilder builder;
  Type word;
  unsigned bits;
  DenseMap<Value, Value> lanes, saturated;
  IntegerRanges ranges;
  /// Values that are the same in every lane.
  IRMapping uniform;
  DenseSet<Value> varying;
};
} // namespace

Value LaneBuilder::getUniform(Value value) {
  if (value.getParentBlock() != &scalar || uniform.contains(value))
    return uniform.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !varying.insert(value).second ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return !!getUniform(operand); }))
    return {};
  builder.clone(*op, uniform);
  return uniform.lookup(value);
}

Value LaneBuilder::combineLike(Operation *op, Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return {};
  Operation *wide = builder.create(op->getLoc(), op->getName().getIdentifier(),
                                   {lhs, rhs}, word);
  return wide->getResult(0);
}

Value LaneBuilder::getSaturated(Value value) {
  Operation *op = value.getDefiningOp();
  if (isSignedExtremum(op) && value.getParentBlock() == &scalar) {
    if (auto known = saturated.find(value); known != saturated.end())
      return known->second;
    Value lhs = getSaturated(op->getOperand(0));
    Value wide = combineLike(op, lhs, getSaturated(op->getOperand(1)));
    return saturated[value] = wide;
  }
  if (getBounds(value).fits(bits))
    return getWrapped(value);
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return getBounds(operand).fits(bits);
      }))
    return {};
  Value lhs = getWrapped(op->getOperand(0));
  Value rhs = getWrapped(op->getOperand(1));
  return isa<arith::AddIOp>(op) ? combine<AddSatOp>(op->getLoc(), lhs, rhs)
                                : combine<SubSatOp>(op->getLoc(), lhs, rhs);
}

Value LaneBuilder::build(Operation *op) {
  if (isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op))
    return getWrapped(op->getOperand(0));
  if (!isBitwiseOp(op) && !isExtremum(op) &&
      !isa<arith::AddIOp, arith::SubIOp>(op))
    return {};
  Value result = op->getResult(0);
  bool isWidened = result.getType().getIntOrFloatBitWidth() > bits;
  bool isUnsigned = isExtremum(op) && isWidened &&
                    getBounds(op->getOperand(0)).fitsUnsigned(bits) &&
                    getBounds(op->getOperand(1)).fitsUnsigned(bits);
  if (isExtremum(op) && isWidened && !isUnsigned)
    return isSignedExtremum(op) && getBounds(result).fits(bits)
               ? getSaturated(result)
               : Value();

  Value lhs = getWrapped(op->getOperand(0));
  Value rhs = getWrapped(op->getOperand(1));
  if (!isUnsigned)
    return combineLike(op, lhs, rhs);
  return isa<arith::MinSIOp, arith::MinUIOp>(op)
             ? combine<arith::MinUIOp>(op->getLoc(), lhs, rhs)
             : combine<arith::MaxUIOp>(op->getLoc(), lhs, rhs);
}

Value LaneBuilder::getWrapped(Value value) {
  if (auto known = lanes.find(value); known != lanes.end())
    return known->second;
  Type type = value.getType();
  Value wide;
  if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() >= bits) {
    if (Value same = getUniform(value))
      wide = splat(builder, value.getLoc(), same, word);
    else if (Operation *op = value.getDefiningOp())
      wide = build(op);
  }
  if (!wide && !obstacle)
    obstacle = value.getDefiningOp();
  return lanes[value] = wide;
}

/// Says what keeps the body from lanes of any width, if anything plainly does.
static std::string checkTypes(const LoopNest &nest, bool needsP) {
  bool usesFloat = false;
  nest.getBody().walk([&](Operation *op) {
    usesFloat |= llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>);
  });
  if (needsP && usesFloat)
    return "it computes in floating point, which P has no instructions for";
  Type type = nest.accesses.back().type;
  for (const Access &access : nest.accesses)
    if (access.kind == Access::Address)
      return "it looks up one element at a time";
  for (const Access &access : nest.accesses) {
    if (access.kind == Access::Counter)
      return "it computes with the position of each element";
    if (access.type != type)
      return "its operands and results differ in type";
  }
  if (needsP && !type.isInteger(8) && !type.isInteger(16))
    return "its elements are not 8- or 16-bit integers";
  if (nest.isOrdered)
    return "several of its steps write the same element";
  return "";
}

/// Whether lanes can each reduce a part of the elements, from the same start.
static bool isExtremumOfInputs(const LoopNest &nest) {
  Operation *combiner = nest.getYielded().front().getDefiningOp();
  BlockArgument partial = nest.getBody().getArguments().back();
  return nest.starts.size() == 1 && isExtremum(combiner) &&
         partial.hasOneUse() && *partial.user_begin() == combiner;
}

/// Returns the iterations of `loop` that come before the first at which every
/// access that moves along it is aligned, if there is such a one.
static std::optional<int64_t> findAlignedStart(const LoopNest &nest,
                                               size_t loop, int64_t bytes,
                                               int64_t laneBytes) {
  std::optional<int64_t> skip;
  for (const Access &access : nest.accesses) {
    if (access.form.strides[loop] == 0)
      continue;
    int64_t own = llvm::mod(-access.form.offset, bytes) / laneBytes;
    if (access.alignment < bytes || skip.value_or(own) != own)
      return std::nullopt;
    skip = own;
    for (auto [other, stride] : llvm::enumerate(access.form.strides))
      if (other != loop && stride % bytes != 0)
        return std::nullopt;
  }
  return skip;
}

/// Turns `nest` into one on words, whose lanes run along `loop`.
static LogicalResult widen(LoopNest &nest, size_t loop, Type word,
                           int64_t numLanes, OpBuilder &builder,
                           std::string &reason) {
  std::shared_ptr<Region> scalar = nest.body;
  Operation *yield = &scalar->front().back();
  unsigned bits = nest.accesses.back().type.getIntOrFloatBitWidth();
  nest.body = std::make_shared<Region>();
  Block &body = nest.body->emplaceBlock();
  for (auto [index, access] : llvm::enumerate(nest.accesses)) {
    if (access.form.strides[loop] != 0)
      access.type = word;
    access.form.strides[loop] *= numLanes;
    body.addArgument(index < nest.getNumInputs() ? access.type : word,
                     yield->getLoc());
  }
  nest.loops[loop].extent /= numLanes;

  LaneBuilder lanes(scalar->front(), body, word, bits);
  SmallVector<Value> results;
  for (Value value : yield->getOperands())
    results.push_back(lanes.getWrapped(value));
  if (llvm::is_contained(results, Value())) {
    reason =
        lanes.obstacle
            ? ("it needs " + lanes.obstacle->getName().getStringRef() +
               ", which has no packed form on " + Twine(bits) + "-bit lanes")
                  .str()
            : "its arithmetic needs more bits than a lane has";
    return failure();
  }
  OpBuilder end(word.getContext());
  end.setInsertionPointToEnd(&body);
  linalg::YieldOp::create(end, yield->getLoc(), results);
  for (Value &start : nest.starts)
    if (start)
      start = splat(builder, yield->getLoc(), start, word);
  return success();
}

FailureOr<SmallVector<LoopNest, 3>>
rvp::vectorize(const LoopNest &nest, int64_t bytes,
               const CodegenOptions &options, OpBuilder &builder,
               std::string &reason) {
  bool needsP = !isBitwise(nest);
  reason = checkTypes(nest, needsP);
  if (!reason.empty() || (needsP && (!options.packed || bytes < 4)))
    return failure();

  Type element = nest.accesses.back().type;
  int64_t laneBytes = getElementBytes(element, options.target.xlen);
  int64_t numLanes = bytes / laneBytes;
  reason = "its elements are not next to each other in every operand";
  for (size_t loop = 0; loop < nest.loops.size() && numLanes > 1; ++loop) {
    bool isReduction = nest.loops[loop].isReduction;
    if ((isReduction && !isExtremumOfInputs(nest)) ||
        llvm::any_of(nest.accesses, [&](const Access &access) {
          int64_t stride = access.form.strides[loop];
          return stride != 0 && stride != laneBytes;
        }))
      continue;
    std::optional<int64_t> head =
        findAlignedStart(nest, loop, bytes, laneBytes);
    reason = "its rows do not all start on a word boundary";
    if (!head)
      continue;
    int64_t extent = nest.loops[loop].extent;
    int64_t count = (extent - *head) / numLanes * numLanes;
    reason = "its rows are shorter than a register";
    if (count <= 0)
      continue;

    SmallVector<LoopNest, 3> parts{nest};
    parts.front().narrow(loop, *head, count);
    Type word = needsP ? Type(VectorType::get({numLanes}, element))
                       : builder.getIntegerType(8 * bytes);
    if (failed(widen(parts.front(), loop, word, numLanes, builder, reason)))
      return failure();
    for (auto [first, end] : {std::pair<int64_t, int64_t>(0, *head),
                              std::pair(*head + count, extent)}) {
      if (first == end)
        continue;
      LoopNest &rest = parts.emplace_back(nest);
      rest.narrow(loop, first, end - first);
      if (isReduction)
        rest.starts.front() = {};
    }
    for (LoopNest &part : parts)
      part.simplify();
    reason.clear();
    return parts;
  }
  return failure();
}
