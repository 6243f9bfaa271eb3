//===- Chip.h - A core with its caches and memories -------------*- C++ -*-===//

#ifndef RVP_SUPPORT_CHIP_H
#define RVP_SUPPORT_CHIP_H

#include "llvm/Support/Error.h"
#include "llvm/Support/JSON.h"

#include <string>

namespace rvp {

/// docs/targets.md describes the fields, as they are named in a file.
struct Chip {
  /// Returns the built-in chip of that name, or else reads the file.
  static llvm::Expected<Chip> get(llvm::StringRef nameOrPath);
  /// Parses untrusted JSON.
  static llvm::Expected<Chip> parse(llvm::StringRef text);

  /// What reading a byte of flash costs, if all of its line is used.
  double getCyclesPerFlashByte() const {
    return double(flashLineCycles) / double(lineBytes);
  }

  std::string name;
  /// The defaults of the flags of these names.
  std::string mcpu, march, mabi;
  int64_t megahertz = 0;
  /// 0 where it is not known.
  int64_t flashBytes = 0, ramBytes = 0;
  int64_t icacheBytes = 0, dcacheBytes = 0;
  int64_t ways = 1, lineBytes = 32;
  /// Whether a full set gives up its oldest line, not its least recently used.
  bool isFIFO = false;
  /// What a miss costs. RAM that has 0 does not go through the cache.
  int64_t flashLineCycles = 0, ramLineCycles = 0;
};

llvm::json::Value toJSON(const Chip &chip);
bool fromJSON(const llvm::json::Value &value, Chip &chip,
              llvm::json::Path path);

/// The text of `--chip=help`: one line for each built-in chip.
std::string describeChips();

} // namespace rvp

#endif // RVP_SUPPORT_CHIP_H
