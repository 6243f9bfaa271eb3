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
  registerAttributes();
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
  if (type.getNumElements() == 0 || !type.getElementType().isInteger(8))
    return emitOpError() << "needs a table of bytes, but got " << type;
  return success();
}
