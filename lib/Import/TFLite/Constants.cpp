//===- Constants.cpp - Constants from the bytes of a file -----------------===//

#include "Constants.h"

using namespace mlir;

namespace rvp::tflite {

DenseElementsAttr readConstant(MLIRContext *context, const Tensor &tensor,
                               ArrayRef<uint8_t> bytes) {
  auto type =
      RankedTensorType::get(tensor.shape, getElementType(context, tensor.type));
  if (type.getNumElements() == 0)
    return DenseElementsAttr::get(type, ArrayRef<Attribute>());
  if (tensor.type == TensorType::BOOL) {
    // Anything but an ArrayRef would be taken for one element.
    SmallVector<bool> values(bytes.begin(), bytes.end());
    return DenseElementsAttr::get(type, ArrayRef<bool>(values));
  }
  if (tensor.type == TensorType::INT4) {
    SmallVector<int8_t> values(type.getNumElements());
    for (auto [i, value] : llvm::enumerate(values))
      value = int8_t(llvm::SignExtend32<4>(bytes[i / 2] >> (i % 2 * 4)));
    return DenseElementsAttr::get(type, ArrayRef(values));
  }
  return DenseElementsAttr::getFromRawBuffer(
      type,
      ArrayRef(reinterpret_cast<const char *>(bytes.data()), bytes.size()));
}

} // namespace rvp::tflite
