//===- Report.cpp - What the compiler says of its result ------------------===//

#include "rvp/Driver/Report.h"

#include "rvp/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;
using namespace rvp;

static StringRef getSIMD(bool packed) { return packed ? "packed" : "scalar"; }

static int64_t getTotalMacs(const ProgramInfo &program) {
  int64_t macs = 0;
  for (const RegionInfo &region : program.regions)
    macs += region.macs;
  return macs;
}

std::string rvp::formatSummary(const CompiledModel &model) {
  return formatv("{0}, {1}: flash {2} bytes (code {3}, constants {4}), "
                 "RAM {5} bytes (arena {6}, stack {7})\n",
                 model.target.getISAString(), getSIMD(model.program.packed),
                 model.getFlashBytes(), model.textBytes, model.rodataBytes,
                 model.getRamBytes(), model.program.getBankBytes(),
                 model.stackBytes);
}

/// The converter joins fused operations' paths with ';'. The end of the first
/// says most.
static std::string shortenName(StringRef name) {
  constexpr size_t kMostBytes = 30;
  if (name.size() > kMostBytes)
    name = name.split(';').first;
  if (name.size() <= kMostBytes)
    return makePrintable(name);
  name = name.take_back(kMostBytes - 3).drop_while([](char byte) {
    return (byte & 0xc0) == 0x80;
  });
  return "..." + makePrintable(name);
}

/// Fused operators are joined with '+'.
static std::string shortenOperator(StringRef op) {
  constexpr size_t kMostBytes = 24;
  if (op.size() <= kMostBytes)
    return makePrintable(op);
  return makePrintable(op.take_front(kMostBytes - 3)) + "...";
}

using Row = std::vector<std::string>;

/// `sides` has an 'l' or an 'r' for each column.
static void printTable(raw_ostream &os, ArrayRef<Row> rows, StringRef sides) {
  auto getWidth = [](StringRef cell) -> size_t {
    int width = sys::unicode::columnWidthUTF8(cell);
    return width < 0 ? cell.size() : width;
  };
  std::vector<size_t> widths(sides.size());
  for (const Row &row : rows)
    for (auto [width, cell] : zip_equal(widths, row))
      width = std::max(width, getWidth(cell));
  for (const Row &row : rows) {
    std::string line;
    for (auto [width, side, cell] : zip_equal(widths, sides, row)) {
      std::string padding(width - getWidth(cell), ' ');
      line += (side == 'l' ? cell + padding : padding + cell) + "  ";
    }
    os << StringRef(line).rtrim(' ') << "\n";
  }
}

static std::string formatCount(int64_t count) {
  return formatv("{0:N}", count);
}

static std::vector<std::string> getRemarks(const RegionInfo &region) {
  std::vector<std::string> remarks;
  if (!region.packed && !region.reason.empty())
    remarks.push_back("Scalar: " + region.reason);
  if (region.droppedChannels != 0)
    remarks.push_back(
        formatv("Dropped {0} channels that are constant or that nothing reads",
                region.droppedChannels));
  if (!region.tile.empty())
    remarks.push_back("Tile: " + region.tile);
  return remarks;
}

static void printLayers(raw_ostream &os, const CompiledModel &model) {
  const ProgramInfo &program = model.program;
  std::vector<Row> rows = {{"#", "layer", "op", "input", "output", "MACs",
                            "code", "weights", "RAM", "SIMD", "notes"}};
  std::vector<std::string> notes;
  int64_t liveBytes = 0;
  for (auto [index, region, codeBytes] :
       enumerate(program.regions, model.regionCodeBytes)) {
    auto [inputs, output] = StringRef(region.shapes).split(" -> ");
    if (output.empty() && !inputs.empty())
      output = std::exchange(inputs, "in place");
    std::string marks;
    for (const std::string &remark : getRemarks(region)) {
      if (!is_contained(notes, remark))
        notes.push_back(remark);
      marks += formatv("[{0}]", find(notes, remark) - notes.begin() + 1);
    }
    // A concatenation can have any number of inputs.
    SmallVector<StringRef> shapes(split(inputs, ", "));
    rows.push_back(
        {utostr(index), shortenName(region.name), shortenOperator(region.op),
         shapes.size() <= 2
             ? inputs.str()
             : formatv("{0} and {1} more", shapes.front(), shapes.size() - 1)
                   .str(),
         output.str(), formatCount(region.macs), formatCount(codeBytes),
         formatCount(region.weightBytes), formatCount(region.liveBytes),
         getSIMD(region.packed).str(), marks});
    liveBytes = std::max(liveBytes, region.liveBytes);
  }
  rows.push_back({"", "whole model", "", "", "",
                  formatCount(getTotalMacs(program)),
                  formatCount(model.textBytes), formatCount(model.rodataBytes),
                  formatCount(liveBytes), "", ""});
  printTable(os, rows, "rllllrrrrll");
  os << "\n";
  for (auto [index, note] : enumerate(notes))
    os << formatv("[{0}] {1}\n", index + 1, makePrintable(note));
  os << "Code, weights and RAM are in bytes. Weights are as stored, with "
        "biases "
        "and scales. RAM is what is in use\nwhile the layer runs. Shared code "
        "counts for the first layer that calls it.\n";
}

