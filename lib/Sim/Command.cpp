//===- Command.cpp - What rvp-sim does with files -------------------------===//

#include "rvp/Sim/Command.h"

#include "rvp/Sim/Listing.h"
#include "rvp/Sim/Simulation.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/InputFile.h"
#include "rvp/Support/OutputFile.h"
#include "rvp/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/WithColor.h"

#include <chrono>

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

namespace {
/// One line on a terminal, from the first second of a run until its end.
class ProgressLine {
public:
  explicit ProgressLine(bool isWanted)
      : isWanted(isWanted && errs().is_displayed()) {}
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine() {
    if (isShown)
      errs() << "\r\33[K";
  }

  void update(uint64_t instructions, StringRef place) {
    if (!isWanted || Clock::now() < due)
      return;
    due = Clock::now() + std::chrono::milliseconds(200);
    isShown = true;
    // The cursor goes back, so that the program's own text overwrites the line.
    errs() << formatv("\r\33[K{0:N} million instructions, {1}\r",
                      instructions / 1000000, place.take_front(44));
  }

private:
  using Clock = std::chrono::steady_clock;
  bool isWanted;
  bool isShown = false;
  Clock::time_point due = Clock::now() + std::chrono::seconds(1);
};
} // namespace

static std::string listTensors(ArrayRef<TensorInfo> tensors) {
  std::string text;
  for (const TensorInfo &tensor : tensors)
    text += formatv("\n  '{0}': {1}, shape {2}", makePrintable(tensor.name),
                    tensor.type, formatShape(tensor.shape));
  return text;
}

/// Checks that the files named are those that the program can take and give.
static Error checkTensorFiles(const Command &command,
                              const Executable &program) {
  if (!program.isStandAlone()) {
    if (command.inputs.empty() && command.outputs.empty() &&
        !command.layerFolder)
      return Error::success();
    return makeError("--input, --output and --dump-regions need an ELF file "
                     "from rvp-compile, with its symbols and its section {0}",
                     kRegionSectionName);
  }
  const RegionRecord &record = program.models.front();
  const ProgramInfo &model = record.program;
  bool usesEmbedded =
      command.inputs.empty() && program.findSymbol(kEmbeddedInputsSymbol);
  if (!usesEmbedded && command.inputs.size() != model.inputs.size())
    return makeError("got {0} --input, but the model needs {1}:{2}",
                     command.inputs.size(), model.inputs.size(),
                     listTensors(model.inputs));
  if (command.outputs.size() > model.outputs.size())
    return makeError("got {0} --output, but the model has {1}:{2}",
                     command.outputs.size(), model.outputs.size(),
                     listTensors(model.outputs));
  if (command.layerFolder && record.labels.size() <= model.regions.size())
    return makeError("--dump-regions needs region labels; compile without "
                     "--markers=none");
  return Error::success();
}

static Error checkDestinations(const Command &command) {
  std::vector<std::string> sources = command.inputs;
  sources.push_back(command.program);
  if (sys::fs::exists(command.chip))
    sources.push_back(command.chip);
  if (count(sources, "-") > 1)
    return makeError("only one file can come from standard input");
  for (const std::string &path : command.outputs)
    if (Error error = checkOutputPath(path, sources))
      return error;
  return command.profile ? checkOutputPath(*command.profile, sources)
                         : Error::success();
}

static Expected<SimulationOptions> prepare(const Command &command,
                                           const Executable &program) {
  if (Error error = checkTensorFiles(command, program))
    return addContext(command.program, std::move(error));
  SimulationOptions options;
  for (auto [index, path] : enumerate(command.inputs))
    if (Error error =
            readTensorSeries(path, program.models.front().program.inputs[index])
                .moveInto(options.inputs.emplace_back()))
      return error;
  for (const std::string &text : command.regions)
    if (Error error = AddressRange::parse(text, program)
                          .moveInto(options.ranges.emplace_back()))
      return addContext("--region=" + text, std::move(error));
  if (command.ramMiB == 0U || command.ramMiB > kMaxRAMBytes >> 20)
    return makeError("--ram={0} is not between 1 and the limit of {1} MiB",
                     *command.ramMiB, kMaxRAMBytes >> 20);
  if (command.ramMiB)
    options.ramBytes = *command.ramMiB << 20;
  options.maxInstructions = command.maxInstructions;
  options.mixOf = command.mixOf;
  options.keepsLayers = command.layerFolder.has_value();
  options.keepsSeries = command.dumpsSeries;
  return options;
}

static Error checkStandardOutput() {
  outs().flush();
  if (std::error_code code = outs().error())
    return makeError("cannot write standard output: {0}", code.message());
  return Error::success();
}

static Error writeFiles(const Command &command,
                        const SimulationResult &result) {
  OutputFiles files;
  auto addArray = [&](StringRef path, const Array &array) {
    return files.add(path, formatNpy(array.type, array.shape, array.bytes));
  };
  for (auto [path, array] : zip(command.outputs, result.outputs))
    if (Error error = addArray(path, array))
      return error;
  if (command.profile)
    if (Error error =
            files.add(*command.profile, formatProfileJSON(result.profile)))
      return error;
  for (const auto &[index, array] : result.layers)
    if (Error error = addArray(
            *command.layerFolder + "/" + utostr(index) + ".npy", array))
      return error;
  return files.commit();
}

