//===- Importer.h - Walks the graph of a model ------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_IMPORTER_H
#define RVP_LIB_IMPORT_ONNX_IMPORTER_H

#include "Constants.h"
#include "OperatorTable.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"

#include <set>

namespace rvp::onnx {

class Importer {
public:
  Importer(const schema::Model &model, StringRef path, mlir::ModuleOp module);

  /// Builds `@main`. If that fails, the refusals say why.
  LogicalResult run();
  ArrayRef<std::string> getRefusals() const { return refusals.getArrayRef(); }

  bool isUsed(StringRef name) const { return readers.contains(name); }
  /// Returns a null tensor, having refused `node`, if it is damaged.
  Tensor decode(Node &node, const schema::Constant &constant);
  /// Imports the nodes of a branch in place, and yields its outputs.
  LogicalResult inlineBranch(Node &node, const schema::Graph &branch);

private:
  LogicalResult checkModel();
  /// Notes who reads each name. Returns the number of nodes.
  int64_t index(const schema::Graph &graph);
  Tensor addInput(const schema::Port &port);
  void importNodes(const schema::Graph &graph);
  void importNode(const schema::Node &proto);
  LogicalResult check(Node &node, const OperatorInfo *info);
  LogicalResult readInputs(Node &node, size_t first = 0);
  Tensor read(Node &node, StringRef name);
  bool isAvailable(StringRef name) const;
  std::optional<Quantizer> findQuantizerAhead(const schema::Node &proto);
  void finishResult(Node &node, Tensor &result);
  void define(Node &node, StringRef name, const Tensor &tensor);
  Value getOutput(const schema::Port &port);
  mlir::DictionaryAttr describe(const schema::Port &port, bool isInput);

  const schema::Model &model;
  mlir::ModuleOp module;
  mlir::Block *block = nullptr;
  ConstantDecoder decoder;
  int64_t opset = 0;
  int64_t foldingBudget = 1 << 23;

  /// A null tensor stands for the result of a refused node.
  llvm::StringMap<Tensor> values;
  llvm::StringMap<const schema::Constant *> constants;
  /// A null reader is an output of a graph.
  llvm::StringMap<SmallVector<const schema::Node *, 1>> readers;
  /// The outputs of the model, as the caller gets them.
  llvm::StringMap<Value> outputs;
  llvm::DenseSet<const schema::Node *> imported;
  llvm::SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      refusals;
};

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_IMPORTER_H
