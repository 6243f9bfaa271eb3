rvp_add_library(RVPPipeline USES_MLIR
  Pipeline.cpp
  Registration.cpp
  SetTarget.cpp

  LINK
  RVPContractionTransforms
  RVPConversion
  RVPDialect
  RVPGraphTransforms
  RVPLoopsTransforms
  RVPLowerToLLVM
  RVPMemoryTransforms)
