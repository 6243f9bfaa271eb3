//===- LaneBuilder.cpp - A scalar body on the lanes of a word -------------===//

#include "LaneBuilder.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "rvp/Analysis/Buffers.h"
#include "rvp/Analysis/Evaluator.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

/// A wrapping product by a constant is at most this many shifted terms.
constexpr int kMaxShiftedTerms = 3;

static unsigned getWidth(Value value) { return getWordWidth(value.getType()); }

static bool isExtremum(Operation *op) {
  return isa<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
      op);
}

/// Returns `n` if `value` is the constant `2^n`.
static std::optional<int64_t> getExponent(Value value) {
  std::optional<int64_t> word = getConstantWord(value);
  if (!word || *word <= 0 || !llvm::isPowerOf2_64(*word))
    return std::nullopt;
  return llvm::Log2_64(*word);
}

Value rvp::splat(OpBuilder &builder, Location loc, Value scalar, Type word) {
  if (auto vector = dyn_cast<VectorType>(word))
    return builder.createOrFold<vector::BroadcastOp>(
        loc, word,
        ScalarBuilder(loc, builder).convert(scalar, vector.getElementType()));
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

void LaneBuilder::bind(Value value, Value wide) {
  if (wide.getType() == word)
    lanes[value] = wide;
  else
    uniform.map(value, wide);
}

Value LaneBuilder::constant(int64_t lane) {
  return splat(
      b, b.getLoc(),
      ScalarBuilder(b.getLoc(), b).constant(b.getIntegerType(bits), lane),
      word);
}

Value LaneBuilder::emit(LaneOp kind, ValueRange operands, int64_t amount) {
  if (llvm::is_contained(operands, Value()))
    return {};
  if (isShift(kind) && amount == 0)
    return operands.front();
  if (amount < 0 || amount >= bits || getMnemonic(kind, bits, target).empty())
    return {};
  return createLaneOp(b, b.getLoc(), kind, operands, amount);
}

bool LaneBuilder::fits(Value value, bool isUnsigned) {
  Interval range = ranges.get(value);
  return getWidth(value) >= bits &&
         (isUnsigned ? range.fitsUnsigned(bits) : range.fits(bits));
}

LaneBuilder::Sign LaneBuilder::getSign(ValueRange values, bool readsUnsigned) {
  if (getWidth(values.front()) == bits)
    return readsUnsigned;
  for (bool isUnsigned : {true, false})
    if ((isUnsigned || !readsUnsigned) &&
        llvm::all_of(values, [&](Value v) { return fits(v, isUnsigned); }))
      return isUnsigned;
  return std::nullopt;
}

template <typename OpTy>
OpTy LaneBuilder::getExact(Value value) {
  unsigned needed =
      isa_and_present<arith::MulIOp, arith::ShLIOp>(value.getDefiningOp())
          ? 2 * bits
          : bits + 3;
  return getWidth(value) >= needed ? value.getDefiningOp<OpTy>() : nullptr;
}

Value LaneBuilder::getUniform(Value value) {
  if (value.getParentBlock() != &scalar || uniform.contains(value))
    return uniform.lookupOrDefault(value);
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !varying.insert(value).second ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return !!getUniform(operand); }))
    return {};
  b.clone(*op, uniform);
  return uniform.lookup(value);
}

Value LaneBuilder::extremum(bool isMin, bool isUnsigned, Value lhs, Value rhs) {
  if (isUnsigned)
    return isMin ? apply<arith::MinUIOp>(lhs, rhs)
                 : apply<arith::MaxUIOp>(lhs, rhs);
  return isMin ? apply<arith::MinSIOp>(lhs, rhs)
               : apply<arith::MaxSIOp>(lhs, rhs);
}

