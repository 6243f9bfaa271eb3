rvp_add_library(RVPNetworkTransforms USES_MLIR
  AddSideInputs.cpp
  ChannelUse.cpp
  ContractionLoops.cpp
  ContractionMatcher.cpp
  ContractionRewrites.cpp
  ContractionSums.cpp
  DropChannels.cpp
  Edges.cpp
  EpilogueFusion.cpp
  FactorRewrites.cpp
  FlipActivations.cpp
  FormContractions.cpp
  LowerRequantize.cpp
  NarrowFloats.cpp
  NarrowState.cpp
  QuantizeBits.cpp
  QuantizeEdges.cpp
  Requantization.cpp
  RequantizationForms.cpp
  SelectRequantization.cpp
  ShortenEpilogues.cpp
  SplitHalfwords.cpp
  TabulateChannels.cpp

  LINK RVPSimplifyTransforms)
