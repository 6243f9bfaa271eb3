rvp_add_library(RVPGraphTransforms USES_MLIR
  ConstantData.cpp
  Evaluator.cpp
  Pipelines.cpp

  LINK RVPDialect)
