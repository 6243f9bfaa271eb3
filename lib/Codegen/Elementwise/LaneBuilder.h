//===- LaneBuilder.h - A scalar body on the lanes of a word -----*- C++ -*-===//

#ifndef RVP_LIB_CODEGEN_ELEMENTWISE_LANEBUILDER_H
#define RVP_LIB_CODEGEN_ELEMENTWISE_LANEBUILDER_H

#include "mlir/IR/IRMapping.h"
#include "rvp/Analysis/IntegerRanges.h"
#include "rvp/Conversion/RegisterOps.h"

namespace rvp {

/// Returns `scalar` in each lane of `word`, an integer or a vector.
mlir::Value splat(mlir::OpBuilder &builder, mlir::Location loc,
                  mlir::Value scalar, mlir::Type word);

/// Rebuilds a scalar body on lanes as narrow as its elements. Bodies widen
/// those to compute, so this has to prove that the narrow result is the same.
/// Any function returns null where it finds no way, and takes null likewise.
class LaneBuilder {
public:
  LaneBuilder(mlir::Block &scalar, const mlir::ImplicitLocOpBuilder &builder,
              mlir::Type word, unsigned bits, const Target &target)
      : scalar(scalar), b(builder), word(word), bits(bits), target(target) {}

  /// `wide` has the low bits of `value` in each lane, or is the same scalar.
  void bind(mlir::Value value, mlir::Value wide);

  /// Returns the low bits of `value` in each lane.
  mlir::Value getWrapped(mlir::Value value);
  /// The same, but first looks for one instruction that computes all of it.
  mlir::Value getResult(mlir::Value value);
  /// Adds `term` of all lanes to `sums`. `isBounded` if no sum can overflow.
  mlir::Value addUp(mlir::Value sums, mlir::Value term, bool isBounded);
  /// Whether `addUp` wants one scalar for `term`, and not one for each word.
  bool hasOneSum(mlir::Value term);

  mlir::Value emit(LaneOp kind, mlir::ValueRange operands, int64_t amount = 0);
  mlir::Value constant(int64_t lane);
  template <typename OpTy>
  mlir::Value apply(mlir::Value lhs, mlir::Value rhs) {
    return lhs && rhs ? b.createOrFold<OpTy>(lhs, rhs) : mlir::Value();
  }

  /// The op that had no form on lanes.
  mlir::Operation *obstacle = nullptr;

private:
  /// Whether lanes hold numbers as unsigned; nothing if they cannot hold them.
  using Sign = std::optional<bool>;
  Sign getSign(mlir::ValueRange values, bool readsUnsigned = false);
  bool fits(mlir::Value value, bool isUnsigned);
  /// Returns the op of `value`, if that is too wide for two lanes to overflow.
  template <typename OpTy>
  OpTy getExact(mlir::Value value);

  mlir::Value build(mlir::Operation *op);
  mlir::Value buildExtension(mlir::Operation *op);
  mlir::Value buildExtremum(mlir::Operation *op);
  mlir::Value buildAbs(mlir::Value value);
  mlir::Value buildProduct(mlir::Value lhs, mlir::Value rhs);
  /// `value >> amount`, for the signed number that `value` is.
  mlir::Value buildShift(mlir::Value value, int64_t amount);
  mlir::Value buildFixedProduct(mlir::Value value, int64_t amount,
                                bool saturates);
  /// Returns `value` clamped to the range of a lane.
  mlir::Value getSaturated(mlir::Value value, bool isUnsigned);
  mlir::Value buildSaturated(mlir::Operation *op, bool isUnsigned);
  /// Returns all ones in each lane where `condition` holds, or with `isInverse`
  /// where it does not.
  mlir::Value getMask(mlir::Value condition, bool isInverse = false);
  mlir::Value buildMask(mlir::Value condition, bool isInverse);
  mlir::Value select(mlir::Value condition, mlir::Value lhs, mlir::Value rhs);
  mlir::Value extremum(bool isMin, bool isUnsigned, mlir::Value lhs,
                       mlir::Value rhs);
  mlir::Value absDiff(mlir::Value lhs, mlir::Value rhs, bool isUnsigned);
  mlir::Value getUniform(mlir::Value value);
  /// Returns the two bytes of which `value` is the function `kind`, if it is.
  /// It `isWhole` if the bits above a lane count too.
  llvm::SmallVector<mlir::Value, 2> matchBytes(mlir::Value value, LaneOp kind,
                                               bool isWhole);

  mlir::Block &scalar;
  mlir::ImplicitLocOpBuilder b;
  mlir::Type word;
  unsigned bits;
  const Target &target;
  llvm::DenseMap<mlir::Value, mlir::Value> lanes;
  std::array<llvm::DenseMap<mlir::Value, mlir::Value>, 2> saturated, masks;
  IntegerRanges ranges;
  /// Values that are the same in every lane.
  mlir::IRMapping uniform;
  llvm::DenseSet<mlir::Value> varying;
};

} // namespace rvp

#endif // RVP_LIB_CODEGEN_ELEMENTWISE_LANEBUILDER_H
