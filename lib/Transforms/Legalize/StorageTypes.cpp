//===- StorageTypes.cpp - Dense constants and plain integers --------------===//

#include "PrepareEntry.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Transforms/Utils/TensorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;
using llvm::formatv;

static Type getStorageType(Type type) {
  auto quantized = dyn_cast<quant::QuantizedType>(type);
  if (!quantized)
    return type;
  return IntegerType::get(
      type.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

/// Returns the blob of `resource` as a dense attribute, or null and a `cause`.
static DenseElementsAttr loadResource(DenseResourceElementsAttr resource,
                                      std::string &cause) {
  StringRef key = resource.getRawHandle().getKey();
  AsmResourceBlob *blob = resource.getRawHandle().getBlob();
  if (!blob) {
    cause = formatv("the resource '{0}' has no data in the file; export the "
                    "model without eliding its constants",
                    key);
    return nullptr;
  }
  ShapedType type = resource.getType();
  type = type.clone(getStorageType(type.getElementType()));
  ArrayRef<char> data = blob->getData();
  if (type.hasStaticShape() && type.getElementType().isIntOrFloat()) {
    size_t count = 1;
    for (size_t size : type.getShape())
      count = llvm::SaturatingMultiply(count, size);
    unsigned width = type.getElementTypeBitWidth();
    if (width == 1 && data.size() == count)
      return DenseElementsAttr::get(
          type, SmallVector<bool>(data.begin(), data.end()));
    size_t elementBytes = llvm::divideCeil(width, 8);
    if (width > 1 &&
        data.size() == llvm::SaturatingMultiply(count, elementBytes))
      return DenseElementsAttr::getFromRawBuffer(type, data);
  }
  cause = formatv("the resource '{0}' has {1} bytes, which is not the size of "
                  "{2}; export the model again",
                  key, data.size(), type);
  return nullptr;
}

void rvp::makeConstantsDense(ModuleOp module, Refusals &refusals) {
  module.walk([&](Operation *op) {
    if (!op->hasTrait<OpTrait::ConstantLike>() && op->getParentOp() != module)
      return;
    for (NamedAttribute attr : op->getAttrDictionary()) {
      if (!isa<ElementsAttr>(attr.getValue()) ||
          isa<DenseElementsAttr>(attr.getValue()))
        continue;
      std::string cause = "the constant is not dense; write out its elements";
      DenseElementsAttr dense;
      if (auto resource = dyn_cast<DenseResourceElementsAttr>(attr.getValue()))
        dense = loadResource(resource, cause);
      if (dense)
        op->setAttr(attr.getName(), dense);
      else
        refusals.add(op, cause);
    }
  });
}

/// Moves into attributes what the type of an argument or result says beyond its
/// bits. Names are taken from the attributes that exporters write.
static DictionaryAttr describeEdge(Type type, DictionaryAttr given) {
  Builder builder(type.getContext());
  NamedAttrList attrs(given);
  Type element = getElementTypeOrSelf(type);
  if (getStorageType(element).isUnsignedInteger())
    attrs.set(kUnsignedAttr, builder.getUnitAttr());
  if (auto uniform = dyn_cast<quant::UniformQuantizedType>(element)) {
    attrs.set(kScaleAttr, builder.getF64FloatAttr(uniform.getScale()));
    attrs.set(kZeroPointAttr,
              builder.getI64IntegerAttr(uniform.getZeroPoint()));
  }
  for (StringRef key : {"ml_program.identifier", "tf_saved_model.index_path"}) {
    Attribute name = attrs.erase(key);
    if (auto path = dyn_cast_if_present<ArrayAttr>(name); path && !path.empty())
      name = path[0];
    if (isa_and_present<StringAttr>(name) && !attrs.get(kNameAttr))
      attrs.set(kNameAttr, name);
  }
  return attrs.getDictionary(type.getContext());
}

void rvp::stripQuantizedTypes(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    function.setArgAttrs(index,
                         describeEdge(type, function.getArgAttrDict(index)));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    function.setResultAttrs(
        index, describeEdge(type, function.getResultAttrDict(index)));
  convertElementTypes(function, getStorageType);
  function.walk([](quant::StorageCastOp cast) {
    OpBuilder builder(cast);
    cast->replaceAllUsesWith(UnrealizedConversionCastOp::create(
        builder, cast.getLoc(), cast.getType(), cast.getInput()));
    cast.erase();
  });
}
