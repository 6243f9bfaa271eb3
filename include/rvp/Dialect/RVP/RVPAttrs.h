//===- RVPAttrs.h - Attributes and enums of the rvp dialect -----*- C++ -*-===//

#ifndef RVP_DIALECT_RVP_RVPATTRS_H
#define RVP_DIALECT_RVP_RVPATTRS_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpImplementation.h"
#include <numeric>

#include "rvp/Dialect/RVP/RVPEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "rvp/Dialect/RVP/RVPAttrs.h.inc"

#endif // RVP_DIALECT_RVP_RVPATTRS_H
