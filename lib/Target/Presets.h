//===- Presets.h - The cores that --mcpu names ------------------*- C++ -*-===//

#ifndef RVP_LIB_TARGET_PRESETS_H
#define RVP_LIB_TARGET_PRESETS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace rvp {

struct Preset {
  /// Whether chips differ in P and in the FPU. XuanTie's names tell both.
  bool hasOptions() const { return vendor != "xuantie"; }
  /// The major opcode of P, where the core has it.
  unsigned getOpcode() const { return vendor == "xuantie" ? 0x77 : 0x7f; }

  llvm::StringLiteral vendor;
  llvm::StringLiteral name;
  llvm::StringLiteral isa;
  llvm::StringLiteral description;
};

llvm::Expected<const Preset *> findPreset(llvm::StringRef cpu);

} // namespace rvp

#endif // RVP_LIB_TARGET_PRESETS_H
