rvp_add_library(RVPGraphTransforms USES_MLIR
  Pipelines.cpp

  LINK RVPDialect)