/// Returns how often each region's share of `bytes` comes through a cache:
/// once, or once for each band if the layers of its bands overflow the cache.
static std::vector<int64_t> countReads(const ProgramInfo &program,
                                       ArrayRef<int64_t> bytes,
                                       int64_t cacheBytes) {
  std::vector<int64_t> reads(program.regions.size(), 1);
  for (ArrayRef<MarkerInfo> rest = program.markers; !rest.empty();) {
    auto bands = int64_t(rest.front().offsets.size());
    ArrayRef<MarkerInfo> loop = rest.take_while([&](const MarkerInfo &marker) {
      return int64_t(marker.offsets.size()) == bands;
    });
    rest = rest.drop_front(loop.size());
    int64_t together = sum_of(map_range(
        loop, [&](const MarkerInfo &marker) { return bytes[marker.region]; }));
    if (together > cacheBytes)
      for (const MarkerInfo &marker : loop)
        reads[marker.region] = std::max(reads[marker.region], bands);
  }
  return reads;
}

/// Lists the code and the weights that wait longest for the chip's flash.
static void printPlacement(raw_ostream &os, const CompiledModel &model,
                           const Chip &chip) {
  struct Part {
    size_t region;
    StringRef kind;
    int64_t bytes, cycles;
    bool overflows;
  };
  const ProgramInfo &program = model.program;
  std::vector<Part> parts;
  auto addParts = [&](StringRef kind, ArrayRef<int64_t> sizes,
                      int64_t cacheBytes) {
    std::vector<int64_t> reads = countReads(program, sizes, cacheBytes);
    for (auto [index, bytes] : enumerate(sizes)) {
      int64_t cycles = reads[index] * divideCeilSigned(bytes, chip.lineBytes) *
                       (chip.flashLineCycles - chip.ramLineCycles);
      if (cycles > 0)
        parts.push_back({index, kind, bytes, cycles, bytes > cacheBytes});
    }
  };
  addParts("code", model.regionCodeBytes, chip.icacheBytes);
  addParts("weights",
           to_vector(map_range(
               program.regions,
               [](const RegionInfo &region) { return region.weightBytes; })),
           chip.dcacheBytes);
  if (parts.empty())
    return;
  llvm::sort(parts, [](const Part &a, const Part &b) {
    return std::tie(b.cycles, a.region, a.kind) <
           std::tie(a.cycles, b.region, b.kind);
  });

  constexpr size_t kShown = 5;
  std::vector<Row> rows = {
      {"#", "layer", "move its", "bytes", "cycles saved", "ms", ""}};
  for (const Part &part : ArrayRef(parts).take_front(kShown))
    rows.push_back(
        {utostr(part.region), shortenName(program.regions[part.region].name),
         part.kind.str(), formatCount(part.bytes), formatCount(part.cycles),
         formatv("{0:F3}", double(part.cycles) / 1e3 / double(chip.megahertz)),
         part.overflows ? "or more: it overflows the cache" : ""});
  os << formatv(
      "\nWhat would gain most from fast memory on {0}, estimated from "
      "sizes (`rvp compare --chip` measures it):\n",
      makePrintable(chip.name));
  printTable(os, rows, "rllrrrl");
}

std::string rvp::formatExplanation(const CompiledModel &model) {
  std::string text;
  raw_string_ostream os(text);
  printLayers(os, model);
  if (model.program.chip)
    printPlacement(os, model, *model.program.chip);
  return text + "\n";
}

static json::Value getTensorStats(const TensorInfo &tensor) {
  json::Object entry{{"name", toValidUTF8(tensor.name)},
                     {"type", tensor.type},
                     {"shape", tensor.shape},
                     {"offset", tensor.offset},
                     {"bytes", tensor.getNumBytes()}};
  if (tensor.scale) {
    entry["scale"] = *tensor.scale;
    entry["zero_point"] = tensor.zeroPoint.value_or(0);
  }
  return entry;
}

