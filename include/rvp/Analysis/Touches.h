//===- Touches.h - The bytes that an op reads and writes --------*- C++ -*-===//

#ifndef RVP_ANALYSIS_TOUCHES_H
#define RVP_ANALYSIS_TOUCHES_H

#include "rvp/Dialect/RVP/RVPOps.h"
#include "rvp/Dialect/RVP/WeightLayout.h"

namespace rvp {

/// An access to some of the bytes in a stretch of a buffer.
struct Touch {
  mlir::Value root;
  Span bytes;
  bool reads = false;
  bool writes = false;
  /// Whether it gives every byte of the stretch a new value.
  bool replaces = false;
};

/// Which run of an op is meant. By default, any.
struct Occasion {
  /// A turn of the `rvp.bands` round the op.
  BandsOp::Turn turn{};
  /// Only these `rows` of one loop of the op.
  std::optional<unsigned> loop = std::nullopt;
  Span rows{};
};

/// Returns what `op` and the ops in it touch, constants aside. What is not
/// known counts as all of a buffer.
llvm::SmallVector<Touch> getTouches(mlir::Operation *op,
                                    const Occasion &occasion = {});

/// Returns the bytes from the start of its root to the first element of `view`.
std::optional<int64_t> getByteOffset(mlir::Value view,
                                     const Occasion &occasion = {});

/// Returns the least stretch that holds both. An empty one adds nothing.
inline Span join(Span a, Span b) {
  if (a.size() <= 0 || b.size() <= 0)
    return a.size() <= 0 ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline Span intersect(Span a, Span b) {
  Span both{std::max(a.begin, b.begin), std::min(a.end, b.end)};
  return both.size() > 0 ? both : Span();
}

/// Returns the whole words of the arena that `bytes` lie in.
inline Span toWords(Span bytes) {
  return bytes.size() > 0 ? Span{bytes.begin & -8, (bytes.end + 7) & -8}
                          : Span();
}

} // namespace rvp

#endif // RVP_ANALYSIS_TOUCHES_H
