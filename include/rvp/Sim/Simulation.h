//===- Simulation.h - A whole run of a program ------------------*- C++ -*-===//

#ifndef RVP_SIM_SIMULATION_H
#define RVP_SIM_SIMULATION_H

#include "rvp/Sim/Profiler.h"
#include "rvp/Support/TensorFile.h"

namespace rvp::sim {

struct SimulationOptions {
  /// One for each input of a stand-alone ELF; none to run it as it is.
  std::vector<TensorData> inputs;
  /// Whose waits for memory to charge.
  std::optional<Chip> chip;
  std::optional<uint64_t> ramBytes;
  uint64_t maxInstructions = UINT64_MAX;
  std::vector<AddressRange> ranges;
  /// Asks for the instruction mix of the regions whose names contain this.
  std::optional<std::string> mixOf;
  /// Whether to keep each region's result.
  bool keepsLayers = false;
  /// Whether to keep those of all inferences, along a new leading dimension.
  bool keepsSeries = false;
  /// Where the program's own text goes.
  llvm::raw_ostream *out = &llvm::nulls();
  llvm::raw_ostream *err = &llvm::nulls();
  llvm::raw_ostream *trace = nullptr;
  /// Called now and then with the instructions so far and the present region.
  /// An error ends the run.
  std::function<llvm::Error(uint64_t, llvm::StringRef)> onProgress;
};

/// A tensor in row-major order.
struct Array {
  std::string type;
  std::vector<int64_t> shape;
  std::string bytes;
};

struct SimulationResult {
  uint64_t exitCode = 0;
  Profile profile;
  /// For a series, stacked as the inputs were.
  std::vector<Array> outputs;
  /// By the region's index, from the last inference or from all.
  std::map<size_t, Array> layers;
};

/// Given inputs, runs one inference for each entry. Otherwise runs the program
/// until it exits.
llvm::Expected<SimulationResult> simulate(const Executable &program,
                                          const Target &target,
                                          const SimulationOptions &options);

} // namespace rvp::sim

#endif // RVP_SIM_SIMULATION_H
