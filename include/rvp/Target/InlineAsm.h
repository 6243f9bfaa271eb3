//===- InlineAsm.h - P instructions as inline assembly ----------*- C++ -*-===//

#ifndef RVP_TARGET_INLINEASM_H
#define RVP_TARGET_INLINEASM_H

#include "rvp/Target/Target.h"

#include <optional>

namespace rvp {

/// Returns the `.insn` directive for a P instruction, with `$0`, `$1` and `$2`
/// standing for rd, rs1 and rs2, and `immediate` as the raw field. Returns
/// nothing if the target lacks the instruction, if it is not portable, or if
/// Spike gets it wrong on ordinary operands.
///
/// The caller keeps clear of the corners where Spike departs from the text: in
/// 0.9, a rounding shift by 1 of the largest value of a register (of a word for
/// `kslraw.u`, `sraiw.u` and `kslra32.u`) and `rsub64` of the least; in 0.20, a
/// shift count in a register that is as large as the lane's width.
std::optional<std::string> getInlineAsm(const Target &target,
                                        llvm::StringRef mnemonic,
                                        unsigned immediate = 0);

} // namespace rvp

#endif // RVP_TARGET_INLINEASM_H
