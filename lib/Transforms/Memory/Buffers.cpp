//===- Buffers.cpp - Queries on buffers and their views -------------------===//

#include "rvp/Transforms/Memory/Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Dialect/RVP/RVPOps.h"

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

int64_t rvp::getElementBytes(Type type, unsigned xlen) {
  unsigned bits = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : xlen;
  return static_cast<int64_t>(llvm::PowerOf2Ceil(llvm::divideCeil(bits, 8)));
}

int64_t rvp::getBufferBytes(ShapedType type, unsigned xlen) {
  return type.getNumElements() * getElementBytes(type.getElementType(), xlen);
}

/// Whether the result of `op` points into its first operand.
static bool isView(Operation *op) {
  if (isa<memref::ViewOp>(op))
    return false;
  return isa<ViewLikeOpInterface, AddressOp, AdvanceOp, IndexOp>(op);
}

Value rvp::getRootBuffer(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (!isView(op))
      break;
    value = op->getOperand(0);
  }
  return value;
}

SmallVector<OpOperand *> rvp::getAccesses(Value buffer) {
  SmallVector<OpOperand *> accesses;
  SmallVector<Value> views{buffer};
  while (!views.empty()) {
    for (OpOperand &use : views.pop_back_val().getUses()) {
      if (isView(use.getOwner()))
        llvm::append_range(views, use.getOwner()->getResults());
      else
        accesses.push_back(&use);
    }
  }
  return accesses;
}

bool rvp::mayWrite(OpOperand &access) {
  Operation *op = access.getOwner();
  if (auto destination = dyn_cast<DestinationStyleOpInterface>(op))
    return destination.isDpsInit(&access);
  if (auto copy = dyn_cast<memref::CopyOp>(op))
    return &access == &copy.getTargetMutable();
  return !isa<memref::LoadOp, LoadOp>(op);
}

Value rvp::getResultBuffer(Operation *op) {
  if (auto destination = dyn_cast<DestinationStyleOpInterface>(op))
    return destination.getNumDpsInits() ? destination.getDpsInits().front()
                                        : Value();
  // A kernel takes the address of its result second.
  if (isa<func::CallOp>(op) && op->getNumOperands() >= 2)
    if (auto address = op->getOperand(1).getDefiningOp<AddressOp>())
      return address.getBuffer();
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

Operation *rvp::getMainOp(ArrayRef<Operation *> ops) {
  Operation *main = nullptr;
  bool computes = false;
  auto isMainResult = [&](Value operand) {
    return getRootBuffer(operand) == getRootBuffer(getResultBuffer(main));
  };
  for (Operation *op : ops)
    if (getResultBuffer(op) &&
        (!isDataMovement(op) || !computes ||
         llvm::any_of(cast<linalg::LinalgOp>(op).getDpsInputs(),
                      isMainResult))) {
      main = op;
      computes |= !isDataMovement(op);
    }
  return main;
}

std::optional<LinearForm> rvp::getAccessForm(linalg::LinalgOp op,
                                             OpOperand &operand) {
  auto type = dyn_cast<MemRefType>(operand.get().getType());
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!type || failed(type.getStridesAndOffset(strides, offset)) ||
      ShapedType::isDynamic(offset) || ShapedType::isDynamicShape(strides))
    return std::nullopt;
  std::optional<LinearForm> form =
      getLinearForm(op.getMatchingIndexingMap(&operand), strides);
  if (!form)
    return std::nullopt;
  form->offset += offset;
  // A loop of one iteration has no stride to speak of.
  for (auto [stride, extent] :
       llvm::zip_equal(form->strides, op.getStaticLoopRanges()))
    if (extent == 1)
      stride = 0;
  return form;
}

linalg::GenericOp rvp::createCopy(OpBuilder &builder, Location loc,
                                  Value source, Value target) {
  unsigned rank = cast<ShapedType>(target.getType()).getRank();
  AffineMap identity = builder.getMultiDimIdentityMap(rank);
  AffineMap sourceMap =
      isa<ShapedType>(source.getType()) ? identity : identity.getSubMap({});
  return linalg::GenericOp::create(
      builder, loc, source, target, ArrayRef{sourceMap, identity},
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [](OpBuilder &body, Location loc, ValueRange args) {
        linalg::YieldOp::create(body, loc, args.front());
      });
}
