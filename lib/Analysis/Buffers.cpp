//===- Buffers.cpp - Queries on buffers and their views -------------------===//

#include "rvp/Analysis/Buffers.h"

using namespace mlir;
using namespace rvp;

func::FuncOp rvp::getEntryFunction(ModuleOp module) {
  SmallVector<func::FuncOp> entries;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      entries.push_back(function);
  if (entries.size() != 1) {
    emitError(module.getLoc(), "expected one public function, but found ")
        << entries.size();
    return {};
  }
  if (!entries.front().getBody().hasOneBlock()) {
    emitError(
        entries.front().getLoc(),
        "unstructured control flow is not supported; use the scf dialect");
    return {};
  }
  return entries.front();
}

PortAttr rvp::getPort(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto function = argument ? dyn_cast_if_present<func::FuncOp>(
                                 argument.getOwner()->getParentOp())
                           : nullptr;
  return function ? function.getArgAttrOfType<PortAttr>(argument.getArgNumber(),
                                                        PortAttr::name)
                  : nullptr;
}

int64_t rvp::getElementBytes(Type type, unsigned xlen) {
  unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : xlen;
  return static_cast<int64_t>(llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8)));
}

int64_t rvp::getBufferBytes(ShapedType type, unsigned xlen) {
  return type.getNumElements() * getElementBytes(type.getElementType(), xlen);
}

Value rvp::getResultBuffer(Operation *op) {
  if (auto destination = dyn_cast<DestinationStyleOpInterface>(op))
    return destination.getNumDpsInits() ? destination.getDpsInits().front()
                                        : Value();
  return {};
}

bool rvp::isDataMovement(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  return linalgOp && llvm::all_of(linalgOp.getBlock()->without_terminator(),
                                  llvm::IsaPred<arith::ConstantOp>);
}

Value rvp::getYieldedScalar(linalg::LinalgOp op) {
  Value value = op.getBlock()->getTerminator()->getOperand(0);
  if (value.getParentBlock() != op.getBlock())
    return value;
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && op.isScalar(op.getMatchingOpOperand(argument)))
    return op.getMatchingOpOperand(argument)->get();
  return {};
}
