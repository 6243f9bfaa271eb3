rvp_add_library(RVPNetworkTransforms USES_MLIR
  ContractionLoops.cpp
  ContractionMatcher.cpp
  ContractionRewrites.cpp
  EpilogueFusion.cpp
  FactorRewrites.cpp
  FlipActivations.cpp
  FormContractions.cpp
  LowerRequantize.cpp
  Requantization.cpp
  RequantizationForms.cpp
  SelectRequantization.cpp

  LINK RVPSimplifyTransforms)
