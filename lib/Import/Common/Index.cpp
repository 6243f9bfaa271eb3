//===- Index.cpp - Indices that may be known only at run time -------------===//

#include "Index.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace rvp::importer;

static int64_t getElement(DenseElementsAttr values, int64_t position) {
  return std::clamp<int64_t>(values.getValues<APInt>()[position].getSExtValue(),
                             INT32_MIN, INT32_MAX);
}

/// Steps back over an elementwise sum or difference with a constant.
static bool skipSum(Index &index) {
  auto op = index.base.getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumDpsInputs() != 2 || op.getNumReductionLoops() != 0)
    return false;
  Block &body = *op.getBody();
  Operation *sum = body.getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(sum) ||
      !llvm::equal(sum->getOperands(), body.getArguments().drop_back()))
    return false;
  Value other = op.getInputs()[0], addend = op.getInputs()[1];
  if (isa<arith::AddIOp>(sum) && getConstant(other))
    std::swap(other, addend);
  DenseElementsAttr values = getConstant(addend);
  auto isWhole = [&](Value operand) {
    return countElements(getShape(operand)) ==
           countElements(getShape(index.base));
  };
  if (!values || !isWhole(other) || (!values.isSplat() && !isWhole(addend)))
    return false;
  int64_t amount = getElement(values, values.isSplat() ? 0 : index.position);
  index.offset += isa<arith::AddIOp>(sum) ? amount : -amount;
  index.base = other;
  return true;
}

static bool skipMove(Index &index) {
  if (auto reshape = index.base.getDefiningOp<tosa::ReshapeOp>()) {
    index.base = reshape.getInput1();
    return true;
  }
  if (auto concat = index.base.getDefiningOp<tosa::ConcatOp>();
      concat && concat.getAxis() == 0) {
    auto part = concat.getInput1().begin();
    while (index.position >= countElements(getShape(*part)))
      index.position -= countElements(getShape(*part++));
    index.base = *part;
    return true;
  }
  auto slice = index.base.getDefiningOp<tensor::ExtractSliceOp>();
  if (!slice || getRank(slice.getSource()) != 1 || slice.isDynamicOffset(0))
    return false;
  index.position =
      slice.getStaticOffset(0) + index.position * slice.getStaticStride(0);
  index.base = slice.getSource();
  return true;
}

Index Index::trace(Value tensor, int64_t position) {
  Index index{tensor, position};
  while (skipMove(index) || skipSum(index))
    continue;
  if (DenseElementsAttr values = getConstant(index.base))
    return {nullptr, 0, index.offset + getElement(values, index.position)};
  return index;
}

std::optional<int64_t> Index::getDistanceFrom(const Index &other) const {
  if (base != other.base || position != other.position)
    return std::nullopt;
  return offset - other.offset;
}

OpFoldResult Index::build(TensorBuilder &builder, int64_t axisSize) const {
  if (!base)
    return builder.getIndexAttr(offset < 0 ? offset + axisSize : offset);
  Scalar value = builder.getElement(base, position) + offset;
  if (axisSize != 0)
    value = select(value < 0, value + axisSize, value);
  return value.toIndex().getValue();
}
