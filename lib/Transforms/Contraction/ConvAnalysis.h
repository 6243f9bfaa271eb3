//===- ConvAnalysis.h - Facts about an rvp.conv -----------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_CONTRACTION_CONVANALYSIS_H
#define RVP_LIB_TRANSFORMS_CONTRACTION_CONVANALYSIS_H

#include "rvp/Dialect/RVP/Annotations.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Transforms/Contraction/ConvProblem.h"
#include "rvp/Transforms/Graph/Interval.h"

namespace rvp {

/// The constant weights of an op, less their zero point.
class ConvWeights {
public:
  explicit ConvWeights(ConvOp op);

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

/// Returns the leading ops of the epilogue that can run on all lanes at once.
/// The rest need only the result of the last of them.
llvm::SmallVector<mlir::Operation *> getRegisterStage(ConvOp op);

/// Returns all of the op's problem but for its strides.
ConvProblem describeConv(ConvOp op, const CodegenOptions &options);

/// Where the elements of a buffer lie.
struct Layout {
  /// In elements.
  llvm::SmallVector<int64_t, 4> strides;
  /// The first element's place in a buffer aligned to 8 bytes, if known.
  std::optional<int64_t> offset;
  /// Whether a register's worth of bytes after the buffer may be read.
  bool hasSlack = false;

  static Layout of(mlir::Value buffer);
};

/// Returns the bytes by which each coordinate of `map` moves in a buffer, and
/// in `offset` the bytes to the origin.
AxisValues getByteStrides(mlir::AffineMap map, mlir::ShapedType type,
                          const Layout &layout, int64_t *offset = nullptr);

/// Completes `problem` with the layouts of the input and the output of `op`.
ConvProblem withLayouts(ConvProblem problem, ConvOp op, const Layout &input,
                        const Layout &output);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_CONTRACTION_CONVANALYSIS_H
