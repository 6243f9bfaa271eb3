//===- ConvOp.cpp - The contraction ---------------------------------------===//

#include "mlir/Analysis/FlatLinearValueConstraints.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

void ConvOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : (*this)->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (isDpsInit(&operand))
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  }
}

/// Checks that `map` is linear, and takes all of `sizes` into `type`.
static LogicalResult verifyMap(ConvOp op, StringRef name, AffineMap map,
                               ArrayRef<int64_t> sizes, ShapedType type) {
  if (map.getNumDims() != 5 || map.getNumSymbols() != 0 ||
      map.getNumResults() != type.getRank())
    return op.emitOpError()
           << "needs the " << name
           << " map to take 5 coordinates to the dimensions of " << type
           << ", but got " << AffineMapAttr::get(map);
  for (auto [expr, extent] :
       llvm::zip_equal(map.getResults(), type.getShape())) {
    SmallVector<int64_t> terms;
    if (failed(getFlattenedAffineExpr(expr, 5, 0, &terms)) || terms.size() != 6)
      return op.emitOpError() << "needs a linear " << name << " map, but got "
                              << AffineMapAttr::get(map);
    auto least = double(terms.back()), most = least;
    for (auto [factor, size] : llvm::zip(terms, sizes))
      (factor < 0 ? least : most) += double(factor) * double(size - 1);
    if (least < 0 || most >= double(extent))
      return op.emitOpError()
             << "reaches outside its " << name << ", " << type << ", to index "
             << int64_t(std::clamp(least < 0 ? least : most, -1e18, 1e18));
  }
  return success();
}

static bool isByteOrHalfword(ShapedType type) {
  return type.getElementType().isInteger(8) ||
         type.getElementType().isInteger(16);
}

static LogicalResult verifyTypes(ConvOp op) {
  ShapedType input = op.getInput().getType();
  ShapedType weights =
      op.getFilter() ? op.getFilter().getType() : op.getWeights()->getType();
  if (!isByteOrHalfword(input) || !isByteOrHalfword(weights))
    return op.emitOpError() << "multiplies 8- or 16-bit integers, but got "
                            << input << " and " << weights;
  Type sum = op.getBias().getElementType();
  if (!sum.isInteger(32) && !sum.isInteger(64))
    return op.emitOpError() << "sums in i32 or i64, but its bias is " << sum;
  for (int64_t zeroPoint : {op.getInputZeroPoint(), op.getFilterZeroPoint()})
    if (!llvm::isInt<20>(zeroPoint))
      return op.emitOpError()
             << "needs zero points of up to 20 bits, but got " << zeroPoint;
  if (!op.hasPureTensorSemantics() && !op.hasPureBufferSemantics())
    return op.emitOpError("takes either tensors or buffers");
  return success();
}

static LogicalResult verifyPlan(ConvOp op, TilePlanAttr plan) {
  ArrayRef<int64_t> sizes = op.getSizes();
  if (plan.getGroups() > sizes[3] || plan.getChannels() > sizes[4] ||
      plan.getDepthChunk() > sizes[7] ||
      (plan.getGroups() > 1 && plan.getChannels() != sizes[4]))
    return op.emitOpError() << "has " << sizes[3] << " groups of " << sizes[4]
                            << " channels of depth " << sizes[7]
                            << ", which do not fit " << plan;
  return success();
}

static LogicalResult verifyWeights(ConvOp op) {
  if (bool(op.getFilter()) == op.getWeights().has_value() ||
      bool(op.getFilter()) != op.getFilterMap().has_value())
    return op.emitOpError("needs either weights, or a filter and its map");
  if (op.getFilter())
    return verifyMap(op, "filter", *op.getFilterMap(),
                     op.getSizes().drop_front(3), op.getFilter().getType());
  ShapedType type = op.getWeights()->getType();
  if (!isa<DenseIntElementsAttr>(*op.getWeights()) ||
      type.getShape() != op.getSizes().drop_front(3))
    return op.emitOpError()
           << "needs weights of the shape [G, O, KY, KX, C], but got " << type;
  return success();
}

LogicalResult ConvOp::verifyRegions() {
  ArrayRef<int64_t> sizes = getSizes();
  if (failed(verifyMap(
          *this, "input", getInputMap(),
          {sizes[0], getInputSize()[0], getInputSize()[1], sizes[3], sizes[7]},
          getInput().getType())) ||
      failed(verifyMap(*this, "output", getOutputMap(), sizes.take_front(5),
                       getOutput().getType())) ||
      failed(verifyWeights(*this)) || failed(verifyTypes(*this)) ||
      (getPlan() && failed(verifyPlan(*this, getPlanAttr()))))
    return failure();

  SmallVector<Attribute> perChannel{getBias()};
  llvm::append_range(perChannel, getParameters());
  SmallVector<Type> argumentTypes;
  for (Attribute attr : perChannel) {
    auto values = dyn_cast<DenseIntElementsAttr>(attr);
    if (!values || values.getNumElements() != getNumChannels())
      return emitOpError() << "needs one integer for each of its "
                           << getNumChannels() << " channels, but got " << attr;
    argumentTypes.push_back(values.getElementType());
  }
  if (getOthers().size() != size_t(bool(getFilterMap())) + bool(getSideMap()))
    return emitOpError("needs an operand for each of its maps");
  if (Buffer side = getSide()) {
    if (failed(verifyMap(*this, "side", *getSideMap(), sizes.take_front(5),
                         side.getType())))
      return failure();
    if (!llvm::is_contained({8U, 16U, 32U},
                            side.getType().getElementTypeBitWidth()) ||
        !side.getType().getElementType().isInteger())
      return emitOpError()
             << "needs integers of up to 32 bits as its side input, but got "
             << side.getType();
    argumentTypes.push_back(side.getType().getElementType());
  }
  if (!llvm::equal(argumentTypes, getBody()->getArgumentTypes()))
    return emitOpError("needs an epilogue that takes the types of the bias and "
                       "the parameters");

  Type element = getOutput().getType().getElementType();
  auto yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  if (!yield || yield.getValues().getTypes() != TypeRange(element))
    return emitOpError() << "needs an epilogue that yields " << element;
  return success();
}
