//===- Suppression.h - Greedy non-maximum suppression -----------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_SUPPRESSION_H
#define RVP_LIB_IMPORT_TFLITE_SUPPRESSION_H

#include "ScalarLoops.h"

namespace rvp::tflite {

/// Picks the candidate with the best score, the earliest of equal ones, and
/// drops those that overlap it, until `limit` are picked or none is left.
struct Suppression {
  struct Result {
    /// A vector of `limit` int32, with zeros after the boxes that were picked.
    Value indices;
    Scalar count;
  };

  Result build(TensorBuilder &builder) const;

  /// A matrix with the least y and x, then the greatest, of each box.
  Value boxes;
  int64_t limit;
  /// Takes the index of a box.
  llvm::function_ref<Scalar(Scalar)> getScore;
  /// Takes a score.
  llvm::function_ref<Scalar(Scalar)> isCandidate;
  /// Takes the ratio of two boxes' intersection to their union.
  llvm::function_ref<Scalar(Scalar)> isOverlap;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_SUPPRESSION_H
