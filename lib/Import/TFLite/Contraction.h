//===- Contraction.h - Requantised sums of products -------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_CONTRACTION_H
#define RVP_LIB_IMPORT_TFLITE_CONTRACTION_H

#include "Layer.h"

namespace rvp::tflite {

/// What a float layer with integer weights needs. Its input is quantised at run
/// time, with a scale for each row or image.
struct DynamicRange {
  /// One for each channel.
  SmallVector<float> weightScales;
  /// Whether the input gets a zero point too.
  bool isAsymmetric = true;
  /// These broadcast to the input, once it is quantised.
  Value steps;
  Value zeroPoints;
};

/// A sum of products with a bias for each channel, as one linalg.generic.
struct Contraction {
  /// The loops over this come first, and the reductions after them.
  Shape shape;
  int64_t numReductions = 1;
  /// How many of the last dimensions of `shape` number the channels. The result
  /// has them as one.
  int64_t numChannelDims = 1;
  Access input;
  Access weights;
  /// Null, or a vector.
  Value bias;

  /// Whether floats pass an activation, which at least makes them finite.
  bool isActivated = true;

  std::optional<DynamicRange> dynamicRange;

  // The rest is for integers.
  Quantization inputQuantization{};
  Quantization weightQuantization{};
  Quantization outputQuantization{};
  /// One for all channels, or one for each.
  SmallVector<Multiplier> multipliers;
  /// Whether the reference sums in 64 bits, and so rounds only once.
  bool isWide = false;
};

Value buildContraction(Layer &layer, const Contraction &contraction,
                       Activation activation);

/// Returns `input * weights^T` of two matrices, with the rest left to fill in.
Contraction getMatrixProduct(TensorBuilder &builder, Value input,
                             Value weights);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_CONTRACTION_H
