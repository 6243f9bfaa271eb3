//===- Compressed.h - Expanding compressed instructions ---------*- C++ -*-===//

#ifndef RVP_LIB_TARGET_COMPRESSED_H
#define RVP_LIB_TARGET_COMPRESSED_H

#include "rvp/Target/Instruction.h"
#include "llvm/Support/MathExtras.h"

namespace rvp {

/// A run of `width` bits at `from` in an instruction and at `to` in a value.
struct BitField {
  unsigned from;
  unsigned width;
  unsigned to;
};

inline int32_t gatherBits(uint32_t word, llvm::ArrayRef<BitField> fields,
                          bool isSigned = false) {
  uint32_t value = 0;
  unsigned width = 0;
  for (const BitField &field : fields) {
    value |=
        (word >> field.from & llvm::maskTrailingOnes<uint32_t>(field.width))
        << field.to;
    width = std::max(width, field.to + field.width);
  }
  return isSigned ? llvm::SignExtend32(value, width) : int32_t(value);
}

/// Returns nothing for a reserved encoding or an expansion that `target` lacks.
std::optional<Instruction> expandCompressed(const Target &target,
                                            uint16_t bits);

} // namespace rvp

#endif // RVP_LIB_TARGET_COMPRESSED_H
