//===- ConstantData.h - Fast access to constant tensors ---------*- C++ -*-===//
//
// Elements are passed as words: an integer, or the bits of a float, sign-
// extended to 64 bits. So `true` is -1 and the byte 0xff is -1.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_ANALYSIS_CONSTANTDATA_H
#define RVP_ANALYSIS_CONSTANTDATA_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "llvm/Support/Endian.h"

#include <optional>
#include <vector>

namespace rvp {

/// The bits of an integer, index or float type, or 0 if no word holds it.
unsigned getWordWidth(mlir::Type type);

/// Returns the word of a scalar constant.
std::optional<int64_t> getConstantWord(mlir::Value value);
mlir::TypedAttr getWordAttr(mlir::Type type, int64_t word);

/// Reads the elements of a constant tensor, in row-major order.
class ConstantReader {
public:
  /// Fails unless `value` is a dense constant whose elements are words.
  static std::optional<ConstantReader> get(mlir::Value value);

  int64_t operator[](int64_t index) const {
    using namespace llvm::support::endian;
    if (splat)
      index = 0;
    if (width == 1)
      return -((data[index / 8] >> (index % 8)) & 1);
    const char *element = data + index * (width / 8);
    switch (width) {
    case 8:
      return static_cast<int8_t>(*element);
    case 16:
      return static_cast<int16_t>(read16le(element));
    case 32:
      return static_cast<int32_t>(read32le(element));
    default:
      return static_cast<int64_t>(read64le(element));
    }
  }

  mlir::ShapedType getType() const { return type; }
  bool isSplat() const { return splat; }

private:
  explicit ConstantReader(mlir::DenseElementsAttr attr);

  mlir::ShapedType type;
  const char *data;
  unsigned width;
  bool splat;
};

/// Builds a constant tensor, which starts as zeros.
class ConstantWriter {
public:
  /// Whether elements of `type` can be read and written.
  static bool supports(mlir::Type type);

  explicit ConstantWriter(mlir::ShapedType type);

  void set(int64_t index, int64_t word) {
    if (elementBytes == 1) {
      data[index] = static_cast<char>(word);
      return;
    }
    for (unsigned byte = 0; byte < elementBytes; ++byte)
      data[index * elementBytes + byte] = static_cast<char>(word >> (8 * byte));
  }
  void fill(int64_t word);
  int64_t get(int64_t index) const;

  mlir::DenseElementsAttr finish() const;

private:
  mlir::ShapedType type;
  unsigned elementBytes;
  std::vector<char> data;
};

} // namespace rvp

#endif // RVP_ANALYSIS_CONSTANTDATA_H
