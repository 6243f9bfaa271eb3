//===- PlacePointers.cpp - Keeps every access within reach ----------------===//
//
// A load or store reaches 2 KB each way from its pointer. A kernel has three
// pointers and no copies of them, so they move whenever an access is out of
// reach, to the place that serves the most of those that follow.
//
//===----------------------------------------------------------------------===//

#include "rvp/Transforms/Contraction/TileProgram.h"

#include "llvm/ADT/STLExtras.h"

using namespace rvp;
using llvm::ArrayRef;

constexpr int64_t kReachBack = 2048;
constexpr int64_t kReachForward = 2047;

/// Returns the place nearest to `at` from which `pointer` reaches the longest
/// run of its next accesses in `steps`, if there are any.
static std::optional<int64_t> findPlace(ArrayRef<Step> steps, PointerId pointer,
                                        int64_t at) {
  std::optional<Span> places;
  for (const Step &step : steps) {
    if (!step.accessesMemory() || step.pointer != pointer)
      continue;
    Span reach{step.address - kReachForward, step.address + kReachBack};
    if (places)
      reach = {std::max(reach.begin, places->begin),
               std::min(reach.end, places->end)};
    if (reach.begin > reach.end)
      break;
    places = reach;
  }
  if (!places)
    return std::nullopt;
  return std::clamp(at, places->begin, places->end);
}

static std::optional<int64_t> findFirstPlace(const Nest &nest,
                                             PointerId pointer, int64_t at) {
  std::optional<int64_t> place = findPlace(nest.steps, pointer, at);
  for (const Nest &child : nest.children)
    if (!place)
      place = findFirstPlace(child, pointer, at);
  return place;
}

namespace {
class PointerPlacer {
public:
  explicit PointerPlacer(int64_t inputStart) : at{inputStart, 0, 0} {}

  void place(Nest &nest) {
    if (nest.trips == 1)
      return placeBody(nest);

    Nest loop = std::exchange(nest, {});
    for (PointerId pointer : {kInput, kOutput, kConstants})
      if (std::optional<int64_t> first =
              findFirstPlace(loop, pointer, at[pointer]))
        moveTo(pointer, *first, nest.steps);
    std::array<int64_t, kNumPointers> entry = at;
    placeBody(loop);

    std::vector<Step> &latch = loop.children.emplace_back().steps;
    for (PointerId pointer : {kInput, kOutput, kConstants}) {
      int64_t stride = loop.strides[pointer];
      moveTo(pointer, entry[pointer] + stride, latch);
      at[pointer] = entry[pointer] + loop.trips * stride;
      int64_t counted = loop.strides[loop.counter];
      if (stride != 0 && (counted == 0 || std::abs(stride) < std::abs(counted)))
        loop.counter = pointer;
    }
    nest.children.push_back(std::move(loop));
  }

private:
  void moveTo(PointerId pointer, int64_t place, std::vector<Step> &steps) {
    if (place == at[pointer])
      return;
    steps.push_back({Step::Move, pointer});
    steps.back().address = place - std::exchange(at[pointer], place);
  }

  void placeBody(Nest &nest) {
    std::vector<Step> steps = std::exchange(nest.steps, {});
    nest.steps.reserve(steps.size() + 8);
    for (auto [index, step] : llvm::enumerate(steps)) {
      if (step.accessesMemory()) {
        int64_t &here = at[step.pointer];
        if (step.address < here - kReachBack ||
            step.address > here + kReachForward)
          moveTo(
              step.pointer,
              *findPlace(ArrayRef(steps).drop_front(index), step.pointer, here),
              nest.steps);
        step.address -= here;
      }
      nest.steps.push_back(std::move(step));
    }
    for (Nest &child : nest.children)
      place(child);
  }

  /// The address that each pointer holds in the first trip of all loops.
  std::array<int64_t, kNumPointers> at;
};
} // namespace

void rvp::placePointers(const ConvProblem &problem, TileProgram &program) {
  PointerPlacer placer(problem.inputAlignment);
  for (Nest &nest : program.nests)
    placer.place(nest);
}
