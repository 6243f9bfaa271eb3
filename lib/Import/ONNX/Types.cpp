//===- Types.cpp - Element types ------------------------------------------===//

#include "Types.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace rvp::onnx {

static constexpr StringLiteral kNames[] = {
    "undefined",      "float32",    "uint8",
    "int8",           "uint16",     "int16",
    "int32",          "int64",      "string",
    "bool",           "float16",    "float64",
    "uint32",         "uint64",     "complex64",
    "complex128",     "bfloat16",   "float8e4m3fn",
    "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
    "uint4",          "int4"};

static bool isNamed(int64_t number) {
  return number >= 0 && number < int64_t(std::size(kNames));
}

std::optional<ElementType> toElementType(int64_t number) {
  if (!isNamed(number) || !isIn(ElementType(number), kAny))
    return std::nullopt;
  return ElementType(number);
}

std::string explainUnsupportedType(int64_t number) {
  return "its type, " +
         (isNamed(number) ? kNames[number].str()
                          : "number " + std::to_string(number)) +
         ", is not supported; export it as float32 or integers";
}

std::string toString(ElementType type) { return kNames[int(type)].str(); }

std::string toString(TypeSet types) {
  SmallVector<StringRef> names;
  for (auto [number, name] : llvm::enumerate(kNames))
    if (isIn(ElementType(number), types))
      names.push_back(name);
  return llvm::join(names, ", ");
}

bool isUnsigned(ElementType type) {
  using T = ElementType;
  return isIn(type, toSet(T::UInt4, T::UInt8, T::UInt16, T::UInt32, T::Bool));
}

unsigned getStoredBits(ElementType type) {
  using T = ElementType;
  if (type == T::Bool)
    return 1;
  if (isIn(type, kBytes | kNibbles))
    return 8;
  if (isIn(type, toSet(T::Int16, T::UInt16, T::Half)))
    return 16;
  return isIn(type, toSet(T::Int64, T::Double)) ? 64 : 32;
}

Type getStoredType(MLIRContext *context, ElementType type) {
  mlir::Builder builder(context);
  switch (type) {
  case ElementType::Half:
    return builder.getF16Type();
  case ElementType::Float:
    return builder.getF32Type();
  case ElementType::Double:
    return builder.getF64Type();
  default:
    return builder.getIntegerType(getStoredBits(type));
  }
}

Interval getRange(ElementType type) {
  unsigned bits = isIn(type, kNibbles) ? 4 : getStoredBits(type);
  if (isUnsigned(type))
    return {0, int64_t(llvm::maxUIntN(bits))};
  return {llvm::minIntN(bits), llvm::maxIntN(bits)};
}

} // namespace rvp::onnx
