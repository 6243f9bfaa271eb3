//===- Simulation.cpp - A whole run of a program --------------------------===//

#include "rvp/Sim/Simulation.h"

#include "rvp/Sim/Listing.h"
#include "rvp/Support/Error.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

namespace {
class Simulation {
public:
  Simulation(Machine &machine, const Executable &program,
             const SimulationOptions &options)
      : machine(machine), program(program), options(options),
        profiler(machine, program, options.ranges, options.mixOf) {}

  Expected<SimulationResult> run();

private:
  Error runModel();
  void keepLayer(const MarkerInfo &marker, const char *arena,
                 int64_t arenaBytes);
  Error runUntil(std::optional<uint64_t> address);
  Expected<Machine::Stop> advance();
  Error locate(Error error) const;

  Machine &machine;
  const Executable &program;
  const SimulationOptions &options;
  Profiler profiler;
  SimulationResult result;
  uint64_t nextProgress = 0;
  int64_t inference = 0;
  llvm::DenseMap<const MarkerInfo *, size_t> calls;
};
} // namespace

/// Copies a tensor out of the arena, in row-major order and unflipped.
static std::string gather(const char *arena, const TensorInfo &tensor) {
  const char *first = arena + tensor.offset;
  size_t elementBytes = tensor.getElementBytes();
  std::string bytes(first, tensor.getNumBytes());
  for (size_t at = 0; !tensor.strides.empty() && at < bytes.size();
       at += elementBytes) {
    size_t rest = at / elementBytes, from = 0;
    for (size_t i = tensor.shape.size(); i-- > 0; rest /= tensor.shape[i])
      from += rest % tensor.shape[i] * tensor.strides[i];
    std::copy_n(first + from * elementBytes, elementBytes, &bytes[at]);
  }
  for (char &byte : bytes) {
    if (tensor.flipped)
      byte = char(byte ^ 0x80);
    // A stored i1 defines only its lowest bit.
    if (tensor.type == "bool")
      byte &= 1;
  }
  return bytes;
}

/// Checks that the inputs make one inference or one series, and gives each
/// output its shape.
static Expected<std::vector<Array>> planOutputs(const ProgramInfo &model,
                                                ArrayRef<TensorData> inputs) {
  auto describe = [](const TensorData &input) -> std::string {
    return input.entries ? formatv("a series of {0}", *input.entries).str()
                         : "one tensor";
  };
  std::optional<int64_t> entries;
  if (!inputs.empty())
    entries = inputs.front().entries;
  for (auto [index, input] : enumerate(inputs))
    if (input.entries != entries)
      return makeError(
          "the shapes disagree: input 0 is {0}, but input {1} is {2}",
          describe(inputs.front()), index, describe(input));
  bool replacesBatch = any_of(
      inputs, [](const TensorData &input) { return input.replacesBatch; });

  for (const TensorInfo &tensor :
       concat<const TensorInfo>(model.inputs, model.outputs))
    if (replacesBatch && (tensor.shape.empty() || tensor.shape.front() != 1))
      return makeError("a series of {0} cannot stand in place of the batch, "
                       "since tensor '{1}' has the shape {2}; give the series "
                       "a leading dimension of its own",
                       *entries, tensor.name, formatShape(tensor.shape));
  std::vector<Array> outputs;
  uint64_t bytes = 0;
  for (const TensorInfo &tensor : model.outputs) {
    std::vector<int64_t> shape = tensor.shape;
    if (replacesBatch)
      shape.front() = *entries;
    else if (entries)
      shape.insert(shape.begin(), *entries);
    outputs.push_back({tensor.type, shape, ""});
    bytes = SaturatingMultiplyAdd<uint64_t>(entries.value_or(1),
                                            tensor.getNumBytes(), bytes);
  }
  if (bytes > kMaxTensorFileBytes)
    return makeError("the outputs have {0} bytes, past the limit of {1}", bytes,
                     kMaxTensorFileBytes);
  return outputs;
}

Error Simulation::locate(Error error) const {
  std::string place = profiler.describePlace();
  return addContext("stopped at instruction " +
                        machine.describeInstruction(machine.getPC()) +
                        (place.empty() ? "" : " in " + place),
                    std::move(error));
}

/// Runs for a while: one instruction when tracing.
Expected<Machine::Stop> Simulation::advance() {
  uint64_t retired = machine.getCounts().instructions;
  if (retired >= nextProgress) {
    nextProgress = retired + (options.trace ? 1 << 12 : 1 << 22);
    if (options.onProgress)
      if (Error error = options.onProgress(retired, profiler.describePlace()))
        return error;
  }
  uint64_t pc = machine.getPC();
  std::optional<uint32_t> bits = machine.fetch(pc);
  Expected<Machine::Stop> stop = machine.run(std::min(
      options.trace ? retired + 1 : nextProgress, options.maxInstructions));
  if (!stop)
    return locate(stop.takeError());
  if (options.trace && bits && machine.getCounts().instructions != retired)
    printTraceLine(machine, pc, *bits, *options.trace);
  if (*stop == Machine::Stop::Paused &&
      machine.getCounts().instructions >= options.maxInstructions)
    return locate(makeError("the limit of {0} instructions is reached "
                            "(--max-instructions)",
                            options.maxInstructions));
  return stop;
}

