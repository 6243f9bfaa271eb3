//===- InlineAsm.h - P instructions as inline assembly ----------*- C++ -*-===//

#ifndef RVP_TARGET_INLINEASM_H
#define RVP_TARGET_INLINEASM_H

#include "rvp/Target/Target.h"

#include <optional>

namespace rvp {

/// Returns the `.insn` directive for a P instruction, with `$0`, `$1` and `$2`
/// standing for rd, rs1 and rs2, and `immediate` as the raw field. Returns
/// nothing if the target lacks the instruction or it is not portable.
std::optional<std::string> getInlineAsm(const Target &target,
                                        llvm::StringRef mnemonic,
                                        unsigned immediate = 0);

} // namespace rvp

#endif // RVP_TARGET_INLINEASM_H
