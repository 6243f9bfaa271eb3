//===- Node.h - One node while it is imported -------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_NODE_H
#define RVP_LIB_IMPORT_ONNX_NODE_H

#include "Builder.h"
#include "ONNX/Schema.pb.h"
#include "llvm/Support/FormatVariadic.h"

namespace rvp::onnx {

using llvm::StringRef;
using mlir::failure;
using mlir::FailureOr;
using mlir::LogicalResult;
using mlir::success;

class Importer;

/// Gives an operator its inputs and attributes, and takes its results. A getter
/// that finds something wrong refuses the node, and the first refusal counts.
class Node : public Builder {
public:
  Node(Importer &importer, const schema::Node &proto, int64_t opset,
       mlir::Location loc, mlir::Block *block);

  StringRef getOp() const { return op; }
  int64_t getNumOutputs() const { return proto.outputs_size(); }
  /// Whether anything reads this output.
  bool isUsed(int64_t output) const;

  template <typename... Ts>
  LogicalResult refuse(const char *pattern, Ts &&...values) {
    if (refusal.empty())
      refusal = llvm::formatv(pattern, std::forward<Ts>(values)...).str();
    return failure();
  }
  bool isRefused() const { return !refusal.empty(); }
  const std::string &getRefusal() const { return refusal; }

  bool has(StringRef name) const { return find(name); }
  const schema::Attribute *find(StringRef name) const;
  /// Integers saturate at 32 bits, so that the product of two cannot overflow.
  int64_t getInteger(StringRef name, int64_t fallback);
  Shape getIntegers(StringRef name, ArrayRef<int64_t> fallback = {});
  double getReal(StringRef name, float fallback);
  SmallVector<double> getReals(StringRef name);
  /// Returns one of `choices`, of which the first is the default.
  StringRef getChoice(StringRef name, ArrayRef<StringRef> choices);

  /// Returns a null tensor for an input that is left out.
  Tensor getInput(size_t index) const {
    return index < inputs.size() ? inputs[index] : Tensor();
  }
  StringRef getInputName(size_t index) const;
  LogicalResult checkType(size_t index, TypeSet types);
  LogicalResult checkRank(size_t index, int64_t least, int64_t most);
  LogicalResult checkShape(size_t index, ArrayRef<int64_t> shape);
  LogicalResult checkConstant(size_t index);
  /// Checks that the inputs from `first` to before `end` have one type.
  LogicalResult checkSameType(size_t first = 0, size_t end = SIZE_MAX);
  /// Checks that the tensors broadcast together, and returns the shape.
  std::optional<Shape> checkBroadcast(ArrayRef<Tensor> tensors);
  /// Checks the shape of a tensor that is about to be made.
  LogicalResult checkNewShape(ArrayRef<int64_t> shape);
  /// Returns a constant input as a list, saturated like an attribute. Older
  /// opsets have it as the attribute `name`. An absent list is empty.
  Shape getList(size_t index, StringRef name = "");
  /// Counts a negative axis from the end. A wrong one is refused, and gives 0.
  int64_t resolveAxis(int64_t axis, int64_t rank);
  /// Likewise, and refuses an axis that comes twice.
  Shape resolveAxes(ArrayRef<int64_t> axes, int64_t rank);

  /// Returns `tensor` in a form whose elements mean the same anywhere.
  Tensor makeMovable(const Tensor &tensor);
  /// Applies `quantizer` now, if there is one.
  Tensor quantizeEarly(const Tensor &tensor);

  LogicalResult yield(ArrayRef<Tensor> tensors) {
    results.assign(tensors.begin(), tensors.end());
    return mlir::failure(isRefused());
  }

  Importer &importer;
  const schema::Node &proto;
  /// The operator that it is imported as.
  StringRef op;
  /// The version of the standard operators.
  int64_t opset;
  SmallVector<Tensor, 0> inputs, results;
  /// How the result is quantised, if nothing that is sensitive to rounding
  /// comes first. The node may then round it already.
  std::optional<Quantizer> quantizer;

private:
  const schema::Attribute *find(StringRef name, int kind, StringRef expected);

  std::string refusal;
};

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_NODE_H
