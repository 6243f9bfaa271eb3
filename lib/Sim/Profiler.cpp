//===- Profiler.cpp - Charging instructions to regions --------------------===//

#include "rvp/Sim/Profiler.h"

#include "rvp/Support/Error.h"
#include "rvp/Support/Text.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

static Expected<uint64_t> parseAddress(StringRef text,
                                       const Executable &program) {
  auto [base, offsetText] = text.split('+');
  uint64_t address = 0, offset = 0;
  if (std::optional<uint64_t> symbol = program.findSymbol(base))
    address = *symbol;
  else if (base.getAsInteger(0, address))
    return makeError("'{0}' is neither a symbol of the program nor an address "
                     "such as 0x80000000",
                     base);
  if (text.contains('+') && offsetText.getAsInteger(0, offset))
    return makeError("the offset '{0}' is not a number", offsetText);
  address += offset;
  if (address < kRAMBase || address % 2 != 0)
    return makeError("no instruction can be at {0:x}", address);
  return address;
}

Expected<AddressRange> AddressRange::parse(StringRef text,
                                           const Executable &program) {
  auto [rest, endText] = text.rsplit(':');
  auto [name, beginText] = rest.rsplit(':');
  if (name.empty() || beginText.empty() || endText.empty())
    return makeError("a region is written NAME:START:END");
  AddressRange range;
  range.name = name;
  if (Error error = parseAddress(beginText, program).moveInto(range.begin))
    return error;
  if (Error error = parseAddress(endText, program).moveInto(range.end))
    return error;
  return range;
}

Profiler::Profiler(Machine &machine, const Executable &program,
                   ArrayRef<AddressRange> ranges,
                   std::optional<std::string> mixOf)
    : machine(machine), program(program), ranges(ranges),
      mixOf(std::move(mixOf)) {
  const Target &target = machine.getDecoder().getTarget();
  profile.march = target.getISAString();
  profile.mcpu = target.cpu;
  for (const AddressRange &range : ranges) {
    machine.addBreakpoint(range.begin);
    machine.addBreakpoint(range.end);
    profile.regions.emplace_back().name = range.name;
  }
  for (auto [index, model] : enumerate(program.models)) {
    machine.addBreakpoint(model.runBegin);
    firstRegions.push_back(profile.regions.size());
    if (model.labels.size() == 1)
      continue;
    for (auto [position, address] : enumerate(model.labels)) {
      machine.addBreakpoint(address);
      labels.insert({address, {index, position}});
    }
    if (!ranges.empty())
      continue;
    const Executable::Function *run = program.findFunction(model.runBegin);
    for (const RegionInfo &info : model.program.regions) {
      RegionProfile &region = profile.regions.emplace_back();
      region.name = info.name;
      region.op = info.op;
      if (run && program.models.size() > 1)
        region.model = run->name;
    }
  }
  byFunction = profile.regions.empty();
}

void Profiler::addToMix(RegionProfile &region,
                        const Execution &execution) const {
  if (mixOf && StringRef(region.name).contains(*mixOf))
    region.mix[std::string(execution.info->mnemonic)] +=
        execution.counts.instructions;
}

void Profiler::chargeFunction(const Execution &execution) {
  const Executable::Function *function =
      program.findFunction(execution.address);
  auto [entry, isNew] =
      functionRegions.try_emplace(function, profile.regions.size());
  if (isNew)
    profile.regions.emplace_back().name =
        function ? function->name : "(no symbol)";
  RegionProfile &region = profile.regions[entry->second];
  region.counts += execution.counts;
  if (function && function->address == execution.address)
    region.calls += execution.jumps;
  addToMix(region, execution);
}

void Profiler::chargeElapsed() {
  Counts elapsed = machine.getCounts() - charged;
  charged = machine.getCounts();
  bool isInTotal = program.models.empty() || returnAddress;
  if (isInTotal)
    profile.total += elapsed;
  for (size_t index : open)
    profile.regions[index].counts += elapsed;
  if (!byFunction && !mixOf)
    return;
  for (const Execution &execution : machine.takeExecutions()) {
    if (byFunction && isInTotal)
      chargeFunction(execution);
    for (size_t index : open)
      addToMix(profile.regions[index], execution);
  }
}

void Profiler::passLabel(const Label &label) {
  if (lastMarker && onMarkerEnd)
    onMarkerEnd(*lastMarker);
  ArrayRef<MarkerInfo> markers = program.models[label.model].program.markers;
  lastMarker = label.index < markers.size() ? &markers[label.index] : nullptr;
  if (!ranges.empty())
    return;
  open.clear();
  if (!lastMarker)
    return;
  open.push_back(firstRegions[label.model] + lastMarker->region);
  RegionProfile &region = profile.regions[open.back()];
  ++region.calls;
  // A last band that starts early does some rows again.
  const MarkerInfo &marker = *lastMarker;
  int64_t macs = marker.macs;
  auto bands = int64_t(marker.offsets.size());
  if (marker.output && marker.extent != 0 && bands != 0 &&
      passes[&marker]++ % bands == 0)
    if (ArrayRef<int64_t> shape = marker.output->shape;
        uint64_t(marker.axis) < shape.size() && shape[marker.axis] > 0)
      macs -= macs / shape[marker.axis] *
              (bands * shape[marker.axis] - marker.extent);
  region.macs += macs;
}

void Profiler::update() {
  chargeElapsed();
  uint64_t pc = machine.getPC();
  if (returnAddress == pc)
    returnAddress.reset();
  if (!returnAddress && any_of(program.models, [&](const RegionRecord &model) {
        return model.runBegin == pc;
      })) {
    returnAddress = machine.getRegister(/*ra*/ 1);
    machine.addBreakpoint(*returnAddress);
    // So that an inference takes the same time whatever ran before it.
    machine.startCold();
  }
  for (const auto &entry : make_range(labels.equal_range(pc)))
    passLabel(entry.second);
  for (auto [index, range] : enumerate(ranges)) {
    if (pc == range.end)
      erase(open, index);
    if (pc == range.begin && !is_contained(open, index)) {
      open.push_back(index);
      ++profile.regions[index].calls;
    }
  }
}

Profile Profiler::finish() {
  chargeElapsed();
  // The entry point, and a label that code runs into, are reached by no jump.
  if (byFunction)
    for (RegionProfile &region : profile.regions)
      region.calls = std::max<uint64_t>(region.calls, 1);
  return std::move(profile);
}

std::string Profiler::describePlace() const {
  if (!open.empty())
    return "region '" + makePrintable(profile.regions[open.back()].name) + "'";
  uint64_t pc = machine.getPC();
  const Executable::Function *function = program.findFunction(pc);
  if (function && pc - kRAMBase < program.usedBytes)
    return "function '" + makePrintable(function->name) + "'";
  return "";
}
