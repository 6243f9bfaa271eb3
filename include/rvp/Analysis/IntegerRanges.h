//===- IntegerRanges.h - Proved bounds of scalars in bodies -----*- C++ -*-===//

#ifndef RVP_ANALYSIS_INTEGERRANGES_H
#define RVP_ANALYSIS_INTEGERRANGES_H

#include "mlir/IR/Value.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "rvp/Analysis/Interval.h"
#include "llvm/ADT/DenseMap.h"

namespace rvp {

/// Bounds the integers in the body of a linalg.generic or an rvp.conv, on
/// demand. It follows operands to constants and to the generics that compute
/// them, and bounds a sum by the number of its terms.
///
/// Answers are cached, so an object must not outlive an erased op.
class IntegerRanges {
public:
  /// `value` is an integer or index of at most 64 bits, or a tensor of them.
  Interval get(mlir::Value value);

private:
  mlir::ConstantIntRanges lookup(mlir::Value value);
  std::optional<mlir::ConstantIntRanges> infer(mlir::Value value);
  std::optional<Interval> inferInduction(mlir::LoopLikeOpInterface loop,
                                         mlir::Value variable);
  std::optional<Interval> inferArgument(mlir::BlockArgument argument);
  std::optional<Interval> inferTensor(mlir::Value tensor);

  llvm::DenseMap<mlir::Value, mlir::ConstantIntRanges> known;
  unsigned depth = 0;
};

/// Returns the values of the integer `value` that its users tell apart. Where
/// it is only offset and clamped, all from `max` up act as `max`, and likewise
/// `min`. `range` must hold every value, so that no offset overflows.
Interval getObservedInterval(mlir::Value value, Interval range);

} // namespace rvp

#endif // RVP_ANALYSIS_INTEGERRANGES_H
