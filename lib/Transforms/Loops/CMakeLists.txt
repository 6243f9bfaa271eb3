rvp_add_library(RVPLoopsTransforms USES_MLIR
  EmitLoops.cpp
  LoopNest.cpp
  LowerLoops.cpp
  Realign.cpp
  ReportRegions.cpp
  Unrolling.cpp
  Vectorize.cpp

  LINK RVPDialect RVPMemoryTransforms)
