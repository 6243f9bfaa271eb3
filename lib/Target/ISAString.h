//===- ISAString.h - Splitting an ISA string --------------------*- C++ -*-===//

#ifndef RVP_LIB_TARGET_ISASTRING_H
#define RVP_LIB_TARGET_ISASTRING_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <string>

namespace rvp {

/// What an ISA string says, before any implication is drawn.
struct ISAString {
  /// Takes the spellings of vendors' toolchains too, which LLVM's own parser
  /// refuses: any case and order, old versions and unknown vendor extensions.
  static llvm::Expected<ISAString> parse(llvm::StringRef text);

  bool has(llvm::StringRef name) const { return versions.contains(name); }
  bool hasPrefix(llvm::StringRef prefix) const;

  unsigned xlen = 0;
  /// For each extension, its version as written ("0p9"), or nothing.
  llvm::StringMap<std::string> versions;
};

} // namespace rvp

#endif // RVP_LIB_TARGET_ISASTRING_H
