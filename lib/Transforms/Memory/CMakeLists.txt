rvp_add_library(RVPMemoryTransforms USES_MLIR
  ArenaPlanner.cpp
  AssignDestinations.cpp
  BindEntry.cpp
  DecomposeTensorOps.cpp
  Describe.cpp
  ExpandCopies.cpp
  ForwardCopies.cpp
  NetworkPlanner.cpp
  OutlineRegions.cpp
  PinBuffers.cpp
  PlanArena.cpp
  PlanTiles.cpp

  LINK RVPContractionCodegen RVPTransformUtils)
