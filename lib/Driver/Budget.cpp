//===- Budget.cpp - Searches for code that fits ---------------------------===//

#include "rvp/Driver/Budget.h"

#include "rvp/Support/Error.h"
#include "rvp/Support/Text.h"
#include "llvm/ADT/StringSwitch.h"

#include <numeric>

using namespace llvm;
using namespace rvp;

Expected<int64_t> rvp::parseByteCount(StringRef text) {
  constexpr double kMaxBytes = 1e15;
  std::string lower = text.trim().lower();
  StringRef rest = lower;
  double bytes = 0;
  uint64_t integer = 0;
  if (rest.consume_front("0x")) {
    if (!rest.getAsInteger(16, integer))
      bytes = static_cast<double>(integer);
  } else {
    StringRef number = rest.take_front(rest.find_first_not_of("0123456789."));
    double unit = StringSwitch<double>(rest.drop_front(number.size()).ltrim())
                      .Cases({"", "b"}, 1)
                      .Cases({"k", "kb", "kib"}, 1 << 10)
                      .Cases({"m", "mb", "mib"}, 1 << 20)
                      .Cases({"g", "gb", "gib"}, 1 << 30)
                      .Default(0);
    // A fraction of a byte is more likely a separator of thousands.
    if (number.getAsDouble(bytes) || (unit == 1 && number.contains('.')))
      bytes = 0;
    bytes *= unit;
  }
  if (bytes < 1 || bytes > kMaxBytes)
    return makeError("'{0}' is not a size: give bytes above 0, as in 65536, "
                     "64K or 1M",
                     text);
  return static_cast<int64_t>(bytes);
}

/// Returns by how much `model` passes each part of `budget`, or 0.
static Footprint getExcess(const CompiledModel &model, Footprint budget) {
  auto over = [](int64_t bytes, int64_t limit) {
    return limit ? std::max<int64_t>(bytes - limit, 0) : 0;
  };
  return {over(model.getFlashBytes(), budget.flash),
          over(model.getRamBytes(), budget.ram)};
}

/// Lists the regions with the most bytes.
static void printLargest(raw_ostream &os, const CompiledModel &model,
                         function_ref<int64_t(size_t)> getBytes) {
  constexpr size_t kShown = 3;
  std::vector<size_t> order(model.program.regions.size());
  std::iota(order.begin(), order.end(), 0);
  sort(order, [&](size_t a, size_t b) {
    return std::pair(getBytes(b), a) < std::pair(getBytes(a), b);
  });
  order.resize(std::min(order.size(), kShown));
  for (size_t index : order) {
    const RegionInfo &region = model.program.regions[index];
    os << formatv("\n    {0} bytes: '{1}' ({2})", getBytes(index),
                  makePrintable(region.name), makePrintable(region.op));
  }
}

static Error explainMiss(const CompiledModel &model, Footprint budget) {
  const std::vector<RegionInfo> &regions = model.program.regions;
  Footprint excess = getExcess(model, budget);
  std::string text = "the model does not fit";
  raw_string_ostream os(text);
  if (excess.flash) {
    os << formatv("\n  --max-flash={0}: the least that would fit is {1} bytes "
                  "(code {2}, constants {3}). The largest layers:",
                  budget.flash, model.getFlashBytes(), model.textBytes,
                  model.rodataBytes);
    printLargest(os, model, [&](size_t index) {
      return model.regionCodeBytes[index] + regions[index].weightBytes;
    });
  }
  if (excess.ram) {
    os << formatv("\n  --max-ram={0}: the least that would fit is {1} bytes "
                  "(arena {2}, stack {3}). The layers that set the peak:",
                  budget.ram, model.getRamBytes(), model.program.arenaBytes,
                  model.stackBytes);
    printLargest(os, model,
                 [&](size_t index) { return regions[index].liveBytes; });
  }
  return createStringError(text);
}

static bool fits(const CompiledModel &model, Footprint budget) {
  Footprint excess = getExcess(model, budget);
  return !excess.flash && !excess.ram;
}

/// The cost model keeps a margin, so near a limit it may give up speed that
/// would have fitted. Returns the code without a budget in that case.
static Expected<Compilation> recoverSpeed(Compilation steered, Footprint budget,
                                          CompileOnce compileOnce) {
  const CompiledModel &model = steered.model;
  auto isNear = [](int64_t limit, int64_t bytes, int64_t margin) {
    return limit && limit - bytes < margin;
  };
  if (!isNear(budget.flash, model.getFlashBytes(), model.textBytes * 2 / 3) &&
      !isNear(budget.ram, model.getRamBytes(), model.getRamBytes() / 3))
    return steered;
  Expected<Compilation> unsteered = compileOnce({}, Optimize::Speed);
  if (!unsteered)
    return unsteered;
  // The cost model spends bytes only on speed.
  Footprint extra = getExcess(model, {unsteered->model.getFlashBytes(),
                                      unsteered->model.getRamBytes()});
  if (fits(unsteered->model, budget) && !extra.flash && !extra.ram)
    return unsteered;
  return steered;
}

Expected<Compilation> rvp::compileWithin(Footprint budget, Optimize optimize,
                                         CompileOnce compileOnce) {
  constexpr int kTries = 4;
  Footprint goal = budget;
  for (int round = 0; round < kTries; ++round) {
    Expected<Compilation> result = compileOnce(goal, optimize);
    if (!result)
      return result;
    if (fits(result->model, budget)) {
      if (round != 0 || optimize != Optimize::Speed)
        return result;
      return recoverSpeed(std::move(*result), budget, compileOnce);
    }
    // Plain loops have no cost model to steer.
    if (optimize == Optimize::None)
      return explainMiss(result->model, budget);
    // A cost model that was far inside its goal needs a longer step to move.
    auto tighten = [&](int64_t &bytes, int64_t over, int64_t margin) {
      if (over)
        bytes = std::max<int64_t>(bytes - ((over + margin) << round), 1);
      return over && bytes == 1;
    };
    Footprint excess = getExcess(result->model, budget);
    bool spent =
        tighten(goal.flash, excess.flash, result->model.textBytes / 64);
    spent |= tighten(goal.ram, excess.ram, 16);
    if (spent)
      break;
  }

  if (optimize == Optimize::Speed) {
    Expected<Compilation> result = compileOnce(budget, Optimize::Size);
    if (!result || fits(result->model, budget))
      return result;
  }
  // The last try does not depend on the budget's figures, so the sizes in the
  // error are sure to be reached when they are given as the budget.
  Expected<Compilation> least =
      compileOnce({budget.flash ? 1 : 0, budget.ram ? 1 : 0}, Optimize::Size);
  if (!least || fits(least->model, budget))
    return least;
  return explainMiss(least->model, budget);
}
