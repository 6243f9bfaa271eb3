//===- Profile.h - What each part of a program cost -------------*- C++ -*-===//

#ifndef RVP_SIM_PROFILE_H
#define RVP_SIM_PROFILE_H

#include "rvp/Sim/Counts.h"
#include "rvp/Support/Chip.h"

#include <map>
#include <string>
#include <vector>

namespace rvp::sim {

inline constexpr int kProfileVersion = 1;

struct RegionProfile {
  std::string name;
  std::string op;
  /// The run function of its model, in a program that has several.
  std::string model;
  uint64_t calls = 0;
  /// Over all calls.
  uint64_t macs = 0;
  Counts counts;
  /// Retired instructions by mnemonic, if they were asked for.
  std::map<std::string, uint64_t> mix;
};

struct Profile {
  std::string march;
  std::string mcpu;
  std::optional<Chip> chip;
  Counts total;
  std::vector<RegionProfile> regions;
};

std::string formatProfileJSON(const Profile &profile);
void printProfileTable(const Profile &profile, llvm::raw_ostream &os);

} // namespace rvp::sim

#endif // RVP_SIM_PROFILE_H
