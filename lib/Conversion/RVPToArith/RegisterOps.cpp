//===- RegisterOps.cpp - What each register op computes -------------------===//

#include "rvp/Conversion/RegisterOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Target/InlineAsm.h"
#include "rvp/Transforms/Utils/ScalarCode.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;

namespace {
/// An integer that is wide enough for the arithmetic on it to be exact.
struct Exact {
  template <typename Op>
  Exact apply(Exact other) const {
    return {builder, builder.apply<Op>(value, other.value)};
  }
  template <typename Op>
  Exact apply(int64_t other) const {
    return {builder, builder.apply<Op>(value, other)};
  }
  Exact operator+(Exact other) const { return apply<arith::AddIOp>(other); }
  Exact operator+(int64_t other) const { return apply<arith::AddIOp>(other); }
  Exact operator-(Exact other) const { return apply<arith::SubIOp>(other); }
  Exact operator*(Exact other) const { return apply<arith::MulIOp>(other); }
  Exact operator<<(int64_t n) const { return apply<arith::ShLIOp>(n); }
  Exact operator>>(int64_t n) const { return apply<arith::ShRSIOp>(n); }
  Exact clamp(int64_t min, int64_t max) const {
    return {builder, builder.clamp(value, min, max)};
  }

  ScalarBuilder &builder;
  Value value;
};

struct Row {
  StringRef op, attribute;
  unsigned numOperands;
  const char *old, *draft;
};
} // namespace

static Exact min(Exact a, Exact b) { return a.apply<arith::MinSIOp>(b); }
static Exact max(Exact a, Exact b) { return a.apply<arith::MaxSIOp>(b); }
static Exact abs(Exact a) {
  return {a.builder, math::AbsIOp::create(a.builder, a.value)};
}
static Exact round(Exact a, int64_t n) {
  return (a + (int64_t{1} << (n - 1))) >> n;
}

static const Row &getRow(LaneOp kind) {
  static constexpr Row kRows[] = {
#define LANE_OP(NAME, OP, ATTRIBUTE, OPERANDS, OLD, DRAFT, RESULT)             \
  {OP::getOperationName(), ATTRIBUTE, OPERANDS, OLD, DRAFT},
#include "rvp/Conversion/LaneOps.def"
  };
  return kRows[unsigned(kind)];
}

static unsigned getElementBits(Value value) {
  return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
}

static unsigned getAmount(Operation *op) {
  auto amount = op->getAttrOfType<IntegerAttr>("amount");
  return amount ? amount.getInt() : 0;
}

ArrayRef<LaneOp> rvp::getLaneOps() {
  static constexpr LaneOp kAll[] = {
#define LANE_OP(NAME, ...) LaneOp::NAME,
#include "rvp/Conversion/LaneOps.def"
  };
  return kAll;
}

std::optional<LaneOp> rvp::getLaneOp(Operation *op) {
  // A row with an attribute comes after the one without.
  for (LaneOp kind : llvm::reverse(getLaneOps())) {
    const Row &row = getRow(kind);
    if (op->getName().getStringRef() == row.op &&
        (row.attribute.empty() || op->hasAttr(row.attribute)) &&
        getElementBits(op->getResult(0)) <= 16)
      return kind;
  }
  return std::nullopt;
}

unsigned rvp::getNumOperands(LaneOp kind) { return getRow(kind).numOperands; }

bool rvp::isShift(LaneOp kind) {
  return getNumOperands(kind) == 1 && kind != LaneOp::AbsSat;
}

std::string rvp::getMnemonic(LaneOp kind, unsigned bits, const Target &target) {
  const Row &row = getRow(kind);
  std::string name = std::string(row.draft) + (bits == 8 ? ".b" : ".h");
  if (target.generation == PGeneration::P0p9)
    name = llvm::formatv(/*Validate=*/false, row.old, bits);
  return getInlineAsm(target, name, isShift(kind)) ? name : "";
}

