rvp_add_library(RVPContractionCodegen USES_MLIR
  ConvAnalysis.cpp
  ConvProblem.cpp
  InputLayouts.cpp
  ListScheduler.cpp
  PointerMoves.cpp
  ProposeTiles.cpp
  RegisterCache.cpp
  TileBuilder.cpp
  TileCost.cpp
  TilePlan.cpp
  TileProgram.cpp
  TileSearch.cpp
  WordCover.cpp

  LINK RVPAnalysis)
