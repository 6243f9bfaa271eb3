rvp_add_library(RVPMemoryTransforms USES_MLIR
  Arena.cpp
  ArenaPlanner.cpp
  AssignDestinations.cpp
  BandOptions.cpp
  BandSchedule.cpp
  BindEntry.cpp
  DecomposeTensorOps.cpp
  Describe.cpp
  ExpandCopies.cpp
  FormBands.cpp
  ForwardCopies.cpp
  GlobalSums.cpp
  NetworkPlanner.cpp
  OutlineRegions.cpp
  PinBuffers.cpp
  PlanArena.cpp
  PlanBands.cpp
  PlanTiles.cpp
  ShiftState.cpp
  VerifyArena.cpp

  LINK RVPContractionCodegen RVPTransformUtils)
