//===- RequantizationForms.cpp - Short, exact forms of a requantisation ---===//
//
// With multiplier M and shift 31 + r, TFLite rounds twice: h = acc * M / 2^31
// with ties upward, then h / 2^r with ties away from zero. All forms here take
// r from a register, so channels with different shifts share their code. A
// scale of 1 or more, where r < 0, is a left shift of acc and then r = 0.
//
//===----------------------------------------------------------------------===//

#include "Requantization.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace rvp;

namespace {
/// Multipliers and right shifts past bit 31, by channel.
struct Scales {
  SmallVector<int64_t> multipliers, shifts;
  /// Channels whose result is the same for all sums, and that result.
  SmallVector<std::optional<int64_t>> constants;

  SmallVector<int64_t> map(function_ref<int64_t(int64_t)> ofShift) const {
    return llvm::map_to_vector(shifts, ofShift);
  }
};
} // namespace

static Scales getScales(const Requantization &rule, ArrayRef<Interval> sums) {
  Scales scales{rule.multipliers, {}, {}};
  for (auto [channel, range] : llvm::enumerate(sums)) {
    scales.shifts.push_back(rule.shifts[channel] - 31);
    std::optional<int64_t> &constant = scales.constants.emplace_back();
    if (llvm::isInt<32>(range.min) && llvm::isInt<32>(range.max) &&
        rule.apply(channel, range.min) == rule.apply(channel, range.max))
      constant = rule.apply(channel, range.min);
    // A multiplier of 0 goes with any shift.
    if (scales.multipliers[channel] == 0)
      scales.shifts.back() = 2;
  }
  return scales;
}

/// Raises each right shift to `least`, and returns the left shifts of the sums
/// that make up for it, unless one of them could overflow.
static std::optional<SmallVector<int64_t>>
raiseShifts(Scales &scales, ArrayRef<Interval> sums, int64_t least) {
  SmallVector<int64_t> lefts =
      scales.map([&](int64_t r) { return std::max<int64_t>(least - r, 0); });
  for (auto [left, range] : llvm::zip_equal(lefts, sums))
    if (left > 0 && (left > 29 || !range.fits(31 - left)))
      return std::nullopt;
  scales.shifts = scales.map([&](int64_t r) { return std::max(r, least); });
  return lefts;
}

static Value buildShiftedSum(EpilogueBuilder &epilogue,
                             ArrayRef<int64_t> lefts) {
  if (*llvm::max_element(lefts) == 0)
    return epilogue.getSum();
  return arith::ShLIOp::create(epilogue.builder, epilogue.getSum(),
                               epilogue.add(lefts, true));
}

/// Returns the range of the signed or unsigned values that hold the clamp.
static Interval getFullRange(const Requantization &rule) {
  return Interval::of(rule.result.getType(), rule.clamp.min >= 0);
}

//===----------------------------------------------------------------------===//
// With P
//===----------------------------------------------------------------------===//

/// The Q31 factor that shifts right by `shift`, with ties upward. For 0 it is
/// just under 1, which changes only values that the clamp cuts off.
static int64_t getShiftFactor(int64_t shift) {
  return shift == 0 ? llvm::maxIntN(32) : int64_t(1) << (31 - shift);
}

/// Whether a factor of 2^(bits - r) + 1 rounds as the second step does in every
/// channel. Its extra h / 2^bits has the sign of h, and moves only the ties as
/// long as |h| < 2^(bits - r).
static bool nudgesOnlyTies(const Requantization &rule, const Scales &scales,
                           ArrayRef<Interval> sums, int64_t bits) {
  int64_t reach = (rule.clamp - rule.zeroPoint).getMagnitude();
  return llvm::all_of(llvm::seq(sums.size()), [&](size_t channel) {
    int64_t r = scales.shifts[channel];
    if (r == 0 || r == 1)
      return bits == 31 && reach < int64_t(1) << 28;
    if (std::min(reach << r, sums[channel].getMagnitude() + 1) <=
        int64_t(1) << (bits - r))
      return true;
    // With no step in its range, a channel need only agree at both ends.
    if (!scales.constants[channel])
      return false;
    return llvm::all_of(
        std::array{sums[channel].min, sums[channel].max}, [&](int64_t sum) {
          int64_t h = (sum * scales.multipliers[channel] + (1 << 30)) >> 31;
          int64_t factor = (int64_t(1) << (bits - r)) + 1;
          int64_t y = (h * factor + (int64_t(1) << (bits - 1))) >> bits;
          return std::clamp(y + rule.zeroPoint, rule.clamp.min,
                            rule.clamp.max) == scales.constants[channel];
        });
  });
}

