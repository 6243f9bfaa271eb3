//===- Scalar.cpp - Formulas that build arith operations ------------------===//

#include "Scalar.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::arith;

namespace rvp::importer {

Scalar Scalar::get(ImplicitLocOpBuilder &builder, Type type, const Term &term) {
  if (const auto *scalar = std::get_if<Scalar>(&term.content))
    return *scalar;
  TypedAttr attr;
  if (const auto *real = std::get_if<double>(&term.content))
    attr = builder.getFloatAttr(type, *real);
  else if (isa<FloatType>(type))
    attr = builder.getFloatAttr(type, double(std::get<int64_t>(term.content)));
  else
    attr = builder.getIntegerAttr(type, std::get<int64_t>(term.content));
  return {builder, ConstantOp::create(builder, attr)};
}

template <typename Op>
static Scalar convert(Scalar x, Type type) {
  return {x.getBuilder(), Op::create(x.getBuilder(), type, x.getValue())};
}

Scalar Scalar::toInt(unsigned bits, bool isUnsigned) const {
  Type type = builder->getIntegerType(bits);
  if (getType() == type)
    return *this;
  if (getType().isIndex())
    return convert<IndexCastOp>(*this, type);
  if (getType().getIntOrFloatBitWidth() > bits)
    return convert<TruncIOp>(*this, type);
  return isUnsigned ? convert<ExtUIOp>(*this, type)
                    : convert<ExtSIOp>(*this, type);
}

Scalar Scalar::assumeUnsigned(unsigned bits) const {
  Value low = TruncIOp::create(*builder, builder->getIntegerType(bits), value,
                               IntegerOverflowFlags::nuw);
  return {*builder, ExtUIOp::create(*builder, getType(), low)};
}

Scalar Scalar::toIndex() const {
  return getType().isIndex()
             ? *this
             : convert<IndexCastOp>(*this, builder->getIndexType());
}

Scalar Scalar::toFloat(unsigned bits) const {
  Type type = bits == 64 ? builder->getF64Type() : builder->getF32Type();
  if (getType() == type)
    return *this;
  if (!isFloat())
    return convert<SIToFPOp>(*this, type);
  return getType().isF64() ? convert<TruncFOp>(*this, type)
                           : convert<ExtFOp>(*this, type);
}

Scalar Scalar::toBits() const {
  return convert<BitcastOp>(*this, builder->getI32Type());
}

Scalar Scalar::fromBits() const {
  return convert<BitcastOp>(*this, builder->getF32Type());
}

Scalar Scalar::floatToInt(unsigned bits) const {
  return convert<FPToSIOp>(*this, builder->getIntegerType(bits));
}

template <typename Op>
static Scalar binary(Scalar lhs, const Term &rhs) {
  return lhs.apply<Op>(lhs.like(rhs).getValue());
}

/// Leaves out an integer operation whose right side is its `identity`.
template <typename IntOp, typename FloatOp = IntOp>
static Scalar binary(Scalar lhs, const Term &rhs, int64_t identity) {
  if (lhs.isFloat())
    return binary<FloatOp>(lhs, rhs);
  return rhs.is(identity) ? lhs : binary<IntOp>(lhs, rhs);
}

Scalar operator+(Scalar lhs, const Term &rhs) {
  return binary<AddIOp, AddFOp>(lhs, rhs, 0);
}
Scalar operator-(Scalar lhs, const Term &rhs) {
  return binary<SubIOp, SubFOp>(lhs, rhs, 0);
}
Scalar operator*(Scalar lhs, const Term &rhs) {
  return binary<MulIOp, MulFOp>(lhs, rhs, 1);
}
Scalar operator/(Scalar lhs, const Term &rhs) {
  return binary<DivSIOp, DivFOp>(lhs, rhs, 1);
}
Scalar operator&(Scalar lhs, const Term &rhs) {
  return binary<AndIOp>(lhs, rhs);
}
Scalar operator|(Scalar lhs, const Term &rhs) {
  return binary<OrIOp>(lhs, rhs);
}
Scalar operator^(Scalar lhs, const Term &rhs) {
  return binary<XOrIOp>(lhs, rhs);
}
Scalar operator<<(Scalar lhs, const Term &rhs) {
  return binary<ShLIOp>(lhs, rhs, 0);
}
Scalar operator>>(Scalar lhs, const Term &rhs) {
  return binary<ShRSIOp>(lhs, rhs, 0);
}
Scalar operator-(Scalar x) {
  return x.isFloat() ? x.apply<NegFOp>() : x.like(0) - x;
}

static Scalar compare(Scalar lhs, const Term &rhs, CmpIPredicate onInts,
                      CmpFPredicate onFloats) {
  ImplicitLocOpBuilder &b = lhs.getBuilder();
  Value right = lhs.like(rhs).getValue();
  if (lhs.isFloat())
    return {b, CmpFOp::create(b, onFloats, lhs.getValue(), right)};
  return {b, CmpIOp::create(b, onInts, lhs.getValue(), right)};
}

Scalar operator<(Scalar lhs, const Term &rhs) {
  return compare(lhs, rhs, CmpIPredicate::slt, CmpFPredicate::OLT);
}
Scalar operator<=(Scalar lhs, const Term &rhs) {
  return compare(lhs, rhs, CmpIPredicate::sle, CmpFPredicate::OLE);
}
Scalar operator>(Scalar lhs, const Term &rhs) {
  return compare(lhs, rhs, CmpIPredicate::sgt, CmpFPredicate::OGT);
}
Scalar operator>=(Scalar lhs, const Term &rhs) {
  return compare(lhs, rhs, CmpIPredicate::sge, CmpFPredicate::OGE);
}
Scalar operator==(Scalar lhs, const Term &rhs) {
  return compare(lhs, rhs, CmpIPredicate::eq, CmpFPredicate::OEQ);
}
Scalar operator!=(Scalar lhs, const Term &rhs) {
  return compare(lhs, rhs, CmpIPredicate::ne, CmpFPredicate::UNE);
}

Scalar select(Scalar condition, Scalar onTrue, const Term &onFalse) {
  return condition.apply<SelectOp>(onTrue.getValue(),
                                   onTrue.like(onFalse).getValue());
}

Scalar min(Scalar lhs, const Term &rhs, bool isUnsigned) {
  if (isUnsigned)
    return binary<MinUIOp>(lhs, rhs);
  Scalar right = lhs.like(rhs);
  return lhs.isFloat() ? select(right < lhs, right, lhs)
                       : binary<MinSIOp>(lhs, right);
}

Scalar max(Scalar lhs, const Term &rhs, bool isUnsigned) {
  if (isUnsigned)
    return binary<MaxUIOp>(lhs, rhs);
  Scalar right = lhs.like(rhs);
  return lhs.isFloat() ? select(right > lhs, right, lhs)
                       : binary<MaxSIOp>(lhs, right);
}

Scalar clamp(Scalar x, const Term &low, const Term &high) {
  return min(max(x, low), high);
}

Scalar abs(Scalar x) {
  return x.isFloat() ? x.apply<math::AbsFOp>() : max(x, -x);
}

Scalar shiftRightLogical(Scalar x, const Term &amount) {
  return binary<ShRUIOp>(x, amount, 0);
}

Scalar countLeadingZeros(Scalar x) {
  return x.apply<math::CountLeadingZerosOp>();
}

Scalar extract(Value tensor, ArrayRef<Scalar> indices) {
  ImplicitLocOpBuilder &b = indices.front().getBuilder();
  auto values = llvm::map_to_vector(
      indices, [](Scalar index) { return index.toIndex().getValue(); });
  return {b, tensor::ExtractOp::create(b, tensor, values)};
}

Scalar getLoopIndex(Scalar x, int64_t loop) {
  return {x.getBuilder(), linalg::IndexOp::create(x.getBuilder(), loop)};
}

} // namespace rvp::importer
