//===- ModuleSymbols.cpp - New kernels and constants ----------------------===//

#include "ModuleSymbols.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"

using namespace mlir;
using namespace rvp;

func::FuncOp ModuleSymbols::createKernel(StringRef stem, size_t numPointers,
                                         BodyFn body) {
  MLIRContext *context = symbols.getOp()->getContext();
  ImplicitLocOpBuilder builder(UnknownLoc::get(context), context);
  SmallVector<Type> pointers(numPointers, builder.getType<PointerType>());
  auto kernel = func::FuncOp::create(builder, getName(stem),
                                     builder.getFunctionType(pointers, {}));
  kernel.setPrivate();
  setFlag(kernel, Flag::Kernel);
  symbols.insert(kernel);
  builder.setInsertionPointToStart(kernel.addEntryBlock());
  body(builder, kernel.getArguments());
  func::ReturnOp::create(builder);
  return kernel;
}

Value ModuleSymbols::createConstant(ImplicitLocOpBuilder &builder,
                                    StringRef stem, DenseElementsAttr value) {
  auto type =
      MemRefType::get(value.getType().getShape(), value.getElementType());
  StringAttr &name = constants[value];
  if (name)
    return memref::GetGlobalOp::create(builder, type, name.getValue());
  OpBuilder detached(builder.getContext());
  auto global =
      memref::GlobalOp::create(detached, builder.getLoc(), getName(stem),
                               builder.getStringAttr("private"), type, value,
                               /*constant=*/true, builder.getI64IntegerAttr(8));
  name = symbols.insert(global);
  return memref::GetGlobalOp::create(builder, type, name.getValue());
}
