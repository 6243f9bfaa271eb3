rvp_add_library(RVPLegalizeTransforms USES_MLIR
  ClampIndices.cpp
  Debufferize.cpp
  Devectorize.cpp
  DropUnitDims.cpp
  Generalize.cpp
  IsolateEntry.cpp
  JoinTiles.cpp
  LayerNames.cpp
  LowerTosa.cpp
  MakeSignless.cpp
  MarkLayers.cpp
  PrepareEntry.cpp
  RaiseInput.cpp
  RaiseRescales.cpp
  Refusals.cpp
  StackTiles.cpp
  StorageTypes.cpp
  ThreadState.cpp
  TileLoop.cpp
  TosaOps.cpp
  Transfers.cpp
  Unpad.cpp
  Untile.cpp

  LINK RVPConversion RVPTransformUtils)
