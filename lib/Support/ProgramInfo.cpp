//===- ProgramInfo.cpp - What a compiled model says of itself -------------===//

#include "rvp/Support/ProgramInfo.h"

#include "rvp/Support/Error.h"
#include "rvp/Support/Text.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace llvm;
using namespace rvp;

static constexpr int64_t kFormatVersion = 1;

unsigned TensorInfo::getElementBytes() const {
  return StringSwitch<unsigned>(type)
      .Cases({"bool", "int8", "uint8"}, 1)
      .Cases({"int16", "uint16", "float16", "bfloat16"}, 2)
      .Cases({"int32", "uint32", "float32"}, 4)
      .Cases({"int64", "uint64", "float64"}, 8)
      .Default(0);
}

int64_t TensorInfo::getNumElements() const {
  int64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  return count;
}

int64_t ProgramInfo::getImageBytes() const {
  int64_t end = arenaBytes;
  for (const MemoryInfo &memory : memories)
    end = std::max(end, memory.offset + memory.bytes);
  return end;
}

int64_t ProgramInfo::getBankBytes() const {
  int64_t bytes = arenaBytes;
  for (const MemoryInfo &memory : memories)
    if (StringRef(memory.name).starts_with("bank"))
      bytes += memory.bytes;
  return bytes;
}

const MemoryInfo *ProgramInfo::findMemory(StringRef name) const {
  auto found = find_if(
      memories, [&](const MemoryInfo &memory) { return memory.name == name; });
  return found == memories.end() ? nullptr : &*found;
}

json::Value rvp::toJSON(const TensorInfo &info) {
  json::Object object{{"name", toValidUTF8(info.name)},
                      {"type", info.type},
                      {"shape", info.shape},
                      {"offset", info.offset}};
  if (!info.strides.empty())
    object["strides"] = info.strides;
  if (info.flipped)
    object["flipped"] = true;
  if (info.scale && std::isfinite(*info.scale))
    object["scale"] = *info.scale;
  if (info.zeroPoint)
    object["zero_point"] = *info.zeroPoint;
  return object;
}

json::Value rvp::toJSON(const RegionInfo &info) {
  json::Object object{{"name", toValidUTF8(info.name)},
                      {"op", toValidUTF8(info.op)},
                      {"function", toValidUTF8(info.function)},
                      {"macs", info.macs},
                      {"packed", info.packed},
                      {"weight_bytes", info.weightBytes},
                      {"live_bytes", info.liveBytes},
                      {"dropped_channels", info.droppedChannels}};
  for (auto [key, text] : {std::pair{"reason", &info.reason},
                           {"shapes", &info.shapes},
                           {"tile", &info.tile}})
    if (!text->empty())
      object[key] = toValidUTF8(*text);
  if (info.output)
    object["output"] = *info.output;
  return object;
}

json::Value rvp::toJSON(const MarkerInfo &info) {
  json::Object object{{"region", info.region},
                      {"function", toValidUTF8(info.function)},
                      {"macs", info.macs}};
  if (info.output)
    object["output"] = *info.output;
  if (!info.offsets.empty()) {
    object["offsets"] = info.offsets;
    object["axis"] = info.axis;
    object["extent"] = info.extent;
  }
  return object;
}

json::Value rvp::toJSON(const MemoryInfo &info) {
  return json::Object{{"name", toValidUTF8(info.name)},
                      {"slot", info.slot},
                      {"offset", info.offset},
                      {"bytes", info.bytes}};
}

json::Value rvp::toJSON(const ProgramInfo &info) {
  return json::Object{{"version", kFormatVersion},
                      {"march", info.march},
                      {"mcpu", info.mcpu},
                      {"mabi", info.mabi},
                      {"chip", info.chip},
                      {"packed", info.packed},
                      {"preserves_inputs", info.preservesInputs},
                      {"arena_bytes", info.arenaBytes},
                      {"arena_align", info.arenaAlign},
                      {"state_bytes", info.stateBytes},
                      {"reset_function", info.resetFunction},
                      {"inputs", info.inputs},
                      {"outputs", info.outputs},
                      {"regions", info.regions},
                      {"markers", info.markers},
                      {"memories", info.memories}};
}

bool rvp::fromJSON(const json::Value &value, TensorInfo &info,
                   json::Path path) {
  json::ObjectMapper o(value, path);
  return o && o.mapOptional("name", info.name) && o.map("type", info.type) &&
         o.map("shape", info.shape) && o.map("offset", info.offset) &&
         o.mapOptional("strides", info.strides) &&
         o.mapOptional("flipped", info.flipped) && o.map("scale", info.scale) &&
         o.map("zero_point", info.zeroPoint);
}

bool rvp::fromJSON(const json::Value &value, RegionInfo &info,
                   json::Path path) {
  json::ObjectMapper o(value, path);
  return o && o.map("name", info.name) && o.mapOptional("op", info.op) &&
         o.mapOptional("function", info.function) &&
         o.mapOptional("macs", info.macs) &&
         o.mapOptional("packed", info.packed) &&
         o.mapOptional("reason", info.reason) &&
         o.mapOptional("shapes", info.shapes) &&
         o.mapOptional("tile", info.tile) &&
         o.mapOptional("weight_bytes", info.weightBytes) &&
         o.mapOptional("live_bytes", info.liveBytes) &&
         o.mapOptional("dropped_channels", info.droppedChannels) &&
         o.map("output", info.output);
}

