rvp_add_library(RVPLowerToLLVM USES_MLIR
  ExpandMath.cpp
  FinalizeToLLVM.cpp
  FlattenConstants.cpp
  Pipelines.cpp

  LINK RVPDialect RVPMemoryTransforms)
