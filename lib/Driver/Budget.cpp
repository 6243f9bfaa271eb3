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
static Footprint getExcess(const CompiledModel &model,
                           const Footprint &budget) {
  auto over = [](int64_t bytes, int64_t limit) {
    return limit ? std::max<int64_t>(bytes - limit, 0) : 0;
  };
  Footprint excess{over(model.getFlashBytes(), budget.flash),
                   over(model.getRamBytes(), budget.ram)};
  ArrayRef<MemoryInfo> memories = model.program.memories;
  for (auto [bank, limit] : enumerate(budget.banks))
    excess.banks.push_back(over(bank == 0 ? model.program.arenaBytes
                                : bank <= memories.size()
                                    ? memories[bank - 1].bytes
                                    : 0,
                                limit));
  return excess;
}

bool rvp::fits(const CompiledModel &model, const Footprint &budget) {
  Footprint excess = getExcess(model, budget);
  return !excess.flash && !excess.ram && sum_of(excess.banks) == 0;
}

static void printLargestLayers(raw_ostream &os, const CompiledModel &model) {
  constexpr size_t kShown = 3;
  SmallVector<std::pair<int64_t, const RegionInfo *>> largest;
  for (auto [region, code] :
       zip_equal(model.program.regions, model.regionCodeBytes))
    largest.emplace_back(-code - region.weightBytes, &region);
  sort(largest);
  os << "The largest layers:";
  for (auto [bytes, region] : ArrayRef(largest).take_front(kShown))
    os << formatv("\n    {0} bytes: '{1}' ({2})", -bytes,
                  makePrintable(region->name), makePrintable(region->op));
}

static void printPeak(raw_ostream &os, const CompiledModel &model) {
  os << "In use at the peak, whole or a few rows at a time:";
  for (const TensorInfo &tensor : model.program.peak)
    os << formatv("\n    {0} [{1:$[x]}]: '{2}'", tensor.type,
                  make_range(tensor.shape.begin(), tensor.shape.end()),
                  makePrintable(tensor.name));
}

namespace {
class Search {
public:
  Search(const Footprint &budget, Optimize optimize, bool mayBePlain,
         CompileOnce compileOnce)
      : budget(budget), optimize(optimize), mayBePlain(mayBePlain),
        compileOnce(compileOnce) {}

  Expected<Compilation> run();

private:
  using Measure = int64_t (CompiledModel::*)() const;
  using Found = Expected<std::optional<Compilation>>;

  Found steer(Optimize kind);
  /// Returns the build with the least of `measure` among all settings that need
  /// no figure, or with `mustFit` among those that fit.
  Found findLeast(Measure measure, bool mustFit);
  Error explainMiss(std::optional<Compilation> &flash,
                    std::optional<Compilation> &ram) const;

  const Footprint &budget;
  Optimize optimize;
  bool mayBePlain;
  CompileOnce compileOnce;
};
} // namespace

Search::Found Search::steer(Optimize kind) {
  constexpr int kTries = 8;
  Attempt attempt{kind, budget};
  int flashMisses = 0, ramMisses = 0;
  int64_t lastFlash = 0, lastRam = 0;
  for (int round = 0; round < kTries; ++round) {
    Expected<Compilation> result = compileOnce(attempt, budget);
    if (!result)
      return result.takeError();
    const CompiledModel &model = result->model;
    if (fits(model, budget))
      return std::move(*result);

    // A cost model that was far inside its goal needs a longer step to move.
    Footprint excess = getExcess(model, budget), &goal = attempt.goal;
    if (excess.flash) {
      if (kind != Optimize::Speed ||
          (goal.flash == 1 && model.getFlashBytes() >= lastFlash))
        break;
      attempt.squeeze += flashMisses > 0 || excess.flash > model.textBytes / 16;
      goal.flash = std::max<int64_t>(
          goal.flash - ((excess.flash + model.textBytes / 64) << flashMisses++),
          1);
      lastFlash = model.getFlashBytes();
    }
    int64_t over = std::max(excess.ram, sum_of(excess.banks));
    if (over == 0)
      continue;
    if (goal.ram == 1 || (model.getRamBytes() == lastRam && over > lastRam / 8))
      break;
    lastRam = model.getRamBytes();
    if (goal.banks.size() > 1 && excess.banks.front()) {
      goal.banks.front() =
          std::max<int64_t>(goal.banks.front() - excess.banks.front(), 1);
      continue;
    }
    // Banks that are wasted on gaps miss by a whole buffer, so go by steps.
    int64_t aim = goal.ram ? goal.ram : sum_of(goal.banks);
    int64_t step = std::min(over + 16, aim / 8 + 16)
                   << std::max(ramMisses++ - 1, 0);
    goal.ram = std::max<int64_t>(aim - step, 1);
  }
  return std::nullopt;
}

