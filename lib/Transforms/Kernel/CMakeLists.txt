rvp_add_library(RVPKernelTransforms USES_MLIR
  EmitLoops.cpp
  Expansion.cpp
  FilterPacking.cpp
  KernelBuilder.cpp
  LowerBands.cpp
  LowerLoops.cpp
  ModuleSymbols.cpp
  PackWeights.cpp
  PlacePointers.cpp
  ReportRegions.cpp
  Schedule.cpp
  Tile.cpp
  WeightPacking.cpp

  LINK RVPContractionCodegen RVPElementwiseCodegen RVPNetworkTransforms)
