//===- Annotations.cpp - Attributes on ops of other dialects --------------===//

#include "rvp/Dialect/RVP/Annotations.h"

#include "mlir/IR/Builders.h"
#include "rvp/Dialect/RVP/RVPOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace rvp;

bool rvp::hasFlag(Operation *op, Flag flag) {
  auto flags = getAnnotation<FlagAttr>(op);
  return flags && bitEnumContainsAll(flags.getValue(), flag);
}

void rvp::setFlag(Operation *op, Flag flag) {
  if (auto flags = getAnnotation<FlagAttr>(op))
    flag = flag | flags.getValue();
  annotate(op, FlagAttr::get(op->getContext(), flag));
}

llvm::Expected<Target> rvp::getTarget(StringRef march, StringRef mcpu,
                                      StringRef mabi,
                                      const std::optional<Chip> &chip) {
  if (!chip)
    return Target::get(march, mcpu, mabi);
  // The chip's ABI goes with its ISA.
  return Target::get(march.empty() ? chip->march : march,
                     mcpu.empty() ? chip->mcpu : mcpu,
                     mabi.empty() && march.empty() ? chip->mabi : mabi);
}

CodegenOptions rvp::getCodegenOptions(Operation *op) {
  Operation *module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  auto attr = getAnnotation<TargetAttr>(module);
  if (!attr)
    return {llvm::cantFail(Target::get("")), /*packed=*/true};
  Target target = llvm::cantFail(
      Target::get(attr.getMarch(), attr.getMcpu(), attr.getMabi()));
  return {target,
          target.hasP() && !attr.getScalar(),
          attr.getOptimize(),
          attr.getPreserveInputs(),
          attr.getMaxFlash(),
          attr.getMaxRam(),
          attr.getBanks().vec(),
          attr.getSqueeze(),
          attr.getChip().empty()
              ? std::nullopt
              : std::optional(llvm::cantFail(Chip::parse(attr.getChip()))),
          attr.getKeepChannels(),
          attr.getQuantizedIo(),
          attr.getExternalInputs(),
          attr.getExternalOutputs(),
          attr.getExternalState(),
          attr.getSlice()};
}

int64_t CodegenOptions::getArenaGoal() const {
  // Only the code generator will know.
  constexpr int64_t kStackBytes = 256;
  if (optimize == Optimize::Ram)
    return 1;
  int64_t goal = llvm::sum_of(banks);
  if (maxRam != 0)
    goal =
        std::clamp<int64_t>(maxRam - kStackBytes, 1, goal ? goal : INT64_MAX);
  return goal;
}

void rvp::setCodegenOptions(ModuleOp module, const CodegenOptions &options) {
  const Target &target = options.target;
  annotate(
      module,
      TargetAttr::get(
          module.getContext(), target.getISAString(), target.cpu, target.abi,
          !options.packed, options.optimize, options.preserveInputs,
          options.maxFlash, options.maxRam, options.banks, options.squeeze,
          options.chip ? llvm::formatv("{0}", toJSON(*options.chip)).str() : "",
          options.keepChannels, options.quantizedIO, options.externalInputs,
          options.externalOutputs, options.externalState, options.slice));
}

//===----------------------------------------------------------------------===//
// The program
//===----------------------------------------------------------------------===//

static TensorInfo getInfo(TensorAttr attr) {
  TensorInfo info;
  info.name = attr.getName();
  info.type = attr.getElement();
  info.shape = attr.getShape();
  info.offset = attr.getOffset();
  info.strides = attr.getStrides();
  info.flipped = attr.getFlipped();
  if (attr.getScale())
    info.scale = attr.getScale().getValueAsDouble();
  if (attr.getScale() || attr.getZeroPoint() != 0)
    info.zeroPoint = attr.getZeroPoint();
  return info;
}

std::optional<ProgramInfo> rvp::getProgramInfo(ModuleOp module) {
  auto attr = getAnnotation<ProgramAttr>(module);
  if (!attr)
    return std::nullopt;
  CodegenOptions options = getCodegenOptions(module);
  ProgramInfo info;
  info.march = options.target.getISAString();
  info.mcpu = options.target.cpu;
  info.mabi = options.target.abi;
  info.chip = options.chip;
  info.packed = options.packed;
  info.preservesInputs = options.preserveInputs;
  info.arenaBytes = attr.getArenaBytes();
  info.stateBytes = attr.getStateBytes();
  info.runFunction = attr.getRun();
  info.resetFunction = attr.getReset();
  llvm::append_range(info.inputs, llvm::map_range(attr.getInputs(), getInfo));
  llvm::append_range(info.outputs, llvm::map_range(attr.getOutputs(), getInfo));

  auto getOutput = [](TensorAttr output) {
    return output ? std::optional(getInfo(output)) : std::nullopt;
  };
  for (RegionAttr each : attr.getRegions())
    info.regions.push_back({each.getName().str(), each.getOp().str(),
                            /*function=*/"", each.getMacs(), each.getPacked(),
                            each.getReason().str(), each.getShapes().str(),
                            each.getTile().str(), each.getWeightBytes(),
                            each.getLiveBytes(), getOutput(each.getOutput()),
                            each.getDroppedChannels()});
  for (MarkerAttr each : attr.getMarkers())
    info.markers.push_back({each.getRegion(), each.getFunction().str(),
                            each.getMacs(), getOutput(each.getOutput()),
                            each.getOffsets().vec(), each.getAxis(),
                            each.getExtent()});
  for (MemoryAttr each : attr.getMemories())
    info.memories.push_back({each.getName().str(), each.getSlot(),
                             each.getOffset(), each.getBytes()});
  for (BufferAttr each : attr.getBuffers())
    info.buffers.push_back({each.getName().str(), each.getOffset(),
                            each.getBytes(), each.getFirst(), each.getLast()});
  llvm::append_range(info.peak, llvm::map_range(attr.getPeak(), getInfo));
  return info;
}

