//===- Helpers.h - Arithmetic that a core lacks -----------------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_HELPERS_H
#define RVP_LIB_EMIT_HELPERS_H

#include "rvp/Target/Target.h"
#include "llvm/IR/Module.h"

#include <set>

namespace rvp {

/// Returns a module that defines the functions `names` of runtime/ and no
/// others. It is compiled like the model, for the same ISA and ABI, so the
/// object needs no libgcc and its sizes cover everything.
llvm::Expected<std::unique_ptr<llvm::Module>>
loadHelpers(const std::set<std::string> &names, const Target &target,
            llvm::LLVMContext &context);

/// Puts the exponential functions in line in the loops that call them, where
/// their constants stay in the FPU's registers.
llvm::Error inlineHelpers(llvm::Module &module, const Target &target);

/// Makes the runtime's functions `names` local ones of `module`, for code that
/// is generated in one piece.
llvm::Error linkHelpers(llvm::Module &module,
                        const std::set<std::string> &names,
                        const Target &target);

} // namespace rvp

#endif // RVP_LIB_EMIT_HELPERS_H
