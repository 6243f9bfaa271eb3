//===- ScalarCode.h - Building and pricing scalar bodies --------*- C++ -*-===//

#ifndef RVP_TRANSFORMS_UTILS_SCALARCODE_H
#define RVP_TRANSFORMS_UTILS_SCALARCODE_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace rvp {

/// Builds integer arithmetic, leaving out what does nothing.
class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, at its location.
  explicit ScalarBuilder(mlir::Operation *op,
                         mlir::OpBuilder::Listener *listener = nullptr)
      : ImplicitLocOpBuilder(op->getLoc(), op, listener) {}

  ScalarBuilder(mlir::Location loc, const mlir::OpBuilder &builder)
      : ImplicitLocOpBuilder(loc, builder) {}

  /// The low bits of `word`, as a constant of `type`.
  mlir::Value constant(mlir::Type type, int64_t word);
  /// Extends or truncates between integer and index types.
  mlir::Value convert(mlir::Value value, mlir::Type type,
                      bool isUnsigned = false);

  template <typename Op>
  mlir::Value apply(mlir::Value lhs, mlir::Value rhs) {
    return createOrFold<Op>(lhs, rhs);
  }
  template <typename Op>
  mlir::Value apply(mlir::Value lhs, int64_t rhs) {
    return apply<Op>(lhs, constant(lhs.getType(), rhs));
  }

  /// The high half of the signed product.
  mlir::Value multiplyHigh(mlir::Value lhs, mlir::Value rhs);
  mlir::Value clamp(mlir::Value value, int64_t min, int64_t max);
};

/// Erases the ops of `body` whose results nothing needs.
void eraseDeadOps(mlir::Block &body);

} // namespace rvp

#endif // RVP_TRANSFORMS_UTILS_SCALARCODE_H
