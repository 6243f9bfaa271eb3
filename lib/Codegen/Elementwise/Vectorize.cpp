//===- Vectorize.cpp - Loop nests on a register of elements ---------------===//

#include "rvp/Codegen/Elementwise/Vectorize.h"

#include "LaneBuilder.h"
#include "ShareShuffles.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "rvp/Analysis/ConstantData.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

bool rvp::isBitwise(const LoopNest &nest) {
  return llvm::all_of(nest.getBody().without_terminator(),
                      llvm::IsaPred<arith::AndIOp, arith::OrIOp, arith::XOrIOp,
                                    arith::ConstantOp>);
}

/// Returns the op that joins the one result of `nest` with a term, or null.
static Operation *getCombiner(const LoopNest &nest) {
  Operation *combiner = nest.getYielded().front().getDefiningOp();
  BlockArgument partial = nest.getBody().getArguments().back();
  return nest.starts.size() == 1 && partial.hasOneUse() &&
                 *partial.user_begin() == combiner
             ? combiner
             : nullptr;
}

/// Returns what `nest` adds to a word from narrower elements, or null.
static Value getSummedTerm(const LoopNest &nest) {
  auto sum = dyn_cast_if_present<arith::AddIOp>(getCombiner(nest));
  if (!sum || !sum.getType().isInteger(32) ||
      nest.accesses.front().type == sum.getType() ||
      nest.getNumParallelLoops() == nest.loops.size())
    return {};
  return sum.getOperand(sum.getLhs() == nest.getBody().getArguments().back());
}

bool rvp::reducesInAnyOrder(const LoopNest &nest) {
  return getSummedTerm(nest) ||
         isa_and_present<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                         arith::MaxUIOp>(getCombiner(nest));
}

