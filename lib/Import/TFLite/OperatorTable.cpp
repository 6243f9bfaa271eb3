//===- OperatorTable.cpp - The operators that are imported ----------------===//

#include "OperatorTable.h"

#include "rvp/Import/TFLite.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace llvm;
using namespace rvp::tflite;

static const std::map<StringRef, OperatorInfo> &getOperatorsByName() {
  static const auto table = [] {
    std::map<StringRef, OperatorInfo> byName;
    for (ArrayRef<OperatorInfo> family :
         {getActivationOperators(),    getArithmeticOperators(),
          getCompressionOperators(),   getControlOperators(),
          getConversionOperators(),    getConvolutionOperators(),
          getDetectionOperators(),     getFilterBankOperators(),
          getFramingOperators(),       getGatherOperators(),
          getLogicOperators(),         getMathOperators(),
          getMatMulOperators(),        getMovementOperators(),
          getNormalizationOperators(), getPoolingOperators(),
          getRankingOperators(),       getRecurrentOperators(),
          getReductionOperators(),     getResizeOperators(),
          getShapeOperators(),         getSliceOperators(),
          getSpectrumOperators(),      getStateOperators()})
      for (const OperatorInfo &info : family)
        byName.emplace(info.customCode ? info.customCode
                                       : schema::EnumNameOpcode(info.opcode),
                       info);
    return byName;
  }();
  return table;
}

const OperatorInfo *rvp::tflite::findOperator(const Operator &op) {
  auto found = getOperatorsByName().find(op.getName());
  // A custom operator can have the name of a built-in one.
  if (found == getOperatorsByName().end() || found->second.opcode != op.opcode)
    return nullptr;
  return &found->second;
}

std::string rvp::tflite::toString(TypeSet types) {
  using T = TensorType;
  SmallVector<std::string> names;
  for (T type :
       {T::INT4, T::INT8, T::UINT8, T::INT16, T::INT32, T::UINT32, T::INT64,
        T::UINT64, T::FLOAT16, T::FLOAT32, T::COMPLEX64, T::BOOL, T::RESOURCE})
    if (types & toSet(type))
      names.push_back(toString(type));
  return join(names, ", ");
}

static StringRef getName(Code code) {
  switch (code) {
  case Code::Packed:
    return "packed";
  case Code::Table:
    return "table";
  case Code::Scalar:
    return "scalar";
  case Code::Copy:
    return "copy";
  case Code::None:
    return "none";
  }
  llvm_unreachable("unknown kind of code");
}

void rvp::printTFLiteOperators(raw_ostream &os) {
  os << R"(# TFLite operators

`rvp-translate --list-operators` prints this page from the importer's table.
[Model files](models.md) says which results are exact and what is refused.

**Types** are those of the operator's main input. Sizes, axes and paddings must
be constants, or follow from constants and shapes. **Code** is what the 8- and
16-bit forms become; float32 is always scalar.

| Code | Meaning |
| --- | --- |
| packed | P instructions, wherever they are faster. `--stats` gives the reason for a layer that stays scalar |
| table | One look-up for each 8-bit element; the int16 form is scalar arithmetic |
| scalar | Plain loops |
| copy | Moves data, unless its producer can store the result in place |
| none | Resolved by the compiler |

| Operator | Types | Code | Limits |
| --- | --- | --- | --- |
)";
  for (const auto &[name, info] : getOperatorsByName())
    os << formatv("| `{0}` | {1} | {2} | {3} |\n", name,
                  info.types == kAny ? "any" : toString(info.types),
                  getName(info.code), info.limits);
}
