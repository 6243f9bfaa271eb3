//===- Evaluator.cpp - Runs scalar code at compile time -------------------===//
//
// Each op becomes a loop over many lanes, so that the cost of interpreting is
// paid once for all of them.
//
//===----------------------------------------------------------------------===//

#include "rvp/Analysis/Evaluator.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "llvm/ADT/APSInt.h"

#include "Elementary.h"
#include <cmath>

using namespace mlir;
using namespace rvp;

using Kernel = Evaluator::Kernel;
using Lanes = ArrayRef<const int64_t *>;

int64_t rvp::applyScale(int64_t value, int64_t multiplier, unsigned shift,
                        bool doubleRound) {
  shift &= 63;
  uint64_t round = (uint64_t{1} << shift) >> 1;
  if (doubleRound && shift > 31)
    round += value >= 0 ? 1 << 30 : -(1 << 30);
  return static_cast<int64_t>(static_cast<uint64_t>(value) * multiplier +
                              round) >>
         shift;
}

static uint64_t zeroExtend(int64_t word, unsigned width) {
  return word & llvm::maskTrailingOnes<uint64_t>(width);
}

/// Returns the kernel that applies `fn` to each lane of one, two or three
/// operands and keeps `width` bits.
template <typename Fn>
static Kernel forLanes(unsigned width, Fn fn) {
  return [=](Lanes in, int64_t *out, unsigned count) {
    const int64_t *a = in.front(), *b = in[in.size() / 2], *c = in.back();
    for (unsigned i = 0; i < count; ++i) {
      if constexpr (std::is_invocable_v<Fn, int64_t>)
        out[i] = llvm::SignExtend64(fn(a[i]), width);
      else if constexpr (std::is_invocable_v<Fn, int64_t, int64_t>)
        out[i] = llvm::SignExtend64(fn(a[i], b[i]), width);
      else
        out[i] = llvm::SignExtend64(fn(a[i], b[i], c[i]), width);
    }
  };
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static Kernel getComparison(arith::CmpIPredicate predicate) {
  using P = arith::CmpIPredicate;
  // Sign extension keeps the unsigned order too.
  bool isUnsigned = predicate >= P::ult;
  bool less =
      llvm::is_contained({P::ne, P::slt, P::sle, P::ult, P::ule}, predicate);
  bool more =
      llvm::is_contained({P::ne, P::sgt, P::sge, P::ugt, P::uge}, predicate);
  bool same =
      llvm::is_contained({P::eq, P::sle, P::sge, P::ule, P::uge}, predicate);
  int64_t flip = isUnsigned ? INT64_MIN : 0;
  return forLanes(1, [=](int64_t a, int64_t b) {
    if (a == b)
      return same;
    return (a ^ flip) < (b ^ flip) ? less : more;
  });
}

/// `divide` is called only where the quotient is defined.
template <typename Fn>
static Kernel getSignedDivision(unsigned width, Fn divide) {
  return forLanes(width, [=](int64_t a, int64_t b) -> int64_t {
    return b == 0 || (a == INT64_MIN && b == -1) ? 0 : divide(a, b);
  });
}

template <typename Fn>
static Kernel getUnsignedDivision(unsigned width, Fn divide) {
  return forLanes(width, [=](int64_t a, int64_t b) -> uint64_t {
    return b == 0 ? 0 : divide(zeroExtend(a, width), zeroExtend(b, width));
  });
}

static Kernel getIntegerKernel(OpResult result, unsigned from, unsigned width) {
  using S = int64_t;
  using U = uint64_t;
  auto map = [=](auto fn) { return forLanes(width, fn); };
  bool high = result.getResultNumber() == 1;
  Operation *op = result.getOwner();

  if (isa<arith::AddIOp>(op))
    return map([](U a, U b) { return a + b; });
  if (isa<arith::SubIOp>(op))
    return map([](U a, U b) { return a - b; });
  if (isa<arith::MulSIExtendedOp>(op) && high)
    return map([=](S a, S b) {
      return static_cast<U>((static_cast<__int128>(a) * b) >> width);
    });
  if (isa<arith::MulUIExtendedOp>(op) && high)
    return map([=](S a, S b) {
      unsigned __int128 wide = zeroExtend(a, width);
      return static_cast<U>((wide * zeroExtend(b, width)) >> width);
    });
  if (isa<arith::MulIOp, arith::MulSIExtendedOp, arith::MulUIExtendedOp>(op))
    return map([](U a, U b) { return a * b; });
  if (isa<arith::AndIOp>(op))
    return map([](U a, U b) { return a & b; });
  if (isa<arith::OrIOp>(op))
    return map([](U a, U b) { return a | b; });
  if (isa<arith::XOrIOp>(op))
    return map([](U a, U b) { return a ^ b; });
  if (isa<arith::ShLIOp>(op))
    return map([](U a, U b) { return a << (b & 63); });
  if (isa<arith::ShRSIOp>(op))
    return map([](S a, S b) { return a >> (b & 63); });
  if (isa<arith::ShRUIOp>(op))
    return map([=](S a, S b) { return zeroExtend(a, width) >> (b & 63); });
  if (isa<arith::MaxSIOp>(op))
    return map([](S a, S b) { return std::max(a, b); });
  if (isa<arith::MinSIOp>(op))
    return map([](S a, S b) { return std::min(a, b); });
  if (isa<arith::MaxUIOp>(op))
    return map([](U a, U b) { return std::max(a, b); });
  if (isa<arith::MinUIOp>(op))
    return map([](U a, U b) { return std::min(a, b); });
  if (isa<arith::DivSIOp>(op))
    return getSignedDivision(width, std::divides<S>());
  if (isa<arith::RemSIOp>(op))
    return getSignedDivision(width, std::modulus<S>());
  if (isa<arith::FloorDivSIOp>(op))
    return getSignedDivision(width, llvm::divideFloorSigned<S, S>);
  if (isa<arith::CeilDivSIOp>(op))
    return getSignedDivision(width, llvm::divideCeilSigned<S, S>);
  if (isa<arith::DivUIOp>(op))
    return getUnsignedDivision(width, std::divides<U>());
  if (isa<arith::RemUIOp>(op))
    return getUnsignedDivision(width, std::modulus<U>());
  if (isa<arith::CeilDivUIOp>(op))
    return getUnsignedDivision(width, llvm::divideCeil<U, U>);
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp,
          arith::BitcastOp>(op))
    return map([](S a) { return a; });
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
    return map([=](S a) { return zeroExtend(a, from); });
  if (isa<arith::SelectOp>(op))
    return map([](S condition, S a, S b) { return condition ? a : b; });
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return getComparison(compare.getPredicate());
  if (isa<math::AbsIOp>(op))
    return map([](S a) { return a < 0 ? -static_cast<U>(a) : a; });
  if (isa<math::CountLeadingZerosOp>(op))
    return map(
        [=](S a) { return width - llvm::bit_width(zeroExtend(a, width)); });
  if (isa<math::CountTrailingZerosOp>(op))
    return map([=](U a) { return std::min<U>(width, llvm::countr_zero(a)); });
  if (isa<math::CtPopOp>(op))
    return map([=](S a) { return llvm::popcount(zeroExtend(a, width)); });
  if (auto scale = dyn_cast<RequantizeOp>(op)) {
    bool twice = scale.getRounding() == Rounding::Double;
    return map([=](S a, S b, S c) { return applyScale(a, b, c, twice); });
  }
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

template <typename F>
using BitsOf = std::conditional_t<sizeof(F) == 4, int32_t, int64_t>;

template <typename F>
static F toFloat(int64_t word) {
  return llvm::bit_cast<F>(static_cast<BitsOf<F>>(word));
}

/// Every NaN that RISC-V computes is the canonical one.
template <typename F>
static int64_t toWord(F value) {
  return llvm::bit_cast<BitsOf<F>>(
      std::isnan(value) ? std::numeric_limits<F>::quiet_NaN() : value);
}

/// The ops whose operands and result are of the float type `F`.
template <typename F>
static Kernel getFloatKernel(Operation *op) {
  constexpr unsigned width = 8 * sizeof(F);
  constexpr int64_t sign = std::numeric_limits<BitsOf<F>>::min();
  auto unary = [](F (*fn)(F)) {
    return forLanes(width,
                    [=](int64_t a) { return toWord(fn(toFloat<F>(a))); });
  };
  auto binary = [](F (*fn)(F, F)) {
    return forLanes(width, [=](int64_t a, int64_t b) {
      return toWord(fn(toFloat<F>(a), toFloat<F>(b)));
    });
  };

  if (isa<arith::AddFOp>(op))
    return binary([](F a, F b) { return a + b; });
  if (isa<arith::SubFOp>(op))
    return binary([](F a, F b) { return a - b; });
  if (isa<arith::MulFOp>(op))
    return binary([](F a, F b) { return a * b; });
  if (isa<arith::DivFOp>(op))
    return binary([](F a, F b) { return a / b; });
  if (isa<arith::RemFOp>(op))
    return binary([](F a, F b) { return std::fmod(a, b); });
  if (isa<arith::MaxNumFOp>(op))
    return binary([](F a, F b) { return std::fmax(a, b); });
  if (isa<arith::MinNumFOp>(op))
    return binary([](F a, F b) { return std::fmin(a, b); });
  if (isa<arith::MaximumFOp>(op))
    return binary([](F a, F b) {
      return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
    });
  if (isa<arith::MinimumFOp>(op))
    return binary([](F a, F b) {
      return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
    });
  if (isa<arith::NegFOp>(op))
    return forLanes(width, [](int64_t a) { return a ^ sign; });
  if (isa<math::AbsFOp>(op))
    return forLanes(width, [](int64_t a) { return a & ~sign; });
  if (isa<math::CopySignOp>(op))
    return forLanes(
        width, [](int64_t a, int64_t b) { return (a & ~sign) | (b & sign); });
  if (isa<math::FloorOp>(op))
    return unary([](F a) { return std::floor(a); });
  if (isa<math::CeilOp>(op))
    return unary([](F a) { return std::ceil(a); });
  if (isa<math::TruncOp>(op))
    return unary([](F a) { return std::trunc(a); });
  if (isa<math::RoundOp>(op))
    return unary([](F a) { return std::round(a); });
  if (isa<math::RoundEvenOp>(op))
    return unary([](F a) { return std::nearbyint(a); });
  if (isa<math::SqrtOp>(op))
    return unary([](F a) { return std::sqrt(a); });
  if (F(*function)(F) = getElementaryFunction<F>(op))
    return unary(function);
  return nullptr;
}

/// The comparisons and conversions of floats, which are rarely hot.
static Kernel getConversionKernel(Operation *op, unsigned from,
                                  unsigned width) {
  auto source = dyn_cast<FloatType>(op->getOperand(0).getType());
  auto result = dyn_cast<FloatType>(op->getResult(0).getType());
  const llvm::fltSemantics *in = source ? &source.getFloatSemantics() : nullptr;
  const llvm::fltSemantics *out =
      result ? &result.getFloatSemantics() : nullptr;
  auto read = [=](int64_t a) { return APFloat(*in, APInt(64, a).trunc(from)); };
  bool isSigned = isa<arith::SIToFPOp, arith::FPToSIOp>(op);

  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return forLanes(1,
                    [=, kind = compare.getPredicate()](int64_t a, int64_t b) {
                      return arith::applyCmpPredicate(kind, read(a), read(b));
                    });
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return forLanes(width, [=](int64_t a) {
      APFloat value(*out);
      value.convertFromAPInt(APInt(64, a).trunc(from), isSigned,
                             APFloat::rmNearestTiesToEven);
      return value.bitcastToAPInt().getZExtValue();
    });
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return forLanes(width, [=](int64_t a) {
      llvm::APSInt value(width, !isSigned);
      bool exact = false;
      read(a).convertToInteger(value, APFloat::rmTowardZero, &exact);
      return value.getZExtValue();
    });
  auto truncate = dyn_cast<arith::TruncFOp>(op);
  if (isa<arith::ExtFOp>(op) || (truncate && !truncate.getRoundingmode()))
    return forLanes(width, [=](int64_t a) {
      APFloat value = read(a);
      bool lossy = false;
      value.convert(*out, APFloat::rmNearestTiesToEven, &lossy);
      return value.bitcastToAPInt().getZExtValue();
    });
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

static Kernel getExtractKernel(tensor::ExtractOp op) {
  std::optional<ConstantReader> table = ConstantReader::get(op.getTensor());
  if (!table)
    return nullptr;
  return [table = *table](Lanes in, int64_t *out, unsigned count) {
    ArrayRef<int64_t> shape = table.getType().getShape();
    for (unsigned i = 0; i < count; ++i) {
      int64_t offset = 0;
      for (auto [index, size] : llvm::zip_equal(in, shape))
        offset = offset * size + std::clamp<int64_t>(index[i], 0, size - 1);
      out[i] = table[offset];
    }
  };
}

static Kernel getAffineKernel(affine::AffineApplyOp op) {
  return [map = op.getAffineMap()](Lanes in, int64_t *out, unsigned count) {
    Builder builder(map.getContext());
    for (unsigned i = 0; i < count; ++i) {
      SmallVector<Attribute> operands, results;
      for (const int64_t *operand : in)
        operands.push_back(builder.getIndexAttr(operand[i]));
      out[i] = succeeded(map.constantFold(operands, results))
                   ? cast<IntegerAttr>(results[0]).getInt()
                   : 0;
    }
  };
}

//===----------------------------------------------------------------------===//
// Evaluator
//===----------------------------------------------------------------------===//

/// The operands that have lanes.
static OperandRange getScalarOperands(Operation *op) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return extract.getIndices();
  return op->getOperands();
}

static Kernel getKernel(OpResult result) {
  Operation *op = result.getOwner();
  unsigned width = getWordWidth(result.getType());
  if (!width || !llvm::all_of(getScalarOperands(op).getTypes(), getWordWidth))
    return nullptr;
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return getExtractKernel(extract);
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return getAffineKernel(apply);
  if (op->getNumOperands() == 0)
    return nullptr;

  unsigned from = getWordWidth(op->getOperand(0).getType());
  if (Kernel kernel = getIntegerKernel(result, from, width))
    return kernel;
  if (Kernel kernel = getConversionKernel(op, from, width))
    return kernel;
  if (result.getType().isF32())
    return getFloatKernel<float>(op);
  return result.getType().isF64() ? getFloatKernel<double>(op) : nullptr;
}

bool Evaluator::supports(Operation *op) {
  return op->getNumResults() > 0 &&
         (getConstantWord(op->getResult(0)) || getKernel(op->getResult(0)));
}

std::optional<Evaluator> Evaluator::compile(ValueRange inputs,
                                            ValueRange results) {
  Evaluator code;
  DenseMap<Value, unsigned> slots;
  auto addSlot = [&](Value value, int64_t word) {
    unsigned slot = code.lanes.size() / kLanes;
    code.lanes.insert(code.lanes.end(), kLanes, word);
    slots.try_emplace(value, slot);
    return slot;
  };
  for (Value input : inputs) {
    code.inputWidths.push_back(getWordWidth(input.getType()));
    if (!code.inputWidths.back())
      return std::nullopt;
    addSlot(input, 0);
  }

  // Depth first, without recursion: a body can be very long.
  SmallVector<Value> pending(results);
  while (!pending.empty()) {
    Value value = pending.back();
    if (slots.contains(value)) {
      pending.pop_back();
      continue;
    }
    if (std::optional<int64_t> word = getConstantWord(value)) {
      addSlot(value, *word);
      continue;
    }
    auto result = dyn_cast<OpResult>(value);
    Kernel kernel = result ? getKernel(result) : nullptr;
    if (!kernel)
      return std::nullopt;
    SmallVector<unsigned, 3> operandSlots;
    for (Value operand : getScalarOperands(result.getOwner())) {
      if (auto known = slots.find(operand); known != slots.end())
        operandSlots.push_back(known->second);
      else
        pending.push_back(operand);
    }
    if (pending.back() == value)
      code.steps.push_back({kernel, operandSlots, addSlot(value, 0)});
  }
  for (Value result : results)
    code.resultSlots.push_back(slots.lookup(result));
  return code;
}

std::optional<Evaluator> Evaluator::compile(Block &block) {
  return compile(block.getArguments(), block.getTerminator()->getOperands());
}

void Evaluator::runLanes(unsigned count) {
  SmallVector<const int64_t *> operands;
  for (const Instruction &step : steps) {
    operands.clear();
    for (unsigned slot : step.operandSlots)
      operands.push_back(getLanes(slot));
    step.kernel(operands, getLanes(step.resultSlot), count);
  }
}

int64_t Evaluator::run(ArrayRef<int64_t> inputs) {
  for (auto [input, word] : llvm::enumerate(inputs))
    *getInputLanes(input) = llvm::SignExtend64(word, inputWidths[input]);
  runLanes(1);
  return *getResultLanes();
}
