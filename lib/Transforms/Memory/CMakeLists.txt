rvp_add_library(RVPMemoryTransforms USES_MLIR
  ArenaPlanner.cpp
  AssignDestinations.cpp
  BindEntry.cpp
  Buffers.cpp
  DecomposeTensorOps.cpp
  Describe.cpp
  ExpandCopies.cpp
  FormRegions.cpp
  ForwardCopies.cpp
  HoistBuffers.cpp
  OutlineRegions.cpp
  Pipelines.cpp
  PlanArena.cpp

  LINK RVPDialect RVPGraphTransforms)