Search::Found Search::findLeast(Measure measure, bool mustFit) {
  bool isRam = measure == &CompiledModel::getRamBytes;
  Footprint free{0, 0, budget.banks}, lowest{0, 1, budget.banks};
  SmallVector<Attempt> attempts;
  if (optimize != Optimize::None) {
    attempts.push_back({isRam ? Optimize::Ram : Optimize::Size, free});
    attempts.push_back({Optimize::Speed, free});
    if (isRam)
      attempts.push_back({Optimize::Size, free});
    if (isRam && (budget.flash || budget.ram))
      attempts.push_back({Optimize::Size, lowest});
  }
  if (mayBePlain)
    attempts.push_back({Optimize::None, free});
  if (optimize == Optimize::None && isRam)
    attempts.push_back({Optimize::None, lowest});

  std::optional<Compilation> best;
  for (const Attempt &attempt : attempts) {
    Footprint limit = mustFit ? budget : Footprint();
    if (best && isRam)
      limit.ram = best->model.getRamBytes();
    Expected<Compilation> result = compileOnce(attempt, limit);
    if (!result)
      return result.takeError();
    // Of two that are equal, the default is the faster.
    if (fits(result->model, limit) &&
        (!best ||
         (result->model.*measure)() <
             (best->model.*measure)() + (attempt.optimize == Optimize::Speed)))
      best = std::move(*result);
  }
  return best;
}

Error Search::explainMiss(std::optional<Compilation> &flash,
                          std::optional<Compilation> &ram) const {
  std::string text = "the model does not fit";
  raw_string_ostream os(text);
  size_t start = text.size();
  if (flash && getExcess(flash->model, budget).flash) {
    const CompiledModel &model = flash->model;
    os << formatv("\n  --max-flash={0}: the least that would fit is {1} bytes "
                  "(code {2}, constants {3}). ",
                  budget.flash, model.getFlashBytes(), model.textBytes,
                  model.rodataBytes);
    printLargestLayers(os, model);
  }
  if (ram) {
    const CompiledModel &model = ram->model;
    Footprint excess = getExcess(model, budget);
    if (excess.ram)
      os << formatv("\n  --max-ram={0}: the least that would fit is {1} bytes "
                    "(arena {2}, stack {3}). ",
                    budget.ram, model.getRamBytes(),
                    model.program.getBankBytes(), model.stackBytes);
    else if (sum_of(excess.banks))
      os << formatv(
          "\n  --banks={0:$[,]}: the least arena that was found passes them by "
          "{1:$[,]} bytes, and no tensor can lie across two. ",
          make_range(budget.banks.begin(), budget.banks.end()),
          make_range(excess.banks.begin(), excess.banks.end()));
    if (excess.ram || sum_of(excess.banks))
      printPeak(os, model);
  }
  if (text.size() == start && flash && ram)
    os << formatv("\n  each budget can be met, but not both: the least flash "
                  "is {0} bytes, with {1} of RAM, and the least RAM is {2} "
                  "bytes, with {3} of flash",
                  flash->model.getFlashBytes(), flash->model.getRamBytes(),
                  ram->model.getRamBytes(), ram->model.getFlashBytes());
  return createStringError(text);
}

Expected<Compilation> Search::run() {
  std::optional<Compilation> found;
  bool limitsRam = budget.ram || !budget.banks.empty();
  if (optimize == Optimize::Size || optimize == Optimize::Ram) {
    Measure measure = optimize == Optimize::Ram ? &CompiledModel::getRamBytes
                                                : &CompiledModel::getFlashBytes;
    if (Error error = findLeast(measure, /*mustFit=*/true).moveInto(found))
      return error;
  } else {
    Expected<Compilation> result =
        compileOnce({optimize, {0, 0, budget.banks}}, budget);
    if (!result || fits(result->model, budget))
      return result;
  }
  if (!found)
    if (Error error =
            steer(optimize == Optimize::Ram ? Optimize::Speed : optimize)
                .moveInto(found))
      return error;
  if (!found && budget.flash && limitsRam && optimize != Optimize::Size &&
      optimize != Optimize::None)
    if (Error error = steer(Optimize::Size).moveInto(found))
      return error;
  if (found)
    return std::move(*found);

  // The last tries do not depend on the budget's figures, so the sizes in the
  // error are sure to be reached when they are given as the budget.
  std::optional<Compilation> flash, ram;
  for (auto [isWanted, measure, least] :
       {std::tuple(budget.flash != 0, Measure(&CompiledModel::getFlashBytes),
                   &flash),
        {limitsRam, &CompiledModel::getRamBytes, &ram}}) {
    if (!isWanted)
      continue;
    if (Error error = findLeast(measure, /*mustFit=*/false).moveInto(*least))
      return error;
    if (*least && fits((*least)->model, budget))
      return std::move(**least);
  }
  return explainMiss(flash, ram);
}

Expected<Compilation> rvp::compileWithin(const Footprint &budget,
                                         Optimize optimize, bool mayBePlain,
                                         CompileOnce compileOnce) {
  return Search(budget, optimize, mayBePlain || optimize == Optimize::None,
                compileOnce)
      .run();
}
