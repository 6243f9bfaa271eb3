rvp_add_library(RVPSimplifyTransforms USES_MLIR
  DecodedBytes.cpp
  FitLinearForms.cpp
  FoldConstants.cpp
  FoldQuantization.cpp
  FuseElementwise.cpp
  HoistBroadcasts.cpp
  NarrowArithmetic.cpp
  ScaledSum.cpp
  ShareDuplicates.cpp
  Tabulate.cpp

  LINK RVPElementwiseCodegen RVPTransformUtils)
