//===- PointerMoves.h - Where a kernel's pointer has to move ----*- C++ -*-===//
//
// A load or store reaches 2 KB each way from its pointer. A kernel has no
// registers for copies of its pointers, so each moves whenever an access is out
// of reach, to the place that serves the most of those that follow.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_CODEGEN_CONTRACTION_POINTERMOVES_H
#define RVP_CODEGEN_CONTRACTION_POINTERMOVES_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>

namespace rvp {

/// One thing that happens to a pointer, in the order of the code.
struct PointerUse {
  enum Kind : uint8_t { Access, LoopBegin, LoopEnd };

  Kind kind;
  /// For an access, its address in the first trip of all loops, which becomes
  /// its offset from the pointer. For the start of a loop, the step of a trip.
  int64_t bytes = 0;
  int64_t trips = 1;
  /// The result: by how much the pointer moves just before.
  int64_t move = 0;
};

/// Plans the moves of a pointer that starts at `start`.
void planMoves(llvm::MutableArrayRef<PointerUse> uses, int64_t start = 0);

/// Returns which pointer a loop compares with its end, which is nearest if the
/// step is shortest. If none moves, returns the number of steps.
size_t chooseCounter(llvm::ArrayRef<int64_t> steps);

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_POINTERMOVES_H
