rvp_add_library(RVPElementwiseCodegen USES_MLIR
  LaneBuilder.cpp
  LoopNest.cpp
  Realign.cpp
  ShareShuffles.cpp
  Unrolling.cpp
  Vectorize.cpp
  Windows.cpp

  LINK RVPAnalysis RVPConversion RVPTransformUtils)
