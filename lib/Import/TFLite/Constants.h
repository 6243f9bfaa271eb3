//===- Constants.h - Constants from the bytes of a file ---------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_CONSTANTS_H
#define RVP_LIB_IMPORT_TFLITE_CONSTANTS_H

#include "Layer.h"

namespace rvp::tflite {

/// Returns the value that `bytes` give a tensor. They must be as many as its
/// type and shape need.
mlir::DenseElementsAttr readConstant(mlir::MLIRContext *context,
                                     const Tensor &tensor,
                                     ArrayRef<uint8_t> bytes);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_CONSTANTS_H
