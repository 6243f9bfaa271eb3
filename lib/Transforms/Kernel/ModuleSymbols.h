//===- ModuleSymbols.h - New kernels and constants --------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_KERNEL_MODULESYMBOLS_H
#define RVP_LIB_TRANSFORMS_KERNEL_MODULESYMBOLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace rvp {

/// Adds private symbols to a module, each named by a stem and a number.
class ModuleSymbols {
public:
  explicit ModuleSymbols(mlir::ModuleOp module) : symbols(module) {}

  using BodyFn =
      llvm::function_ref<void(mlir::ImplicitLocOpBuilder &, mlir::ValueRange)>;

  mlir::func::FuncOp createKernel(llvm::StringRef stem, size_t numPointers,
                                  BodyFn body);
  /// Returns the buffer of a global that holds `value`.
  mlir::Value createConstant(mlir::ImplicitLocOpBuilder &builder,
                             llvm::StringRef stem,
                             mlir::DenseElementsAttr value);

private:
  std::string getName(llvm::StringRef stem) {
    return (stem + "_" + llvm::Twine(counts[stem]++)).str();
  }

  mlir::SymbolTable symbols;
  llvm::StringMap<unsigned> counts;
  llvm::DenseMap<mlir::Attribute, mlir::StringAttr> constants;
};

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_KERNEL_MODULESYMBOLS_H
