//===- Shape.cpp - Sizes of tensors, and their limits ---------------------===//

#include "Shape.h"

#include "rvp/Import/Limits.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace rvp;

int64_t importer::countElements(ArrayRef<int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape)
    if (MulOverflow(count, size, count))
      return INT64_MAX;
  return count;
}

std::string importer::checkLimits(ArrayRef<int64_t> shape, unsigned bitWidth) {
  if (countElements(shape) <=
      kMaxModelTensorBytes /
          divideCeilSigned(int64_t(std::max(bitWidth, 8U)), 8))
    return "";
  return formatv("a tensor of shape {0} is over the limit of {1} MiB",
                 toString(shape), kMaxModelTensorBytes >> 20);
}

std::string importer::toString(ArrayRef<int64_t> shape) {
  return formatv("[{0}]", make_range(shape.begin(), shape.end()));
}
