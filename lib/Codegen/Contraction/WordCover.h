//===- WordCover.h - The input words that an output needs -------*- C++ -*-===//

#ifndef RVP_LIB_CODEGEN_CONTRACTION_WORDCOVER_H
#define RVP_LIB_CODEGEN_CONTRACTION_WORDCOVER_H

#include "rvp/Codegen/Contraction/TileProgram.h"

namespace rvp {

/// A word of the input, at an even address, and the taps that it meets.
struct InputWord {
  int64_t address;
  WordTaps taps;
  /// Where its upper half is, if that does not follow the lower.
  std::optional<int64_t> upper = std::nullopt;
};

/// The part of a reduction that is in one stretch of straight-line code.
struct TapBox {
  Span rows, columns, depth;
};

/// Returns few words that hold every tap in `box` of the window whose first tap
/// is at `origin`. Weights are shifted and masked to fit the words, so no load
/// is misaligned. A word may start half-way through an aligned one where that
/// saves a dot, and with `alwaysShift` wherever its first tap does.
void coverTaps(const ConvProblem &problem, const Arithmetic &arithmetic,
               int64_t origin, const TapBox &box, bool alwaysShift,
               llvm::SmallVectorImpl<InputWord> &words);

/// Joins words of bytes that each use one half, so that a dot takes two taps
/// even where the channels lie side by side.
void pairHalves(llvm::SmallVectorImpl<InputWord> &words);

} // namespace rvp

#endif // RVP_LIB_CODEGEN_CONTRACTION_WORDCOVER_H
