//===- Index.h - Indices that may be known only at run time -----*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_COMMON_INDEX_H
#define RVP_LIB_IMPORT_COMMON_INDEX_H

#include "TensorBuilder.h"

namespace rvp::importer {

/// An integer as a constant distance from a value. Two with one base have a
/// known difference, which is what gives a slice from `i` to `i + 4` its size.
struct Index {
  /// A tensor of integers, or null for a constant.
  Value base;
  /// The element of `base`, in row-major order.
  int64_t position = 0;
  int64_t offset = 0;

  /// Follows an element of a tensor of integers back as far as it is only
  /// moved, or has constants added.
  static Index trace(Value tensor, int64_t position = 0);

  bool is(int64_t number) const { return !base && offset == number; }
  std::optional<int64_t> getDistanceFrom(const Index &other) const;

  /// Returns the value as an offset of a slice. If `axisSize` is given, a
  /// negative value counts from the end of the axis.
  mlir::OpFoldResult build(TensorBuilder &builder, int64_t axisSize = 0) const;
};

} // namespace rvp::importer

#endif // RVP_LIB_IMPORT_COMMON_INDEX_H