static Value buildPackedSingle(EpilogueBuilder &epilogue, Scales scales,
                               ArrayRef<Interval> sums) {
  ImplicitLocOpBuilder &b = epilogue.builder;
  Value sum = epilogue.getSum();
  int64_t least = *llvm::min_element(scales.shifts);
  int64_t most = *llvm::max_element(scales.shifts);
  if (least == most && most == 0)
    return MulQOp::create(b, sum, epilogue.add(scales.multipliers));
  if (least == most && most == 1)
    return MulHOp::create(b, sum, epilogue.add(scales.multipliers),
                          /*round=*/true);

  // The high half must hold the rounding bit. Bits below cannot carry into it.
  // One shift for all channels needs no register.
  int64_t left = std::max<int64_t>(2 - least, 0);
  std::optional<SmallVector<int64_t>> lefts(std::in_place, sums.size(), left);
  if (most + left <= 31 && left <= 30 &&
      llvm::all_of(sums, [&](Interval range) {
        return left == 0 || range.fits(32 - left);
      }))
    scales.shifts = scales.map([&](int64_t r) { return r + left; });
  else
    lefts = raiseShifts(scales, sums, 2);
  if (!lefts)
    return nullptr;
  sum = buildShiftedSum(epilogue, *lefts);
  Value high = MulHOp::create(b, sum, epilogue.add(scales.multipliers));
  return MulQOp::create(b, high, epilogue.add(scales.map([](int64_t r) {
    return getShiftFactor(r - 1);
  })));
}

static Value buildPackedScale(EpilogueBuilder &epilogue,
                              const Requantization &rule, Scales scales,
                              ArrayRef<Interval> sums) {
  ImplicitLocOpBuilder &b = epilogue.builder;
  if (!rule.roundsTwice)
    return buildPackedSingle(epilogue, std::move(scales), sums);
  std::optional<SmallVector<int64_t>> lefts = raiseShifts(scales, sums, 0);
  if (!lefts)
    return nullptr;
  Value sum = buildShiftedSum(epilogue, *lefts);
  Value h = MulQOp::create(b, sum, epilogue.add(scales.multipliers));
  if (*llvm::max_element(scales.shifts) == 0)
    return h;
  if (!rule.isRelu()) {
    if (nudgesOnlyTies(rule, scales, sums, 32))
      return MulHOp::create(b, h, epilogue.add(scales.map([](int64_t r) {
        return (int64_t(1) << (32 - r)) + 1;
      })),
                            /*round=*/true);
    if (nudgesOnlyTies(rule, scales, sums, 31))
      return MulQOp::create(b, h, epilogue.add(scales.map([](int64_t r) {
        return getShiftFactor(r) + (r > 0);
      })));
    // Taking 1 off a negative h turns ties upward into ties away from zero.
    h = MulHAddOp::create(
        b, h, h, epilogue.add(scales.map([](int64_t r) { return r > 0; })));
  }
  return MulQOp::create(b, h, epilogue.add(scales.map(getShiftFactor)));
}

Value rvp::buildPackedRequantization(EpilogueBuilder &epilogue,
                                     const Requantization &rule,
                                     ArrayRef<Interval> sums) {
  ImplicitLocOpBuilder &b = epilogue.builder;
  Value y = buildPackedScale(epilogue, rule, getScales(rule, sums), sums);
  if (!y)
    return nullptr;
  // The channels' own offsets go with the first addition.
  SmallVector<int64_t> amounts = rule.offsets;
  auto add = [&](int64_t amount) {
    for (int64_t &total : amounts)
      total += amount;
    if (llvm::any_of(amounts, [](int64_t total) { return total != 0; }))
      y = arith::AddIOp::create(b, y, epilogue.add(amounts));
    llvm::fill(amounts, 0);
  };
  unsigned bits = rule.result.getType().getIntOrFloatBitWidth();
  Interval full = getFullRange(rule);
  if (rule.clamp.contains(full)) {
    add(rule.zeroPoint);
    return ClipOp::create(b, y, bits - (full.min < 0), full.min == 0);
  }

  // Count from the lower bound, which a clip to unsigned values then gives.
  int64_t span = rule.clamp.max - rule.clamp.min;
  int64_t base = rule.clamp.min >= 0 && bits == 8 ? 0 : rule.clamp.min;
  add(rule.zeroPoint - base);
  if (bits == 16 && !llvm::isMask_64(span) && span > llvm::maxIntN(16)) {
    // Too wide for a minimum of halfwords: move the upper bound to 2^16 - 1.
    y = ClipOp::create(b, y, 16, /*isUnsigned=*/true);
    add(llvm::maxUIntN(16) - span);
    base -= llvm::maxUIntN(16) - span;
    y = ClipOp::create(b, y, 16, /*isUnsigned=*/true);
  } else {
    int64_t top = rule.clamp.max - base;
    y = ClipOp::create(b, y, llvm::bit_width(uint64_t(top)),
                       /*isUnsigned=*/true);
    if (top != 0 && !llvm::isMask_64(top))
      y = MinOp::create(b, y, epilogue.add(top));
    if (rule.clamp.min > base)
      y = MaxOp::create(b, y, epilogue.add(rule.clamp.min));
  }
  add(base);
  return y;
}

