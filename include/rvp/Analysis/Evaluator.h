//===- Evaluator.h - Runs scalar code at compile time -----------*- C++ -*-===//

#ifndef RVP_ANALYSIS_EVALUATOR_H
#define RVP_ANALYSIS_EVALUATOR_H

#include "mlir/IR/Block.h"
#include "mlir/IR/ValueRange.h"
#include "rvp/Analysis/ConstantData.h"

#include <functional>
#include <optional>
#include <vector>

namespace rvp {

/// An interpreter of straight-line scalar code, for proofs by exhaustion,
/// tables and constant folding. It knows arith on integers, f32 and f64, the
/// math ops whose result is exactly defined, rvp.requantize, affine.apply,
/// and tensor.extract from a constant.
///
/// Values are words, as in ConstantData.h: sign-extended to 64 bits, whatever
/// the ops make of them. Where an op's result is undefined, as in a division by
/// zero, it is some word of the right width.
///
///   auto tail = Evaluator::compile({byte}, {yield.getOperand(0)});
///   for (int64_t x = -128; x < 128; ++x)
///     table.push_back(tail->run({x}));
///
/// An evaluator keeps no reference to the IR.
class Evaluator {
public:
  /// Compiles the ops that lead from `inputs` to `results`, in whichever
  /// blocks they are. Fails if one of them is unknown, or if a result depends
  /// on anything but `inputs` and constants.
  static std::optional<Evaluator> compile(mlir::ValueRange inputs,
                                          mlir::ValueRange results);
  /// Compiles `block`, from its arguments to the operands of its terminator.
  static std::optional<Evaluator> compile(mlir::Block &block);

  /// Whether `op` can be part of the code.
  static bool supports(mlir::Operation *op);

  /// Returns the first result for one word of each input.
  int64_t run(llvm::ArrayRef<int64_t> inputs);

  /// The fast way, at about a nanosecond an op: fill the first `count` lanes of
  /// each input with words, run, and read as many lanes of each result.
  static constexpr unsigned kLanes = 256;
  int64_t *getInputLanes(unsigned input) { return getLanes(input); }
  void runLanes(unsigned count = kLanes);
  const int64_t *getResultLanes(unsigned result = 0) {
    return getLanes(resultSlots[result]);
  }

  /// Computes `count` lanes of one result from the lanes of the operands.
  using Kernel = std::function<void(llvm::ArrayRef<const int64_t *> operands,
                                    int64_t *result, unsigned count)>;

private:
  struct Instruction {
    Kernel kernel;
    llvm::SmallVector<unsigned, 3> operandSlots;
    unsigned resultSlot;
  };

  Evaluator() = default;
  int64_t *getLanes(size_t slot) { return &lanes[slot * kLanes]; }

  std::vector<Instruction> steps;
  std::vector<int64_t> lanes;
  llvm::SmallVector<unsigned> inputWidths;
  llvm::SmallVector<unsigned> resultSlots;
};

/// What rvp.requantize gives, before it is cut to its result type.
int64_t applyScale(int64_t value, int64_t multiplier, unsigned shift,
                   bool doubleRound);

} // namespace rvp

#endif // RVP_ANALYSIS_EVALUATOR_H