bool rvp::fromJSON(const json::Value &value, MarkerInfo &info,
                   json::Path path) {
  json::ObjectMapper o(value, path);
  return o && o.map("region", info.region) &&
         o.mapOptional("function", info.function) &&
         o.mapOptional("macs", info.macs) && o.map("output", info.output) &&
         o.mapOptional("offsets", info.offsets) &&
         o.mapOptional("axis", info.axis) &&
         o.mapOptional("extent", info.extent);
}

bool rvp::fromJSON(const json::Value &value, MemoryInfo &info,
                   json::Path path) {
  json::ObjectMapper o(value, path);
  if (!o || !o.map("name", info.name) || !o.map("slot", info.slot) ||
      !o.map("offset", info.offset) || !o.map("bytes", info.bytes))
    return false;
  if (isUInt<32>(info.offset) && isUInt<32>(info.bytes))
    return true;
  path.report("expected an offset and a size of up to 32 bits");
  return false;
}

bool rvp::fromJSON(const json::Value &value, ProgramInfo &info,
                   json::Path path) {
  json::ObjectMapper o(value, path);
  int64_t version = kFormatVersion;
  if (!o || !o.mapOptional("version", version))
    return false;
  if (version != kFormatVersion) {
    path.field("version").report("expected format version 1");
    return false;
  }
  return o.mapOptional("march", info.march) &&
         o.mapOptional("mcpu", info.mcpu) && o.mapOptional("mabi", info.mabi) &&
         o.map("chip", info.chip) && o.mapOptional("packed", info.packed) &&
         o.mapOptional("preserves_inputs", info.preservesInputs) &&
         o.map("arena_bytes", info.arenaBytes) &&
         o.mapOptional("arena_align", info.arenaAlign) &&
         o.mapOptional("state_bytes", info.stateBytes) &&
         o.mapOptional("reset_function", info.resetFunction) &&
         o.map("inputs", info.inputs) && o.map("outputs", info.outputs) &&
         o.map("regions", info.regions) &&
         o.mapOptional("markers", info.markers) &&
         o.mapOptional("memories", info.memories);
}

bool rvp::fitsInArena(const TensorInfo &tensor, int64_t arenaBytes) {
  uint64_t elementBytes = tensor.getElementBytes();
  if (elementBytes == 0 || tensor.offset < 0 || tensor.offset > arenaBytes ||
      (!tensor.strides.empty() && tensor.strides.size() != tensor.shape.size()))
    return false;
  // Empty dimensions count as 1 in `count`, which bounds every partial product.
  uint64_t count = 1, last = 0;
  for (auto [i, size] : enumerate(tensor.shape)) {
    int64_t stride = tensor.strides.empty() ? 0 : tensor.strides[i];
    if (size < 0 || stride < 0)
      return false;
    uint64_t extent = std::max<int64_t>(size, 1);
    count = SaturatingMultiply(count, extent);
    last = SaturatingMultiplyAdd<uint64_t>(extent - 1, stride, last);
  }
  if (count > UINT32_MAX || last > UINT32_MAX)
    return false;
  return is_contained(tensor.shape, 0) ||
         std::max(count, last + 1) * elementBytes <=
             uint64_t(arenaBytes - tensor.offset);
}

/// LLVM's JSON parser recurses, so deep nesting would overflow the stack.
static bool nestsDeeperThan(StringRef text, int limit) {
  int depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size() && depth <= limit; ++i) {
    if (text[i] == '"')
      inString = !inString;
    else if (inString)
      i += text[i] == '\\';
    else
      depth += (text[i] == '[' || text[i] == '{') -
               (text[i] == ']' || text[i] == '}');
  }
  return depth > limit;
}

Expected<ProgramInfo> rvp::parseProgramInfo(StringRef text) {
  constexpr int kMaxDepth = 32;
  if (nestsDeeperThan(text, kMaxDepth))
    return makeError("the JSON nests past the limit of {0}", kMaxDepth);
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return addContext("damaged JSON", value.takeError());
  if (const json::Object *object = value->getAsObject())
    if (auto version = object->getInteger("version"); version > kFormatVersion)
      return makeError("format version {0} is newer than version {1}, which "
                       "this tool reads",
                       *version, kFormatVersion);
  ProgramInfo info;
  json::Path::Root root("program");
  if (!fromJSON(*value, info, root))
    return root.getError();
  if (info.arenaBytes < 0)
    return makeError("the arena has {0} bytes", info.arenaBytes);
  for (const MarkerInfo &marker : info.markers)
    if (uint64_t(marker.region) >= info.regions.size())
      return makeError("a marker is for region {0}, but there are {1}",
                       marker.region, info.regions.size());
  for (const TensorInfo &tensor : concat<TensorInfo>(info.inputs, info.outputs))
    if (!tensor.strides.empty() || !fitsInArena(tensor, info.getImageBytes()))
      return makeError("tensor '{0}' of type {1} is not a row-major array "
                       "inside the arena of {2} bytes",
                       tensor.name, tensor.type, info.arenaBytes);
  return info;
}
