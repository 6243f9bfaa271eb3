//===- Alignment.h - What is known of an address ----------------*- C++ -*-===//

#ifndef RVP_ANALYSIS_ALIGNMENT_H
#define RVP_ANALYSIS_ALIGNMENT_H

#include "mlir/IR/Value.h"

namespace rvp {

/// Every buffer of the arena, and every constant, starts at a multiple of this.
constexpr int64_t kArenaAlignment = 8;

/// A number that leaves `remainder` when it is divided by `modulus`, a power of
/// two of up to `kArenaAlignment`.
struct Alignment {
  /// The largest power of two that is known to divide it.
  int64_t getDivisor() const {
    return remainder == 0 ? modulus : remainder & -remainder;
  }

  int64_t modulus = 1;
  int64_t remainder = 0;
};

/// Returns what is known of the address of a buffer's first element, also where
/// its offset is computed at run time.
Alignment getAlignment(mlir::Value buffer, unsigned xlen);

} // namespace rvp

#endif // RVP_ANALYSIS_ALIGNMENT_H
