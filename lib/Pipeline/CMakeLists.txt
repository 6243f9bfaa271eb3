rvp_add_library(RVPPipeline USES_MLIR
  EnterStage.cpp
  InputStage.cpp
  Pipeline.cpp
  Registration.cpp
  SetTarget.cpp

  LINK
  RVPConversion
  RVPKernelTransforms
  RVPLegalizeTransforms
  RVPLowerToLLVM
  RVPMemoryTransforms
  RVPNetworkTransforms
  RVPSimplifyTransforms
  RVPTransformOps)
