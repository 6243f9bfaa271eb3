//===- ContractionLoops.cpp - The loops of a sum, recut -------------------===//

#include "ContractionLoops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "rvp/Analysis/LinearForm.h"
#include "rvp/Transforms/Utils/Generics.h"
#include "rvp/Transforms/Utils/TensorOps.h"

using namespace mlir;
using namespace rvp;

constexpr size_t kMaxLoops = 16;
constexpr unsigned kMaxIndexDepth = 12;

ContractionLoops::ContractionLoops(linalg::GenericOp op, OpOperand *in,
                                   OpOperand *weights)
    : extents(op.getStaticLoopRanges()), source(in->get()),
      shape(op.getShape(in)), input(op.getMatchingIndexingMap(in)),
      filter(weights ? op.getMatchingIndexingMap(weights) : AffineMap()),
      output(op.getIndexingMapsArray().back()) {
  for (utils::IteratorType type : op.getIteratorTypesArray())
    isParallel.push_back(type == utils::IteratorType::parallel);
}

/// Returns `index` in terms of the loops of the generic round it, or null.
static AffineExpr getIndexExpr(Value index, unsigned depth = 0) {
  MLIRContext *context = index.getContext();
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant < 0 ? AffineExpr()
                         : getAffineConstantExpr(*constant, context);
  Operation *op = index.getDefiningOp();
  if (!op || depth == kMaxIndexDepth)
    return nullptr;
  if (auto loop = dyn_cast<linalg::IndexOp>(op))
    return getAffineDimExpr(loop.getDim(), context);
  SmallVector<AffineExpr> in;
  for (Value operand : op->getOperands())
    if (!in.emplace_back(getIndexExpr(operand, depth + 1)))
      return nullptr;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    unsigned numDims = apply.getMap().getNumDims();
    // Its result may be negative, which arith would divide in another way.
    if (depth > 0 &&
        !llvm::all_of(op->getUsers(),
                      llvm::IsaPred<affine::AffineApplyOp, tensor::ExtractOp>))
      return nullptr;
    return apply.getMap().getResult(0).replaceDimsAndSymbols(
        ArrayRef(in).take_front(numDims), ArrayRef(in).drop_front(numDims));
  }
  if (isa<arith::AddIOp>(op))
    return in[0] + in[1];
  if (in.size() != 2 || !isa<AffineConstantExpr>(in[1]) || in[1] == 0)
    return nullptr;
  if (isa<arith::MulIOp>(op))
    return in[0] * in[1];
  if (isa<arith::DivUIOp, arith::DivSIOp, arith::FloorDivSIOp>(op))
    return in[0].floorDiv(in[1]);
  return isa<arith::RemUIOp, arith::RemSIOp>(op) ? in[0] % in[1] : AffineExpr();
}

/// Returns where each element of the result of `op` is copied from, or null.
static Indexed getGathered(linalg::GenericOp op) {
  if (!isElementwise(op))
    return {};
  AffineMap loops = inversePermutation(op.getIndexingMapsArray().back());
  if (isGather(op))
    return {op.getInputs().front(),
            op.getIndexingMapsArray().front().compose(loops)};
  auto read = op.getBody()
                  ->getTerminator()
                  ->getOperand(0)
                  .getDefiningOp<tensor::ExtractOp>();
  if (!read || read->getBlock() != op.getBody() ||
      read.getTensor().getParentBlock() == op.getBody())
    return {};
  SmallVector<AffineExpr> results;
  for (Value index : read.getIndices())
    if (!results.emplace_back(getIndexExpr(index)))
      return {};
  return {read.getTensor(),
          AffineMap::get(op.getNumLoops(), 0, results, op.getContext())
              .compose(loops)};
}

bool ContractionLoops::skipGather() {
  MLIRContext *context = source.getContext();
  auto reshape = [&](Value to) {
    AffineExpr flat =
        mlir::linearize(context, input.getResults(), computeStrides(shape));
    source = to;
    shape.assign(getShapeOf(to).begin(), getShapeOf(to).end());
    input = AffineMap::get(extents.size(), 0,
                           delinearize(flat, computeStrides(shape)), context);
  };
  Value result = source;
  while (isReshape(result.getDefiningOp()))
    result = result.getDefiningOp()->getOperand(0);
  Indexed from = getGathered(result.getDefiningOp<linalg::GenericOp>());
  if (!from.value || from.map.isProjectedPermutation(true))
    return false;
  if (result != source)
    reshape(result);
  absorbed.push_back(result.getDefiningOp());
  source = from.value;
  shape.assign(getShapeOf(source).begin(), getShapeOf(source).end());
  input = from.map.compose(input);
  return true;
}

