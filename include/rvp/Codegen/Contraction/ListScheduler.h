//===- ListScheduler.h - Order straight-line code for a core ----*- C++ -*-===//

#ifndef RVP_CODEGEN_CONTRACTION_LISTSCHEDULER_H
#define RVP_CODEGEN_CONTRACTION_LISTSCHEDULER_H

#include "rvp/Target/MachineModel.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <vector>

namespace rvp {

/// Instructions on numbered values, each of which is written once.
struct StraightCode {
  struct Instruction {
    InstructionKind kind;
    llvm::SmallVector<int32_t, 3> operands{};
    int32_t result = -1;
    /// An operand whose register the result takes, so that it must be last used
    /// here.
    int32_t overwrites = -1;
    /// Whether it writes the value after `result` too.
    bool writesPair = false;
  };
  struct Value {
    int32_t registers = 1;
    /// Whether something needs it after the code.
    bool isKept = false;
  };

  int32_t addValue(int32_t registers = 1) {
    values.push_back({registers});
    return int32_t(values.size()) - 1;
  }

  std::vector<Instruction> instructions;
  /// One that no instruction writes is there from the start.
  std::vector<Value> values;
};

struct InstructionOrder {
  std::vector<int32_t> order;
  int64_t cycles = 0;
};

/// Returns a fast order that needs no more than `registers`, or than the given
/// one does. Only values order the instructions, and memory does not.
InstructionOrder schedule(const StraightCode &code, const MachineModel &machine,
                          int64_t registers);

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_LISTSCHEDULER_H
