//===- WordCover.cpp - The input words that an output needs ---------------===//

#include "WordCover.h"

#include "llvm/ADT/STLExtras.h"

using namespace rvp;
using llvm::ArrayRef;
using llvm::SmallVectorImpl;

namespace {
struct Tap {
  int64_t address;
  int32_t index;
};
} // namespace

/// Starts each word at the first tap that is left, rounded down to `alignment`.
static void coverGreedily(ArrayRef<Tap> taps, int64_t elementBytes,
                          int64_t wordBytes, int64_t alignment,
                          bool alwaysShift, SmallVectorImpl<InputWord> &words) {
  while (!taps.empty()) {
    InputWord word{taps.front().address & -alignment, {-1, -1, -1, -1}};
    ArrayRef<Tap> covered = taps.take_while(
        [&](Tap tap) { return tap.address < word.address + wordBytes; });
    int64_t aligned = word.address & -wordBytes;
    if (!alwaysShift && covered.back().address < aligned + wordBytes)
      word.address = aligned;
    for (Tap tap : covered)
      word.taps[(tap.address - word.address) / elementBytes] = tap.index;
    words.push_back(word);
    taps = taps.drop_front(covered.size());
  }
}

void rvp::coverTaps(const ConvProblem &problem, const Arithmetic &arithmetic,
                    int64_t origin, const TapBox &box, bool alwaysShift,
                    SmallVectorImpl<InputWord> &words) {
  const AxisValues &strides = problem.inputStrides;
  llvm::SmallVector<Tap, 256> taps;
  for (int64_t y = box.rows.begin; y < box.rows.end; ++y) {
    for (int64_t x = box.columns.begin; x < box.columns.end; ++x) {
      int64_t pixel = origin + y * problem.rows.dilation * strides[kRow] +
                      x * problem.columns.dilation * strides[kColumn];
      int64_t index = (y * problem.columns.taps + x) * problem.depth;
      for (int64_t c = box.depth.begin; c < box.depth.end; ++c)
        taps.push_back({pixel + c * strides[kChannel], int32_t(index + c)});
    }
  }
  auto byAddress = [](Tap a, Tap b) { return a.address < b.address; };
  if (!llvm::is_sorted(taps, byAddress))
    llvm::sort(taps, byAddress);

  words.clear();
  if (!arithmetic.isPacked) {
    for (Tap tap : taps)
      words.push_back({tap.address, {tap.index, -1, -1, -1}});
    return;
  }
  coverGreedily(taps, problem.inputBytes, 4, 2, alwaysShift, words);
  if (alwaysShift || llvm::all_of(words, [](const InputWord &w) {
        return w.address % 4 == 0;
      }))
    return;
  llvm::SmallVector<InputWord, 64> aligned;
  coverGreedily(taps, problem.inputBytes, 4, 4, false, aligned);
  if (aligned.size() <= words.size())
    words = aligned;
}

void rvp::pairHalves(SmallVectorImpl<InputWord> &words) {
  std::optional<size_t> open;
  size_t kept = 0;
  for (InputWord word : words) {
    bool usesLow = word.taps[0] >= 0 || word.taps[1] >= 0,
         usesHigh = word.taps[2] >= 0 || word.taps[3] >= 0;
    if (usesLow == usesHigh || word.address % 4 != 0) {
      words[kept++] = word;
    } else if (!open) {
      open = kept;
      words[kept++] = word;
    } else {
      InputWord &first = words[*std::exchange(open, std::nullopt)];
      size_t own = first.taps[0] >= 0 || first.taps[1] >= 0 ? 0 : 2,
             other = usesLow ? 0 : 2;
      first = {first.address + int64_t(own),
               {first.taps[own], first.taps[own + 1], word.taps[other],
                word.taps[other + 1]},
               word.address + int64_t(other)};
    }
  }
  words.truncate(kept);
}
