//===- rvp-sim.cpp - Runs and profiles a RISC-V program -------------------===//

#include "rvp/Sim/Command.h"
#include "rvp/Support/Chip.h"
#include "rvp/Support/Error.h"
#include "rvp/Support/Tool.h"
#include "rvp/Target/Target.h"

using namespace llvm;
using Action = rvp::sim::Command::Action;

static cl::OptionCategory category("rvp-sim options");

static cl::opt<std::string> program(cl::Positional, cl::desc("FILE.elf"),
                                    cl::cat(category));
static cl::list<std::string>
    inputs("input", cl::value_desc("X.npy"), cl::cat(category),
           cl::desc("An input tensor or a series, as .npy or raw bytes; once "
                    "for each input, in order"));
static cl::list<std::string>
    outputs("output", cl::value_desc("Y.npy"), cl::cat(category),
            cl::desc("Where an output goes; once for each, in order"));
static cl::opt<std::string>
    profile("profile", cl::value_desc("FILE.json"), cl::cat(category),
            cl::desc("Write the profile as JSON instead of printing a table"));
static cl::opt<std::string>
    march("march", cl::value_desc("ISA"), cl::cat(category),
          cl::desc("The ISA to simulate (default: what the ELF file names)"));
static cl::opt<std::string>
    mcpu("mcpu", cl::value_desc("NAME"), cl::cat(category),
         cl::desc("The core to simulate; --mcpu=help lists them"));
static cl::opt<std::string>
    chip("chip", cl::value_desc("NAME"), cl::cat(category),
         cl::desc("Time a chip's caches and flash too: a name, a file or none "
                  "(default: the model's); --chip=help lists them"));
static cl::list<std::string>
    regions("region", cl::value_desc("NAME:START:END"), cl::cat(category),
            cl::desc("Profile between two addresses or symbols"));
static cl::opt<std::string>
    mix("mix", cl::ValueOptional, cl::value_desc("NAME"), cl::cat(category),
        cl::desc("Add the instruction mix of each region, or of those whose "
                 "names contain NAME"));
static cl::opt<std::string>
    dumpRegions("dump-regions", cl::value_desc("DIR"), cl::cat(category),
                cl::desc("Write each region's result as DIR/<index>.npy"));
static cl::opt<bool>
    dumpSeries("dump-series", cl::cat(category),
               cl::desc("With --dump-regions, keep every inference"));
static cl::opt<uint64_t>
    maxInstructions("max-instructions", cl::value_desc("N"), cl::cat(category),
                    cl::init(UINT64_MAX),
                    cl::desc("Fail if the program needs more instructions"));
static cl::opt<uint64_t>
    ram("ram", cl::value_desc("MiB"), cl::cat(category),
        cl::desc("The size of RAM (default: 256, or what the ELF file needs)"));
static cl::opt<bool>
    trace("trace", cl::cat(category),
          cl::desc("Print each instruction as it retires, with its result"));
static cl::opt<Action> action(
    cl::desc("Instead of running:"), cl::init(Action::Run), cl::cat(category),
    cl::values(clEnumValN(Action::Disassemble, "disassemble", "Print the code"),
               clEnumValN(Action::Describe, "describe",
                          "Print the model's tensors and regions as JSON")));

template <typename T>
static std::optional<T> ifGiven(const cl::opt<T> &option) {
  if (option.getNumOccurrences() == 0)
    return std::nullopt;
  return option.getValue();
}

int main(int argc, char **argv) {
  rvp::Tool tool("rvp-sim", argc, argv);
  tool.parseCommandLine(
      "Runs a RISC-V program and profiles it. Cycles are estimates.\n\n"
      "Example:\n  rvp-sim kws.elf --input=x.npy --output=y.npy\n",
      {&category});
  if (mcpu == "help" || chip == "help") {
    outs() << (mcpu == "help" ? rvp::describeCPUs() : rvp::describeChips());
    return tool.finish(Error::success());
  }
  if (program.empty())
    return tool.finish(rvp::makeError("no ELF file is named; see --help"));

  rvp::sim::Command command;
  command.action = action;
  command.program = program;
  command.march = march;
  command.mcpu = mcpu;
  command.chip = chip;
  command.inputs = inputs;
  command.outputs = outputs;
  command.regions = regions;
  command.profile = ifGiven(profile);
  command.layerFolder = ifGiven(dumpRegions);
  command.dumpsSeries = dumpSeries;
  command.mixOf = ifGiven(mix);
  command.ramMiB = ifGiven(ram);
  command.maxInstructions = maxInstructions;
  command.trace = trace;
  Expected<int> status = command.execute();
  return status ? tool.finish(Error::success(), *status)
                : tool.finish(status.takeError());
}
