//===- OperatorTable.h - The operators that are imported --------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_OPERATORTABLE_H
#define RVP_LIB_IMPORT_TFLITE_OPERATORTABLE_H

#include "Layer.h"

namespace rvp::tflite {

/// A set of tensor types.
using TypeSet = uint32_t;
constexpr TypeSet toSet(TensorType type) {
  return TypeSet(1) << unsigned(type);
}

constexpr TypeSet kBool = toSet(TensorType::BOOL);
constexpr TypeSet kInt4 = toSet(TensorType::INT4);
constexpr TypeSet kInt8 = toSet(TensorType::INT8);
constexpr TypeSet kUInt8 = toSet(TensorType::UINT8);
constexpr TypeSet kInt16 = toSet(TensorType::INT16);
constexpr TypeSet kInt32 = toSet(TensorType::INT32);
constexpr TypeSet kUInt32 = toSet(TensorType::UINT32);
constexpr TypeSet kInt64 = toSet(TensorType::INT64);
constexpr TypeSet kUInt64 = toSet(TensorType::UINT64);
constexpr TypeSet kComplex = toSet(TensorType::COMPLEX64);
constexpr TypeSet kHalf = toSet(TensorType::FLOAT16);
constexpr TypeSet kFloat = toSet(TensorType::FLOAT32);
constexpr TypeSet kResource = toSet(TensorType::RESOURCE);
constexpr TypeSet kQuantized = kInt8 | kUInt8 | kInt16;
constexpr TypeSet kIndex = kInt32 | kInt64;
constexpr TypeSet kNumber = kQuantized | kIndex | kFloat;
constexpr TypeSet kAny = kNumber | kUInt32 | kBool;

/// Returns the types in `types`, with commas between them.
std::string toString(TypeSet types);

/// The code that an operator's 8- and 16-bit forms get.
enum class Code : uint8_t {
  /// Packed where that is faster.
  Packed,
  /// One look-up for each 8-bit element.
  Table,
  Scalar,
  /// Moves data, or changes where its producer stores it.
  Copy,
  /// Nothing is left at run time.
  None,
};

/// How many operands an operator has. The importer checks this, and the types
/// of the main input and of the outputs, before it calls the operator's
/// function.
struct Signature {
  static constexpr int kMany = -1;

  /// The leading inputs that must be present; with `kMany`, all that it has.
  int numInputs = 1;
  /// The input whose type names the operator's form.
  int mainInput = 0;
  /// Empty if the outputs have the type of the main input.
  TypeSet outputTypes = 0;
  int numOutputs = 1;
};

struct OperatorInfo {
  Opcode opcode;
  LogicalResult (*import)(Layer &);
  Signature signature;
  /// The types of the main input.
  TypeSet types;
  Code code;
  /// For the manual.
  const char *limits = "";
  /// The name of a custom operator.
  const char *customCode = nullptr;
};

/// Each family lists its operators at the end of its file in Operators/.
ArrayRef<OperatorInfo> getActivationOperators();
ArrayRef<OperatorInfo> getArithmeticOperators();
ArrayRef<OperatorInfo> getCompressionOperators();
ArrayRef<OperatorInfo> getControlOperators();
ArrayRef<OperatorInfo> getConversionOperators();
ArrayRef<OperatorInfo> getConvolutionOperators();
ArrayRef<OperatorInfo> getDetectionOperators();
ArrayRef<OperatorInfo> getFilterBankOperators();
ArrayRef<OperatorInfo> getFramingOperators();
ArrayRef<OperatorInfo> getGatherOperators();
ArrayRef<OperatorInfo> getLogicOperators();
ArrayRef<OperatorInfo> getMathOperators();
ArrayRef<OperatorInfo> getMatMulOperators();
ArrayRef<OperatorInfo> getMovementOperators();
ArrayRef<OperatorInfo> getNormalizationOperators();
ArrayRef<OperatorInfo> getPoolingOperators();
ArrayRef<OperatorInfo> getRankingOperators();
ArrayRef<OperatorInfo> getRecurrentOperators();
ArrayRef<OperatorInfo> getReductionOperators();
ArrayRef<OperatorInfo> getResizeOperators();
ArrayRef<OperatorInfo> getShapeOperators();
ArrayRef<OperatorInfo> getSliceOperators();
ArrayRef<OperatorInfo> getSpectrumOperators();
ArrayRef<OperatorInfo> getStateOperators();

/// Returns null for an operator that is not imported.
const OperatorInfo *findOperator(const Operator &op);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_OPERATORTABLE_H
