//===- Layer.h - One operator while it is imported --------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_LAYER_H
#define RVP_LIB_IMPORT_TFLITE_LAYER_H

#include "Common/Index.h"
#include "Quantization.h"
#include "llvm/Support/FormatVariadic.h"

namespace rvp::tflite {

using mlir::failed;
using mlir::failure;
using mlir::FailureOr;
using mlir::LogicalResult;
using mlir::StringRef;
using mlir::succeeded;
using mlir::success;

class Importer;

/// Returns the signless type that holds an element of `type`. A complex number
/// is the 64 bits that it has in memory, so it moves like any other element.
Type getElementType(mlir::MLIRContext *context, TensorType type);

/// An input of a layer. Its shape is inferred, not the stored one.
struct Operand {
  const Tensor *tensor = nullptr;
  Value value;

  /// Whether this input is present.
  explicit operator bool() const { return tensor; }
  TensorType getType() const { return tensor->type; }
  ArrayRef<int64_t> getShape() const { return importer::getShape(value); }
  int64_t getRank() const { return importer::getRank(value); }
  bool isFloat() const { return getType() == TensorType::FLOAT32; }
};

/// What a layer adds before and after each axis.
struct Margins {
  Shape low;
  Shape high;
  Shape paddedShape;
};

/// The operands of one operator, the checks on them, and a builder whose
/// operations carry the layer's name. Only the first refusal is kept. Accessors
/// that do not return a failure refuse by themselves and give a harmless value.
class Layer : public TensorBuilder {
public:
  Layer(Importer &importer, const TensorBuilder &builder, const Operator &op,
        SmallVector<Operand> inputs, SmallVector<const Tensor *> outputs)
      : TensorBuilder(builder), importer(importer), op(op),
        inputs(std::move(inputs)), outputs(std::move(outputs)) {}

  Importer &getImporter() const { return importer; }
  const Operator &getOperator() const { return op; }
  Opcode getOpcode() const { return op.opcode; }
  ArrayRef<Operand> getInputs() const { return inputs; }
  Operand getInput(size_t index) const {
    return index < inputs.size() ? inputs[index] : Operand();
  }
  void setInput(size_t index, const Operand &input) { inputs[index] = input; }
  int64_t getNumOutputs() const { return int64_t(outputs.size()); }
  const Tensor &getOutput(size_t index = 0) const { return *outputs[index]; }
  void setOutput(const Tensor &output) { outputs.front() = &output; }
  Type getOutputElementType() {
    return getElementType(getContext(), getOutput().type);
  }

  /// Return the least and the greatest finite value of a type.
  mlir::TypedAttr getLowest(TensorType type);
  mlir::TypedAttr getHighest(TensorType type);

  /// Returns the operator's options, or their defaults if it has none.
  template <typename Options>
  const Options &getOptions() {
    const void *table =
        getOptionsTable(schema::OptionsTraits<Options>::enum_value);
    return *static_cast<const Options *>(table);
  }

  /// Ends the layer with these results, one for each output.
  LogicalResult yield(ArrayRef<Value> values);
  ArrayRef<Value> getResults() const { return results; }

  /// Records why the layer cannot be imported, and returns a failure.
  template <typename... Args>
  LogicalResult refuse(const char *format, Args &&...args) {
    reject(format, std::forward<Args>(args)...);
    return failure();
  }
  /// Like `refuse`, for code that goes on to the end of the layer.
  template <typename... Args>
  void reject(const char *format, Args &&...args) {
    if (refusal.empty())
      refusal = llvm::formatv(format, std::forward<Args>(args)...);
  }
  const std::string &getRefusal() const { return refusal; }
  void clearRefusal() { refusal.clear(); }

  LogicalResult checkRank(const Operand &operand, int64_t rank);
  LogicalResult checkShape(const Operand &operand, ArrayRef<int64_t> shape);
  LogicalResult checkType(const Operand &operand, ArrayRef<TensorType> types);
  LogicalResult checkConstant(const Operand &operand);
  /// Checks a shape that was computed from numbers in the file.
  LogicalResult checkNewShape(ArrayRef<int64_t> shape);
  LogicalResult checkBroadcast(ArrayRef<Value> values);
  /// Checks that `operands` have one type and broadcast together.
  LogicalResult checkElementwise(ArrayRef<Operand> operands);
  /// Checks that `operand` has the output's zero point, and its scale to the
  /// 1e-6 that the interpreters ask for. Small scales can still differ.
  LogicalResult checkSameQuantization(const Operand &operand);
  /// Checks that no int16 input or output has a zero point.
  LogicalResult checkSymmetricInt16();

  /// Returns the elements of a constant input, saturated to 32 bits. There must
  /// be `count` of them, if that is given.
  FailureOr<Shape> getIntegers(size_t index,
                               std::optional<int64_t> count = std::nullopt);
  /// Returns the elements of a list of integers that need not be constant.
  FailureOr<SmallVector<Index>> getIndices(size_t index, int64_t count);
  /// Returns the margins of `shape` that a constant input holds.
  FailureOr<Margins> getMargins(size_t index, ArrayRef<int64_t> shape);
  /// Resolves an axis that may count from the end.
  FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank);
  /// Returns the axis that a constant input holds.
  FailureOr<int64_t> getAxis(size_t index, int64_t rank);
  /// Returns the axes that a constant input holds, sorted and distinct.
  FailureOr<Shape> getAxes(size_t index, int64_t rank);

  /// Returns the one scale and zero point of `tensor`.
  Quantization getQuantization(const Tensor &tensor);
  Quantization getQuantization(const Operand &operand) {
    return getQuantization(*operand.tensor);
  }
  Quantization getOutputQuantization() { return getQuantization(getOutput()); }
  /// Returns the stored value of a real zero.
  int32_t getZeroPoint(const Tensor &tensor);
  Multiplier getMultiplier(double real);
  Activation getActivation(Activation activation);

  /// Returns the real values of a tensor with one scale, or one for each
  /// channel.
  Value dequantize(const Operand &operand);
  /// Requantises a sum of `count` centred int8 values, as ADD_N and CUMSUM do.
  Scalar storeSumOfTerms(Scalar sum, int64_t count, const Quantization &in,
                         const Quantization &out);

private:
  const void *getOptionsTable(schema::Options kind);

  Importer &importer;
  const Operator &op;
  SmallVector<Operand> inputs;
  SmallVector<const Tensor *> outputs;
  SmallVector<Value> results;
  std::string refusal;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_LAYER_H
