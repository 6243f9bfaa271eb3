//===- Shape.h - Sizes of tensors, and their limits -------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_COMMON_SHAPE_H
#define RVP_LIB_IMPORT_COMMON_SHAPE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace rvp::importer {

using Shape = llvm::SmallVector<int64_t>;

/// Returns the number of elements, or INT64_MAX if that overflows.
int64_t countElements(llvm::ArrayRef<int64_t> shape);

/// Returns the limit that a tensor passes, or an empty string.
std::string checkLimits(llvm::ArrayRef<int64_t> shape, unsigned bitWidth);

std::string toString(llvm::ArrayRef<int64_t> shape);

} // namespace rvp::importer

#endif // RVP_LIB_IMPORT_COMMON_SHAPE_H
