//===- Assembly.h - The text of a model's object ----------------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_ASSEMBLY_H
#define RVP_LIB_EMIT_ASSEMBLY_H

#include "rvp/Emit/Emit.h"

namespace rvp {

/// Joins what the code generator printed for the model, `parts[0]`, and for
/// its helpers into one file, with the model's sections and region record.
std::string joinAssembly(llvm::ArrayRef<std::string> parts,
                         const CompiledModel &model);

/// Returns `text` as a string literal that means the same in C, C++ and
/// assembly, on one line of printable ASCII.
std::string quote(llvm::StringRef text);

/// Prints the directives that put `bytes` in the current section.
void printBytes(llvm::raw_ostream &os, llvm::StringRef bytes);

} // namespace rvp

#endif // RVP_LIB_EMIT_ASSEMBLY_H