/// Says what keeps the body from lanes of any width, if anything plainly does.
static std::string checkTypes(const LoopNest &nest, bool needsP) {
  bool usesFloat = false, usesVectors = false;
  nest.getBody().walk([&](Operation *op) {
    usesFloat |= llvm::any_of(op->getResultTypes(), llvm::IsaPred<FloatType>);
    usesVectors |=
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
  });
  if (needsP && usesFloat)
    return "it computes in floating point, which P has no instructions for";
  if (usesVectors)
    return "it computes on vectors of its own";
  ArrayRef<Access> narrow =
      ArrayRef(nest.accesses).drop_back(getSummedTerm(nest) ? 1 : 0);
  Type type = narrow.back().type;
  for (const Access &access : narrow)
    if (access.kind == Access::Address)
      return "it looks up one element at a time";
  for (const Access &access : narrow) {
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

namespace {
/// Turns a nest into one on words, whose lanes run along one loop.
class Widener {
public:
  Widener(const LoopNest &nest, size_t loop, int64_t bytes,
          const Target &target)
      : nest(nest), loop(loop), bytes(bytes), target(target),
        element(nest.accesses.front().type),
        laneBytes(getElementBytes(element, target.xlen)),
        needsP(!isBitwise(nest)), term(getSummedTerm(nest)),
        b(nest.getBody().back().getLoc(), element.getContext()) {}

  /// Whether the elements of each operand lie in a row along the loop.
  bool findSpread();
  /// Chooses the iterations that run on words, or says why there are none.
  StringRef findRange();
  /// Returns the nest for those, or says why not.
  std::optional<LoopNest> build(OpBuilder &outside, std::string &reason);

  /// The iterations before the first word, and those in words.
  int64_t head = 0, count = 0;

private:
  int64_t getLanes() const { return bytes / laneBytes; }
  int64_t getStep() const { return getLanes() / spread; }
  bool moves(const Access &access) const {
    return access.form.strides[loop] != 0;
  }
  /// The bytes from the start of its word to an access at `iteration`.
  int64_t getSkew(const Access &access, int64_t iteration) const {
    return llvm::mod(access.form.offset + iteration * access.form.strides[loop],
                     bytes);
  }
  bool readsPastEnd(const Access &access) const;
  Value addArgument(const Access &access);
  Value read(Access access);
  SmallVector<Value> computeLanes(ArrayRef<Value> inputs, std::string &reason);
  SmallVector<Value> computeHalfwords(ArrayRef<Value> inputs);

  const LoopNest &nest;
  size_t loop;
  int64_t bytes;
  const Target &target;
  Type element, word;
  int64_t laneBytes;
  bool needsP;
  Value term;
  /// Every lane holds an iteration, or only every second one.
  int64_t spread = 1;
  LoopNest wide;
  ImplicitLocOpBuilder b;
};
} // namespace

bool Widener::findSpread() {
  if (nest.loops[loop].isReduction ? !reducesInAnyOrder(nest) : bool(term))
    return false;
  auto hasStride = [&](ArrayRef<Access> accesses, int64_t stride) {
    return llvm::all_of(accesses, [&](const Access &access) {
      return !moves(access) || access.form.strides[loop] == stride;
    });
  };
  if (hasStride(nest.accesses, laneBytes))
    return true;
  // The results of every second lane are stored one by one.
  spread = 2;
  return needsP && getStep() > 1 && nest.starts.size() == 1 &&
         nest.getNumParallelLoops() == nest.loops.size() &&
         nest.getBody().getArguments().back().use_empty() &&
         hasStride(ArrayRef(nest.accesses).drop_back(), 2 * laneBytes);
}

bool Widener::readsPastEnd(const Access &access) const {
  auto type = cast<MemRefType>(access.buffer.getType());
  int64_t last = 0;
  for (auto [size, stride] :
       llvm::zip_equal(type.getShape(), type.getStridesAndOffset().first))
    last += (size - 1) * stride;
  int64_t reach = access.form.offset;
  for (auto [index, stride] : llvm::enumerate(access.form.strides))
    reach += std::max<int64_t>(stride, 0) *
             ((index == loop ? head + count : nest.loops[index].extent) - 1);
  return int64_t(llvm::alignTo(reach + 1, bytes)) >
         (last + 1) * getElementBytes(type.getElementType(), target.xlen);
}

StringRef Widener::findRange() {
  SmallVector<const Access *> moving;
  for (const Access &access : nest.accesses) {
    if (!moves(access) || (spread > 1 && &access == &nest.accesses.back()))
      continue;
    if (access.alignment < bytes)
      return "its rows are not known to start on a word boundary";
    for (auto [other, stride] : llvm::enumerate(access.form.strides))
      if (other != loop && stride % bytes != 0)
        return kUnevenRowsReason;
    moving.push_back(&access);
  }

  // An input that starts inside a word is put together from two.
  std::optional<std::pair<int64_t, int64_t>> best;
  for (int64_t first = 0; first < (spread > 1 ? 1 : getStep()); ++first) {
    int64_t numAligned = 0;
    bool isPossible = true;
    for (const Access *access : moving) {
      bool isAligned = getSkew(*access, first) == 0;
      numAligned += isAligned;
      isPossible &= isAligned || (needsP && access < nest.getOutputs().begin());
    }
    std::pair gain((nest.loops[loop].extent - first) / getStep(), numAligned);
    if (spread == 1 && numAligned == 0 && !moving.empty())
      continue;
    if (isPossible && (!best || gain > *best)) {
      best = gain;
      head = first;
    }
  }
  if (!best)
    return kUnevenRowsReason;
  count = best->first * getStep();
  if (count > 0 && llvm::any_of(moving, [&](const Access *access) {
        return (spread > 1 || getSkew(*access, head)) && readsPastEnd(*access);
      }))
    count -= getStep();
  return count > 0 ? "" : "its rows are shorter than a register";
}

Value Widener::addArgument(const Access &access) {
  wide.accesses.push_back(access);
  return wide.getBody().addArgument(access.type, b.getLoc());
}

/// Returns the lanes of an input, or the one element that serves them all.
Value Widener::read(Access access) {
  auto load = [&]() -> Value {
    for (auto [index, known] : llvm::enumerate(wide.accesses))
      if (known.buffer == access.buffer && known.form == access.form &&
          known.type == access.type)
        return wide.getBody().getArgument(index);
    return addArgument(access);
  };
  if (!moves(access))
    return load();
  int64_t skew = getSkew(access, 0) / laneBytes;
  access.type = word;
  access.form.offset -= skew * laneBytes;
  access.form.strides[loop] = bytes;
  Value low = load(), high = low;
  if (skew == 0)
    return low;
  if (skew >= spread) {
    access.form.offset += bytes;
    high = load();
  }
  SmallVector<int64_t> mask;
  for (int64_t lane = 0; lane < getLanes(); ++lane)
    mask.push_back(lane % spread ? vector::ShuffleOp::kPoisonIndex
                                 : skew + lane);
  return vector::ShuffleOp::create(b, low, high, mask);
}

/// Computes the even bytes and then the odd ones, each in a halfword.
SmallVector<Value> Widener::computeHalfwords(ArrayRef<Value> inputs) {
  auto halfwords = VectorType::get(getLanes() / 2, b.getI16Type());
  SmallVector<Value> results(nest.starts.size());
  for (bool isOdd : {false, true}) {
    if (isOdd && spread > 1)
      break;
    LaneBuilder lanes(nest.getBody(), b, halfwords, 16, target);
    for (auto [argument, input] :
         llvm::zip(nest.getBody().getArguments(), inputs)) {
      if (input.getType() != word) {
        lanes.bind(argument, input);
        continue;
      }
      Value both = vector::BitCastOp::create(b, halfwords, input);
      lanes.bind(argument, lanes.emit(LaneOp::ShiftRightU, both, 8 * isOdd));
      for (Operation *user : argument.getUsers())
        if (isOdd && isa<arith::ExtSIOp, arith::ExtUIOp>(user))
          lanes.bind(user->getResult(0),
                     isa<arith::ExtSIOp>(user)
                         ? lanes.emit(LaneOp::ShiftRight, both, 8)
                         : lanes.getWrapped(argument));
    }
    for (auto [result, value] : llvm::zip_equal(results, nest.getYielded())) {
      Value half = lanes.getWrapped(value);
      if (!half)
        return {};
      result =
          isOdd ? lanes.apply<arith::OrIOp>(
                      lanes.apply<arith::AndIOp>(result, lanes.constant(255)),
                      lanes.emit(LaneOp::ShiftLeft, half, 8))
                : half;
    }
  }
  for (Value &result : results)
    result = b.createOrFold<vector::BitCastOp>(word, result);
  return results;
}

/// Adds the arguments for the outputs, and returns their new values.
SmallVector<Value> Widener::computeLanes(ArrayRef<Value> inputs,
                                         std::string &reason) {
  Block &scalar = nest.getBody();
  unsigned bits = element.getIntOrFloatBitWidth();
  LaneBuilder lanes(scalar, b, word, bits, target);
  SmallVector<Value> arguments(inputs), results;
  for (Access access : nest.getOutputs()) {
    Type type = word;
    if (term)
      type = lanes.hasOneSum(term) ? access.type
                                   : VectorType::get(bytes / 4, access.type);
    access.form.offset += head * access.form.strides[loop];
    access.form.strides[loop] *= getStep();
    if (moves(access) && spread == 1)
      access.type = word;
    arguments.push_back(addArgument(access));
    if (spread == 1)
      arguments.back().setType(type);
  }
  for (auto [from, to] : llvm::zip_equal(scalar.getArguments(), arguments))
    lanes.bind(from, to);

  if (term) {
    std::optional<int64_t> start =
        nest.starts[0] ? getConstantWord(nest.starts[0]) : std::nullopt;
    auto most = double(IntegerRanges().get(term).getMagnitude());
    for (Loop each : nest.loops)
      most *= each.isReduction ? double(each.extent) : 1;
    results.push_back(
        lanes.addUp(arguments.back(), term,
                    start && most + double(std::abs(*start)) < INT32_MAX));
  } else {
    // Partial results are later joined by the op that makes them.
    for (Value value : nest.getYielded())
      results.push_back(nest.loops[loop].isReduction ? lanes.getWrapped(value)
                                                     : lanes.getResult(value));
  }
  if (!llvm::is_contained(results, Value()))
    return results;
  reason = lanes.obstacle
               ? ("it needs " + lanes.obstacle->getName().getStringRef() +
                  ", which has no packed form on " + Twine(bits) +
                  "-bit lanes for the values that it can meet")
                     .str()
               : "its arithmetic needs more bits than a lane has";
  return bits == 8 && !nest.loops[loop].isReduction
             ? computeHalfwords(arguments)
             : SmallVector<Value>();
}

std::optional<LoopNest> Widener::build(OpBuilder &outside,
                                       std::string &reason) {
  word = needsP ? Type(VectorType::get({getLanes()}, element))
                : b.getIntegerType(8 * bytes);
  wide = nest;
  wide.narrow(loop, head, count);
  wide.loops[loop].extent /= getStep();
  SmallVector<Access> accesses = std::exchange(wide.accesses, {});
  wide.body = std::make_shared<Region>();
  b.setInsertionPointToEnd(&wide.body->emplaceBlock());
  SmallVector<Value> inputs;
  for (const Access &access :
       ArrayRef(accesses).take_front(nest.getNumInputs()))
    inputs.push_back(read(access));
  SmallVector<Value> results = computeLanes(inputs, reason);
  if (results.empty())
    return std::nullopt;
  for (Value &result : results)
    result = shareShuffles(b, result);

  if (spread > 1) {
    Value all = results.pop_back_val();
    Access output = wide.accesses.back();
    for (int64_t i = 0; i < getStep(); ++i) {
      results.push_back(vector::ExtractOp::create(b, all, i * spread));
      if (i > 0)
        addArgument(output);
      output.form.offset += nest.accesses.back().form.strides[loop];
    }
    wide.starts.assign(getStep(), Value());
  }
  linalg::YieldOp::create(b, results);
  eraseDeadOps(wide.getBody());
  for (Value &start : wide.starts)
    if (start && !term)
      start = splat(outside, b.getLoc(), start, word);
  return wide;
}

FailureOr<SmallVector<LoopNest, 3>>
rvp::vectorize(const LoopNest &nest, int64_t bytes,
               const CodegenOptions &options, OpBuilder &builder,
               std::string &reason) {
  bool needsP = !isBitwise(nest);
  reason = checkTypes(nest, needsP);
  if (!reason.empty() || (needsP && (!options.packed || bytes < 4)))
    return failure();

  reason = kScatteredReason;
  if (getElementBytes(nest.accesses.front().type, options.target.xlen) >= bytes)
    return failure();
  for (size_t loop = 0; loop < nest.loops.size(); ++loop) {
    Widener widener(nest, loop, bytes, options.target);
    if (!widener.findSpread())
      continue;
    reason = widener.findRange();
    if (!reason.empty())
      continue;
    std::optional<LoopNest> wide = widener.build(builder, reason);
    if (!wide)
      return failure();

    SmallVector<LoopNest, 3> parts{*wide};
    for (auto [first, end] :
         {std::pair<int64_t, int64_t>(0, widener.head),
          std::pair(widener.head + widener.count, nest.loops[loop].extent)}) {
      if (first == end)
        continue;
      LoopNest &rest = parts.emplace_back(nest);
      rest.narrow(loop, first, end - first);
      if (nest.loops[loop].isReduction)
        rest.starts.front() = {};
    }
    for (LoopNest &part : parts)
      part.simplify();
    reason.clear();
    return parts;
  }
  return failure();
}

bool rvp::beatsTable(linalg::GenericOp op, const CodegenOptions &options) {
  // A lookup takes four instructions for each element.
  constexpr size_t kMostOps = 8;
  constexpr int64_t kLeastElements = 64;
  Block &body = *op.getBody();
  Value yielded = body.getTerminator()->getOperand(0);
  BlockArgument partial = body.getArguments().back();
  auto sum = yielded.getDefiningOp<arith::AddIOp>();
  bool isSum = op.getNumReductionLoops() > 0 && op.getNumDpsInits() == 1 &&
               sum && sum.getType().isInteger(32) && partial.hasOneUse() &&
               *partial.user_begin() == sum;
  Type byte = IntegerType::get(op.getContext(), 8);
  auto elements = body.getArguments().drop_back(isSum);
  if (!options.packed || !(isSum || isElementwise(op)) ||
      op.hasIndexSemantics() ||
      llvm::product_of(op.getStaticLoopRanges()) < kLeastElements ||
      !llvm::all_of(elements, [&](BlockArgument element) {
        return element.getType() == byte &&
               op.getMatchingIndexingMap(op.getMatchingOpOperand(element))
                   .isIdentity();
      }))
    return false;
  if (isSum &&
      op.getIteratorTypesArray().back() != utils::IteratorType::reduction)
    return false;

  Block wide;
  auto b = ImplicitLocOpBuilder(op.getLoc(), op.getContext());
  b.setInsertionPointToEnd(&wide);
  auto word = VectorType::get(4, byte);
  LaneBuilder lanes(body, b, word, 8, options.target);
  for (Value element : elements)
    lanes.bind(element, wide.addArgument(word, op.getLoc()));
  Value result;
  if (isSum) {
    Value term = sum.getOperand(sum.getLhs() == partial);
    Type sums = sum.getType();
    if (!lanes.hasOneSum(term))
      sums = VectorType::get(1, sums);
    result = lanes.addUp(wide.addArgument(sums, op.getLoc()), term,
                         /*isBounded=*/false);
  } else {
    result = lanes.getResult(yielded);
  }
  if (!result)
    return false;
  linalg::YieldOp::create(b, result);
  eraseDeadOps(wide);
  return size_t(llvm::count_if(wide.without_terminator(), [](Operation &each) {
           return !isa<arith::ConstantOp>(each);
         })) <= kMostOps;
}

double rvp::countHiddenInstructions(const LoopNest &nest,
                                    const Target &target) {
  double each = 0, once = 0;
  for (Operation &op : nest.getBody()) {
    if (auto shuffle = dyn_cast<vector::ShuffleOp>(op))
      each += shuffle.getV1() == shuffle.getV2() ? 0 : 2;
    else if (auto dot = dyn_cast<DotOp>(op))
      each += target.generation == PGeneration::P0p9 && !dot.getBounded() &&
                      dot.getLhs().getType().getElementTypeBitWidth() == 16
                  ? 2
                  : 0;
    else if (isa<vector::BitCastOp>(op))
      each -= 1;
    else if (isa<arith::ConstantOp, vector::BroadcastOp>(op) &&
             isa<VectorType>(op.getResult(0).getType()))
      once += 2;
  }
  for (Loop loop : nest.loops)
    each *= double(loop.extent);
  return each + once;
}
