//===- CustomOperator.h - Options and state of custom operators -*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_CUSTOMOPERATOR_H
#define RVP_LIB_IMPORT_TFLITE_CUSTOMOPERATOR_H

#include "Layer.h"

namespace rvp::tflite {

/// The options of a custom operator, which are a flexbuffer of names and
/// values. A missing or wrong one refuses the layer, and gives a harmless
/// value.
class CustomOptions {
public:
  explicit CustomOptions(Layer &layer);

  bool has(const char *name) const { return find(name).has_value(); }
  /// The value must be from `low` to `high`.
  int64_t getInteger(const char *name, int64_t low, int64_t high = INT32_MAX);
  /// The value must be finite.
  float getFloat(const char *name);
  /// A flag that is absent is false.
  bool getFlag(const char *name) const { return find(name).value_or(0) != 0; }

private:
  std::optional<double> find(const char *name) const;
  std::optional<double> require(const char *name);

  Layer &layer;
  /// An aligned copy, with zeros after it that end any name.
  std::vector<uint64_t> words;
  size_t size = 0;
};

/// State that a kernel keeps to itself. It has no tensor, so it goes by one of
/// the layer's outputs.
class HiddenState {
public:
  /// A reset fills it with `initial`.
  HiddenState(Layer &layer, size_t output, ArrayRef<int64_t> shape, Type type,
              int64_t initial = 0);

  /// Returns what the inference before left.
  Value read() const { return value; }
  void write(Value next);

private:
  Layer &layer;
  const Tensor &key;
  Value value;
};

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_CUSTOMOPERATOR_H
