//===- Target.h - The RISC-V core that code is for --------------*- C++ -*-===//

#ifndef RVP_TARGET_TARGET_H
#define RVP_TARGET_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace rvp {

/// The two generations of P share no encoding.
enum class PGeneration : uint8_t { None, P0p9, P0p20 };

/// An ISA, an ABI and, where a preset was named, a core.
struct Target {
  /// Resolves the flags of the same names; any may be empty. With neither
  /// `march` nor `mcpu` the ISA is rv32imc_p0p9.
  static llvm::Expected<Target> get(llvm::StringRef march,
                                    llvm::StringRef mcpu = "",
                                    llvm::StringRef mabi = "");

  /// The ISA as `--march` spells it. `get(getISAString(), cpu, abi)` gives this
  /// target again, the major opcode of P included.
  std::string getISAString() const;
  std::string getLLVMTriple() const;
  /// The base ISA for LLVM's back end, as "+m,+c". P is never in it.
  std::string getLLVMFeatures() const;
  std::string getLLVMDataLayout() const;

  bool hasP() const { return generation != PGeneration::None; }
  unsigned getRegisterBytes() const { return xlen / 8; }

  unsigned xlen = 32;
  /// Whether the code is for the machine that runs the compiler.
  bool isHost = false;
  bool hasM = false;
  bool hasA = false;
  bool hasF = false;
  bool hasD = false;
  bool hasC = false;
  bool hasZba = false;
  bool hasZbb = false;
  /// The multiplies of M, which M and P each imply.
  bool hasZmmul = false;
  /// The simulator runs these two; the compiler does not use them.
  bool hasZbc = false;
  bool hasZbs = false;
  PGeneration generation = PGeneration::None;
  /// Whether RV32 has the P instructions that work on register pairs.
  bool hasPairs = false;
  /// The major opcode of P 0.9: 0x77, or 0x7f on Andes and Nuclei cores.
  unsigned pOpcode = 0x77;
  std::string abi;
  std::string cpu;
  /// What the flags left open about the chip, and was taken as usual.
  std::vector<std::string> assumptions;
};

/// The text of `--mcpu=help`: one line for each preset.
std::string describeCPUs();

} // namespace rvp

#endif // RVP_TARGET_TARGET_H