Value rvp::createLaneOp(OpBuilder &builder, Location loc, LaneOp kind,
                        ValueRange operands, unsigned amount) {
  const Row &row = getRow(kind);
  OperationState state(loc, row.op, operands, operands.front().getType());
  if (!row.attribute.empty())
    state.addAttribute(row.attribute, builder.getUnitAttr());
  if (isShift(kind))
    state.addAttribute("amount", builder.getI32IntegerAttr(int32_t(amount)));
  return builder.create(state)->getResult(0);
}

Value rvp::buildLane(OpBuilder &base, Location loc, LaneOp kind,
                     ValueRange operands, unsigned amount) {
  ScalarBuilder builder(loc, base);
  Type lane = operands.front().getType();
  int64_t bits = lane.getIntOrFloatBitWidth(), n = amount;
  auto read = [&](Value operand, bool isUnsigned) {
    return Exact{builder,
                 builder.convert(operand, builder.getI32Type(), isUnsigned)};
  };
  auto saturate = [&](Exact value) {
    return value.clamp(llvm::minIntN(bits), llvm::maxIntN(bits));
  };
  auto saturateUnsigned = [&](Exact value) {
    return value.clamp(0, int64_t(llvm::maxUIntN(bits)));
  };
  Exact a = read(operands.front(), false), b = read(operands.back(), false);
  Exact x = read(operands.front(), true), y = read(operands.back(), true);
  switch (kind) {
#define LANE_OP(NAME, OP, ATTRIBUTE, OPERANDS, OLD, DRAFT, RESULT)             \
  case LaneOp::NAME:                                                           \
    return builder.convert((RESULT).value, lane);
#include "rvp/Conversion/LaneOps.def"
  }
  llvm_unreachable("every kind has a row");
}

bool rvp::isRegisterOp(Operation *op) {
  return getLaneOp(op) ||
         isa<AddOp, SubOp, MinOp, MaxOp, MulQOp, MulHOp, MulHAddOp, MulAddOp,
             LessOp, RoundingShiftOp, ClipOp, DotOp, SadOp, CombineOp>(op);
}

bool rvp::isLanewise(Operation *op) {
  return !isa<DotOp, SadOp, CombineOp>(op);
}

bool rvp::isNative(Operation *op, const CodegenOptions &options) {
  const Target &target = options.target;
  auto vector = dyn_cast<VectorType>(op->getOperands().back().getType());
  int64_t bits =
      vector ? vector.getNumElements() * vector.getElementTypeBitWidth() : 32;
  if (!options.packed || bits > target.xlen)
    return false;
  std::optional<LaneOp> kind = getLaneOp(op);
  return !kind ||
         !getMnemonic(*kind, getElementBits(op->getResult(0)), target).empty();
}

Lanes rvp::bitcastLanes(OpBuilder &base, Location loc, const Lanes &lanes,
                        Type type) {
  ScalarBuilder b(loc, base);
  int64_t from = getElementBits(lanes.front()),
          to = type.getIntOrFloatBitWidth();
  Type source = b.getIntegerType(from), target = b.getIntegerType(to);
  Lanes result;
  for (auto [index, value] : llvm::enumerate(lanes)) {
    Value lane = b.createOrFold<arith::BitcastOp>(source, value);
    if (from >= to) {
      for (int64_t shift = 0; shift < from; shift += to)
        result.push_back(
            b.convert(b.apply<arith::ShRUIOp>(lane, shift), target));
      continue;
    }
    int64_t shift = int64_t(index) * from % to;
    lane = b.apply<arith::ShLIOp>(b.convert(lane, target, true), shift);
    result.push_back(shift ? b.apply<arith::OrIOp>(result.pop_back_val(), lane)
                           : lane);
  }
  for (Value &lane : result)
    lane = b.createOrFold<arith::BitcastOp>(type, lane);
  return result;
}