SmallVector<AffineExpr> ContractionLoops::getLoops() const {
  return llvm::to_vector(
      AffineMap::getMultiDimIdentityMap(extents.size(), source.getContext())
          .getResults());
}

void ContractionLoops::substitute(ArrayRef<AffineExpr> loops) {
  for (AffineMap *map : {&input, &filter, &output})
    if (*map)
      *map = map->replaceDimsAndSymbols(loops, {}, extents.size(), 0);
}

AffineExpr ContractionLoops::resolve(AffineExpr expr) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return expr;
  AffineExpr lhs = resolve(binary.getLHS());
  AffineExpr rhs = lhs ? resolve(binary.getRHS()) : lhs;
  if (!rhs)
    return nullptr;
  if (expr.getKind() == AffineExprKind::Add)
    return lhs + rhs;
  if (expr.getKind() == AffineExprKind::Mul)
    return lhs * rhs;
  std::optional<LinearForm> form = getLinearForm(lhs, extents.size());
  auto constant = dyn_cast<AffineConstantExpr>(rhs);
  if (!form || !constant || constant.getValue() < 1 ||
      expr.getKind() == AffineExprKind::CeilDiv)
    return nullptr;

  // Terms are either multiples of the divisor, or together stay below it.
  int64_t divisor = constant.getValue();
  int64_t most = llvm::mod(form->offset, divisor);
  SmallVector<AffineExpr> loops = getLoops();
  AffineExpr rest = getAffineConstantExpr(most, expr.getContext());
  AffineExpr quotient =
      getAffineConstantExpr((form->offset - most) / divisor, expr.getContext());
  for (auto [loop, stride] : llvm::enumerate(form->strides)) {
    int64_t extent = extents[loop];
    if (stride < 0)
      return nullptr;
    if (stride % divisor == 0 || extent == 1) {
      quotient = quotient + loops[loop] * (stride / divisor);
      continue;
    }
    if (int64_t inner = divisor / stride;
        divisor % stride == 0 && extent > inner && extent % inner == 0) {
      extents[loop] /= inner;
      extents.push_back(inner);
      isParallel.push_back(bool(isParallel[loop]));
      loops[loop] = loops[loop] * inner + getLoops().back();
      substitute(loops);
      return nullptr;
    }
    rest = rest + loops[loop] * stride;
    most += stride * (extent - 1);
  }
  if (most >= divisor)
    return nullptr;
  return expr.getKind() == AffineExprKind::Mod ? rest : quotient;
}

bool ContractionLoops::linearize() {
  for (size_t before = 0; before != extents.size() && before < kMaxLoops;) {
    before = extents.size();
    SmallVector<AffineExpr> results;
    for (AffineExpr expr : llvm::to_vector(input.getResults()))
      if (!results.emplace_back(resolve(expr)))
        break;
    if (results.empty() || results.back()) {
      input = AffineMap::get(extents.size(), 0, results, source.getContext());
      return true;
    }
  }
  return false;
}

bool ContractionLoops::mergeLastReductions() {
  size_t rank = shape.size();
  if (rank < 2)
    return false;
  AffineExpr last =
      input.getResult(rank - 2) * shape.back() + input.getResult(rank - 1);
  std::optional<LinearForm> form = getLinearForm(last, extents.size());
  if (!form)
    return false;
  SmallVector<size_t> pair;
  for (auto [loop, stride] : llvm::enumerate(form->strides))
    if (stride && !isParallel[loop] && extents[loop] > 1)
      pair.push_back(loop);
  if (pair.size() != 2)
    return false;
  size_t outer = pair[0], inner = pair[1];
  if (form->strides[outer] < form->strides[inner])
    std::swap(outer, inner);
  AffineMap leading = input.dropResults({int64_t(rank - 2), int64_t(rank - 1)});
  if (form->strides[outer] != form->strides[inner] * extents[inner] ||
      leading.isFunctionOfDim(outer) || leading.isFunctionOfDim(inner))
    return false;

  SmallVector<AffineExpr> loops = getLoops();
  AffineExpr merged = loops[inner];
  loops[outer] = getAffineConstantExpr(0, source.getContext());
  AffineMap flat = leading.insertResult(last.replaceDims(loops), rank - 2);
  loops[outer] = merged.floorDiv(extents[inner]);
  loops[inner] = merged % extents[inner];
  substitute(loops);
  input = flat;
  extents[inner] *= std::exchange(extents[outer], 1);
  shape[rank - 2] *= shape.pop_back_val();
  return true;
}
