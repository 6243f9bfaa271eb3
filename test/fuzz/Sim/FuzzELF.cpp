//===- FuzzELF.cpp - Fuzzes the ELF loader, the decoder and execution -----===//

#include "rvp/Sim/Listing.h"
#include "rvp/Sim/Simulation.h"

using namespace llvm;
using namespace rvp;
using namespace rvp::sim;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::optional<Executable> program = expectedToOptional(
      Executable::parse({reinterpret_cast<const char *>(data), size}));
  if (!program)
    return 0;
  std::optional<Target> target = expectedToOptional(program->getTarget("", ""));
  if (!target)
    return 0;
  printListing(*program, *target, nulls());

  SimulationOptions options;
  options.ramBytes = 1 << 16;
  options.maxInstructions = 1000;
  options.mixOf = "";
  options.keepsLayers = true;
  if (size % 4 == 1)
    options.trace = &nulls();
  if (auto result = expectedToOptional(simulate(*program, *target, options))) {
    printProfileTable(result->profile, nulls());
    cantFail(json::parse(formatProfileJSON(result->profile)));
  }
  return 0;
}
