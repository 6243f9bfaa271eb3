//===- Sparsity.h - Constants that are stored without zeros -----*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_SPARSITY_H
#define RVP_LIB_IMPORT_TFLITE_SPARSITY_H

#include "Model.h"

namespace rvp::tflite {

/// Returns the bytes of all elements of a sparse tensor, whose shape must be
/// within the limits.
llvm::Expected<std::vector<uint8_t>> densify(const Tensor &tensor);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_SPARSITY_H
