//===- KernelOps.cpp - Loops, launches and packed weights -----------------===//

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Dialect/RVP/WeightLayout.h"

using namespace mlir;
using namespace rvp;

LogicalResult LoopOp::verifyRegions() {
  if (getPointers().empty() || getPointers().size() != getSteps().size())
    return emitOpError() << "needs pointers and a step for each, but got "
                         << getPointers().size() << " and "
                         << getSteps().size();
  if (!llvm::equal(getOperandTypes(), getBody()->getArgumentTypes()) ||
      !llvm::equal(getOperandTypes(), getResultTypes()))
    return emitOpError("needs its operands' types as arguments and as results");
  auto yield = dyn_cast<YieldOp>(getBody()->getTerminator());
  if (!yield || !llvm::equal(yield.getOperandTypes(), getInits().getTypes()))
    return emitOpError("needs a body that yields the types that it carries");
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto kernel = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getKernelAttr());
  if (!kernel || kernel.getNumResults() != 0 ||
      kernel.getNumArguments() != getNumOperands() ||
      getOffsets().size() != getNumOperands() ||
      !llvm::all_of(kernel.getArgumentTypes(), llvm::IsaPred<PointerType>))
    return emitOpError() << "needs " << getNumOperands() << " offsets, and "
                         << getKernelAttr()
                         << " to be a function of as many pointers";
  return success();
}

template <typename OpTy>
static LogicalResult verifyPacking(OpTy op, MemRefType buffer) {
  WeightLayout layout = WeightLayout::get(op.getLayout());
  if (buffer.getDimSize(0) != layout.getBytes())
    return op.emitOpError() << "has a layout of " << layout.getBytes()
                            << " bytes, but a " << buffer;
  int64_t channels = layout.filter[0] * layout.filter[1];
  auto isByChannel = [&](Attribute attr) {
    auto values = dyn_cast<DenseIntElementsAttr>(attr);
    return values && values.getNumElements() == channels;
  };
  if (!isByChannel(op.getBias()) ||
      !llvm::all_of(op.getParameters(), isByChannel))
    return op.emitOpError() << "needs a bias and parameters for each of its "
                            << channels << " channels";
  for (const WeightTable &table : layout.tables)
    for (const WeightSlot &slot : table.slots)
      if (slot.kind == SlotKind::Parameter &&
          size_t(slot.index) >= op.getParameters().size())
        return op.emitOpError() << "has no parameter " << slot.index;
  return success();
}

LogicalResult PackedWeightsOp::verify() {
  ShapedType type = getWeights().getType();
  if (!isa<DenseIntElementsAttr>(getWeights()) ||
      type.getShape() != getLayout().getFilter() ||
      !llvm::is_contained({8U, 16U}, type.getElementTypeBitWidth()))
    return emitOpError() << "needs 8- or 16-bit weights in the shape of its "
                            "layout's filter, but got "
                         << type;
  return verifyPacking(*this, getType());
}

LogicalResult PackFilterOp::verify() {
  if (getFilterMap().getNumDims() != 5 ||
      getFilterMap().getNumResults() != getFilter().getType().getRank())
    return emitOpError()
           << "needs a map from 5 coordinates to the dimensions of "
           << getFilter().getType();
  return verifyPacking(*this, getBuffer().getType());
}
