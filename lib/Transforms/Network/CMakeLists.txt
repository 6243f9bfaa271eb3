rvp_add_library(RVPNetworkTransforms USES_MLIR
  ContractionMatcher.cpp
  ContractionRewrites.cpp
  EpilogueFusion.cpp
  FlipActivations.cpp
  FormContractions.cpp
  LowerRequantize.cpp
  Requantization.cpp
  RequantizationForms.cpp
  SelectRequantization.cpp

  LINK RVPSimplifyTransforms)
