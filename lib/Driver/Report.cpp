//===- Report.cpp - What the compiler says of its result ------------------===//

#include "rvp/Driver/Report.h"

#include "rvp/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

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

std::string rvp::formatExplanation(const CompiledModel &model) {
  std::string text;
  raw_string_ostream os(text);
  auto printField = [&](StringRef label, StringRef value) {
    if (!value.empty())
      os << formatv("  {0,-9}{1}\n", label, makePrintable(value));
  };
  for (auto [region, codeBytes] :
       zip_equal(model.program.regions, model.regionCodeBytes)) {
    os << makePrintable(region.name) << " (" << makePrintable(region.op)
       << ")\n";
    printField("shapes", region.shapes);
    printField("MACs", std::to_string(region.macs));
    std::string simd = getSIMD(region.packed).str();
    if (!region.packed && !region.reason.empty())
      simd += ": " + region.reason;
    printField("code", simd);
    printField("tile", region.tile);
    if (region.droppedChannels != 0)
      printField("dropped",
                 formatv("{0} channels that are constant or that nothing reads",
                         region.droppedChannels)
                     .str());
    printField("bytes", formatv("code {0}, weights {1}, live RAM {2}",
                                codeBytes, region.weightBytes, region.liveBytes)
                            .str());
  }
  os << formatv("\n{0} regions, {1} multiply-accumulates (MACs). Shared code "
                "counts for the first layer that calls it.\n",
                model.program.regions.size(), getTotalMacs(model.program));
  return text;
}

static json::Array getTensorStats(ArrayRef<TensorInfo> tensors) {
  json::Array entries;
  for (const TensorInfo &tensor : tensors) {
    json::Object entry{{"name", toValidUTF8(tensor.name)},
                       {"type", tensor.type},
                       {"shape", tensor.shape},
                       {"offset", tensor.offset},
                       {"bytes", tensor.getNumBytes()}};
    if (tensor.scale) {
      entry["scale"] = *tensor.scale;
      entry["zero_point"] = tensor.zeroPoint.value_or(0);
    }
    entries.push_back(std::move(entry));
  }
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

  bool wantsP = options.simd.empty() && options.optimize != Optimize::None;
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
