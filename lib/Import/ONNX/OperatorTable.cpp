//===- OperatorTable.cpp - The operators that are imported ----------------===//

#include "OperatorTable.h"

#include "rvp/Import/ONNX.h"

#include <map>

namespace rvp::onnx {

static const std::map<StringRef, OperatorInfo> &getOperatorsByName() {
  static const auto table = [] {
    std::map<StringRef, OperatorInfo> byName;
    for (ArrayRef<OperatorInfo> family :
         {getActivationOperators(), getArithmeticOperators(),
          getAttentionOperators(), getConvolutionOperators(),
          getGatherOperators(), getMatMulOperators(), getMovementOperators(),
          getNormalizationOperators(), getPoolingOperators(),
          getQuantizationOperators(), getRecurrentOperators(),
          getReductionOperators(), getResizeOperators(), getShapeOperators()})
      for (const OperatorInfo &info : family)
        byName.emplace(info.name, info);
    return byName;
  }();
  return table;
}

std::string getQualifiedName(const schema::Node &node) {
  bool isStandard = node.domain().empty() || node.domain() == "ai.onnx";
  return isStandard ? node.op() : node.domain() + "." + node.op();
}

const OperatorInfo *findOperator(StringRef name) {
  auto found = getOperatorsByName().find(name);
  return found == getOperatorsByName().end() ? nullptr : &found->second;
}

static StringRef getName(Effect effect) {
  switch (effect) {
  case Effect::Exact:
    return "exact";
  case Effect::Moves:
    return "moved";
  case Effect::Float:
    return "float";
  case Effect::None:
    return "";
  }
  llvm_unreachable("unknown effect");
}

static std::string describe(TypeSet types) {
  if (types == kAny)
    return "any";
  return types == kNumbers ? "numbers" : toString(types);
}

static void printOperators(llvm::raw_ostream &os) {
  os << R"(# ONNX operators

`rvp-translate --list-onnx-operators` prints this page from the importer's
table. [From PyTorch](pytorch.md) says which results are exact.

**Types** are those of the first input; numbers are float32, float64 and the
integers from int8 to int64 and uint32. Shapes, axes and paddings must be
constants, or follow from constants and shapes. **Quantised** is what happens
between `DequantizeLinear` and `QuantizeLinear`:

| Quantised | Meaning |
| --- | --- |
| exact | The real result is rounded once, with ties to even |
| moved | The integers are moved, selected or clamped, which is exact too |
| float | The values are computed in float32, so a result near a tie can be one step off |

| Operator | Types | Quantised | Limits |
| --- | --- | --- | --- |
)";
  for (const auto &[name, info] : getOperatorsByName())
    os << llvm::formatv("| `{0}` | {1} | {2} | {3} |\n", name,
                        describe(info.types), getName(info.effect),
                        info.limits);
}

} // namespace rvp::onnx

void rvp::printONNXOperators(llvm::raw_ostream &os) {
  onnx::printOperators(os);
}
