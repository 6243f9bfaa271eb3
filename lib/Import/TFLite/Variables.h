//===- Variables.h - State that outlasts an inference -----------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_VARIABLES_H
#define RVP_LIB_IMPORT_TFLITE_VARIABLES_H

#include "Common/TensorBuilder.h"
#include "Model.h"
#include "mlir/IR/BuiltinOps.h"

#include <deque>
#include <map>

namespace rvp::tflite {

/// Variable tensors and resource variables. Each becomes an ml_program.global,
/// loaded before its first read and stored after the last layer, or where a
/// loop or a branch that uses state starts or ends.
class Variables {
public:
  struct Variable {
    /// The value after a reset, if the model gives one or reads it.
    mlir::DenseElementsAttr initial;
    /// The value at this point of the inference, once read or written.
    Value current;
    /// A tensor with the scale of `current`, or else of `initial`.
    const Tensor *like = nullptr;
    /// The name of the global, if the inference needs one.
    mlir::FlatSymbolRefAttr symbol;
    /// The layer that wrote `current`, if the global does not hold it.
    mlir::LocationAttr writer;
  };

  explicit Variables(mlir::ModuleOp module) : module(module) {}

  /// Returns the variable that a variable tensor or a resource handle stands
  /// for.
  Variable &get(const Tensor &tensor);
  /// Makes `handle` stand for the resource variable of that name.
  void bind(const Tensor &handle, llvm::StringRef container,
            llvm::StringRef name);

  /// Returns the current value. `zero` is the initial one if the model gives
  /// none.
  Value read(TensorBuilder &builder, Variable &variable,
             mlir::DenseElementsAttr zero);
  void write(TensorBuilder &builder, Variable &variable, Value value);
  /// Stores what the next inference needs.
  void storeAll(TensorBuilder &builder);
  /// Stores every variable that changed, so that later reads load it again.
  void flush(TensorBuilder &builder);
  /// Drops the current values, whose block is about to be erased.
  void forget();
  /// Counts the calls of `write`.
  int64_t getNumWrites() const { return numWrites; }

  /// Whether the subgraph of a CALL_ONCE is being imported.
  bool isInitializing() const { return initializing; }
  void setInitializing(bool value) { initializing = value; }

private:
  void createGlobal(TensorBuilder &builder, Variable &variable);

  mlir::ModuleOp module;
  std::deque<Variable> variables;
  llvm::DenseMap<const Tensor *, Variable *> byTensor;
  std::map<std::pair<llvm::StringRef, llvm::StringRef>, Variable *> byName;
  int64_t numGlobals = 0;
  int64_t numWrites = 0;
  bool initializing = false;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_VARIABLES_H
