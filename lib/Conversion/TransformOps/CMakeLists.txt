rvp_add_library(RVPTransformOps USES_MLIR
  TransformOps.cpp

  LINK RVPConversion RVPLegalizeTransforms RVPSimplifyTransforms)
