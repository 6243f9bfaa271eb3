rvp_add_library(RVPLoopsTransforms USES_MLIR
  Pipelines.cpp

  LINK RVPDialect)