/// As `writeFiles`, and makes the folder for the regions' results if need be.
static Error writeResults(const Command &command,
                          const SimulationResult &result) {
  if (!command.layerFolder || sys::fs::is_directory(*command.layerFolder))
    return writeFiles(command, result);
  if (std::error_code code = sys::fs::create_directory(*command.layerFolder))
    return makeError("cannot make {0}: {1}", *command.layerFolder,
                     code.message());
  Error error = writeFiles(command, result);
  if (error && sys::fs::is_directory(*command.layerFolder))
    (void)sys::fs::remove(*command.layerFolder);
  return error;
}

/// Returns the chip that the flag names or, without the flag, the model does.
static Expected<std::optional<Chip>> getChip(const Command &command,
                                             const Executable &program) {
  if (command.chip == "none")
    return std::nullopt;
  if (!command.chip.empty())
    return Chip::get(command.chip);
  for (const RegionRecord &model : program.models)
    if (model.program.chip)
      return model.program.chip;
  return std::nullopt;
}

/// A chip gives the default core. It gives the ISA only to a program without a
/// model, so that any model can be timed with any chip's memories.
static Expected<Target> getTarget(const Command &command,
                                  const Executable &program,
                                  const std::optional<Chip> &chip) {
  if (!chip || !command.mcpu.empty())
    return program.getTarget(command.march, command.mcpu);
  if (program.models.empty() && command.march.empty())
    return program.getTarget(chip->march, chip->mcpu);
  Expected<Target> target = program.getTarget(command.march, "");
  if (!target || (command.chip.empty() && !target->cpu.empty()))
    return target;
  Expected<Target> own = Target::get(chip->march, chip->mcpu);
  if (!own)
    return addContext("--chip", own.takeError());
  target->cpu = own->cpu;
  auto getP = [](const Target &each) {
    return std::pair(each.generation, each.pOpcode);
  };
  if (target->xlen != own->xlen ||
      (target->hasP() && getP(*target) != getP(*own)))
    WithColor::warning() << formatv(
        "{0} is {1} and could not run {2}; only its timing is used\n",
        makePrintable(chip->name), own->getISAString(), target->getISAString());
  return target;
}

static Expected<int> run(const Command &command, const Executable &program,
                         const Target &target,
                         const std::optional<Chip> &chip) {
  Expected<SimulationOptions> options = prepare(command, program);
  if (!options)
    return options.takeError();
  if (!program.isStandAlone() && !program.findSymbol("tohost"))
    WithColor::warning() << command.program
                         << " has no symbol 'tohost', so it cannot exit\n";

  // Text keeps out of a file that goes to standard output.
  bool isTaken = any_of(command.outputs, isStandardOutput) ||
                 isStandardOutput(command.profile.value_or(""));
  raw_ostream &text = isTaken ? errs() : outs();
  options->chip = chip;
  options->out = &text;
  options->err = &errs();
  options->trace = command.trace ? &text : nullptr;
  Expected<SimulationResult> result = [&] {
    ProgressLine progress(!command.trace || !text.is_displayed());
    options->onProgress = [&](uint64_t instructions, StringRef place) {
      progress.update(instructions, place);
      return checkStandardOutput();
    };
    return simulate(program, target, *options);
  }();
  if (!result)
    return addContext(command.program, result.takeError());

  if (!command.profile)
    printProfileTable(result->profile, text);
  if (Error error = checkStandardOutput())
    return error;
  if (Error error = writeResults(command, *result))
    return error;
  // A failure must not wrap round to success.
  int status = int(result->exitCode % 256);
  return status == 0 && result->exitCode != 0 ? 1 : status;
}

Expected<int> Command::execute() const {
  if (Error error = checkDestinations(*this))
    return error;
  auto file = readInputFile(program, kMaxExecutableBytes);
  if (!file)
    return file.takeError();
  Expected<Executable> executable = Executable::parse((*file)->getBuffer());
  if (!executable)
    return addContext(program, executable.takeError());

  if (action == Action::Describe) {
    if (executable->models.empty())
      return makeError("{0}: there is no model to describe, since the ELF file "
                       "has no section {1}",
                       program, kRegionSectionName);
    for (const RegionRecord &model : executable->models)
      outs() << formatv("{0:2}\n", toJSON(model.program));
    return 0;
  }
  Expected<std::optional<Chip>> timed = getChip(*this, *executable);
  if (!timed)
    return addContext("--chip", timed.takeError());
  Expected<Target> target = getTarget(*this, *executable, *timed);
  if (!target)
    return addContext(program, target.takeError());
  if (action == Action::Run)
    return run(*this, *executable, *target, *timed);
  printListing(*executable, *target, outs());
  return 0;
}
