//===- Profile.cpp - What each part of a program cost ---------------------===//

#include "rvp/Sim/Profile.h"

#include "rvp/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

static void writeCounts(const Counts &counts, bool hasChip,
                        json::OStream &json) {
  json.attribute("instructions", counts.instructions);
  json.attribute("packed", counts.packed);
  json.attribute("cycles", counts.cycles);
  if (!hasChip)
    return;
  json.attribute("memory_cycles", counts.getMemoryCycles());
  json.attribute("code_wait_cycles", counts.codeWaits);
  json.attribute("constant_wait_cycles", counts.constantWaits);
}

static void writeRegion(const RegionProfile &region, bool hasChip,
                        json::OStream &json) {
  json.attribute("name", toValidUTF8(region.name));
  json.attribute("op", region.op);
  if (!region.model.empty())
    json.attribute("model", toValidUTF8(region.model));
  json.attribute("calls", region.calls);
  json.attribute("macs", region.macs);
  writeCounts(region.counts, hasChip, json);
  if (!region.mix.empty())
    json.attributeObject("mix", [&] {
      for (const auto &[mnemonic, count] : region.mix)
        json.attribute(mnemonic, count);
    });
}

std::string rvp::sim::formatProfileJSON(const Profile &profile) {
  std::string text;
  raw_string_ostream os(text);
  json::OStream json(os, /*IndentSize=*/2);
  bool hasChip = profile.chip.has_value();
  json.object([&] {
    json.attribute("version", kProfileVersion);
    json.attribute("march", profile.march);
    if (!profile.mcpu.empty())
      json.attribute("mcpu", profile.mcpu);
    if (hasChip) {
      json.attribute("chip", *profile.chip);
      json.attribute("clock_hz", profile.chip->megahertz * 1000000);
    }
    json.attribute("cycles_are_estimates", true);
    json.attributeObject("total",
                         [&] { writeCounts(profile.total, hasChip, json); });
    json.attributeArray("regions", [&] {
      for (const RegionProfile &region : profile.regions)
        json.object([&] { writeRegion(region, hasChip, json); });
    });
  });
  return text + "\n";
}

static std::string formatShare(uint64_t part, uint64_t whole) {
  return formatv("{0:P1}", whole == 0 ? 0.0 : double(part) / double(whole));
}

static void printMix(const RegionProfile &region, raw_ostream &os) {
  std::vector<std::pair<std::string, uint64_t>> mix(region.mix.begin(),
                                                    region.mix.end());
  sort(mix, [](auto &a, auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  os << "\nInstruction mix of " << makePrintable(region.name) << "\n";
  for (const auto &[mnemonic, count] : mix)
    os << formatv("  {0,-14} {1,14:N} {2,6}\n", mnemonic, count,
                  formatShare(count, region.counts.instructions));
}

void rvp::sim::printProfileTable(const Profile &profile, raw_ostream &os) {
  // The name comes last, so that it can have any length.
  using Row = std::vector<std::string>;
  const std::optional<Chip> &chip = profile.chip;
  std::vector<Row> rows = {{"calls", "instructions", "packed", "est. cycles"}};
  if (chip)
    append_values(rows.back(), "est. ms", "waiting");
  append_values(rows.back(), "share", "instr/MAC", "op", "region");
  auto addRow = [&](const RegionProfile &region, std::string calls) {
    const Counts &counts = region.counts;
    std::string perMAC = "-";
    if (region.macs != 0)
      perMAC =
          formatv("{0:F2}", double(counts.instructions) / double(region.macs));
    rows.push_back({std::move(calls), formatv("{0:N}", counts.instructions),
                    formatv("{0:N}", counts.packed),
                    formatv("{0:N}", counts.cycles)});
    if (chip)
      append_values(rows.back(),
                    formatv("{0:F3}", double(counts.cycles) / 1e3 /
                                          double(chip->megahertz))
                        .str(),
                    formatShare(counts.getMemoryCycles(), counts.cycles));
    append_values(rows.back(), formatShare(counts.cycles, profile.total.cycles),
                  perMAC, makePrintable(region.op).substr(0, 40),
                  makePrintable(region.model.empty()
                                    ? region.name
                                    : region.model + ": " + region.name));
  };
  RegionProfile total;
  total.name = "total";
  total.counts = profile.total;
  for (const RegionProfile &region : profile.regions) {
    addRow(region, utostr(region.calls));
    total.macs += region.macs;
  }
  addRow(total, "");

  std::vector<size_t> widths(rows.front().size());
  size_t opColumn = widths.size() - 2;
  for (const Row &row : rows)
    for (auto [width, cell] : zip(widths, row))
      width = std::max(width, cell.size());
  for (const Row &row : rows) {
    for (size_t i = 0; i < opColumn; ++i)
      os << right_justify(row[i], widths[i]) << "  ";
    os << left_justify(row[opColumn], widths[opColumn]) << "  " << row.back()
       << "\n";
  }
  os << profile.march << ": instructions are exact, cycles are an estimate.\n";
  if (chip)
    os << formatv("{0} at {1} MHz, from cold caches. 'waiting' is the share of "
                  "a region's cycles that goes to waits for memory.\n",
                  makePrintable(chip->name), chip->megahertz);
  for (const RegionProfile &region : profile.regions)
    if (!region.mix.empty())
      printMix(region, os);
}
