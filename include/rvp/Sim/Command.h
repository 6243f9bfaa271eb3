//===- Command.h - What rvp-sim does with files -----------------*- C++ -*-===//

#ifndef RVP_SIM_COMMAND_H
#define RVP_SIM_COMMAND_H

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace rvp::sim {

/// The command line of rvp-sim; docs/profile.md explains each option.
struct Command {
  enum class Action : uint8_t { Run, Disassemble, Describe };

  /// Returns the simulated program's exit status.
  llvm::Expected<int> execute() const;

  Action action = Action::Run;
  std::string program;
  std::string march;
  std::string mcpu;
  std::string chip;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> regions;
  std::optional<std::string> profile;
  std::optional<std::string> layerFolder;
  bool dumpsSeries = false;
  std::optional<std::string> mixOf;
  std::optional<uint64_t> ramMiB;
  uint64_t maxInstructions = UINT64_MAX;
  bool trace = false;
};

} // namespace rvp::sim

#endif // RVP_SIM_COMMAND_H
