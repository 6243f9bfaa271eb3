rvp_add_library(RVPTransformUtils USES_MLIR
  ScalarCode.cpp
  TensorOps.cpp

  LINK RVPAnalysis)