Value LaneBuilder::absDiff(Value lhs, Value rhs, bool isUnsigned) {
  if (Value one =
          emit(isUnsigned ? LaneOp::AbsDiffU : LaneOp::AbsDiff, {lhs, rhs}))
    return one;
  Value most = extremum(false, isUnsigned, lhs, rhs);
  return apply<arith::SubIOp>(most, extremum(true, isUnsigned, lhs, rhs));
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

Value LaneBuilder::buildMask(Value condition, bool isInverse) {
  auto invertIf = [&](bool inverts, Value mask) {
    return inverts ? apply<arith::XOrIOp>(mask, constant(-1)) : mask;
  };
  if (Value same = getUniform(condition))
    return invertIf(isInverse, splat(b, b.getLoc(), same, word));
  Operation *op = condition.getDefiningOp();
  if (isa_and_present<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op)) {
    bool isXor = isa<arith::XOrIOp>(op);
    Value lhs = getMask(op->getOperand(0), isInverse);
    Value rhs = getMask(op->getOperand(1), isInverse && !isXor);
    if (isXor)
      return apply<arith::XOrIOp>(lhs, rhs);
    return isa<arith::AndIOp>(op) != isInverse ? apply<arith::AndIOp>(lhs, rhs)
                                               : apply<arith::OrIOp>(lhs, rhs);
  }
  auto test = dyn_cast_if_present<arith::CmpIOp>(op);
  if (!test)
    return {};
  using P = arith::CmpIPredicate;
  P predicate = test.getPredicate();
  predicate = isInverse ? arith::invertPredicate(predicate) : predicate;
  Sign sign = getSign(test.getOperands(), predicate >= P::ult);
  if (!sign)
    return {};
  Value lhs = getWrapped(test.getLhs()), rhs = getWrapped(test.getRhs());
  if (predicate == P::eq || predicate == P::ne)
    return invertIf(predicate == P::ne, emit(LaneOp::MaskEqual, {lhs, rhs}));

  bool isLess = llvm::is_contained({P::slt, P::sle, P::ult, P::ule}, predicate);
  bool orEqual =
      llvm::is_contained({P::sle, P::sge, P::ule, P::uge}, predicate);
  // x <= c is x < c + 1, unless c is the last of its kind.
  Interval all = Interval::of(b.getIntegerType(bits), *sign);
  if (std::optional<int64_t> bound = getConstantWord(test.getRhs());
      bound && orEqual) {
    int64_t next = (*sign ? *bound & all.max : *bound) + (isLess ? 1 : -1);
    orEqual = !all.contains({next, next});
    rhs = orEqual ? rhs : constant(next);
  }
  if (isLess == orEqual)
    std::swap(lhs, rhs);
  return invertIf(
      orEqual, emit(*sign ? LaneOp::MaskLessU : LaneOp::MaskLess, {lhs, rhs}));
}

Value LaneBuilder::getMask(Value condition, bool isInverse) {
  if (auto known = masks[isInverse].find(condition);
      known != masks[isInverse].end())
    return known->second;
  Value mask = buildMask(condition, isInverse);
  if (!mask && !obstacle)
    obstacle = condition.getDefiningOp();
  return masks[isInverse][condition] = mask;
}

Value LaneBuilder::select(Value condition, Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return {};
  APInt known;
  for (bool isInverse : {false, true}) {
    if (matchPattern(rhs, m_Zero()))
      return apply<arith::AndIOp>(getMask(condition, isInverse), lhs);
    if (matchPattern(lhs, m_ConstantInt(&known)) && known.isAllOnes())
      return apply<arith::OrIOp>(getMask(condition, isInverse), rhs);
    std::swap(lhs, rhs);
  }
  Value change = apply<arith::XOrIOp>(lhs, rhs);
  return apply<arith::XOrIOp>(apply<arith::AndIOp>(change, getMask(condition)),
                              rhs);
}

//===----------------------------------------------------------------------===//
// Products and shifts
//===----------------------------------------------------------------------===//

