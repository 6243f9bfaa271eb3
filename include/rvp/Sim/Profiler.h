//===- Profiler.h - Charging instructions to regions ------------*- C++ -*-===//

#ifndef RVP_SIM_PROFILER_H
#define RVP_SIM_PROFILER_H

#include "rvp/Sim/Executable.h"
#include "rvp/Sim/Profile.h"
#include "llvm/ADT/DenseMap.h"

#include <functional>
#include <map>

namespace rvp::sim {

/// All that runs from reaching `begin` until reaching `end`.
struct AddressRange {
  /// Parses NAME:START:END, where each end is an address, a symbol, or a symbol
  /// with "+OFFSET".
  static llvm::Expected<AddressRange> parse(llvm::StringRef text,
                                            const Executable &program);
  std::string name;
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// Profiles by `ranges` if there are any, else by the models' labels if there
/// are any, else by function. The total covers the models' run functions or,
/// with no model, the whole program.
class Profiler {
public:
  /// `mixOf` asks for the mix of the regions whose names contain it.
  Profiler(Machine &machine, const Executable &program,
           llvm::ArrayRef<AddressRange> ranges,
           std::optional<std::string> mixOf);

  /// Call this whenever the machine stops at a breakpoint.
  void update();
  Profile finish();
  /// "region 'conv1'" or "function 'main'"; empty if neither is known.
  std::string describePlace() const;

  /// Called when the call after a marker has ended.
  std::function<void(const MarkerInfo &)> onMarkerEnd;

private:
  struct Label {
    size_t model;
    size_t index;
  };

  void chargeElapsed();
  void chargeFunction(const Execution &execution);
  void addToMix(RegionProfile &region, const Execution &execution) const;
  void passLabel(const Label &label);

  Machine &machine;
  const Executable &program;
  std::vector<AddressRange> ranges;
  std::optional<std::string> mixOf;
  bool byFunction = false;

  Profile profile;
  std::multimap<uint64_t, Label> labels;
  /// For each model, the index in the profile of its first region.
  std::vector<size_t> firstRegions;
  llvm::DenseMap<const Executable::Function *, size_t> functionRegions;

  Counts charged;
  const MarkerInfo *lastMarker = nullptr;
  llvm::DenseMap<const MarkerInfo *, int64_t> passes;
  /// Set while a model's run function is active.
  std::optional<uint64_t> returnAddress;
  /// The regions that are being charged.
  llvm::SmallVector<size_t> open;
};

} // namespace rvp::sim

#endif // RVP_SIM_PROFILER_H
