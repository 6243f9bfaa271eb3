//===- Contraction.h - Requantised sums of products -------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_CONTRACTION_H
#define RVP_LIB_IMPORT_CONTRACTION_H

#include "Layer.h"

namespace rvp::tflite {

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
  /// Null, or a vector of the accumulator's type or a narrower one.
  Value bias;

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

/// How a kernel of the reference treats weights with one scale.
enum class PerTensor : uint8_t {
  /// As if each channel had that scale; their zero point is ignored.
  AsPerChannel,
  /// With their zero point, and with the product of the scales in float32.
  InFloat,
};

/// Checks the types of a layer with weights and fills in the bias and the
/// quantisation. `weights` has its channels along `channelAxis`.
LogicalResult setUpWeights(Layer &layer, Contraction &contraction,
                           const Operand &input, const Operand &weights,
                           const Operand &bias, int64_t channelAxis,
                           PerTensor perTensor);

/// Refuses float activations with integer weights.
LogicalResult checkWeightType(Layer &layer, const Operand &input,
                              const Operand &weights,
                              ArrayRef<TensorType> integerTypes);

/// Returns `input * weights^T` of two matrices, with the rest left to fill in.
Contraction getMatrixProduct(TensorBuilder &builder, Value input,
                             Value weights);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_CONTRACTION_H
