//===- TopK.h - The largest elements of a row -------------------*- C++ -*-===//

#ifndef RVP_LIB_IMPORT_TFLITE_TOPK_H
#define RVP_LIB_IMPORT_TFLITE_TOPK_H

#include "ScalarLoops.h"

namespace rvp::tflite {

/// Returns the indices of the `k` largest of `count` elements, as a vector of
/// int32: the largest first, and of equal ones the earlier. `getElement` takes
/// an index, and gives a float or a signed integer. NaN is the lowest value.
Value findLargest(TensorBuilder &builder, int64_t count, int64_t k,
                  llvm::function_ref<Scalar(Scalar)> getElement);

} // namespace rvp::tflite

#endif // RVP_LIB_IMPORT_TFLITE_TOPK_H
