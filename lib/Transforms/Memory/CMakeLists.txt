rvp_add_library(RVPMemoryTransforms USES_MLIR
  Pipelines.cpp

  LINK RVPDialect)
