rvp_add_library(RVPContractionTransforms USES_MLIR
  ContractionMatcher.cpp
  ContractionRewrites.cpp
  ConvAnalysis.cpp
  ConvProblem.cpp
  EpilogueFusion.cpp
  FilterPacking.cpp
  FlipActivations.cpp
  FormContractions.cpp
  InputLayouts.cpp
  KernelBuilder.cpp
  NetworkPlanner.cpp
  PlacePointers.cpp
  ProposeTiles.cpp
  RegisterCache.cpp
  Requantization.cpp
  RequantizationForms.cpp
  Schedule.cpp
  SelectRequantization.cpp
  Tile.cpp
  TileBuilder.cpp
  TileCost.cpp
  TilePlan.cpp
  TileProgram.cpp
  TileSearch.cpp
  VectorizeContractions.cpp
  WeightPacking.cpp
  WordCover.cpp

  LINK RVPDialect RVPGraphTransforms RVPMemoryTransforms)
