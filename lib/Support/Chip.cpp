//===- Chip.cpp - A core with its caches and memories ---------------------===//

#include "rvp/Support/Chip.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "rvp/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace rvp;

/// docs/targets.md says what each figure rests on.
static std::vector<Chip> getBuiltInChips() {
  constexpr int64_t kK = 1 << 10, kM = 1 << 20;
  return {{"bl616", "e907fp", "rv32imafc_p0p9_zpsfoperand", "ilp32f", 320,
           4 * kM, 480 * kK, 32 * kK, 16 * kK, 2, 32, true, 336, 12},
          {"hpm5361", "d25f", "rv32imafdc_p0p5_zpsfoperand", "ilp32", 480, kM,
           256 * kK, 16 * kK, 16 * kK, 4, 32, false, 403, 0},
          {"hpm6750", "d45", "rv32imafdc_p0p5_zpsfoperand", "ilp32", 816, 0,
           512 * kK, 32 * kK, 32 * kK, 4, 64, false, 908, 0}};
}

namespace {
struct Number {
  StringLiteral key;
  int64_t Chip::*field;
  int64_t least, most;
};
} // namespace

static constexpr Number kNumbers[] = {
    {"mhz", &Chip::megahertz, 1, 100000},
    {"flash", &Chip::flashBytes, 0, int64_t(1) << 40},
    {"ram", &Chip::ramBytes, 0, int64_t(1) << 40},
    {"icache", &Chip::icacheBytes, 0, 1 << 24},
    {"dcache", &Chip::dcacheBytes, 0, 1 << 24},
    {"ways", &Chip::ways, 1, 64},
    {"line", &Chip::lineBytes, 4, 1024},
    {"flash_line", &Chip::flashLineCycles, 0, 1 << 20},
    {"ram_line", &Chip::ramLineCycles, 0, 1 << 20}};

json::Value rvp::toJSON(const Chip &chip) {
  json::Object object{{"name", toValidUTF8(chip.name)},
                      {"core", chip.mcpu},
                      {"march", chip.march},
                      {"mabi", chip.mabi},
                      {"replacement", chip.isFIFO ? "fifo" : "lru"}};
  for (const Number &number : kNumbers)
    object[number.key] = chip.*number.field;
  return object;
}

static Error read(const json::Value &value, Chip &chip) {
  const json::Object *object = value.getAsObject();
  if (!object)
    return makeError(
        "a chip is a JSON object, such as {{\"core\": \"d25f\", \"mhz\": 480}");
  std::string replacement = "lru";
  StringMap<std::string *> texts{{"name", &chip.name},
                                 {"core", &chip.mcpu},
                                 {"march", &chip.march},
                                 {"mabi", &chip.mabi},
                                 {"replacement", &replacement}};
  for (const auto &[key, field] : *object) {
    const Number *number =
        find_if(kNumbers, [&, &key = key](const Number &each) {
          return each.key == StringRef(key);
        });
    if (number != std::end(kNumbers)) {
      std::optional<int64_t> given = field.getAsInteger();
      if (!given || *given < number->least || *given > number->most)
        return makeError(
            "'{0}' must be a whole number from {1} to {2}, but is {3}",
            key.str(), number->least, number->most, field);
      chip.*number->field = *given;
    } else if (!texts.contains(key)) {
      return makeError("a chip has no field '{0}'; it has name, core, march, "
                       "mabi, replacement, {1}",
                       makePrintable(key),
                       join(map_range(kNumbers,
                                      [](const Number &each) {
                                        return StringRef(each.key);
                                      }),
                            ", "));
    } else if (std::optional<StringRef> text = field.getAsString()) {
      *texts[key] = *text;
    } else {
      return makeError("'{0}' must be text, but is {1}", key.str(), field);
    }
  }
  if (chip.mcpu.empty() || chip.megahertz == 0)
    return makeError(
        "a chip needs a 'core', as --mcpu names it, and its 'mhz'");
  if (replacement != "lru" && replacement != "fifo")
    return makeError("'replacement' must be lru or fifo, but is '{0}'",
                     makePrintable(replacement));
  chip.isFIFO = replacement == "fifo";
  if (!isPowerOf2_64(chip.lineBytes))
    return makeError("'line' must be a power of two, but is {0}",
                     chip.lineBytes);
  for (int64_t bytes : {chip.icacheBytes, chip.dcacheBytes})
    if (bytes % (chip.ways * chip.lineBytes) != 0)
      return makeError("a cache must be a multiple of 'ways' times 'line', {0} "
                       "bytes, but one has {1}",
                       chip.ways * chip.lineBytes, bytes);
  return Error::success();
}

bool rvp::fromJSON(const json::Value &value, Chip &chip, json::Path path) {
  if (!errorToBool(read(value, chip)))
    return true;
  path.report("expected a chip");
  return false;
}

Expected<Chip> Chip::parse(StringRef text) {
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return value.takeError();
  Chip chip;
  if (Error error = read(*value, chip))
    return error;
  return chip;
}

Expected<Chip> Chip::get(StringRef nameOrPath) {
  SmallVector<std::string> names;
  for (const Chip &chip : getBuiltInChips()) {
    if (nameOrPath.equals_insensitive(chip.name))
      return chip;
    names.push_back(chip.name);
  }
  if (!sys::fs::exists(nameOrPath))
    return makeError("'{0}' is neither a file nor one of the chips {1}",
                     makePrintable(nameOrPath), join(names, ", "));
  auto file = readInputFile(nameOrPath, 1 << 16);
  if (!file)
    return file.takeError();
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xef\xbb\xbf");
  Chip chip;
  if (Error error = parse(text).moveInto(chip))
    return addContext(nameOrPath, std::move(error));
  if (chip.name.empty())
    chip.name = sys::path::stem(nameOrPath);
  return chip;
}

std::string rvp::describeChips() {
  std::string text = "Chips for --chip, which also takes a file:\n";
  for (const Chip &chip : getBuiltInChips())
    text += formatv("  {0,-8} {1,-7} {2,4} MHz, {3} KiB of RAM\n", chip.name,
                    chip.mcpu, chip.megahertz, chip.ramBytes >> 10);
  return text;
}
