rvp_add_library(RVPSimplifyTransforms USES_MLIR
  FitLinearForms.cpp
  FoldConstants.cpp
  FuseElementwise.cpp
  HoistBroadcasts.cpp
  NarrowArithmetic.cpp
  ScaledSum.cpp
  ShareDuplicates.cpp
  Tabulate.cpp

  LINK RVPElementwiseCodegen RVPTransformUtils)
