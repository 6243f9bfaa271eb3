//===- CustomOperator.cpp - Options and state of custom operators ---------===//

#include "CustomOperator.h"

#include "Importer.h"
#include "flatbuffers/flexbuffers.h"

#include <cmath>

using namespace mlir;

namespace rvp::tflite {

CustomOptions::CustomOptions(Layer &layer) : layer(layer) {
  // No operator that is imported has more than a few numbers.
  constexpr size_t kMaxBytes = 4096;
  ArrayRef<uint8_t> stored = layer.getOperator().customOptions;
  if (stored.empty())
    return;
  words.resize(kMaxBytes / 8 + 1);
  auto *bytes = reinterpret_cast<uint8_t *>(words.data());
  llvm::copy(stored.take_front(kMaxBytes), bytes);
  std::vector<uint8_t> visited;
  if (stored.size() <= kMaxBytes &&
      flexbuffers::VerifyBuffer(bytes, stored.size(), &visited))
    size = stored.size();
  else
    layer.reject("its options are damaged: their {0} bytes are not a "
                 "flexbuffer of at most {1}",
                 stored.size(), kMaxBytes);
}

std::optional<double> CustomOptions::find(const char *name) const {
  if (size == 0)
    return std::nullopt;
  flexbuffers::Reference value =
      flexbuffers::GetRoot(reinterpret_cast<const uint8_t *>(words.data()),
                           size)
          .AsMap()[name];
  if (!value.IsNumeric() && !value.IsBool())
    return std::nullopt;
  return value.AsDouble();
}

std::optional<double> CustomOptions::require(const char *name) {
  std::optional<double> value = find(name);
  if (!value)
    layer.reject("it needs a number as its option '{0}'", name);
  return value;
}

int64_t CustomOptions::getInteger(const char *name, int64_t low, int64_t high) {
  double value = require(name).value_or(double(low));
  if (value >= double(low) && value <= double(high))
    return int64_t(value);
  layer.reject("its option '{0}' must be from {1} to {2}, but is {3:F0}", name,
               low, high, value);
  return low;
}

float CustomOptions::getFloat(const char *name) {
  double value = require(name).value_or(1);
  if (std::abs(value) <= std::numeric_limits<float>::max())
    return float(value);
  layer.reject("its option '{0}' must be finite, but is {1:e}", name, value);
  return 1;
}

HiddenState::HiddenState(Layer &layer, size_t output, ArrayRef<int64_t> shape,
                         Type type, int64_t initial)
    : layer(layer), key(layer.getOutput(output)) {
  auto tensorType = RankedTensorType::get(shape, type);
  // Only CIRCULAR_BUFFER keeps the output itself.
  if (key.isVariable && layer.getOperator().customCode != "CIRCULAR_BUFFER")
    layer.reject("its output '{0}' cannot be a variable tensor", key.name);
  if (layer.getRefusal().empty()) {
    Variables &variables = layer.getImporter().getVariables();
    value = variables.read(
        layer, variables.get(key),
        DenseElementsAttr::get(tensorType, layer.getNumber(type, initial)));
    if (value.getType() != tensorType)
      layer.reject("its state changes from {0} to {1}, which makes shapes "
                   "dynamic",
                   value.getType(), tensorType);
  }
  if (!layer.getRefusal().empty())
    value = layer.empty(shape, type);
}

void HiddenState::write(Value next) {
  Variables &variables = layer.getImporter().getVariables();
  if (layer.getRefusal().empty())
    variables.write(layer, variables.get(key), next);
}

} // namespace rvp::tflite
