//===- RVPOps.td - All ops of the rvp dialect -----------------------------===//

#ifndef RVP_DIALECT_RVP_RVPOPS_TD
#define RVP_DIALECT_RVP_RVPOPS_TD

include "rvp/Dialect/RVP/RVPAddressOps.td"
include "rvp/Dialect/RVP/RVPKernelOps.td"
include "rvp/Dialect/RVP/RVPLayerOps.td"
include "rvp/Dialect/RVP/RVPMemoryOps.td"
include "rvp/Dialect/RVP/RVPRegisterOps.td"

#endif // RVP_DIALECT_RVP_RVPOPS_TD
