rvp_add_library(RVPTransformUtils USES_MLIR
  Generics.cpp
  ScalarCode.cpp
  TensorOps.cpp

  LINK RVPAnalysis)
