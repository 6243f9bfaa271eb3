//===- Limits.h - The largest models that are read --------------*- C++ -*-===//

#ifndef RVP_IMPORT_LIMITS_H
#define RVP_IMPORT_LIMITS_H

#include <cstdint>

namespace rvp {

/// docs/limits.md lists these. Each is far above what a microcontroller holds.
constexpr int64_t kMaxModelFileBytes = int64_t(512) << 20;
constexpr int64_t kMaxModelTensorBytes = int64_t(256) << 20;
constexpr int64_t kMaxModelRank = 8;
/// Counted after subgraphs are inlined, and after the loops that cannot stay
/// loops are unrolled.
constexpr int64_t kMaxModelOperators = 20000;
constexpr int64_t kMaxModelTensors = 200000;
/// Of brackets in MLIR text, and of TFLite subgraphs that call one another.
constexpr int64_t kMaxModelNesting = 100;

} // namespace rvp

#endif // RVP_IMPORT_LIMITS_H
