//===- RVPOps.cpp - The rvp dialect ---------------------------------------===//

#include "rvp/Dialect/RVP/RVPOps.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace rvp;

#include "rvp/Dialect/RVP/RVPDialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "rvp/Dialect/RVP/RVPTypes.cpp.inc"

#define GET_OP_CLASSES
#include "rvp/Dialect/RVP/RVPOps.cpp.inc"

void RVPDialect::initialize() {
  addTypes<PointerType>();
  addOperations<
#define GET_OP_LIST
#include "rvp/Dialect/RVP/RVPOps.cpp.inc"
      >();
}

static int64_t getBits(VectorType type) {
  return type.getNumElements() * type.getElementTypeBitWidth();
}

bool rvp::isRegisterVector(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector && vector.getElementType().isInteger() &&
         (getBits(vector) == 32 || getBits(vector) == 64);
}

OpFoldResult AdvanceOp::fold(FoldAdaptor) {
  return getBytes() == 0 ? OpFoldResult(getBase()) : OpFoldResult();
}

LogicalResult DotOp::verify() {
  VectorType lanes = getLhs().getType();
  if (getBits(lanes) != getBits(getType()))
    return emitOpError() << "needs operands as wide as its accumulator, but "
                         << lanes << " is not as wide as " << getType();
  if ((getLhsUnsigned() || getRhsUnsigned()) &&
      lanes.getElementTypeBitWidth() != 8)
    return emitOpError() << "takes only bytes as unsigned, but got " << lanes;
  return success();
}

LogicalResult CombineOp::verify() {
  if ((getWidth() != 16 && getWidth() != 32) ||
      2 * int64_t(getWidth()) > getBits(getType()))
    return emitOpError() << "needs halves of 16 or 32 bits of which two fit in "
                         << getType() << ", but got " << getWidth();
  return success();
}

LogicalResult LookupOp::verify() {
  ShapedType type = getTable().getType();
  if (type.getNumElements() != 256 || !type.getElementType().isInteger(8))
    return emitOpError() << "needs a table of 256 bytes, but got " << type;
  return success();
}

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

static LogicalResult verifyMap(ConvOp op, StringRef name, AffineMap map,
                               ShapedType type) {
  if (map.getNumDims() == 5 && map.getNumSymbols() == 0 &&
      map.getNumResults() == type.getRank())
    return success();
  return op.emitOpError() << "needs the " << name
                          << " map to take 5 coordinates to the dimensions of "
                          << type << ", but got " << AffineMapAttr::get(map);
}

static LogicalResult verifyWeights(ConvOp op) {
  if (bool(op.getFilter()) == op.getWeights().has_value() ||
      bool(op.getFilter()) != op.getFilterMap().has_value())
    return op.emitOpError("needs either weights, or a filter and its map");
  if (op.getFilter())
    return verifyMap(op, "filter", *op.getFilterMap(),
                     op.getFilter().getType());
  ShapedType type = op.getWeights()->getType();
  if (type.getShape() != op.getSizes().drop_front(3))
    return op.emitOpError()
           << "needs weights of the shape [G, O, KY, KX, C], but got " << type;
  return success();
}

LogicalResult ConvOp::verifyRegions() {
  if (failed(verifyMap(*this, "input", getInputMap(), getInput().getType())) ||
      failed(
          verifyMap(*this, "output", getOutputMap(), getOutput().getType())) ||
      failed(verifyWeights(*this)))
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
  if (!llvm::equal(argumentTypes, getBody()->getArgumentTypes()))
    return emitOpError("needs an epilogue that takes the types of the bias and "
                       "the parameters");

  Type element = getOutput().getType().getElementType();
  auto yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  if (!yield || yield.getValue().getType() != element)
    return emitOpError() << "needs an epilogue that yields " << element;
  return success();
}
