//===- Types.h - Element types ----------------------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_TYPES_H
#define RVP_LIB_IMPORT_ONNX_TYPES_H

#include "mlir/IR/Types.h"
#include "rvp/Analysis/Interval.h"

#include <string>

namespace rvp::onnx {

/// The types that are read, with the numbers that files give them.
enum class ElementType : uint8_t {
  Float = 1,
  UInt8 = 2,
  Int8 = 3,
  UInt16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Half = 10,
  Double = 11,
  UInt32 = 12,
  UInt4 = 21,
  Int4 = 22,
};

using TypeSet = uint32_t;

template <typename... Types>
constexpr TypeSet toSet(Types... types) {
  return ((TypeSet(1) << unsigned(types)) | ...);
}

constexpr TypeSet kReal = toSet(ElementType::Float, ElementType::Double);
constexpr TypeSet kFloats = kReal | toSet(ElementType::Half);
constexpr TypeSet kBytes = toSet(ElementType::Int8, ElementType::UInt8);
constexpr TypeSet kNibbles = toSet(ElementType::Int4, ElementType::UInt4);
constexpr TypeSet kQuantized =
    kBytes | kNibbles | toSet(ElementType::Int16, ElementType::UInt16);
constexpr TypeSet kIndex = toSet(ElementType::Int32, ElementType::Int64);
constexpr TypeSet kIntegers =
    (kQuantized & ~kNibbles) | kIndex | toSet(ElementType::UInt32);
constexpr TypeSet kNumbers = kReal | kIntegers;
constexpr TypeSet kBool = toSet(ElementType::Bool);
constexpr TypeSet kAny = kFloats | kIntegers | kNibbles | kBool;

constexpr bool isIn(ElementType type, TypeSet set) { return toSet(type) & set; }

std::optional<ElementType> toElementType(int64_t number);
/// Says that the type with this number is not read, and what to do.
std::string explainUnsupportedType(int64_t number);
std::string toString(ElementType type);
std::string toString(TypeSet types);

bool isUnsigned(ElementType type);
/// The bits that an element takes in the program, where int4 is a byte.
unsigned getStoredBits(ElementType type);
mlir::Type getStoredType(mlir::MLIRContext *context, ElementType type);
/// The values of an integer type.
Interval getRange(ElementType type);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_TYPES_H