/// Computes one word of an op on words.
static Value buildWord(ScalarBuilder &b, Operation *op, ValueRange in) {
  auto read = [&](size_t i) {
    return Exact{b, b.convert(in[i], b.getI64Type())};
  };
  auto high = [&](size_t i) { return b.multiplyHigh(in[i], in[i + 1]); };
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](AddOp) { return b.apply<arith::AddIOp>(in[0], in[1]); })
          .Case([&](SubOp) { return b.apply<arith::SubIOp>(in[0], in[1]); })
          .Case([&](MinOp) { return b.apply<arith::MinSIOp>(in[0], in[1]); })
          .Case([&](MaxOp) { return b.apply<arith::MaxSIOp>(in[0], in[1]); })
          .Case([&](MulQOp) {
            return b.apply<arith::MinSIOp>(round(read(0) * read(1), 31).value,
                                           INT32_MAX);
          })
          .Case([&](MulHOp mul) {
            return mul.getRound() ? round(read(0) * read(1), 32).value
                                  : high(0);
          })
          .Case(
              [&](MulHAddOp) { return b.apply<arith::AddIOp>(in[0], high(1)); })
          .Case([&](MulAddOp) {
            return b.apply<arith::AddIOp>(in[0],
                                          b.apply<arith::MulIOp>(in[1], in[2]));
          })
          .Case([&](LessOp) {
            return b.convert(arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                                   in[0], in[1]),
                             b.getI32Type(), /*isUnsigned=*/true);
          })
          .Case([&](RoundingShiftOp shift) {
            Exact twice = Exact{b, in[0]} >> (shift.getAmount() - 1);
            return (twice - (twice >> 1)).value;
          })
          .Case([&](ClipOp clip) {
            int64_t most = (int64_t{1} << clip.getBits()) - 1;
            return b.clamp(in[0], clip.getIsUnsigned() ? 0 : ~most, most);
          });
  return b.convert(result, b.getI32Type());
}

static Lanes buildCombine(ScalarBuilder &b, CombineOp op, ArrayRef<Lanes> in) {
  Type half = b.getIntegerType(op.getWidth());
  Lanes low = bitcastLanes(b, b.getLoc(), in[0], half);
  Lanes high = bitcastLanes(b, b.getLoc(), in[1], half), halves;
  for (size_t i = 0; i < low.size(); i += 2)
    halves.append({low[i + op.getLowHalf()], high[i + op.getHighHalf()]});
  return bitcastLanes(b, b.getLoc(), halves, op.getType().getElementType());
}

/// Adds to each word of the first operand a term for each of its lanes.
static Lanes buildSums(ScalarBuilder &b, Operation *op, ArrayRef<Lanes> in) {
  auto dot = dyn_cast<DotOp>(op);
  Lanes sums = in[0];
  for (size_t i = 0; i < in[1].size(); ++i) {
    Exact lhs{
        b, b.convert(in[1][i], b.getI32Type(), !dot || dot.getLhsUnsigned())};
    Exact rhs{
        b, b.convert(in[2][i], b.getI32Type(), !dot || dot.getRhsUnsigned())};
    Value &sum = sums[i * sums.size() / in[1].size()];
    sum = b.apply<arith::AddIOp>(sum, (dot ? lhs * rhs : abs(lhs - rhs)).value);
  }
  return sums;
}

Lanes rvp::buildTwin(OpBuilder &builder, Operation *op,
                     ArrayRef<Lanes> operands) {
  ScalarBuilder b(op->getLoc(), builder);
  if (auto combine = dyn_cast<CombineOp>(op))
    return buildCombine(b, combine, operands);
  if (!isLanewise(op))
    return buildSums(b, op, operands);
  std::optional<LaneOp> kind = getLaneOp(op);
  Lanes result;
  for (size_t i = 0; i < operands.front().size(); ++i) {
    auto in =
        llvm::map_to_vector(operands, [&](const Lanes &all) { return all[i]; });
    result.push_back(kind ? buildLane(b, b.getLoc(), *kind, in, getAmount(op))
                          : buildWord(b, op, in));
  }
  return result;
}