static json::Array getTensorStats(ArrayRef<TensorInfo> tensors) {
  json::Array entries;
  for (const TensorInfo &tensor : tensors)
    entries.push_back(getTensorStats(tensor));
  return entries;
}

std::string rvp::formatStats(const CompiledModel &model) {
  const ProgramInfo &program = model.program;
  json::Array regions;
  for (auto [region, codeBytes] :
       zip_equal(program.regions, model.regionCodeBytes)) {
    json::Object entry{{"name", toValidUTF8(region.name)},
                       {"op", toValidUTF8(region.op)},
                       {"function", region.function},
                       {"macs", region.macs},
                       {"packed", region.packed},
                       {"shapes", region.shapes},
                       {"tile", region.tile},
                       {"code_bytes", codeBytes},
                       {"weight_bytes", region.weightBytes},
                       {"live_bytes", region.liveBytes},
                       {"dropped_channels", region.droppedChannels}};
    if (!region.packed)
      entry["reason"] = toValidUTF8(region.reason);
    regions.push_back(std::move(entry));
  }
  // Of a layer in bands, the arena holds only what one call leaves.
  for (const MarkerInfo &marker : program.markers)
    if (marker.output)
      (*regions[marker.region].getAsObject())["output"] =
          getTensorStats(*marker.output);
  json::Array buffers;
  for (const BufferInfo &buffer : program.buffers)
    buffers.push_back(json::Object{{"name", toValidUTF8(buffer.name)},
                                   {"offset", buffer.offset},
                                   {"bytes", buffer.bytes},
                                   {"first_region", buffer.first},
                                   {"last_region", buffer.last}});
  json::Object memories;
  for (const MemoryInfo &memory : program.memories)
    memories[memory.name] = memory.bytes;
  json::Value stats = json::Object{{"memories", std::move(memories)},
                                   {"version", kStatsVersion},
                                   {"march", model.target.getISAString()},
                                   {"mcpu", model.target.cpu},
                                   {"mabi", model.target.abi},
                                   {"chip", program.chip},
                                   {"simd", getSIMD(program.packed)},
                                   {"text_bytes", model.textBytes},
                                   {"rodata_bytes", model.rodataBytes},
                                   {"arena_bytes", program.arenaBytes},
                                   {"state_bytes", program.stateBytes},
                                   {"stack_bytes", model.stackBytes},
                                   {"macs", getTotalMacs(program)},
                                   {"soft_float", model.hasSoftFloat},
                                   {"buffers", std::move(buffers)},
                                   {"peak", getTensorStats(program.peak)},
                                   {"inputs", getTensorStats(program.inputs)},
                                   {"outputs", getTensorStats(program.outputs)},
                                   {"regions", std::move(regions)}};
  return formatv("{0:2}\n", stats);
}

std::vector<std::string> rvp::getNotes(const CompiledModel &model,
                                       const CompileOptions &options) {
  const Target &target = model.target;
  std::vector<std::string> notes;
  Target named = cantFail(getTarget(options));
  if (!named.assumptions.empty())
    notes.push_back(formatv(
        "chips with a {0} differ, and the code assumes {1}. If yours has less, "
        "the code traps; give its ISA with --march and leave out --mcpu.",
        target.cpu, join(named.assumptions, " and ")));

  bool wantsP = options.simd.empty() && options.optimize != Optimize::None &&
                !target.isHost;
  if (wantsP && !target.hasP())
    notes.push_back(formatv(
        "the code is scalar, because {0} names no P extension. For packed code "
        "add _p0p9 or _p0p20 to --march, or name a core that has P with --mcpu "
        "(see --mcpu=help). --simd=scalar silences this note.",
        target.getISAString()));
  else if (wantsP &&
           none_of(model.program.regions, std::mem_fn(&RegionInfo::packed)))
    notes.emplace_back(
        "the code is scalar, because no layer gains from P, which works on 8- "
        "and 16-bit integers. --explain gives each layer's reason.");

  if (model.hasSoftFloat && !target.hasF) {
    Target faster = target;
    faster.hasF = true;
    notes.push_back(
        formatv("the model computes on floats, and {0} has no FPU, so that "
                "part is soft "
                "float and about 30 times slower. If the chip has an FPU, use "
                "--march={1}, with the --mabi of your firmware.",
                target.getISAString(), faster.getISAString()));
  }
  return notes;
}
