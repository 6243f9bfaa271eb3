rvp_add_library(RVPLegalizeTransforms USES_MLIR
  ClampIndices.cpp
  DropUnitDims.cpp
  Generalize.cpp
  IsolateEntry.cpp
  LayerNames.cpp
  LowerTosa.cpp
  MakeSignless.cpp
  MarkLayers.cpp
  PrepareEntry.cpp
  Refusals.cpp
  StorageTypes.cpp
  ThreadState.cpp
  TosaOps.cpp

  LINK RVPTransformUtils)
