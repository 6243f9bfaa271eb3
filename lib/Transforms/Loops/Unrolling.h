//===- Unrolling.h - The cost model of a loop nest --------------*- C++ -*-===//

#ifndef RVP_LIB_TRANSFORMS_LOOPS_UNROLLING_H
#define RVP_LIB_TRANSFORMS_LOOPS_UNROLLING_H

#include "LoopNest.h"
#include "rvp/Dialect/RVP/Annotations.h"

namespace rvp {

/// Instructions run, and bytes of code.
struct Cost {
  double instructions = 0;
  double bytes = 0;
};

/// Returns roughly what one run of the body takes, loads and stores included.
Cost getBodyCost(const LoopNest &nest, const Target &target);

/// Returns the instructions that must be saved to be worth one byte of code.
/// A nest that `servesLayout` of a contraction has more loops and pointers than
/// it would on dense buffers, and spends code to be no slower for it.
double getBytePrice(const LoopNest &nest, const CodegenOptions &options,
                    bool servesLayout);

/// Orders and unrolls the loops of `nest`, and returns the instructions that it
/// then takes plus the price of its code. Parallel loops and reductions are
/// each unrolled from the innermost out, so at most one of each kind in part.
double chooseUnrolling(LoopNest &nest, const Target &target, double bytePrice);

} // namespace rvp

#endif // RVP_LIB_TRANSFORMS_LOOPS_UNROLLING_H
