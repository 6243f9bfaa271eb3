//===- FloatBits.h - Exact float functions in integer code ------*- C++ -*-===//

#ifndef RVP_LIB_CONVERSION_LOWERTOLLVM_FLOATBITS_H
#define RVP_LIB_CONVERSION_LOWERTOLLVM_FLOATBITS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace rvp {

enum class Rounding : uint8_t { TowardZero, Down, Up, HalfAway };

/// Builds functions of `f32` or `f64` from integer ops on their bits. Results
/// are those of IEEE 754, but for the payload of a NaN.
class FloatBits {
public:
  FloatBits(mlir::OpBuilder &builder, mlir::Location loc, mlir::FloatType type);

  mlir::Value roundToInteger(mlir::Value x, Rounding rounding);
  mlir::Value squareRoot(mlir::Value x);
  /// As `fmod`: the result has the sign of `x`.
  mlir::Value remainder(mlir::Value x, mlir::Value y);
  /// With `keepsNaN` one NaN operand gives NaN, and otherwise the other one.
  mlir::Value extremum(mlir::Value x, mlir::Value y, bool isMax, bool keepsNaN);

  /// These two are for `f32` alone.
  mlir::Value fromHalf(mlir::Value half);
  mlir::Value toHalf(mlir::Value x);

private:
  /// An integer as wide as the float, with C's operators. `>>` shifts zeros in
  /// and comparisons are signed.
  class Word;
  /// A magnitude as `significand * 2^(exponent - bias - fractionBits)`, with
  /// the leading one of the significand at `fractionBits`.
  struct Unpacked;

  Word word(int64_t value);
  Word bitsOf(mlir::Value x);
  mlir::Value floatOf(Word bits);
  Unpacked unpack(Word magnitude);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  mlir::FloatType type;
  int64_t width, fractionBits, bias;
  /// Patterns of bits: all but the sign, the lowest of the exponent, infinity,
  /// and a quiet NaN.
  int64_t magnitudeMask, hiddenBit, infinity, nan;
};

} // namespace rvp

#endif // RVP_LIB_CONVERSION_LOWERTOLLVM_FLOATBITS_H
