rvp_add_library(RVPGraphTransforms USES_MLIR
  ClampIndices.cpp
  ConstantData.cpp
  DropUnitDims.cpp
  Evaluator.cpp
  FitLinearForms.cpp
  FoldConstants.cpp
  FuseElementwise.cpp
  Generalize.cpp
  HoistBroadcasts.cpp
  IntegerRanges.cpp
  IsolateEntry.cpp
  LayerNames.cpp
  LinearForm.cpp
  LowerApplyScale.cpp
  LowerTosa.cpp
  MakeSignless.cpp
  NarrowArithmetic.cpp
  Pipelines.cpp
  PrepareEntry.cpp
  Refusals.cpp
  ScalarCode.cpp
  ScaledSum.cpp
  ShareDuplicates.cpp
  StorageTypes.cpp
  Tabulate.cpp
  TensorOps.cpp
  TosaOps.cpp

  LINK RVPDialect)