Value LaneBuilder::buildFixedProduct(Value value, int64_t amount,
                                     bool saturates) {
  LaneOp kind = LaneOp::MulFixed;
  if (auto sum = getExact<arith::AddIOp>(value);
      sum && getExponent(sum.getRhs()) == amount - 1 && amount < bits) {
    kind = LaneOp::MulFixedRound;
    value = sum.getLhs();
  }
  auto product = value.getDefiningOp<arith::MulIOp>();
  if (!product || !fits(product.getLhs(), false) ||
      !fits(product.getRhs(), false) || (saturates && amount >= bits))
    return {};
  Interval lhs = ranges.get(product.getLhs()),
           rhs = ranges.get(product.getRhs());
  if (!getExact<arith::MulIOp>(value) &&
      !llvm::isIntN(getWidth(value),
                    2 * lhs.getMagnitude() * rhs.getMagnitude()))
    return {};

  // What the instruction shifts too far must first be shifted the other way.
  int64_t missing = std::max<int64_t>(bits - 1 - amount, 0);
  SmallVector<Value, 2> factors;
  bool mayOverflow = true;
  for (unsigned side : {1, 0}) {
    Interval range = side ? rhs : lhs;
    int64_t shift = 0;
    for (; shift < missing && range.fits(bits - 1); ++shift)
      range = {2 * range.min, 2 * range.max};
    missing -= shift;
    mayOverflow &= range.min == llvm::minIntN(bits);
    Value factor = product->getOperand(side);
    factors.push_back(range.min == range.max
                          ? constant(range.min)
                          : emit(LaneOp::ShiftLeft, getWrapped(factor), shift));
  }
  if (missing || (mayOverflow && amount >= bits))
    return {};
  Value result = emit(kind, factors);
  // The one product that saturates is one more when it wraps.
  if (mayOverflow && !saturates) {
    Value most = extremum(false, false, factors[0], factors[1]);
    result = apply<arith::SubIOp>(
        result, emit(LaneOp::MaskEqual, {most, constant(llvm::minIntN(bits))}));
  }
  return emit(LaneOp::ShiftRight, result,
              std::max<int64_t>(amount - bits + 1, 0));
}

Value LaneBuilder::buildProduct(Value lhs, Value rhs) {
  Value lanes = getWrapped(lhs);
  if (std::optional<int64_t> exponent = getExponent(rhs))
    return emit(LaneOp::ShiftLeft, lanes, *exponent);

  // If no lane carries into the next, a plain multiply does them all.
  Interval left = ranges.get(lhs), right = ranges.get(rhs);
  Value factor = getUniform(rhs);
  if (lanes && factor && fits(lhs, true) && fits(rhs, true) &&
      llvm::isUIntN(bits, left.max * right.max)) {
    Type whole =
        b.getIntegerType(cast<VectorType>(word).getNumElements() * bits);
    auto one = VectorType::get(1, whole);
    Value product =
        apply<arith::MulIOp>(b.createOrFold<vector::BitCastOp>(one, lanes),
                             splat(b, b.getLoc(), factor, one));
    return b.createOrFold<vector::BitCastOp>(word, product);
  }

  std::optional<int64_t> known = getConstantWord(rhs);
  if (!known)
    return {};
  Value sum = constant(0);
  int numTerms = 0;
  int64_t rest = llvm::SignExtend64(*known, bits);
  for (int64_t shift = 0; shift < bits && rest; ++shift, rest >>= 1) {
    if (!(rest & 1))
      continue;
    Value term = emit(LaneOp::ShiftLeft, lanes, shift);
    sum = rest & 2 ? apply<arith::SubIOp>(sum, term)
                   : apply<arith::AddIOp>(term, sum);
    rest += rest & 2 ? 1 : -1;
    ++numTerms;
  }
  return numTerms <= kMaxShiftedTerms ? sum : Value();
}

