//===- Expansion.h - Narrow weights, in flash and back ----------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_KERNEL_EXPANSION_H
#define RVP_LIB_TRANSFORMS_KERNEL_EXPANSION_H

#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "rvp/Dialect/RVP/WeightLayout.h"

#include <vector>

namespace rvp {

/// Returns the tables of `layout` as its storage has them, given them whole.
std::vector<char> compress(const WeightLayout &layout,
                           llvm::ArrayRef<char> whole);

/// Builds the loop that undoes that for one entry of `table`.
void buildExpansion(mlir::ImplicitLocOpBuilder &builder,
                    const WeightTable &table, Storage storage, bool packed,
                    mlir::Value stored, mlir::Value scratch);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_KERNEL_EXPANSION_H
