//===- Float64Series.cpp - Transcendental functions of f64 ----------------===//
//
// Each function reduces its argument and sums a Taylor series. Models seldom
// compute in f64, so these are short rather than fast.
//
//===----------------------------------------------------------------------===//

#include "Float64Series.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

using namespace mlir;
using namespace llvm::numbers;

namespace {
/// A value of `f64` whose operators build ops.
struct Real {
  ImplicitLocOpBuilder &builder;
  Value value;

  Real with(Value other) const { return {builder, other}; }
  Real with(Real other) const { return other; }
  Real with(double number) const {
    return with(
        arith::ConstantOp::create(builder, builder.getF64FloatAttr(number))
            .getResult());
  }
  template <typename OpTy, typename... Others>
  Real apply(Others... others) const {
    return with(
        OpTy::create(builder, value, with(others).value...).getResult());
  }
  template <typename T>
  Real operator+(T x) const {
    return apply<arith::AddFOp>(x);
  }
  template <typename T>
  Real operator-(T x) const {
    return apply<arith::SubFOp>(x);
  }
  template <typename T>
  Real operator*(T x) const {
    return apply<arith::MulFOp>(x);
  }
  template <typename T>
  Real operator/(T x) const {
    return apply<arith::DivFOp>(x);
  }
  Real abs() const { return apply<math::AbsFOp>(); }

  /// Returns `yes` where this compares so with `bound`, and `no` elsewhere.
  template <typename T, typename U>
  Real pick(arith::CmpFPredicate predicate, double bound, T yes, U no) const {
    Value holds =
        arith::CmpFOp::create(builder, predicate, value, with(bound).value);
    Value first = with(yes).value;
    return with(arith::SelectOp::create(builder, holds, first, with(no).value)
                    .getResult());
  }
  Real clamp(double limit) const {
    Real above = pick(arith::CmpFPredicate::OLT, -limit, -limit, *this);
    return above.pick(arith::CmpFPredicate::OGT, limit, limit, above);
  }
  Value integer(int64_t number) const {
    return arith::ConstantIntOp::create(builder, number, 64);
  }
};
} // namespace

static constexpr auto kLess = arith::CmpFPredicate::OLT;
static constexpr auto kEqual = arith::CmpFPredicate::OEQ;
static constexpr int64_t kFractionBits = 52;
static constexpr int64_t kBias = 1023;

/// Returns the sum over `i` below `terms` of `x^i / divisor(i)`.
static Real sum(Real x, int terms, function_ref<double(int)> divisor) {
  Value total = x.with(1 / divisor(terms - 1)).value;
  for (int i = terms - 2; i >= 0; --i)
    total = ((x * total) + (1 / divisor(i))).value;
  return x.with(total);
}

static double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }
static double oddNumber(int i) { return (2 * i) + 1; }

static Real powerOfTwo(Real n) {
  ImplicitLocOpBuilder &b = n.builder;
  Value field =
      arith::FPToSIOp::create(b, b.getI64Type(), (n + double{kBias}).value);
  Value bits = arith::ShLIOp::create(b, field, n.integer(kFractionBits));
  return n.with(arith::BitcastOp::create(b, b.getF64Type(), bits).getResult());
}

/// Returns `x - n * (high + low)`; `high` is short enough to multiply exactly.
static Real reduce(Real x, Real n, double high, double low) {
  Real rough = x - (n * high);
  return rough - (n * low);
}

static Real smallExpM1(Real x) {
  return x * sum(x, 13, [](int i) { return factorial(i + 1); });
}

static Real buildExp(Real x) {
  Real bounded = x.pick(arith::CmpFPredicate::UNO, 0, 0.0, x.clamp(750));
  Real n = (bounded * log2e).apply<math::RoundOp>();
  Real rest = reduce(bounded, n, 0x1.62e42feep-1, 0x1.a39ef35793c76p-33);
  // Two factors reach the subnormals and infinity.
  Real half = (n * 0.5).apply<math::FloorOp>();
  Real power = smallExpM1(rest) + 1.0;
  Real scaled = power * powerOfTwo(half);
  return x.pick(arith::CmpFPredicate::UNO, 0, x, scaled * powerOfTwo(n - half));
}

static Real buildExpM1(Real x) {
  Real small = smallExpM1(x), large = x.apply<math::ExpOp>() - 1.0;
  return x.abs().pick(kLess, ln2 / 2, small, large);
}

static Real buildLog(Real x) {
  ImplicitLocOpBuilder &b = x.builder;
  // Scale to well within the normals, then into [1/sqrt(2), sqrt(2)].
  Real shift = x.pick(kLess, 1, 64.0, -64.0);
  Real normal = x * powerOfTwo(shift);
  Value bits =
      arith::BitcastOp::create(b, b.getI64Type(), (normal * sqrt2).value);
  Value field = arith::ShRUIOp::create(b, bits, x.integer(kFractionBits));
  Real n =
      x.with(arith::SIToFPOp::create(b, b.getF64Type(), field).getResult()) -
      double{kBias};
  Real m = normal / powerOfTwo(n);
  Real below = m - 1.0;
  Real s = below / (m + 1.0);
  Real series = s * sum(s * s, 11, oddNumber);
  Real whole = (n - shift) * ln2;
  Real finite = x.pick(kLess, HUGE_VAL, whole + (series * 2.0), x);
  return x.pick(kEqual, 0, -HUGE_VAL, x.pick(kLess, 0, std::nan(""), finite));
}

