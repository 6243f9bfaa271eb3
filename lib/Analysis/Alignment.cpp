//===- Alignment.cpp - What is known of an address ------------------------===//

#include "rvp/Analysis/Alignment.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "rvp/Analysis/Aliasing.h"
#include "rvp/Analysis/Buffers.h"

using namespace mlir;
using namespace rvp;

static Alignment exactly(int64_t value) {
  return {kArenaAlignment, value & (kArenaAlignment - 1)};
}

static Alignment operator+(Alignment a, Alignment b) {
  int64_t modulus = std::min(a.modulus, b.modulus);
  return {modulus, (a.remainder + b.remainder) & (modulus - 1)};
}

static Alignment operator*(Alignment a, Alignment b) {
  int64_t modulus = std::min({a.modulus * b.getDivisor(),
                              b.modulus * a.getDivisor(), kArenaAlignment});
  return {modulus, (a.remainder * b.remainder) & (modulus - 1)};
}

static Alignment getAffineAlignment(AffineExpr expr, unsigned numDims,
                                    ArrayRef<Alignment> operands) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return exactly(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return operands[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return operands[numDims + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Alignment lhs = getAffineAlignment(binary.getLHS(), numDims, operands),
            rhs = getAffineAlignment(binary.getRHS(), numDims, operands);
  if (expr.getKind() == AffineExprKind::Add)
    return lhs + rhs;
  return expr.getKind() == AffineExprKind::Mul ? lhs * rhs : Alignment();
}

static Alignment getIndexAlignment(OpFoldResult index, int depth = 8) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return exactly(*constant);
  auto value = cast<Value>(index);
  if (depth == 0)
    return {};
  auto of = [&](Value operand) {
    return getIndexAlignment(operand, depth - 1);
  };
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return of(loop.getLowerBound()) + of(loop.getStep()) * Alignment();
  if (auto apply = value.getDefiningOp<affine::AffineApplyOp>())
    return getAffineAlignment(apply.getAffineMap().getResult(0),
                              apply.getAffineMap().getNumDims(),
                              llvm::map_to_vector(apply.getOperands(), of));
  if (auto sum = value.getDefiningOp<arith::AddIOp>())
    return of(sum.getLhs()) + of(sum.getRhs());
  if (auto product = value.getDefiningOp<arith::MulIOp>())
    return of(product.getLhs()) * of(product.getRhs());
  return {};
}

Alignment rvp::getAlignment(Value buffer, unsigned xlen) {
  auto type = cast<MemRefType>(buffer.getType());
  Alignment element = exactly(getElementBytes(type.getElementType(), xlen));
  Alignment natural = element * Alignment();

  Value root = getRootBuffer(buffer);
  Alignment start = natural;
  if (auto view = root.getDefiningOp<memref::ViewOp>())
    start = getIndexAlignment(view.getByteShift());
  else if (getPort(root) ||
           isa_and_present<memref::AllocOp, memref::GetGlobalOp>(
               root.getDefiningOp()))
    start = exactly(0);

  int64_t offset = type.getStridesAndOffset().second;
  Operation *op = buffer.getDefiningOp();
  Alignment known = natural;
  if (ShapedType::isStatic(offset)) {
    known = start + exactly(offset) * element;
  } else if (auto cast = dyn_cast_if_present<memref::ReinterpretCastOp>(op)) {
    known = start + getIndexAlignment(cast.getMixedOffsets().front()) * element;
  } else if (auto part = dyn_cast_if_present<memref::SubViewOp>(op)) {
    known = getAlignment(part.getSource(), xlen);
    for (auto [index, stride] :
         llvm::zip_equal(part.getMixedOffsets(),
                         part.getSourceType().getStridesAndOffset().first))
      known = known + getIndexAlignment(index) * element *
                          (ShapedType::isStatic(stride) ? exactly(stride)
                                                        : Alignment());
  } else if (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                             memref::ExpandShapeOp>(op)) {
    known = getAlignment(op->getOperand(0), xlen);
  }
  return known.modulus < natural.modulus ? natural : known;
}
