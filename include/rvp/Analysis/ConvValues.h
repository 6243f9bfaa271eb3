//===- ConvValues.h - Weights and sums of a contraction ---------*- C++ -*-===//

#ifndef RVP_ANALYSIS_CONVVALUES_H
#define RVP_ANALYSIS_CONVVALUES_H

#include "rvp/Analysis/Interval.h"
#include "rvp/Dialect/RVP/RVPOps.h"

namespace rvp {

/// The constant weights of an op, less their zero point.
class ConvWeights {
public:
  explicit ConvWeights(ConvOp op);
  ConvWeights(mlir::ElementsAttr weights, int64_t zeroPoint);

  /// `tap` is an index into [KY, KX, C].
  int64_t get(int64_t channel, int64_t tap) const;
  int64_t getNumTaps() const { return numTaps; }
  bool isUniform() const { return splat; }
  Interval getRange() const;

private:
  llvm::ArrayRef<char> data;
  int64_t numTaps;
  int64_t zeroPoint;
  unsigned bytes;
  bool splat;
};

/// Returns the elements of a bias or a parameter.
llvm::SmallVector<int64_t> getChannelValues(mlir::Attribute attr);
mlir::DenseIntElementsAttr getChannelAttr(mlir::Type type,
                                          llvm::ArrayRef<int64_t> values);

/// Returns what a weight less its zero point can be.
Interval getFilterRange(ConvOp op);

/// Returns what each channel's accumulator can come to, if it did not wrap.
llvm::SmallVector<Interval> getAccumulatorRanges(ConvOp op);

/// Whether no partial sum can leave 32 bits, in whatever order it is taken.
bool hasBoundedSums(ConvOp op);

} // namespace rvp

#endif // RVP_ANALYSIS_CONVVALUES_H
