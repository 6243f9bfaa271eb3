//===- ConstantData.cpp - Fast access to constant tensors -----------------===//

#include "rvp/Analysis/ConstantData.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace rvp;

unsigned rvp::getWordWidth(Type type) {
  if (type.isIndex())
    return 64;
  if (!type.isIntOrFloat() || type.getIntOrFloatBitWidth() > 64)
    return 0;
  return type.getIntOrFloatBitWidth();
}

std::optional<int64_t> rvp::getConstantWord(Value value) {
  Attribute attr;
  if (!getWordWidth(value.getType()) || !matchPattern(value, m_Constant(&attr)))
    return std::nullopt;
  if (auto integer = dyn_cast<IntegerAttr>(attr))
    return integer.getValue().getSExtValue();
  if (auto real = dyn_cast<FloatAttr>(attr))
    return real.getValue().bitcastToAPInt().getSExtValue();
  return std::nullopt;
}

TypedAttr rvp::getWordAttr(Type type, int64_t word) {
  APInt bits = APInt(64, word).trunc(getWordWidth(type));
  if (auto real = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

ConstantReader::ConstantReader(DenseElementsAttr attr)
    : type(attr.getType()), data(attr.getRawData().data()),
      width(getWordWidth(attr.getElementType())), splat(attr.isSplat()) {}

std::optional<ConstantReader> ConstantReader::get(Value value) {
  DenseElementsAttr attr;
  if (!matchPattern(value, m_Constant(&attr)) || attr.empty() ||
      !ConstantWriter::supports(attr.getElementType()))
    return std::nullopt;
  return ConstantReader(attr);
}

bool ConstantWriter::supports(Type type) {
  return llvm::is_contained({1U, 8U, 16U, 32U, 64U}, getWordWidth(type));
}

ConstantWriter::ConstantWriter(ShapedType type)
    : type(type),
      elementBytes(llvm::divideCeil(getWordWidth(type.getElementType()), 8)),
      data(type.getNumElements() * elementBytes) {}

void ConstantWriter::fill(int64_t word) {
  for (int64_t index : llvm::seq(type.getNumElements()))
    set(index, word);
}

int64_t ConstantWriter::get(int64_t index) const {
  uint64_t bits = 0;
  for (unsigned byte = elementBytes; byte-- > 0;)
    bits = bits << 8 | static_cast<uint8_t>(data[index * elementBytes + byte]);
  return llvm::SignExtend64(bits, 8 * elementBytes);
}

DenseElementsAttr ConstantWriter::finish() const {
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, data);
  SmallVector<bool> bits(data.begin(), data.end());
  return DenseElementsAttr::get(type, bits);
}
