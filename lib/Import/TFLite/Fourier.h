//===- Fourier.h - Fast Fourier transforms ----------------------*- C++ -*-===//
//
// Mixed-radix decimation in time. Integers are Q0.15 or Q0.31, and each stage
// divides them by its radix. The order of the radices and each rounding are
// those of TFLite Micro's Signal library, whose bits depend on them.
//
//===----------------------------------------------------------------------===//

#ifndef RVP_LIB_IMPORT_TFLITE_FOURIER_H
#define RVP_LIB_IMPORT_TFLITE_FOURIER_H

#include "Layer.h"

namespace rvp::tflite {

/// Checks that `length` has only the factors 2, 3 and 5. That of a real
/// transform must be even too.
LogicalResult checkFftLength(Layer &layer, int64_t length, bool isReal);

/// Transforms each row of a matrix, whose n elements give n/2 + 1 complex
/// numbers. If `isPacked`, each of those is one complex64; otherwise its parts
/// are two elements.
Value buildRealFft(TensorBuilder &builder, Value rows, bool isPacked);

/// The reverse, from rows of parts. Floats come out n times too large.
Value buildInverseRealFft(TensorBuilder &builder, Value rows);

/// Transforms each row of a matrix of complex64.
Value buildComplexFft(TensorBuilder &builder, Value rows);

/// Return the parts of a complex64.
Scalar getRealPart(Scalar x);
Scalar getImaginaryPart(Scalar x);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_FOURIER_H