Value LaneBuilder::buildShift(Value value, int64_t amount) {
  auto shift = [&](Value lanes, bool isUnsigned, int64_t by) {
    if (by >= bits && isUnsigned)
      return lanes ? constant(0) : lanes;
    return emit(isUnsigned ? LaneOp::ShiftRightU : LaneOp::ShiftRight, lanes,
                std::min<int64_t>(by, bits - 1));
  };
  if (Value product = buildFixedProduct(value, amount, /*saturates=*/false))
    return product;
  auto sum = getExact<arith::AddIOp>(value);
  if (sum && getExponent(sum.getRhs()) == amount - 1) {
    if (fits(sum.getLhs(), false))
      if (Value one =
              emit(LaneOp::RoundingShift, getWrapped(sum.getLhs()), amount))
        return one;
  }
  if (Sign sign = getSign(value))
    return shift(getWrapped(value), *sign, amount);

  // Halving first keeps a sum or a difference inside a lane.
  if (auto difference = getExact<arith::SubIOp>(value))
    if (Sign sign = getSign(difference.getOperands()))
      return shift(emit(*sign ? LaneOp::HalvingSubU : LaneOp::HalvingSub,
                        {getWrapped(difference.getLhs()),
                         getWrapped(difference.getRhs())}),
                   false, amount - 1);
  if (!sum)
    return {};
  if (Sign sign = getSign(sum.getOperands()))
    return shift(emit(*sign ? LaneOp::HalvingAddU : LaneOp::HalvingAdd,
                      {getWrapped(sum.getLhs()), getWrapped(sum.getRhs())}),
                 *sign, amount - 1);

  // (x + y + 1) >> 1 is x - ((x - y) >> 1).
  SmallVector<Value> terms;
  for (Value side : sum.getOperands()) {
    auto inner = side.getDefiningOp<arith::AddIOp>();
    llvm::append_range(terms, inner ? inner.getOperands() : ValueRange(side));
  }
  auto *one = llvm::find_if(terms, [](Value v) { return getExponent(v) == 0; });
  if (terms.size() != 3 || one == terms.end())
    return {};
  terms.erase(one);
  Sign sign = getSign(terms);
  if (!sign)
    return {};
  Value first = getWrapped(terms[0]);
  Value half = emit(*sign ? LaneOp::HalvingSubU : LaneOp::HalvingSub,
                    {first, getWrapped(terms[1])});
  return shift(apply<arith::SubIOp>(first, half), *sign, amount - 1);
}

//===----------------------------------------------------------------------===//
// Saturation
//===----------------------------------------------------------------------===//

Value LaneBuilder::buildSaturated(Operation *op, bool isUnsigned) {
  Value value = op->getResult(0);
  auto saturate = [&](unsigned i) {
    return getSaturated(op->getOperand(i), isUnsigned);
  };
  bool isNonNegative = llvm::all_of(op->getOperands(), [&](Value operand) {
    return getWordWidth(operand.getType()) && ranges.get(operand).min >= 0;
  });
  if (isa<arith::MinSIOp, arith::MaxSIOp>(op) ||
      (isExtremum(op) && isNonNegative)) {
    Value lhs = saturate(0);
    return extremum(isa<arith::MinSIOp, arith::MinUIOp>(op), isUnsigned, lhs,
                    saturate(1));
  }
  if (isa<arith::SelectOp>(op)) {
    Value lhs = saturate(1);
    return select(op->getOperand(0), lhs, saturate(2));
  }
  if (isa<arith::ExtSIOp>(op) || (isa<arith::ExtUIOp>(op) && isNonNegative) ||
      (isa<arith::TruncIOp>(op) &&
       ranges.get(op->getOperand(0)).fits(getWidth(value))))
    return saturate(0);

  Value lhs = op->getOperand(0), rhs = op->getOperands().back();
  std::optional<int64_t> known = getConstantWord(rhs);
  bool adds = getExact<arith::AddIOp>(value);
  if ((adds || getExact<arith::SubIOp>(value)) && fits(lhs, isUnsigned)) {
    bool isOpposite =
        isUnsigned && known && *known < 0 && *known > -(1 << bits);
    if (!isOpposite && !fits(rhs, isUnsigned))
      return {};
    LaneOp add = isUnsigned ? LaneOp::AddSatU : LaneOp::AddSat;
    LaneOp sub = isUnsigned ? LaneOp::SubSatU : LaneOp::SubSat;
    return emit(
        adds != isOpposite ? add : sub,
        {getWrapped(lhs), isOpposite ? constant(-*known) : getWrapped(rhs)});
  }
  if (isUnsigned)
    return {};
  if (isa<math::AbsIOp>(op) && fits(lhs, false))
    return emit(LaneOp::AbsSat, getWrapped(lhs));
  if (isa<arith::ShRSIOp>(op) && known && *known > 0)
    return buildFixedProduct(lhs, *known, /*saturates=*/true);
  if (getExact<arith::MulIOp>(value))
    known = getExponent(rhs);
  else if (!getExact<arith::ShLIOp>(value))
    return {};
  if (!known || *known >= bits || !fits(lhs, false))
    return {};
  Value lanes = getWrapped(lhs);
  if (Value one = emit(LaneOp::ShiftLeftSat, lanes, *known))
    return one;
  for (int64_t i = 0; i < *known; ++i)
    lanes = emit(LaneOp::AddSat, {lanes, lanes});
  return lanes;
}

