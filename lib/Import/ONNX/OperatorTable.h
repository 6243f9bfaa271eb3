//===- OperatorTable.h - The operators that are imported --------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_ONNX_OPERATORTABLE_H
#define RVP_LIB_IMPORT_ONNX_OPERATORTABLE_H

#include "Node.h"

namespace rvp::onnx {

using ImportFunction = LogicalResult (*)(Node &);

/// What an operator does to quantised values, for the page of operators and to
/// tell where rounding may come early.
enum class Effect : uint8_t {
  /// It computes on the integers, and rounds once.
  Exact,
  /// It only moves, selects or clamps the elements of its first input, so that
  /// rounding before it and after it give the same.
  Moves,
  /// It computes in float32.
  Float,
  /// It has no quantised form.
  None,
};

struct OperatorInfo {
  /// With its domain and a dot before it, unless that is the standard one.
  const char *name;
  ImportFunction import;
  /// How many inputs must be there, and how many can.
  int leastInputs, mostInputs;
  /// Of the first input.
  TypeSet types;
  Effect effect;
  /// The attributes that it knows, with spaces between.
  const char *attributes = "";
  const char *limits = "";
};

constexpr int kManyInputs = INT32_MAX;

std::string getQualifiedName(const schema::Node &node);
const OperatorInfo *findOperator(StringRef name);

ArrayRef<OperatorInfo> getActivationOperators();
ArrayRef<OperatorInfo> getArithmeticOperators();
ArrayRef<OperatorInfo> getAttentionOperators();
ArrayRef<OperatorInfo> getConvolutionOperators();
ArrayRef<OperatorInfo> getGatherOperators();
ArrayRef<OperatorInfo> getMatMulOperators();
ArrayRef<OperatorInfo> getMovementOperators();
ArrayRef<OperatorInfo> getNormalizationOperators();
ArrayRef<OperatorInfo> getPoolingOperators();
ArrayRef<OperatorInfo> getQuantizationOperators();
ArrayRef<OperatorInfo> getRecurrentOperators();
ArrayRef<OperatorInfo> getReductionOperators();
ArrayRef<OperatorInfo> getResizeOperators();
ArrayRef<OperatorInfo> getShapeOperators();

/// Returns the one constant scale and zero point of a QuantizeLinear, if it has
/// such. It does not read the first input.
std::optional<Quantizer> findQuantizer(Node &node);

} // namespace rvp::onnx

#endif // RVP_LIB_IMPORT_ONNX_OPERATORTABLE_H
