//===- RegionSection.h - The region section of an ELF file ------*- C++ -*-===//
//
// The section is not loaded. It holds one record for each model, each a
// multiple of 8 bytes long, little-endian:
//
//   u32 version, u32 pointer bytes, u32 marker count N, u32 JSON length
//   N + 3 addresses: the run function's start, the label of each marker in the
//                    JSON, the label after the last call, the run function's
//                    end
//   the ProgramInfo as JSON, then zeros up to a multiple of 8 bytes
//
// N is 0 when the model was compiled without markers. Version 1 lists none in
// its JSON, and has one label for each region.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_SUPPORT_REGIONSECTION_H
#define RVP_SUPPORT_REGIONSECTION_H

#include "rvp/Support/ProgramInfo.h"

namespace rvp {

inline constexpr llvm::StringLiteral kRegionSectionName = ".rvp.regions";
inline constexpr uint32_t kRegionSectionVersion = 2;
inline constexpr unsigned kRegionRecordAlign = 8;

/// The symbols of a stand-alone ELF, by which a simulator drives it.
inline constexpr llvm::StringLiteral kArenaSymbol = "rvp_arena";
/// Reached when the state is reset and any embedded inputs are in place.
inline constexpr llvm::StringLiteral kInferBeginSymbol = "rvp_infer_begin";
/// Reached when the outputs are ready.
inline constexpr llvm::StringLiteral kInferEndSymbol = "rvp_infer_end";
/// Defined only if the ELF carries its inputs.
inline constexpr llvm::StringLiteral kEmbeddedInputsSymbol =
    "rvp_embedded_inputs";

struct RegionRecord {
  ProgramInfo program;
  uint64_t runBegin = 0;
  uint64_t runEnd = 0;
  /// The label of each marker, then the label after the last call.
  std::vector<uint64_t> labels;
};

llvm::Expected<std::vector<RegionRecord>>
parseRegionSection(llvm::StringRef bytes);

} // namespace rvp

#endif // RVP_SUPPORT_REGIONSECTION_H
