//===- Instruction.h - Encoding and decoding instructions -------*- C++ -*-===//

#ifndef RVP_TARGET_INSTRUCTION_H
#define RVP_TARGET_INSTRUCTION_H

#include "rvp/Target/Target.h"
#include "llvm/ADT/ArrayRef.h"

#include <array>
#include <optional>
#include <string_view>
#include <vector>

namespace rvp {

/// I includes Zicsr, Zifencei and machine mode.
enum class Extension : uint8_t {
  I,
  Zmmul,
  M,
  A,
  F,
  D,
  Zba,
  Zbb,
  Zbc,
  Zbs,
  Zbpbo,
  P0p9,
  P0p20
};

namespace flags {
enum : uint32_t {
  /// Only that register width has the instruction.
  RV32 = 1 << 0,
  RV64 = 1 << 1,
  /// The compiler must not emit it: drafts or vendors disagree on it, or Spike
  /// lacks it or gets ordinary operands wrong.
  AvoidOnRV32 = 1 << 2,
  AvoidOnRV64 = 1 << 3,
  Avoid = AvoidOnRV32 | AvoidOnRV64,
  /// The result is the lowest lane alone, sign-extended.
  Low = 1 << 4,
  /// Assembly shows the immediate field plus one.
  PlusOne = 1 << 5,
  /// The kinds that the cycle model tells apart.
  Load = 1 << 6,
  Mul = 1 << 7,
  Div = 1 << 8,
  Float = 1 << 9,
  FloatDiv = 1 << 10,
  Branch = 1 << 11,
  Jump = 1 << 12,
  System = 1 << 13,
};
} // namespace flags

/// A row of Instructions.def.
struct InstructionInfo {
  std::string_view mnemonic;
  uint32_t match;
  /// A letter for each operand, in the order of the assembly syntax:
  ///
  ///   d s t r   integer rd, rs1, rs2, rs3; after "+", rd is read too
  ///   D S T     the same with 64 bits, which on RV32 is a pair of registers
  ///   f g h k   float rd, rs1, rs2, rs3;  m  rounding mode
  ///   2 to 6    an unsigned immediate of so many bits;  x  a shift count
  ///   8 p P     the immediates of pli.b, of pli.h and of plui.h
  ///   i u b j   the immediates of formats I, U, B and J
  ///   o q a     the address of a load, of a store and of an atomic
  ///   c z n     a CSR, its 5-bit immediate, and the fields of a fence
  std::string_view operands;
  uint32_t flags;
  Extension extension;

  constexpr bool hasOperand(std::string_view letters) const {
    return operands.find_first_of(letters) != std::string_view::npos;
  }
  constexpr bool existsOn(unsigned xlen) const {
    return !(flags & (xlen == 32 ? flags::RV64 : flags::RV32));
  }
  bool needsP() const { return extension >= Extension::Zbpbo; }
  bool isAvailable(const Target &target) const;
  bool isAvoided(const Target &target) const {
    return flags &
           (target.xlen == 32 ? flags::AvoidOnRV32 : flags::AvoidOnRV64);
  }
  /// A word is this instruction when `(word & getMask()) == getMatch()`.
  uint32_t getMask(const Target &target) const;
  uint32_t getMatch(const Target &target) const;
};

/// The rows of Instructions.def, in its order.
llvm::ArrayRef<InstructionInfo> getInstructionTable();

/// Returns null if `target` lacks the instruction.
const InstructionInfo *findInstruction(const Target &target,
                                       llvm::StringRef mnemonic);

/// An instruction with its operands. A pair is named by its even register.
struct Instruction {
  const InstructionInfo *info = nullptr;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  uint8_t rs3 = 0;
  /// The immediate, offset, CSR number or rounding mode.
  int32_t immediate = 0;
};

/// Returns nothing if an operand does not fit its field.
std::optional<uint32_t> encode(const Target &target,
                               const Instruction &instruction);

/// The length in bytes of the instruction that starts with `bits`. Andes and
/// Nuclei put P where the standard has longer instructions, so it is 2 or 4.
inline unsigned getInstructionBytes(uint32_t bits) {
  return (bits & 3) == 3 ? 4 : 2;
}

class Decoder {
public:
  explicit Decoder(const Target &target);

  /// Decodes the instruction in the low bits of `bits`; a compressed one gives
  /// its expansion. Returns nothing if the target lacks it.
  std::optional<Instruction> decode(uint32_t bits) const;

  const Target &getTarget() const { return target; }

private:
  struct Pattern {
    uint32_t mask;
    uint32_t match;
    const InstructionInfo *info;
  };
  Target target;
  std::array<std::vector<Pattern>, 128> patternsByOpcode;
};

} // namespace rvp

#endif // RVP_TARGET_INSTRUCTION_H
