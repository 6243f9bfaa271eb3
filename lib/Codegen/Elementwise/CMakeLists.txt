rvp_add_library(RVPElementwiseCodegen USES_MLIR
  LoopNest.cpp
  Realign.cpp
  Unrolling.cpp
  Vectorize.cpp

  LINK RVPAnalysis RVPTransformUtils)
