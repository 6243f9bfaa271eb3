//===- Requantization.h - The epilogue of a quantised layer -----*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_NETWORK_REQUANTIZATION_H
#define RVP_LIB_TRANSFORMS_NETWORK_REQUANTIZATION_H

#include "rvp/Analysis/ConvValues.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// `clamp(requantize(acc + addend, multiplier, shift) + zeroPoint)`, cut to 8
/// or 16 bits.
struct Requantization {
  /// By channel. The shifts count from bit 0, as those of rvp.requantize do.
  llvm::SmallVector<int64_t> addends, multipliers, shifts;
  bool roundsTwice = false;
  int64_t zeroPoint = 0;
  /// By channel, added to the zero point. All are 0 where it rounds twice.
  llvm::SmallVector<int64_t> offsets;
  Interval clamp;
  /// The narrow value in the epilogue; what follows depends on it alone.
  mlir::Value result;

  /// Whether all negative sums give the same, so their rounding is moot.
  bool isRelu() const { return zeroPoint <= clamp.min; }
  /// The result for a sum that includes the addend.
  int64_t apply(size_t channel, int64_t sum) const;
};

std::optional<Requantization> matchRequantization(ConvOp op);

/// Moves what the epilogue first adds to each channel's sum into the bias.
void moveAddendsToBias(ConvOp op);

/// Builds an epilogue from constants that go by channel.
class EpilogueBuilder {
public:
  explicit EpilogueBuilder(ConvOp op);

  mlir::Value getSum() { return block->getArgument(0); }
  /// Returns a new parameter. With `mayBeImmediate`, a small value that is the
  /// same in all channels becomes a constant instead.
  mlir::Value add(llvm::ArrayRef<int64_t> values, bool mayBeImmediate = false);
  mlir::Value add(int64_t value, bool mayBeImmediate = false);
  /// Makes this the epilogue of the op.
  void finish(mlir::Value result);

  mlir::ImplicitLocOpBuilder builder;

private:
  ConvOp op;
  std::unique_ptr<mlir::Block> block;
  llvm::SmallVector<mlir::Attribute> parameters;
};

/// Builds `rule` as an i32 in the fewest instructions that are exact on `sums`,
/// the range of each channel. Returns null, having built nothing, if the
/// multipliers fit no such form. The clamp of `rule` must lie within that of a
/// signed or an unsigned value of its width.
mlir::Value buildPackedRequantization(EpilogueBuilder &epilogue,
                                      const Requantization &rule,
                                      llvm::ArrayRef<Interval> sums);
mlir::Value buildScalarRequantization(EpilogueBuilder &epilogue,
                                      const Requantization &rule,
                                      llvm::ArrayRef<Interval> sums,
                                      const Target &target);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_NETWORK_REQUANTIZATION_H