static Real buildLog1p(Real x) {
  // The quotient makes up for what rounding `1 + x` lost.
  Real u = x + 1.0;
  Real log = u.apply<math::LogOp>();
  Real finite = x.pick(kLess, HUGE_VAL, log * (x / (u - 1.0)), x);
  return u.pick(kEqual, 1, x, finite);
}

static Real buildLog2(Real x) { return x.apply<math::LogOp>() * log2e; }

static Real buildTanh(Real x) {
  Real t = (x.clamp(20) * 2.0).apply<math::ExpM1Op>();
  return t / (t + 2.0);
}

/// Returns `sin(x + phase * pi)`.
static Real buildWave(Real x, double phase) {
  Real n = ((x * inv_pi) + phase).apply<math::RoundOp>();
  Real r = reduce(x, n - phase, 0x1.921fb544p+1, 0x1.0b4611a626331p-33);
  Real sine =
      r * sum(r * r * -1.0, 12, [](int i) { return factorial((2 * i) + 1); });
  return n.apply<arith::RemFOp>(2.0).pick(kEqual, 0, sine, sine * -1.0);
}

static Real buildSin(Real x) { return buildWave(x, 0); }
static Real buildCos(Real x) { return buildWave(x, 0.5); }

static Real buildAtan(Real x) {
  auto halveAngle = [](Real t) {
    return t / (((t * t) + 1.0).apply<math::SqrtOp>() + 1.0);
  };
  Real t = halveAngle(halveAngle(halveAngle(x.clamp(1e100))));
  return t * sum(t * t * -1.0, 12, oddNumber) * 8.0;
}

static Real buildAsin(Real x) {
  Real below = (x * -1.0) + 1.0;
  return (x / (below * (x + 1.0)).apply<math::SqrtOp>()).apply<math::AtanOp>();
}

static Real buildAcos(Real x) {
  Real below = (x * -1.0) + 1.0;
  return (below / (x + 1.0)).apply<math::SqrtOp>().apply<math::AtanOp>() * 2.0;
}

static Real buildCbrt(Real x) {
  return x.abs().apply<math::PowFOp>(1.0 / 3).apply<math::CopySignOp>(x);
}

/// `2 / sqrt(pi) * exp(-x^2) * (x + 2x^3 / 3 + 4x^5 / 15 + ...)`, whose terms
/// have one sign and so lose nothing.
static Real buildErf(Real x) {
  ImplicitLocOpBuilder &b = x.builder;
  Real t = x.clamp(6);
  Real square = t * t;
  Value first = x.integer(3), end = x.integer(243), step = x.integer(2);
  auto loop = scf::ForOp::create(
      b, first, end, step, ValueRange{t.value, t.value},
      [&](OpBuilder &, Location, Value odd, ValueRange carried) {
        Value divisor = arith::SIToFPOp::create(b, b.getF64Type(), odd);
        Real term = square * carried[0] * 2.0 / divisor;
        scf::YieldOp::create(b,
                             ValueRange{term.value, (term + carried[1]).value});
      });
  Real scale = (square * -1.0).apply<math::ExpOp>() * (2 * inv_sqrtpi);
  return scale * Value(loop.getResult(1));
}

template <typename OpTy, Real (*Build)(Real)>
static LogicalResult expand(OpTy op, PatternRewriter &rewriter) {
  if (!op.getType().isF64())
    return rewriter.notifyMatchFailure(op, "not f64");
  ImplicitLocOpBuilder builder(op.getLoc(), rewriter);
  rewriter.replaceOp(op, Build({builder, op.getOperand()}).value);
  return success();
}

void rvp::populateFloat64SeriesPatterns(RewritePatternSet &patterns) {
  patterns.add(expand<math::AcosOp, buildAcos>);
  patterns.add(expand<math::AsinOp, buildAsin>);
  patterns.add(expand<math::AtanOp, buildAtan>);
  patterns.add(expand<math::CbrtOp, buildCbrt>);
  patterns.add(expand<math::CosOp, buildCos>);
  patterns.add(expand<math::ErfOp, buildErf>);
  patterns.add(expand<math::ExpM1Op, buildExpM1>);
  patterns.add(expand<math::ExpOp, buildExp>);
  patterns.add(expand<math::Log1pOp, buildLog1p>);
  patterns.add(expand<math::Log2Op, buildLog2>);
  patterns.add(expand<math::LogOp, buildLog>);
  patterns.add(expand<math::SinOp, buildSin>);
  patterns.add(expand<math::TanhOp, buildTanh>);
}
