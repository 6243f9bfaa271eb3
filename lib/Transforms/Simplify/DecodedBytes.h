//===- DecodedBytes.h - Floats that stand for bytes -------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_SIMPLIFY_DECODEDBYTES_H
#define RVP_LIB_TRANSFORMS_SIMPLIFY_DECODEDBYTES_H

#include "mlir/IR/PatternMatch.h"

#include <array>
#include <optional>

namespace rvp {

/// The f32 that each byte, read as unsigned, stands for.
using ByteMeanings = std::array<float, 256>;

/// Succeeds if `floats` come from one function of bytes, and since then were
/// only moved, padded, joined or pooled by maximum.
std::optional<ByteMeanings> traceBytes(mlir::Value floats);

/// Does the same to the bytes themselves, for `consumer` to read. `meanings`
/// are what `traceBytes` gave.
mlir::Value buildBytes(mlir::RewriterBase &rewriter, mlir::Value floats,
                       const ByteMeanings &meanings, mlir::Operation *consumer);

/// Returns the value of every element of an f32 tensor that is filled.
std::optional<float> getFillValue(mlir::Value tensor);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_SIMPLIFY_DECODEDBYTES_H