Value LaneBuilder::getSaturated(Value value, bool isUnsigned) {
  auto &known = saturated[isUnsigned];
  if (auto found = known.find(value); found != known.end())
    return found->second;
  if (getWidth(value) < bits)
    return {};
  Interval all = Interval::of(b.getIntegerType(bits), isUnsigned);
  Operation *op = value.getDefiningOp();
  Value wide;
  if (Value same = getUniform(value); same && getWidth(value) > bits)
    wide =
        splat(b, b.getLoc(),
              ScalarBuilder(b.getLoc(), b).clamp(same, all.min, all.max), word);
  else if (fits(value, isUnsigned) &&
           !(op && isExtremum(op) && !getSign(op->getOperands())))
    wide = getWrapped(value);
  else if (op && getWidth(value) > bits && op->getNumOperands() &&
           op->getNumResults() == 1)
    wide = buildSaturated(op, isUnsigned);
  if (!wide && fits(value, !isUnsigned) && !(op && isExtremum(op)))
    wide = isUnsigned
               ? extremum(false, false, getWrapped(value), constant(0))
               : extremum(true, true, getWrapped(value), constant(all.max));
  return known[value] = wide;
}

//===----------------------------------------------------------------------===//
// Wrapping
//===----------------------------------------------------------------------===//

Value LaneBuilder::buildExtension(Operation *op) {
  Value input = op->getOperand(0);
  int64_t spare = int64_t(bits) - getWidth(input);
  bool isUnsigned = isa<arith::ExtUIOp>(op);
  if (spare <= 0)
    return getWrapped(input);
  if (!isa<VectorType>(word))
    return {};
  Value lanes = getWidth(input) == 1 ? getMask(input) : getWrapped(input);
  if (isUnsigned)
    return apply<arith::AndIOp>(lanes, constant((1 << getWidth(input)) - 1));
  if (getWidth(input) == 1)
    return lanes;
  return emit(LaneOp::ShiftRight, emit(LaneOp::ShiftLeft, lanes, spare), spare);
}

Value LaneBuilder::buildExtremum(Operation *op) {
  if (Sign sign =
          getSign(op->getOperands(), isa<arith::MinUIOp, arith::MaxUIOp>(op))) {
    Value lhs = getWrapped(op->getOperand(0));
    return extremum(isa<arith::MinSIOp, arith::MinUIOp>(op), *sign, lhs,
                    getWrapped(op->getOperand(1)));
  }
  for (bool isUnsigned : {false, true})
    if (fits(op->getResult(0), isUnsigned))
      if (Value clamped = buildSaturated(op, isUnsigned))
        return clamped;
  return {};
}

Value LaneBuilder::buildAbs(Value value) {
  if (auto difference = getExact<arith::SubIOp>(value))
    if (Sign sign = getSign(difference.getOperands())) {
      Value lhs = getWrapped(difference.getLhs());
      return absDiff(lhs, getWrapped(difference.getRhs()), *sign);
    }
  if (!fits(value, false))
    return {};
  Value lanes = getWrapped(value);
  if (ranges.get(value).min > llvm::minIntN(bits))
    return emit(LaneOp::AbsSat, lanes);
  if (Value one = emit(LaneOp::AbsDiff, {lanes, constant(0)}))
    return one;
  return extremum(false, false, lanes,
                  apply<arith::SubIOp>(constant(0), lanes));
}