void rvp::setProgramInfo(ModuleOp module, const ProgramInfo &info) {
  MLIRContext *context = module.getContext();
  auto getTensor = [&](const std::optional<TensorInfo> &tensor) {
    if (!tensor)
      return TensorAttr();
    FloatAttr scale;
    if (tensor->scale)
      scale = Builder(context).getF64FloatAttr(*tensor->scale);
    return TensorAttr::get(context, tensor->name, tensor->type, tensor->shape,
                           tensor->offset, tensor->strides, tensor->flipped,
                           scale, tensor->zeroPoint.value_or(0));
  };
  auto getRegion = [&](const RegionInfo &each) {
    return RegionAttr::get(context, each.name, each.op, each.macs, each.packed,
                           each.reason, each.shapes, each.tile,
                           each.weightBytes, each.liveBytes,
                           getTensor(each.output), each.droppedChannels);
  };
  auto getMarker = [&](const MarkerInfo &each) {
    return MarkerAttr::get(context, each.region, each.function, each.macs,
                           getTensor(each.output), each.offsets, each.axis,
                           each.extent);
  };
  auto getMemory = [&](const MemoryInfo &each) {
    return MemoryAttr::get(context, each.name, each.slot, each.offset,
                           each.bytes);
  };
  annotate(module,
           ProgramAttr::get(
               context, info.runFunction, info.resetFunction, info.arenaBytes,
               info.stateBytes, llvm::map_to_vector(info.inputs, getTensor),
               llvm::map_to_vector(info.outputs, getTensor),
               llvm::map_to_vector(info.regions, getRegion),
               llvm::map_to_vector(info.markers, getMarker),
               llvm::map_to_vector(info.memories, getMemory),
               llvm::map_to_vector(info.peak, getTensor),
               llvm::map_to_vector(info.buffers, [&](const BufferInfo &each) {
                 return BufferAttr::get(context, each.name, each.offset,
                                        each.bytes, each.first, each.last);
               })));
}

//===----------------------------------------------------------------------===//
// Verifiers
//===----------------------------------------------------------------------===//

template <typename... AttrTys>
static bool isUnderOwnName(NamedAttribute attr) {
  return ((attr.getName() == AttrTys::name && isa<AttrTys>(attr.getValue())) ||
          ...);
}

static LogicalResult refuse(Operation *op, NamedAttribute attr) {
  return op->emitError() << "the rvp dialect has no attribute "
                         << attr.getName() << " that can be "
                         << attr.getValue();
}

static LogicalResult verifyTensorAttribute(Operation *op, NamedAttribute attr) {
  Attribute value = attr.getValue();
  if ((attr.getName() == kNameAttr && isa<StringAttr>(value)) ||
      (attr.getName() == kScaleAttr && isa<FloatAttr>(value)) ||
      (attr.getName() == kZeroPointAttr && isa<IntegerAttr>(value)) ||
      (attr.getName() == kUnsignedAttr && isa<UnitAttr>(value)))
    return success();
  return refuse(op, attr);
}

LogicalResult RVPDialect::verifyOperationAttribute(Operation *op,
                                                   NamedAttribute attr) {
  if (isUnderOwnName<TargetAttr, StageAttr, ProgramAttr, FlagAttr, WorkAttr,
                     BandAttr, PortAttr>(attr) ||
      (attr.getName() == kNarrowWeightsAttr && isa<UnitAttr>(attr.getValue())))
    return success();
  return refuse(op, attr);
}

LogicalResult RVPDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                   unsigned,
                                                   NamedAttribute attr) {
  return isUnderOwnName<PortAttr>(attr) ? success()
                                        : verifyTensorAttribute(op, attr);
}

LogicalResult RVPDialect::verifyRegionResultAttribute(Operation *op, unsigned,
                                                      unsigned,
                                                      NamedAttribute attr) {
  return verifyTensorAttribute(op, attr);
}

LogicalResult MarkerOp::verify() {
  auto program =
      getAnnotation<ProgramAttr>((*this)->getParentOfType<ModuleOp>());
  size_t count = program ? program.getMarkers().size() : 0;
  if (getIndex() < count)
    return success();
  return emitOpError() << "is marker " << getIndex()
                       << ", but the module's rvp.program has " << count;
}
