//===- EntryPoints.h - The functions that firmware calls --------*- C++ -*-===//

#ifndef RVP_LIB_EMIT_ENTRYPOINTS_H
#define RVP_LIB_EMIT_ENTRYPOINTS_H

#include "rvp/Emit/Emit.h"

namespace llvm {
class Module;
} // namespace llvm

namespace rvp {

/// What `Markers::Counters` keeps for a region: 32 bits of cycles, and of
/// instructions.
constexpr int64_t kCounterReadingBytes = 8;

/// The ending of the sections that only the self-test needs.
constexpr llvm::StringLiteral kSelfTestSection = ".self_test";
/// This and a region's index end the sections of a layer.
constexpr llvm::StringLiteral kLayerSection = ".layer";

/// The code generator prints this and a marker's index where its label goes.
/// The end of the last region has the index after the last marker's.
constexpr llvm::StringLiteral kMarkerComment = "# marker ";

/// The assembler's label of marker `index`.
std::string getMarkerLabel(size_t index);

/// Makes the symbols of `module` local, names them after the prefix and their
/// layer, and adds the functions of the C header. Updates `model.program`.
llvm::Error addEntryPoints(llvm::Module &module, CompiledModel &model);

} // namespace rvp

#endif // RVP_LIB_EMIT_ENTRYPOINTS_H