Value LaneBuilder::build(Operation *op) {
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return {};
  Value result = op->getResult(0);
  Value lhs = op->getOperand(0), rhs = op->getOperands().back();
  std::optional<int64_t> amount =
      isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp>(op)
          ? getExponent(rhs)
          : getConstantWord(rhs);
  bool isShift = amount && *amount > 0 && *amount < getWidth(result);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::TruncIOp) { return getWrapped(lhs); })
      .Case<arith::ExtSIOp, arith::ExtUIOp>(
          [&](auto) { return buildExtension(op); })
      .Case<arith::AddIOp, arith::SubIOp, arith::AndIOp, arith::OrIOp,
            arith::XOrIOp>([&](auto plain) {
        Value first = getWrapped(lhs);
        return apply<decltype(plain)>(first, getWrapped(rhs));
      })
      .Case<arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp, arith::MaxUIOp>(
          [&](auto) { return buildExtremum(op); })
      .Case([&](arith::SelectOp choice) {
        Value first = getWrapped(choice.getTrueValue());
        return select(lhs, first, getWrapped(rhs));
      })
      .Case([&](math::AbsIOp) { return buildAbs(lhs); })
      .Case([&](arith::MulIOp) {
        if (getUniform(lhs))
          std::swap(lhs, rhs);
        Value product = buildProduct(lhs, rhs);
        return product ? product : buildFixedProduct(result, 0, false);
      })
      .Case([&](arith::ShLIOp) {
        return isShift ? emit(LaneOp::ShiftLeft, getWrapped(lhs), *amount)
                       : Value();
      })
      .Case<arith::ShRSIOp, arith::FloorDivSIOp>(
          [&](auto) { return isShift ? buildShift(lhs, *amount) : Value(); })
      .Case<arith::ShRUIOp, arith::DivUIOp, arith::DivSIOp>([&](auto) {
        bool isLogical = !isa<arith::DivSIOp>(op);
        if (isShift && isLogical && getWidth(lhs) == bits)
          return emit(LaneOp::ShiftRightU, getWrapped(lhs), *amount);
        // Either no sign comes in at the top, or it does not reach the lane.
        return isShift && (ranges.get(lhs).min >= 0 ||
                           (isLogical && *amount + bits <= getWidth(lhs)))
                   ? buildShift(lhs, *amount)
                   : Value();
      })
      .Default(Value());
}

Value LaneBuilder::getWrapped(Value value) {
  if (auto known = lanes.find(value); known != lanes.end())
    return known->second;
  Type type = value.getType();
  Operation *op = value.getDefiningOp();
  Value wide;
  if (type.isIntOrFloat()) {
    if (Value same = getUniform(value))
      wide = splat(b, value.getLoc(), same, word);
    else if (op)
      wide = build(op);
  }
  if (!wide && !obstacle)
    obstacle = op;
  return lanes[value] = wide;
}

//===----------------------------------------------------------------------===//
// Proofs by exhaustion
//===----------------------------------------------------------------------===//

