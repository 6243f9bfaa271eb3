//===- Refusals.h - One error for all that cannot be compiled ---*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LEGALIZE_REFUSALS_H
#define RVP_LIB_TRANSFORMS_LEGALIZE_REFUSALS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

#include <map>
#include <string>

namespace rvp {

/// Collects the first cause for each layer, so that a user learns of all of
/// them at once.
class Refusals {
public:
  explicit Refusals(mlir::func::FuncOp function) : function(function) {}

  /// Refuses the layer that `op` is in. `cause` ends with the remedy.
  void add(mlir::Operation *op, const llvm::Twine &cause);
  void add(std::string subject, const llvm::Twine &cause);

  /// Emits the error and fails, if anything was refused.
  mlir::LogicalResult report() const;

private:
  mlir::func::FuncOp function;
  llvm::MapVector<std::string, std::string, std::map<std::string, unsigned>>
      causes;
};

/// Adds whatever in `function` has an op, a type or a size that the pipeline
/// cannot compile.
void checkSupported(mlir::func::FuncOp function, Refusals &refusals);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LEGALIZE_REFUSALS_H
