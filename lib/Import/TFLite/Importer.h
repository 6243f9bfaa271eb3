//===- Importer.h - Walks the subgraphs of a model --------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_IMPORTER_H
#define RVP_LIB_IMPORT_TFLITE_IMPORTER_H

#include "Layer.h"
#include "Variables.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"

#include <set>

namespace rvp::tflite {

struct OperatorInfo;

/// All of `whole` before a run-time index on one axis, or all from it on. It
/// has no fixed size, so only a concatenation that closes the gap can use it.
struct OpenSlice {
  Value whole;
  int64_t axis;
  Index bound;
  bool isFront;
};

/// Builds one function, with every subgraph that it calls inlined. A refused
/// layer does not stop the import, so that one message can list them all.
class Importer {
public:
  Importer(ArrayRef<Subgraph> graphs, mlir::ModuleOp module);

  /// Fails if anything was refused.
  LogicalResult importEntry(const EntryPoint &entry, StringRef functionName);
  ArrayRef<std::string> getRefusals() const { return refusals.getArrayRef(); }

  /// Inlines a subgraph on behalf of `caller`, and returns its outputs.
  FailureOr<SmallVector<Operand>> call(Layer &caller, int64_t index,
                                       ArrayRef<Operand> arguments);
  /// Returns null if there is none of that index.
  const Subgraph *getSubgraph(int64_t index) const {
    return index >= 0 && index < int64_t(graphs.size()) ? &graphs[index]
                                                        : nullptr;
  }
  /// Runs `import`, and takes back its refusals if it fails.
  LogicalResult attempt(Layer &layer,
                        llvm::function_ref<LogicalResult(Layer &)> import);
  /// Returns a value that stands for `slice` until its subgraph ends.
  Value createOpenSlice(Layer &layer, const OpenSlice &slice);
  const OpenSlice *findOpenSlice(Value value) const;
  /// Counts `count` unrolled operators against the limit.
  LogicalResult countOperators(Layer &layer, int64_t count);
  /// Returns the value of a tensor that depends on constants alone, or null.
  mlir::DenseElementsAttr evaluate(Value tensor);
  Variables &getVariables() { return variables; }

private:
  /// The values of one subgraph's tensors, by their index.
  using Frame = llvm::DenseMap<int32_t, Value>;

  SmallVector<Value> importSubgraph(const Subgraph &graph,
                                    ArrayRef<Value> arguments);
  void importOperator(const Subgraph &graph, const Operator &op, Frame &frame);
  LogicalResult importLayer(Layer &layer, const Operator &op,
                            StringRef inputDefect);
  LogicalResult checkSizes(Layer &layer);
  LogicalResult checkSignature(Layer &layer, const OperatorInfo &info);
  Value finishResult(Layer &layer, const Tensor &tensor, Value result);
  /// Returns the value of a tensor, or null and the reason in `defect`.
  Value read(const Subgraph &graph, int32_t index, Frame &frame,
             std::string &defect);
  Value createPlaceholder(const Tensor &tensor);
  mlir::DictionaryAttr describe(const Tensor &tensor, StringRef name);
  bool isOverLimit() const;

  ArrayRef<Subgraph> graphs;
  mlir::ModuleOp module;
  TensorBuilder builder;
  Variables variables;
  mlir::Block *entryBlock = nullptr;
  llvm::DenseMap<const Tensor *, Value> constants;
  llvm::DenseMap<Value, OpenSlice> openSlices;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      refusals;
  int64_t numOperators = 0;
  int64_t constantBytes = 0;
  int64_t depth = 0;
  int64_t foldingBudget = 1 << 22;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_IMPORTER_H
