//===- Unrolling.h - The cost model of a loop nest --------------*- C++ -*-===//

#ifndef RVP_CODEGEN_ELEMENTWISE_UNROLLING_H
#define RVP_CODEGEN_ELEMENTWISE_UNROLLING_H

#include "rvp/Analysis/OpCost.h"
#include "rvp/Codegen/Elementwise/LoopNest.h"

namespace rvp {

/// Returns roughly what one run of the body takes, loads and stores included.
Cost getBodyCost(const LoopNest &nest, const CodegenOptions &options);

/// Returns the instructions that must be saved to be worth one byte of code,
/// in each of `runs` runs.
/// A nest that `servesLayout` of a contraction has more loops and pointers than
/// it would on dense buffers, and spends code to be no slower for it.
double getBytePrice(const LoopNest &nest, const CodegenOptions &options,
                    bool servesLayout, double runs);

/// Orders and unrolls the loops of `nest`, and returns the instructions that it
/// then takes plus the price of its code. Parallel loops and reductions are
/// each unrolled from the innermost out, so at most one of each kind in part.
double chooseUnrolling(LoopNest &nest, const CodegenOptions &options,
                       double bytePrice);

} // namespace rvp

#endif // RVP_CODEGEN_ELEMENTWISE_UNROLLING_H
