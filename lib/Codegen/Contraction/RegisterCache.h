//===- RegisterCache.h - Keeps loaded values in spare registers -*- C++ -*-===//

#ifndef RVP_LIB_CODEGEN_CONTRACTION_REGISTERCACHE_H
#define RVP_LIB_CODEGEN_CONTRACTION_REGISTERCACHE_H

#include "rvp/Codegen/Contraction/TileProgram.h"

namespace rvp {

/// Adds to straight-line code the steps that load its inputs and constants,
/// each as late as can be. When registers run out, the value that is needed
/// last gives way and is loaded again, which is the best that an order allows.
class RegisterCache {
public:
  /// Returns a variable that holds a register until the code releases it.
  int32_t addVariable();
  size_t getNumPending() const { return pending.size(); }
  /// Returns a variable that `recipe` computes whenever it is needed.
  int32_t addValue(TileOp recipe);
  int32_t getNumVariables() const { return int32_t(variables.size()); }
  const TileOp *getRecipe(int32_t variable) const {
    int32_t recipe = variables[variable].recipe;
    return recipe < 0 ? nullptr : &recipes[recipe];
  }

  /// Appends `step`, after which `held` registers belong to variables.
  void append(TileOp step, int64_t held);

  /// Moves the appended steps and their loads into `steps`, and fails if they
  /// need more than `registers`. With `hoisted`, the loads of weights and
  /// parameters go there instead, and stay in registers throughout.
  bool flush(int64_t registers, std::vector<TileOp> &steps,
             std::vector<TileOp> *hoisted = nullptr);

private:
  struct Variable {
    int32_t recipe = -1;
    /// The next of its entries in `uses`.
    int32_t nextUse = -1;
    int32_t lastUse = -1;
    /// The step whose operand it is being made, which it must outlive.
    int32_t lockedFor = -1;
    bool isResident = false;
    bool isHoisted = false;
  };
  struct Use {
    int32_t position;
    int32_t next;
  };
  struct Pending {
    TileOp step;
    int64_t held;
  };

  void recordUse(int32_t variable, int32_t position);
  int32_t getNextUse(int32_t variable, int32_t position);
  bool load(int32_t variable, int32_t position, int64_t capacity,
            std::vector<TileOp> &steps);
  bool shrinkTo(int64_t capacity, int32_t position);

  std::vector<Variable> variables;
  std::vector<TileOp> recipes;
  std::vector<Use> uses;
  std::vector<Pending> pending;
  llvm::SmallVector<int32_t, 32> resident;
};

} // namespace rvp

#endif // RVP_LIB_CODEGEN_CONTRACTION_REGISTERCACHE_H
