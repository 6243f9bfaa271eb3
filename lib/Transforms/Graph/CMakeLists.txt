rvp_add_library(RVPGraphTransforms USES_MLIR
  ConstantData.cpp
  DropUnitDims.cpp
  Evaluator.cpp
  FoldConstants.cpp
  Generalize.cpp
  LowerTosa.cpp
  MakeSignless.cpp
  Pipelines.cpp
  PrepareEntry.cpp
  Refusals.cpp
  Utils.cpp

  LINK RVPDialect)