/// Runs to `address` or, without one, to the exit.
Error Simulation::runUntil(std::optional<uint64_t> address) {
  while (true) {
    Expected<Machine::Stop> stop = advance();
    if (!stop)
      return stop.takeError();
    if (*stop == Machine::Stop::Exited && address)
      return makeError("the program exited with status {0} before the "
                       "inference ended",
                       machine.getExitCode());
    if (*stop == Machine::Stop::Exited)
      return Error::success();
    if (*stop == Machine::Stop::Breakpoint) {
      profiler.update();
      if (machine.getPC() == address)
        return Error::success();
    }
  }
}

/// Adds what a call has left to the result of its layer.
void Simulation::keepLayer(const MarkerInfo &marker, const char *arena,
                           int64_t arenaBytes) {
  if (!marker.output)
    return;
  TensorInfo part = *marker.output;
  size_t band = 0;
  if (!marker.offsets.empty()) {
    band = calls[&marker]++ % marker.offsets.size();
    part.offset = marker.offsets[band];
  }
  if (!fitsInArena(part, arenaBytes))
    return;
  TensorInfo whole = part;
  // Each band is `runs` stretches of `rows` times `rowBytes`.
  int64_t runs = 1, rows = 1, extent = 1;
  if (marker.extent != 0) {
    if (uint64_t(marker.axis) >= part.shape.size() || part.getNumBytes() == 0 ||
        marker.extent < part.shape[marker.axis] ||
        marker.extent / part.shape[marker.axis] >
            int64_t(kMaxTensorFileBytes) / part.getNumBytes())
      return;
    runs = product_of(ArrayRef(part.shape).take_front(marker.axis));
    rows = part.shape[marker.axis];
    extent = whole.shape[marker.axis] = marker.extent;
  }
  int64_t rowBytes = part.getNumBytes() / (runs * rows);
  int64_t start = std::min(int64_t(band) * rows, extent - rows);

  Array &layer = result.layers[marker.region];
  layer.type = whole.type;
  layer.shape = whole.shape;
  int64_t earlier = options.keepsSeries ? inference : 0;
  if (options.keepsSeries)
    layer.shape.insert(layer.shape.begin(), inference + 1);
  layer.bytes.resize((earlier + 1) * whole.getNumBytes());
  std::string bytes = gather(arena, part);
  for (int64_t run = 0; run < runs; ++run)
    std::copy_n(
        &bytes[run * rows * rowBytes], rows * rowBytes,
        &layer.bytes[((earlier * runs + run) * extent + start) * rowBytes]);
}

Error Simulation::runModel() {
  const ProgramInfo &model = program.models.front().program;
  uint64_t begin = *program.findSymbol(kInferBeginSymbol);
  uint64_t end = *program.findSymbol(kInferEndSymbol);
  char *arena = machine.getMemory(*program.findSymbol(kArenaSymbol),
                                  model.getImageBytes());
  if (!arena)
    return makeError("the arena of {0} bytes is outside RAM",
                     model.getImageBytes());
  // Firmware's arena is not zeroed, so no result may count on that.
  uint32_t noise = 1;
  std::generate_n(arena, model.getImageBytes(), [&] {
    return char((noise = noise * 1664525 + 1013904223) >> 24);
  });
  if (begin == end)
    return makeError("{0} and {1} are one address", kInferBeginSymbol,
                     kInferEndSymbol);
  if (Error error = planOutputs(model, options.inputs).moveInto(result.outputs))
    return error;
  if (options.keepsLayers)
    profiler.onMarkerEnd = [&, arena](const MarkerInfo &marker) {
      keepLayer(marker, arena, model.getImageBytes());
    };

  machine.addBreakpoint(begin);
  machine.addBreakpoint(end);
  if (Error error = runUntil(begin))
    return error;
  // The start-up code may count on what it had in registers at this point.
  std::array<uint64_t, 32> registers;
  for (auto [number, value] : enumerate(registers))
    value = machine.getRegister(number);

  int64_t entries =
      options.inputs.empty() ? 1 : options.inputs.front().entries.value_or(1);
  for (; inference < entries; ++inference) {
    if (inference != 0) {
      for (auto [number, value] : enumerate(registers))
        machine.setRegister(number, value);
      machine.setPC(begin);
    }
    for (auto [input, tensor] : zip(options.inputs, model.inputs))
      copy(StringRef(input.bytes)
               .substr(inference * tensor.getNumBytes(), tensor.getNumBytes()),
           arena + tensor.offset);
    if (Error error = runUntil(end))
      return error;
    for (auto [output, tensor] : zip(result.outputs, model.outputs))
      output.bytes += gather(arena, tensor);
  }
  if (options.inputs.empty() && program.findSymbol(kEmbeddedInputsSymbol))
    return runUntil(std::nullopt);
  return Error::success();
}

Expected<SimulationResult> Simulation::run() {
  if (std::optional<uint64_t> toHost = program.findSymbol("tohost"))
    machine.connect(
        {*toHost, program.findSymbol("fromhost"), options.out, options.err});
  if (Error error =
          program.isStandAlone() ? runModel() : runUntil(std::nullopt))
    return error;
  result.exitCode = machine.getExitCode();
  result.profile = profiler.finish();
  result.profile.chip = options.chip;
  return std::move(result);
}

Expected<SimulationResult> sim::simulate(const Executable &program,
                                         const Target &target,
                                         const SimulationOptions &options) {
  Expected<Machine> machine = program.load(target, options.ramBytes);
  if (!machine)
    return machine.takeError();
  if (options.chip)
    machine->setChip(*options.chip, program.flash);
  return Simulation(*machine, program, options).run();
}