SmallVector<Value, 2> LaneBuilder::matchBytes(Value value, LaneOp kind,
                                              bool isWhole) {
  SetVector<Value> needed;
  needed.insert(value);
  SmallVector<Value, 2> bytes;
  for (size_t i = 0; i < needed.size(); ++i) {
    Value each = needed[i];
    if (isa<BlockArgument>(each))
      bytes.push_back(each);
    else if (each.getParentBlock() == &scalar)
      needed.insert_range(each.getDefiningOp()->getOperands());
  }
  if (bits != 8 || bytes.size() != 2 ||
      !llvm::all_of(bytes, [](Value v) { return v.getType().isInteger(8); }) ||
      getNumOperands(kind) != 2)
    return {};
  std::optional<Evaluator> actual = Evaluator::compile(bytes, value);
  if (!actual)
    return {};

  Block block;
  OpBuilder builder(b.getContext());
  builder.setInsertionPointToEnd(&block);
  for (Value byte : bytes)
    block.addArgument(byte.getType(), b.getLoc());
  std::optional<Evaluator> expected = Evaluator::compile(
      block.getArguments(),
      buildLane(builder, b.getLoc(), kind, block.getArguments()));
  for (unsigned first : {0, 1}) {
    bool isSame = true;
    for (int step = 0; isSame && step < 256; ++step) {
      for (int i = 0; i < 256; ++i) {
        actual->getInputLanes(first)[i] = expected->getInputLanes(0)[i] =
            int8_t(i);
        actual->getInputLanes(!first)[i] = expected->getInputLanes(1)[i] =
            int8_t(37 * i + step);
      }
      actual->runLanes();
      expected->runLanes();
      for (int i = 0; i < 256; ++i) {
        int64_t got = actual->getResultLanes()[i];
        isSame &= (isWhole ? got : got & 255) ==
                  (expected->getResultLanes()[i] & 255);
      }
    }
    if (isSame)
      return {bytes[first], bytes[!first]};
  }
  return {};
}

Value LaneBuilder::getResult(Value value) {
  Operation *op = value.getDefiningOp();
  bool isOneOp =
      !op || llvm::all_of(op->getOperands(), llvm::IsaPred<BlockArgument>);
  if (isOneOp || !isa<VectorType>(word))
    return getWrapped(value);
  for (LaneOp kind : getLaneOps()) {
    SmallVector<Value, 2> bytes = matchBytes(value, kind, /*isWhole=*/false);
    if (bytes.empty())
      continue;
    Value lhs = getWrapped(bytes[0]), rhs = getWrapped(bytes[1]);
    if (kind == LaneOp::AbsDiff || kind == LaneOp::AbsDiffU)
      return absDiff(lhs, rhs, kind == LaneOp::AbsDiffU);
    if (Value one = emit(kind, {lhs, rhs}))
      return one;
  }
  return getWrapped(value);
}

//===----------------------------------------------------------------------===//
// Sums
//===----------------------------------------------------------------------===//

bool LaneBuilder::hasOneSum(Value term) {
  return !matchBytes(term, LaneOp::AbsDiffU, /*isWhole=*/true).empty();
}

Value LaneBuilder::addUp(Value sums, Value term, bool isBounded) {
  if (SmallVector<Value, 2> bytes =
          matchBytes(term, LaneOp::AbsDiffU, /*isWhole=*/true);
      !bytes.empty()) {
    Value lhs = getWrapped(bytes[0]), rhs = getWrapped(bytes[1]);
    return SadOp::create(b, sums, lhs, rhs);
  }
  auto dot = [&](Value lhs, bool lhsUnsigned, Value rhs, bool rhsUnsigned) {
    return lhs && rhs && (bits == 8 || !(lhsUnsigned || rhsUnsigned))
               ? DotOp::create(b, sums.getType(), sums, lhs, rhs, lhsUnsigned,
                               rhsUnsigned, isBounded)
               : Value();
  };
  auto isLane = [&](Value value) {
    return fits(value, false) || fits(value, true);
  };
  if (auto product = term.getDefiningOp<arith::MulIOp>()) {
    Value lhs = product.getLhs(), rhs = product.getRhs();
    if (isLane(lhs) && isLane(rhs)) {
      Value first = getWrapped(lhs);
      return dot(first, !fits(lhs, false), getWrapped(rhs), !fits(rhs, false));
    }
    // A difference that no lane holds has the square of its magnitude.
    if (Value magnitude = lhs == rhs ? buildAbs(lhs) : Value())
      return dot(magnitude, true, magnitude, true);
  }
  if (isLane(term)) {
    Value lanes = getWrapped(term);
    return dot(lanes, !fits(term, false), constant(1), false);
  }
  if (!obstacle)
    obstacle = term.getDefiningOp();
  return {};
}
