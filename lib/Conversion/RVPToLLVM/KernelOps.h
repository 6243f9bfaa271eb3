//===- KernelOps.h - Instructions that only tiles use -----------*- C++ -*-===//

#ifndef RVP_LIB_CONVERSION_RVPTOLLVM_KERNELOPS_H
#define RVP_LIB_CONVERSION_RVPTOLLVM_KERNELOPS_H

#include "mlir/Transforms/DialectConversion.h"
#include "rvp/Target/Target.h"

namespace rvp {

void populateKernelOpPatterns(mlir::RewritePatternSet &patterns,
                              const mlir::TypeConverter &converter,
                              const Target &target);

} // namespace rvp

#endif // RVP_LIB_CONVERSION_RVPTOLLVM_KERNELOPS_H
