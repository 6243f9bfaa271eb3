//===- Windows.h - Nests whose rows start at one place in a word -*- C++ -*-==//

#ifndef RVP_CODEGEN_ELEMENTWISE_WINDOWS_H
#define RVP_CODEGEN_ELEMENTWISE_WINDOWS_H

#include "rvp/Codegen/Elementwise/LoopNest.h"

namespace rvp {

/// Returns `nest` with its reductions written out in the body, if they are
/// short. Each tap then has an access, and so a place in a word, of its own.
std::optional<LoopNest> unrollWindow(const LoopNest &nest);

/// Returns nests that each take every n-th iteration of `loop`, so that it
/// moves all accesses by whole words of `bytes`; or none if it does already.
/// That changes the order of a reduction.
llvm::SmallVector<LoopNest, 3> interleaveRows(const LoopNest &nest, size_t loop,
                                              int64_t bytes);

} // namespace rvp

#endif // RVP_CODEGEN_ELEMENTWISE_WINDOWS_H
