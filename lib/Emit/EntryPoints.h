//===- EntryPoints.h - The functions that firmware calls --------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_ENTRYPOINTS_H
#define RVP_LIB_EMIT_ENTRYPOINTS_H

#include "rvp/Emit/Emit.h"

namespace llvm {
class Module;
} // namespace llvm

namespace rvp {

/// One reading of `Markers::Counters`: the low words of mcycle and minstret.
constexpr int64_t kCounterReadingBytes = 8;

/// The ending of the sections that only the self-test needs.
constexpr llvm::StringLiteral kSelfTestSection = ".self_test";

/// The assembler's label before the call of region `index`, or after the last.
std::string getMarkerLabel(size_t index);

/// Makes the symbols of `module` local, names them after the prefix and their
/// layer, and adds the functions of the C header. Updates `model.program`.
llvm::Error addEntryPoints(llvm::Module &module, CompiledModel &model);

} // namespace rvp

#endif // RVP_LIB_EMIT_ENTRYPOINTS_H