//===----------------------------------------------------------------------===//
// Without P
//===----------------------------------------------------------------------===//

/// Clamps `y` to [0, top] with no branch; only the low `bits` are right.
static Value buildScalarClamp(EpilogueBuilder &epilogue, Value y, int64_t top,
                              unsigned bits, const Target &target) {
  ImplicitLocOpBuilder &b = epilogue.builder;
  Value zero = epilogue.add(0, true);
  if (target.hasZbb) {
    y = arith::MaxSIOp::create(b, y, zero);
    return arith::MinSIOp::create(b, y, epilogue.add(top));
  }
  y = arith::MulIOp::create(b, y, LessOp::create(b, zero, y));
  Value isInside = LessOp::create(b, y, epilogue.add(top + 1, true));
  Value isOver = arith::AddIOp::create(b, isInside, epilogue.add(-1, true));
  if (top == int64_t(llvm::maxUIntN(bits)))
    return arith::OrIOp::create(b, y, isOver);
  Value excess = arith::XOrIOp::create(b, y, epilogue.add(top, true));
  return arith::XOrIOp::create(b, y, arith::AndIOp::create(b, excess, isOver));
}

/// With m = acc * M / 2^30, rounded down by a high multiply, both roundings are
/// (m + 1 + 2^r - 2 * (acc < 0)) >> (r + 1).
Value rvp::buildScalarRequantization(EpilogueBuilder &epilogue,
                                     const Requantization &rule,
                                     ArrayRef<Interval> sums,
                                     const Target &target) {
  Scales scales = getScales(rule, sums);
  int64_t zeroPoint = rule.zeroPoint - rule.clamp.min;
  SmallVector<int64_t> addends, lefts;
  for (auto [multiplier, r, constant, range, offset] :
       llvm::zip_equal(scales.multipliers, scales.shifts, scales.constants,
                       sums, rule.offsets)) {
    if (constant) {
      multiplier = r = 0;
      lefts.push_back(2);
      addends.push_back(2 * (*constant - rule.clamp.min));
      continue;
    }
    int64_t left = std::max<int64_t>(-r, 0);
    if (r > 28 || range.getMagnitude() >= (1 << 29) >> left)
      return nullptr;
    r += left;
    lefts.push_back(2 + left);
    addends.push_back((zeroPoint + offset) * (int64_t(2) << r) +
                      (int64_t(1) << r) + (rule.roundsTwice && r > 0));
    if (!llvm::isInt<31>(addends.back()))
      return nullptr;
  }

  ImplicitLocOpBuilder &b = epilogue.builder;
  Value sum = epilogue.getSum();
  Value scaled = buildShiftedSum(epilogue, lefts);
  Value y = MulHOp::create(b, scaled, epilogue.add(scales.multipliers));
  if (rule.roundsTwice && !rule.isRelu()) {
    Value sign = arith::ShRSIOp::create(b, sum, epilogue.add(31, true));
    Value two =
        epilogue.add(scales.map([](int64_t r) { return r ? -2 : 0; }), true);
    y = arith::AddIOp::create(b, y, arith::AndIOp::create(b, sign, two));
  }
  y = arith::AddIOp::create(b, y, epilogue.add(addends, true));
  y = arith::ShRSIOp::create(
      b, y, epilogue.add(scales.map([](int64_t r) { return r + 1; }), true));
  y = buildScalarClamp(epilogue, y, rule.clamp.max - rule.clamp.min,
                       rule.result.getType().getIntOrFloatBitWidth(), target);
  if (rule.clamp.min == 0)
    return y;
  return arith::AddIOp::create(b, y, epilogue.add(rule.clamp.min, true));
}
