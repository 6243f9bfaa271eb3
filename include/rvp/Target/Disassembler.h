//===- Disassembler.h - Instructions as text --------------------*- C++ -*-===//

#ifndef RVP_TARGET_DISASSEMBLER_H
#define RVP_TARGET_DISASSEMBLER_H

#include "rvp/Target/Instruction.h"

namespace rvp {

/// Returns assembly such as "smaqa a0, a1, a2", with no aliases. The target of
/// a branch is absolute if the instruction's `address` is given.
std::string formatInstruction(const Instruction &instruction,
                              std::optional<uint64_t> address = std::nullopt);

/// Decodes and formats. Returns nothing if the target lacks the instruction.
std::optional<std::string>
disassemble(const Decoder &decoder, uint32_t bits,
            std::optional<uint64_t> address = std::nullopt);

/// For bits that `target` cannot decode, says which extension has them.
std::string explainIllegalInstruction(const Target &target, uint32_t bits);

/// "a0" for 10; float registers are numbered from 32.
llvm::StringRef getRegisterName(unsigned number);

} // namespace rvp

#endif // RVP_TARGET_DISASSEMBLER_H
